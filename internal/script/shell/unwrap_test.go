package shell

import (
	"slices"
	"strings"
	"testing"
)

func describe(commands []Command) string {
	var lines []string
	for _, c := range commands {
		var parts []string
		if c.Context.Has(Unread) {
			parts = append(parts, "unread:")
		}
		if c.ClearsEnv {
			parts = append(parts, "clear:")
		}
		for _, name := range c.Unset {
			parts = append(parts, "unset:"+name)
		}
		for _, dir := range c.Chdir {
			parts = append(parts, "in:"+dir.Text)
		}
		for _, a := range c.Env {
			parts = append(parts, a.Name+"="+a.Value.Text)
		}
		lines = append(lines, strings.Join(append(parts, c.Args()...), " "))
	}
	return strings.Join(lines, "; ")
}

func TestUnwrap(t *testing.T) {
	for line, want := range map[string]string{
		`go test ./...`:                         "go test ./...",
		`/usr/bin/env A=1 B=2 go test C=3`:      "A=1 B=2 go test C=3",
		`env -iu A --unset=B -C web -- C=1 go`:  "clear: unset:A unset:B in:web C=1 go",
		`env A=1 env - go`:                      "clear: go",
		`env A=1 env -u A go`:                   "unset:A go",
		`env -S '-u A B="1 2" go test' -v`:      "unset:A B=1 2 go test -v",
		`env -vS'go test' -v`:                   "go test -v",
		`env -S 'a; b'`:                         "unread: env -S a; b",
		`env A=1`:                               "env A=1",
		`nice -n 5 nice -10 nohup go`:           "go",
		`\time -f %e -p go`:                     "go",
		`timeout -k 5 --signal=INT 10m go -k`:   "go -k",
		`timeout 5`:                             "timeout 5",
		`cross-env.cmd A=1 jest`:                "A=1 jest",
		`cross-env-shell A=1 'a && b'`:          "A=1 a; A=1 b",
		`command -v go`:                         "command -v go",
		`sh -c 'exec -a x command go'`:          "go",
		`bash -lc 'cd a && B=1 go test'`:        "cd a; B=1 go test",
		`bash --norc -eo pipefail -c 'a | b'`:   "a; b",
		`zsh -o pipefail -c -e -- a`:            "a",
		`env A=1 dash -ec 'B=2 a; C=3 b'`:       "A=1 B=2 a; A=1 C=3 b",
		`sh -c 'nice "$@" "$0"' zero go test`:   "go test zero",
		`sh -c "eval 'sh -c \"timeout 1 go\"'"`: "go",
		`sh script.sh -c a`:                     "sh script.sh -c a",
		`sh -c 'if'`:                            "unread: sh -c if",
		`sh -c ''`:                              "",
	} {
		if got := describe(Unwrap(mustParse(t, line)[0].Args())); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestUnwrapKeepsPlaces(t *testing.T) {
	const script = `a | env A=1 hushrun run; sh -c "b $X"`
	commands := mustParse(t, script)
	c := commands[1].Unwrap()[0]
	if w := c.Words[0]; script[w.Start:w.End] != "hushrun" || !c.Context.Has(Stdin) {
		t.Errorf("got %+v", c)
	}
	c = commands[2].Unwrap()[0]
	if w := c.Words[0]; script[w.Start:w.End] != `"b $X"` || w.Literal || !c.Context.Has(Inline) {
		t.Errorf("got %+v", c)
	}
}

func TestUnwrapIsBounded(t *testing.T) {
	const multiply = `sh -c "$0" "$0" "$@" "$@" "$@"; sh -c "$0" "$0" "$@" "$@" "$@"`
	for _, argv := range [][]string{
		append(slices.Repeat([]string{"env"}, 100), "go"),
		{"sh", "-c", multiply, multiply, "x"},
		slices.Repeat([]string{"npx"}, 100),
	} {
		got := Launch(argv, func(string) *Launcher { return &Launcher{} })
		if last := got[len(got)-1]; len(got) > maxWords || !last.Context.Has(Unread) {
			t.Errorf("%.40q: %d commands, and the last isn't marked unread", argv[:3], len(got))
		}
	}
}

func BenchmarkUnwrap(b *testing.B) {
	for name, argv := range map[string][]string{
		"plain":  {"go", "test", "./..."},
		"script": {"sh", "-c", "cd web && env A=1 vitest run"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Unwrap(argv)
			}
		})
	}
}
