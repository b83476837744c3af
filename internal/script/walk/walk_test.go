package walk

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

type files map[string]string

func (f files) reader() *Reader {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return NewReader(fsys)
}

func (f files) start(line string) Walk { return f.reader().Start(".", []string{"sh", "-c", line}) }

func (f files) job(steps ...string) *Trace {
	leg := &pipeline.Leg{}
	for _, script := range steps {
		leg.Steps = append(leg.Steps, pipeline.Step{Script: script, Runs: expr.Yes})
	}
	return f.reader().Leg(leg)
}

func scripts(members string) files { return files{"package.json": `{"scripts": {` + members + `}}`} }

// show writes the commands that start no others as "folder: words", with … for what the files don't give.
func show(commands []*Command) string {
	var lines []string
	for _, c := range commands {
		if c.Kind != Followed {
			lines = append(lines, strings.TrimPrefix(expr.Show(c.Dir+": "+strings.Join(c.Words, " ")), ".: "))
		}
	}
	return strings.Join(lines, "; ")
}

func TestStartFollowsScripts(t *testing.T) {
	for _, c := range []struct {
		name       string
		files      files
		line, want string
		incomplete bool
	}{
		{
			name: "a package script, with its hooks and arguments", files: scripts(`"pretest": "tsc", "test": "jest", "posttest": "eslint ."`),
			line: "npm test -- --ci", want: "tsc; jest --ci; eslint .",
		},
		{
			name: "patterns of npm-run-all", files: scripts(`"lint:a": "eslint .", "lint:b": "tsc", "test": "jest"`),
			line: "run-s 'lint:*'", want: "eslint .; tsc",
		},
		{
			name: "concurrently", files: scripts(`"lint": "eslint ."`),
			line: `concurrently -n a,b npm:lint "tsc -b"`, want: "eslint .; tsc -b",
		},
		{name: "a cd ends with its subshell", files: scripts(`"t": "(cd web && jest); go test"`), line: "npm run t", want: "web: jest; go test"},
		{name: "a cd that may not happen", line: "if true; then cd web; fi; jest", want: "true; …: jest"},
		{name: "a launcher", line: "uv run --frozen pytest -q", want: "pytest -q"},
		{
			name: "a shell script with parameters", files: files{"ci/test.sh": "#!/bin/sh\ncd \"$(dirname \"$0\")/..\"\ngo test \"$@\"\n"},
			line: "ci/test.sh -race ./...", want: "dirname …; go test -race ./...",
		},
		{
			name: "a sourced file", files: files{"env.sh": "RUNNER=jest\n", "t.sh": ". ./env.sh\n$RUNNER --ci\n"},
			line: "sh t.sh", want: "jest --ci",
		},
		{
			name: "prerequisites, each once", files: files{"Makefile": "all: a b\na: b\n\tjest\nb:\n\t@-tsc\n"},
			line: "make", want: "tsc; jest",
		},
		{
			name: "make's command line", files: files{"web/x.mk": "ARGS = -q\nt:\n\tpytest $(ARGS)\n"},
			line: "make -j4 -l2 --directory=web -fx.mk t ARGS=-v", want: "web: pytest -v",
		},
		{name: "a target that no rule names", files: files{"Makefile": "a:\n\tjest\n"}, line: "make b", want: "make b", incomplete: true},
		{
			name: "a missing include", files: files{"Makefile": "include gone.mk\na:\n\tjest\n"},
			line: "make a", want: "jest", incomplete: true,
		},
		{
			name: "just's first recipe", files: files{"justfile": "set quiet := true\n[private]\ncheck: lint\n  jest\nlint:\n  eslint .\n"},
			line: "just", want: "just; jest; eslint .", incomplete: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := c.files.start(c.line)
			got.Guessed = nil
			if show(got.Commands()) != c.want || got.Complete == c.incomplete {
				t.Errorf("got %q, complete: %v; want %q", show(got.Commands()), got.Complete, c.want)
			}
		})
	}
}

