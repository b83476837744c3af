package credential

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/team/api"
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

func TestALoginOfTheFirstReleaseStillSigns(t *testing.T) {
	const origin, mark = "https://hushrun.acme.example", "15b97c9bd0acf28a0331fe4e"
	home := t.TempDir()
	path := filepath.Join(home, "hushrun", "credentials", mark+".json")
	text := fmt.Sprintf(`{"server":%q,"token":"hru_%s_SECRET","key":%q}`, origin, mark, NewKey().PEM)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"XDG_CONFIG_HOME": home}
	found, err := Find(config.Backend{Origin: origin}, place.Here{}, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	session, err := found.SignIn(t.Context(), nil)
	if _, keyErr := session.Signing(); err != nil || keyErr != nil || !api.IssuedBy(session.Token, origin) {
		t.Errorf("the token is %q: %v, %v", session.Token, err, keyErr)
	}
}
