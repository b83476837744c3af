package tool

import (
	"strings"
	"testing"
)

func TestEveryNameHasOneEntry(t *testing.T) {
	for entry := range All() {
		for _, name := range entry.Names {
			if Named(name) != entry {
				t.Errorf("%s has two entries, or isn't spelt as check.ProgramName spells it", name)
			}
		}
	}
}

// A new tool gets a row here. The walker, init and conditions need nothing but its entry.
func TestFind(t *testing.T) {
	for _, tt := range []struct {
		line    string
		runtime *Runtime
		kind    Kind
		runs    Runs
	}{
		{"go test ./...", Go, TestRunner, RunsSource},
		{"go vet ./...", Go, Linter, RunsNothing},
		{"go mod download", Go, Setup, RunsNothing},
		{"go mod graph", Go, Unknown, RunsNothing},
		{"node_modules/.bin/vitest run", Node, TestRunner, RunsSource},
		{`C:\\bin\\Jest.CMD`, Node, TestRunner, RunsSource},
		{"rstest run", Node, TestRunner, RunsSource},
		{"eslint .", Node, Linter, RunsSettings},
		{"tsc -b", Node, TypeScript, RunsNothing},
		{"pytest -x", Python, TestRunner, RunsSource},
		{"python3.12 x.py", Python, Unknown, RunsSource},
		{"python app/manage.py collectstatic", Python, Builder, RunsSource},
		{"sh ./scripts/test", nil, Unknown, RunsSource},
		{"ruff format", nil, Formatter, RunsNothing},
		{"cargo miri test", Rust, CompilingRunner, RunsSource},
		{"cargo miri", Rust, Unknown, RunsSource},
		{"never-heard-of-it test", nil, Unknown, RunsSource},
	} {
		if got := Find(argvOf(t, tt.line)); got.Runtime != tt.runtime || got.Kind != tt.kind || got.Runs != tt.runs {
			t.Errorf("%s: got runtime %v, kind %d, runs %d", tt.line, got.Runtime, got.Kind, got.Runs)
		}
	}
}

func TestStarted(t *testing.T) {
	for _, tt := range []struct {
		line, last, packages string
		launcher             bool
	}{
		{"npx -y vitest run", "vitest run", "", true},
		{"npx -p a --package=b@1 c@2 -p d", "c -p d", "a b@1 c@2", true},
		{"npx @scope/tool", "@scope/tool", "", true},
		{"npx -c 'tsc -w'", "tsc -w", "", true},
		{"npm -w web exec -- cross-env A=1 jest", "jest", "", true},
		{"npm test -- -x", "npm test -- -x", "", false},
		{"pnpm --filter web exec tsc", "tsc", "", true},
		{"yarn workspace web run jest -o", "jest -o", "", false},
		{"yarn tsc", "tsc", "", false},
		{"bun x eslint .", "eslint .", "", true},
		{"uv run --with x python3.12 -X dev -m pytest -m slow", "pytest -m slow", "", true},
		{"python t.py -m x", "python t.py -m x", "", false},
		{"bundle exec rspec", "rspec", "", true},
	} {
		got := Started(argvOf(t, tt.line))
		if strings.Join(got[len(got)-1].Args(), " ") != tt.last || strings.Join(got[0].Packages, " ") != tt.packages || got[0].Launcher != tt.launcher {
			t.Errorf("%s: got %+v", tt.line, got)
		}
	}
}