// askedOfGit names the most that a walk learns from git.
func askedOfGit(w Walk) string {
	index := tool.NoIndex
	for _, c := range w.Commands() {
		if c.OnlyPrints() {
			continue
		}
		found := tool.Read(c.Words, nil)
		if found.NeverSkips != "" {
			return "history"
		}
		index = max(index, found.Index)
	}
	return [...]string{"nothing", "names", "changes"}[index]
}

func TestRoutesToGit(t *testing.T) {
	repository := files{
		"Makefile": `
PREK := $(shell command -v prek)
define changed
$(shell git diff --name-only $(1))
endef
define lint_new
	@cd $(1) && golangci-lint run --new
endef
ifdef QUICK
LINT = prek run
else
LINT = prek run --all-files
endif
called:
	eslint $(call changed,main)
looped:
	$(foreach dir,a b,$(call lint_new,$(dir));)
chosen:
	$(if $(BASE),true,git log -1 | grep fix)
conditional:
	$(LINT)
found:
	$(PREK) run
found-all:
	$(PREK) run --all-files
new-%:
	eslint $(shell git diff --name-only main)
needs: new-web
prints:
	@echo $(call changed,main)
	jest
`,
		"justfile":       "files := `git diff --name-only main`\nlint:\n  eslint {{ files }}\ntest:\n  jest\n",
		"composer.json":  `{"scripts": {"ci": ["@style", "phpunit"], "style": "pint --diff=main", "test": "phpunit"}}`,
		"mise.toml":      "[tasks.lint]\nrun = 'prek run'\n[tasks.test]\ndescription = 'git log isn’t read'\nrun = 'jest'\n",
		"pyproject.toml": "[tool.pdm.scripts]\nlint = 'pre-commit run --all-files'\n",
		"function.sh":    "last() { git log -1; }\nlast | grep fix\n",
		"changed.js":     "execSync(`git diff --name-only ${base}`)",
		"helper.mjs":     "const git = (...args) => execFileSync('git', args)\ngit('ls-files')",
		"tracked":        "#!/usr/bin/env python3\nsubprocess.run([\n  \"git\",\n  \"ls-files\",\n])",
		"tools/tidy.go":  `exec.Command("git", "diff", "--exit-code").Run()`,
		"plain.js":       "check('github', 'digit (1)')",

		"node_modules/x/cli.js": "execSync('git log')",
	}
	for want, lines := range map[string][]string{
		"history": {
			"make called", "make looped", "make chosen", "make conditional", "make found", "make new-web", "make needs",
			"make --warn-undefined-variables called", "just lint", "just", "composer ci", "mise run lint", "sh function.sh",
			"node changed.js", "xvfb-run prek", "mise exec -- prek", "composer exec pint -- --diff=main", "sbt +testQuick",
			"node common/scripts/install-run-rush.js test --to git:main",
		},
		"changes": {"go run tools/tidy.go"},
		"names":   {"make found-all", "pdm run lint", "node helper.mjs", "./tracked"},
		"nothing": {"make prints", "just test", "composer test", "mise run test", "node plain.js", "node node_modules/x/cli.js"},
	} {
		for _, line := range lines {
			if got := askedOfGit(repository.start(line)); got != want {
				t.Errorf("%s asks git for %s, want %s", line, got, want)
			}
		}
	}
}

func TestRoles(t *testing.T) {
	repository := scripts(`"build": "tsc --noEmit", "test": "own-runner"`)
	repository["tsconfig.json"] = "{\n\"noEmit\": true\n}"
	for line, want := range map[string]Role{
		"eslint .": Lints, "eslint --fix .": Fixer, "black .": Fixer, "black --check .": Lints, "tsc": Lints, "tsc -p other": Builds,
		"c8 jest": Tests, "cargo +nightly test": Compiles, "go test -bench .": Live, "npm publish": Publisher, "npm run build": Builds,
		"npm test": Compiles, "python run_tests.py": Tests, "sudo mv typos bin": Builds, "echo": Neutral,
		"python manage.py test": Tests,
	} {
		programs := repository.start(line).Programs
		if got := programs[len(programs)-1].Role; got != want {
			t.Errorf("%s has role %d, want %d", line, got, want)
		}
	}
}

