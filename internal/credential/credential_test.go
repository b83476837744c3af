package credential

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/api"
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

func TestRedact(t *testing.T) {
	environ := []string{"DEPLOY_TOKEN=plain-value", "API_KEY=plain-value-longer", "HOME=/home/someone", "SECRET_MODE=true"}
	for command, want := range map[string]string{
		"go|test|-run|TestToken|./internal/token/...|-count=1": "go test -run TestToken ./internal/token/... -count=1",
		"vitest|run|src/secret.test.ts|/home/someone|true":     "vitest run src/secret.test.ts /home/someone true",
		"jest|--passWithNoTests|src|--author=me":               "jest --passWithNoTests src --author=me",
		"scan|xplain-value-longer|plain-value":                 "scan x*** ***",
		"scan|--token|hunter2|--api-key=hunter2|--verbose":     "scan --token *** --api-key=*** --verbose",
		"env|DB_PASSWORD=two words|-Dsonar.token=a&b|check":    "env DB_PASSWORD=*** -Dsonar.token=*** check",
		"psql|postgres://me:p@ss@db/x?password=hunter2&a=b":    "psql postgres://***@db/x?password=***&a=b",
		"curl|-H|Authorization: Bearer hunter2|-u|me:hunter2":  `curl -H "Authorization: ***" -u ***`,
		"sh|-c|a && TOKEN='x y' b --password hunter2; c":       `sh -c "a && TOKEN=*** b --password ***; c"`,
		`check|{"clientSecret": "hunter2"}`:                    `check "{\"clientSecret\": ***}"`,
		"check|ghp_" + strings.Repeat("a", 36) + "|\x1b[2J":    "check ***  [2J",
		"check|" + NewKey().PEM:                                "check ***",
	} {
		if got := Redact(strings.Split(command, "|"), environ); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASecretVariableNeverShows(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z0-9+/=@:&]{8,30}`).Draw(r, "secret")
		args := rapid.SliceOfN(rapid.String(), 1, 4).Draw(r, "args")
		args[len(args)-1] += secret + rapid.String().Draw(r, "rest")
		if got := Redact(args, []string{"NPM_TOKEN=" + secret}); strings.Contains(got, secret) {
			r.Fatalf("the command is %s", got)
		}
	})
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
		if line := Redact([]string{text}, nil); !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\x1b\n") || utf8.RuneCountInString(line) > api.MaxCommand {
			t.Errorf("the command is %q", line)
		}
	})
}
