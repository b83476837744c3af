package tool

import (
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/script/shell"
)

func argvOf(t testing.TB, line string) []string {
	t.Helper()
	s, err := shell.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return s.Commands[0].Args()
}

func TestRead(t *testing.T) {
	history := func(evidence string) Behaviour {
		return Behaviour{NeverSkips: "it reads git history (" + evidence + ")"}
	}
	state := func(evidence string) Behaviour {
		return Behaviour{NeverSkips: "it reads what earlier runs left (" + evidence + ")"}
	}
	for want, lines := range map[Behaviour][]string{
		{}: {
			"go test ./...", "vitest run", "vitest --run", "vitest --watch=false", "jest --watchAll=false", "jest --watch false",
			"jest -w 2", "npm test -w web", "pytest -n 4", "turbo test --filter=web...", "phpunit --filter 'a[12]'",
			"pre-commit install", "git rev-parse --show-toplevel", "git diff --no-index a b", "react-scripts test --watchAll=false", "jest --watchman", "sh -c ''", "sh -c A=1",
			"env GOCOVERDIR=out go test", "go test '' =",
		},
		{Watcher: true}: {
			"jest --watch", "npm test -- --watchAll", "vitest watch run", "vitest run -w", "npx tsc -w", "pnpm exec tsc -w", "yarn tsc -w",
			"bunx tsc@5 -w", "cargo watch -x test", "nodemon t.js", "uv run ptw", "python -m pytest -f", "node --test --watch",
			"env A=1 sh -c 'tsc && jest --watch=true'", "concurrently 'tsc --watch' x", "react-scripts test", "npm run test:watch",
			"playwright test --ui-port=0", "lerna watch -- x",
		},
		{WatchesAtTerminal: true}:                     {"vitest", "npx vitest src/a.test.ts", "ng test"},
		history("--changed"):                          {"vitest run --changed", "npm test -- --changed=main", "make test ARGS=--changed", "zsh -c 'if vitest --changed'"},
		history("--affected"):                         {"turbo run test --affected"},
		history("nx affected"):                        {"npx nx affected -t test"},
		history("--new-from-rev"):                     {"golangci-lint run --new-from-rev=secret"},
		history("--since"):                            {"lerna run test --since main"},
		history("--onlyChanged"):                      {"jest --onlyChanged"},
		history("jest -o"):                            {"yarn workspace web jest -o"},
		history("--filter with a git ref"):            {"turbo test '--filter=...[main]'", "pnpm -F '[HEAD^]' test"},
		history("--from-ref"):                         {"pre-commit run --from-ref a --to-ref b"},
		history("pre-commit run without --all-files"): {"pre-commit run"},
		history("pint --dirty"):                       {"vendor/bin/pint --test --dirty"},
		history("--baseline-rev"):                     {"cargo semver-checks --baseline-rev main"},
		state("tap -n"):                               {"tap -n"},
		history("--staged"):                           {"biome check --staged"},
		history("lint-staged"):                        {"npx lint-staged"},
		history("commitlint"):                         {"node_modules/.bin/commitlint"},
		history("git diff"): {
			"git -C a diff main", "sh -c 'eslint $(git diff --name-only $BASE)'", "git diff HEAD~1 -- a.go", "git diff ..main", "git diff HEAD docs",
		},
		history("git status"):                   {"git status", "git status -sb"},
		history("git grep"):                     {"git grep TODO origin/main"},
		history("git rev-parse"):                {"git rev-parse --abbrev-ref @"},
		history("git log"):                      {"xargs -n1 git log -1"},
		history("prek without --all-files"):     {"prek", "uvx prek ruff"},
		history("trunk check without --all"):    {"trunk check"},
		history("launcher check without --all"): {"npx @trunkio/launcher check"},
		history("qlty check without --all"):     {"qlty check --no-fix"},
		history("pint --diff"):                  {"pint --test --diff=main", "php vendor/bin/pint --diff main"},
		history("--to with a git ref"):          {"rush test --to git:origin/main"},
		state("behat --rerun"):                  {"behat --rerun"},
		state("sbt testQuick"):                  {"sbt testQuick", "sbt 'core/testQuick Parser'"},
		{Index: TrackedNames}:                   {"git ls-files -z", "git -C a grep -n TODO", "pre-commit run --all-files", "prek -a", "trunk check --all"},
		{Index: Uncommitted}: {
			"git diff --exit-code", "git diff --exit-code go.mod ./docs", "git diff HEAD -- main", "git diff --staged", "git status --porcelain",
			"git ls-files -zm", "sh -c 'git ls-files; git diff-index --quiet HEAD'",
		},
		state("--last-failed"):  {"pytest --last-failed"},
		state("--lf"):           {"env PYTEST_ADDOPTS=--lf pytest"},
		state("--onlyFailures"): {"jest --onlyFailures"},
	} {
		for _, line := range lines {
			if got := Read(argvOf(t, line), nil); got != want {
				t.Errorf("%s: got %+v, want %+v", line, got, want)
			}
		}
	}
}

func TestReadEnvironment(t *testing.T) {
	for _, tt := range []struct{ env, line, neverSkips string }{
		{"NODE_V8_COVERAGE=/tmp/c", "mocha", "it runs under a coverage tool (NODE_V8_COVERAGE)"},
		{"GOCOVERDIR=c", "make", "it runs under a coverage tool (GOCOVERDIR)"},
		{"NODE_V8_COVERAGE=", "mocha", ""},
		{"PYTEST_ADDOPTS=--lf", "make test", "it reads what earlier runs left (--lf)"},
		{"PYTEST_ADDOPTS=--lf", "go test", ""},
		{"CI=true", "react-scripts test", ""},
		{"CI=true", "vitest", ""},
		{"CI=", "cross-env CI=true react-scripts test", ""},
		{"NYC_CONFIG={}", "jest -o", "it reads git history (jest -o)"},
	} {
		if got := Read(strings.Fields(tt.line), []string{tt.env}); got != (Behaviour{NeverSkips: tt.neverSkips, OnlyForCoverage: strings.Contains(tt.neverSkips, "coverage")}) {
			t.Errorf("%s %s: got %+v", tt.env, tt.line, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("sh\x00-c\x00cd a && npx jest --watch; make -C b A=-x", `ni -j2 -- A=b\ c`)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, words, flags string) {
		argv := strings.Split(words, "\x00")
		if got := Read(argv, []string{"NYC_CONFIG={}", "PYTEST_ADDOPTS=" + flags}); got.NeverSkips == "" {
			t.Fatal("the words hid a coverage tool")
		}
		shell.Visited(root, Started(argv))
		if makeArguments(flags) != makeArguments(flags+"  -j8") && !strings.HasSuffix(flags, `\`) {
			t.Fatal("-j changed the key")
		}
	})
}

func BenchmarkSkip(b *testing.B) {
	root := b.TempDir()
	env := append(strings.Fields(strings.Repeat("SOME_VARIABLE=value ", 60)), "HOME="+root)
	for _, line := range []string{"go test ./...", "npx vitest run --coverage"} {
		argv := argvOf(b, line)
		b.Run(argv[0], func(b *testing.B) {
			for b.Loop() {
				Read(argv, env)
				Hidden(root, root, argv, env, func(string) bool { return true })
			}
		})
	}
}
