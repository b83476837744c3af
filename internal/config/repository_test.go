package config

import (
	"path/filepath"
	"testing"
)

func TestRepositoryName(t *testing.T) {
	for want, remotes := range map[string][]string{
		"github.com/acme/shop": {
			"https://github.com/acme/shop", "https://GitHub.com/acme/shop.git/", "git@github.com:acme/shop.git", "ssh://github.com:22/acme/shop.git",
		},
		"/srv/shop": {"/srv/shop", "/srv/shop/.git", "/srv/shop.git", "file:///srv/shop", "/srv/shop/.", "../shop.git"},
		`C:\shop`:   {`C:\shop`},
		"":          {""},
	} {
		for _, remote := range remotes {
			if got := RepositoryName(remote, "/srv/clone"); filepath.ToSlash(got) != filepath.ToSlash(want) {
				t.Errorf("%q is named %q, not %q", remote, got, want)
			}
		}
	}
}
