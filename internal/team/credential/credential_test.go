package credential

import (
	"strings"
	"testing"
)

func TestAKeyIsReadHoweverItWasPasted(t *testing.T) {
	key := NewKey()
	for name, text := range map[string]string{
		"as printed": key.PEM,
		"CRLF":       strings.ReplaceAll(key.PEM, "\n", "\r\n"),
		"one line":   strings.ReplaceAll(key.PEM, "\n", " "),
		"escaped":    `"` + strings.ReplaceAll(key.PEM, "\n", `\n`) + `"`,
		"indented":   "\ufeff  " + strings.ReplaceAll(key.PEM, "\n", "\n  "),
	} {
		if got, ok := parseKey(text); !ok || !got.Equal(key.Private) {
			t.Errorf("%s: not read", name)
		}
	}
	if _, ok := parseKey(key.PEM[:60]); ok {
		t.Error("half a key was read")
	}
}

func FuzzReaders(f *testing.F) {
	f.Add(NewKey().PEM)
	f.Add(Agent{"https://a.example/o/acme", "hra_a_b", "key"}.Encode())
	f.Add("a.eyJhdWQiOlsiaHR0cHM6Ly9hLmV4YW1wbGUvby9hY21lIl19.c")
	f.Fuzz(func(t *testing.T, text string) {
		if key, ok := parseKey(text); ok && len(key) != 64 {
			t.Errorf("a key of %d bytes", len(key))
		}
		if agent, err := ParseAgent(text); err == nil {
			if again, _ := ParseAgent(agent.Encode()); again != agent {
				t.Errorf("%+v became %+v", agent, again)
			}
		}
		if claims, _ := ReadClaims(text); claims.MeantFor("https://a.example", "acme") && claims.MeantFor("https://b.example", "acme") {
			t.Error("a token is meant for two servers")
		}
	})
}