func TestWhatAJobHasDone(t *testing.T) {
	const check = "hushrun run test -- jest"
	for _, c := range []struct {
		name        string
		steps       []string
		does, doubt string
	}{
		{name: "only set-up", steps: []string{"npm ci", "node --version", check}},
		{name: "an unlocked install", steps: []string{"pip install requests", check}, does: "runs `pip install requests`"},
		{name: "a value of the event", steps: []string{"prepare $GITHUB_REF", check}, does: "runs `prepare …`", doubt: "with a value"},
		{
			name: "a test of the event", steps: []string{`if [ "$GITHUB_REF" = main ]; then prepare; fi`, check},
			does: "runs `prepare`", doubt: "in some runs only",
		},
		{
			name: "a variable for later steps", steps: []string{`echo "MODE=$GITHUB_REF" >> $GITHUB_ENV`, "prepare", check},
			does: "runs `prepare`", doubt: "gives an earlier step MODE",
		},
		{name: "a value that is replaced", steps: []string{"export MODE=$GITHUB_REF\nMODE=1 prepare", check}, does: "runs `prepare`"},
		{name: "what a wrapped command does", steps: []string{"hushrun run lint -- prepare", check}},
	} {
		t.Run(c.name, func(t *testing.T) {
			trace := files{}.job(c.steps...)
			doubts := fmt.Sprint(trace.End.Doubts)
			if trace.Does != c.does || !strings.Contains(doubts, c.doubt) || c.doubt == "" && len(trace.End.Doubts) > 0 {
				t.Errorf("it %q, with doubts %s", trace.Does, doubts)
			}
		})
	}
}

func TestWrappedCalls(t *testing.T) {
	commands := scripts(`"test:unit": "hushrun run --scope=web --force -- jest -i"`).reader().Typed("npm run test:unit")
	c := commands[slices.IndexFunc(commands, func(c *Command) bool { return c.Kind == Wrapped })]
	if c.Name != "test-unit" || c.Scope != "web" || !c.Force || !c.NamedByScript || !slices.Equal(c.Args, []string{"jest", "-i"}) {
		t.Errorf("got %+v", c)
	}
	if last := commands[len(commands)-1]; !last.Nested || last.Words[0] != "jest" {
		t.Errorf("the last command is %+v", last)
	}
}

// However scripts call each other, the walk ends. If it calls itself complete, it has found every program that would run.
func TestEveryReachableScriptIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 5), 0, 2), 6, 6).Draw(t, "calls")
		var members []string
		for i, called := range calls {
			text := fmt.Sprint("tool", i)
			for _, other := range called {
				text += fmt.Sprint(" && npm run s", other)
			}
			members = append(members, fmt.Sprintf(`"s%d": %q`, i, text))
		}
		got := scripts(strings.Join(members, ",")).start("npm run s0")
		reached := []int{0}
		for i := 0; i < len(reached); i++ {
			for _, next := range calls[reached[i]] {
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
		shown := show(got.Commands())
		for i := range calls {
			found, runs := strings.Contains(shown, fmt.Sprint("tool", i)), slices.Contains(reached, i)
			if found && !runs || runs && !found && got.Complete {
				t.Fatalf("tool%d runs: %v, but the walk gives %s", i, runs, shown)
			}
		}
	})
}

func FuzzStart(f *testing.F) {
	f.Add("define f\n$(if $(1),$(call f,x),git log)\nendef\n%.o:\n\t$(foreach d,a,$(call f,$(d)))\na: b.o\n")
	f.Add("v := `git log`\na: b\n  (cd x && cat <<E) > y\n")
	f.Add(`{"scripts": {"a": "npm run a && run(['git', 'log'])"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		repository := files{"Makefile": text, "justfile": text, "package.json": text, "composer.json": text, "a.sh": text, "a.js": text}
		for _, line := range []string{"make a", "just a", "npm run a", "composer a", "sh a.sh", "node a.js"} {
			for _, c := range repository.start(line).Commands() {
				if len(c.Words) == 0 {
					t.Errorf("%s gives a command without words", line)
				}
			}
		}
	})
}
