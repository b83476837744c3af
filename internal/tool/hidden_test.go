package tool

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

func names(inputs []check.Input) string {
	var list []string
	for _, in := range inputs {
		list = append(list, in.Name)
	}
	return strings.Join(list, " ")
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func ignored(string) bool { return false }

func TestWhoReadsWhat(t *testing.T) {
	root := t.TempDir()
	env := []string{"GOFLAGS=-run=None", "GOOS=", "PYTEST_ADDOPTS=-kx", "TOXENV=a", "RUSTFLAGS=-g", "MAKEFLAGS=n", "OTHER=1"}
	for want, lines := range map[string][]string{
		"":                      {"vitest run", "npx eslint .", "pnpm exec tsc", "node_modules/.bin/jest", "sh -c 'cd web && tsc'", "uv run ruff check"},
		"GOFLAGS":               {"go test", "timeout 5 golangci-lint run", "sh -c 'tsc && go vet'"},
		"PYTEST_ADDOPTS TOXENV": {"pytest", "python3 -m pytest"},
		"RUSTFLAGS":             {"cargo test"},
		"GOFLAGS MAKEFLAGS PYTEST_ADDOPTS RUSTFLAGS TOXENV": {
			"make test", "npm test", "yarn tsc", "tox", "./eslint", "python t.py", "sh t.sh", "sh -c 'jest $TOXENV'", "sh -c if",
		},
	} {
		for _, line := range lines {
			if got := names(Hidden(root, ".", argvOf(t, line), env, ignored)); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
	if got := Hidden(root, ".", []string{"make"}, nil, ignored); got != nil {
		t.Errorf("nothing is set, but got %+v", got)
	}
}

func TestWhatSelectsARunnersWork(t *testing.T) {
	env := []string{"MOCHA_OPTIONS=-g x", "SPEC_OPTS=-e x", "NOXSESSION=lint", "SKIP=mypy", "TEST=a_test.rb"}
	const unknown = "MOCHA_OPTIONS NOXSESSION SPEC_OPTS"
	for want, lines := range map[string][]string{
		"":              {"go test", "rubocop"},
		"MOCHA_OPTIONS": {"npx mocha"},
		"SPEC_OPTS":     {"bundle exec rspec"},
		unknown:         {"nox", "make test"},
		"MOCHA_OPTIONS NOXSESSION SKIP SPEC_OPTS": {"pre-commit run -a", "uvx prek run -a", "python3 -m pre_commit run -a"},
		unknown + " TEST":                         {"bundle exec rake test", "sh -c 'cd app && bin/rails test'"},
	} {
		for _, line := range lines {
			if got := names(Hidden(t.TempDir(), ".", argvOf(t, line), env, ignored)); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestEveryHiddenVariableJoinsTheKey(t *testing.T) {
	for _, name := range HiddenVariables() {
		got := Hidden(t.TempDir(), ".", []string{"./check"}, []string{name + "=A=b"}, ignored)
		if !slices.ContainsFunc(got, func(in check.Input) bool { return in.Kind == check.Variable && in.Name == name }) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFlagsWrittenByGo(t *testing.T) {
	home := t.TempDir()
	env := []string{"HOME=" + home, "AppData=" + home, "GOTOOLCHAIN=local"}
	for _, args := range []string{"telemetry off", "env -w GOFLAGS=-run=None"} {
		cmd := exec.Command("go", strings.Fields(args)...)
		cmd.Dir, cmd.Env = home, env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for extra, value := range map[string]string{"A=": "-run=None", "GOFLAGS=": "-run=None", "GOFLAGS=-v": "-v", "GOENV=off": ""} {
		var want []check.Input
		if value != "" {
			want = []check.Input{{Kind: check.Variable, Name: "GOFLAGS", Digest: check.Digest(value)}}
		}
		if got := Hidden(home, home, []string{"go", "test"}, append(slices.Clip(env), extra), ignored); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", extra, got, want)
		}
	}
}

func TestWorkspaces(t *testing.T) {
	root := filepath.Join(t.TempDir(), "repo")
	for _, file := range []string{"../go.work", "tracked/go.work", "ignored/go.work"} {
		write(t, filepath.Join(root, file), "use .\n")
	}
	hidden := func(dir, line, gowork string) []check.Input {
		return Hidden(root, dir, argvOf(t, line), []string{"GOWORK=" + gowork}, func(rel string) bool { return rel != "ignored/go.work" })
	}
	for _, tt := range []struct{ dir, line, gowork, want string }{
		{".", "go test", "", "../go.work"},
		{"tracked/deep", "go test", "", ""},
		{"ignored/deep", "go test", "auto", "ignored/go.work"},
		{"ignored", "vitest run", "", ""},
		{"tracked", "go -C ../ignored test", "", "ignored/go.work"},
		{"tracked", "sh -c 'cd .. && cd ignored && go test'", "", "../go.work ignored/go.work"},
		{"ignored", "go test", "off", "GOWORK"},
		{".", "go test", filepath.Join(root, "tracked/go.work"), "GOWORK"},
		{".", "go test", filepath.Join(root, "ignored/go.work"), "ignored/go.work GOWORK"},
	} {
		if got := names(hidden(tt.dir, tt.line, tt.gowork)); got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
	if got := hidden(".", "go test", filepath.Join(root, "tracked/go.work")); got[0].Digest != check.Digest("tracked/go.work") {
		t.Error("the clone's path is in the key")
	}
	before := hidden("ignored", "go test", "")
	for text, same := range map[string]bool{"use .\r\n": true, "use ./a\n": false} {
		write(t, filepath.Join(root, "ignored/go.work"), text)
		if slices.Equal(before, hidden("ignored", "go test", "")) != same {
			t.Errorf("%q: want the same inputs: %v", text, same)
		}
	}
}

func TestMakeFlags(t *testing.T) {
	// Flags in one group mean the same, and no two groups do.
	seen := map[string]string{}
	for _, group := range [][]string{
		{"", "ks", " -j8 --jobserver-auth=fifo:/tmp/x", "w -Otarget -Iinclude --no-print-directory", "-j 4"},
		{"n", "-n", "kn -j2", "--dry-run"},
		{"i", "--ignore-errors"}, {"in", "-n -i"}, {"t"}, {"q"},
		{" -- A=1 B=2", "s -j2 -- B=2 A=1"},
		{`-- A=1\ B=2`}, {`-- A=1\ -n`}, {"A=1 A=2"}, {"A=2 A=1"},
	} {
		want := makeArguments(group[0])
		if other, ok := seen[want]; ok {
			t.Errorf("%q is taken for %q", group[0], other)
		}
		seen[want] = group[0]
		for _, flags := range group[1:] {
			if got := makeArguments(flags); got != want {
				t.Errorf("%q: got %q, want %q", flags, got, want)
			}
		}
	}
}

func TestFlagsWrittenByMake(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("needs make")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "Makefile"), "all:\n\t+@printf %s \"$$MAKEFLAGS\"\n")
	for args, want := range map[string]string{"-j3 -k": "", "-j2 -i ARGS=-x B=1": "i\x00ARGS=-x\x00B=1"} {
		cmd := exec.Command("make", strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		if got := makeArguments(string(out)); err != nil || got != want {
			t.Errorf("make %s set %q (%v): got %q", args, out, err, got)
		}
	}
}
