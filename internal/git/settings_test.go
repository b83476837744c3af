package git

import "testing"

func TestOriginLosesItsCredentials(t *testing.T) {
	for remote, want := range map[string]string{
		"https://example.com/acme/shop.git":          "https://example.com/acme/shop.git",
		"https://token@example.com/acme/shop":        "https://example.com/acme/shop",
		"https://me:p@ss@example.com:8443/acme/shop": "https://example.com:8443/acme/shop",
		"https://me:se/cr#et@example.com/acme/shop":  "https://example.com/acme/shop",
		"https://example.com:8443/@acme/shop":        "https://example.com:8443/@acme/shop",
		"ssh://git@[::1]:22/acme/shop":               "ssh://[::1]:22/acme/shop",
		"ssh://[::1]/@acme/shop":                     "ssh://[::1]/@acme/shop",
		"git@example.com:acme/shop.git":              "git@example.com:acme/shop.git",
		"file:///srv/me@work/shop":                   "file:///srv/me@work/shop",
	} {
		if got := withoutCredentials(remote); got != want {
			t.Errorf("%s became %s, want %s", remote, got, want)
		}
	}
}
