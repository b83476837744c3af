package catalog

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
)

func TestBadFilesAreProblems(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	const bad = ".github/workflows/bad.yml"
	for _, c := range []struct{ file, text, want string }{
		{bad, bomb, "aliases"},
		{bad, "a: &a [*a]", "alias"},
		{bad, strings.Repeat("# padding\n", 200_000), "larger than 1024 KiB"},
		{bad, strings.Repeat("[", 500) + strings.Repeat("]", 500), "nested"},
		{bad, "- a list", "isn't a map"},
		{bad, "on: push\njobs: {a: &a {uses: ./" + bad + "}, b: *a, c: *a, d: *a}", "too many"},
		{".gitlab-ci.yml", ".a: [!reference [.a], !reference [.a], !reference [.a], !reference [.a]]\nb: {script: !reference [.a]}", "too many"},
		{"web/package.json", `{"scripts": }`, "byte"},
	} {
		catalog := Load(repo(ci, workflow("", "run: npm test"), c.file, c.text))
		if problems := catalog.Problems(); len(problems) != 1 || problems[0].File != c.file || !strings.Contains(problems[0].Error(), c.want) {
			t.Errorf("%.40q: got %v, want one about %q", c.text, problems, c.want)
		}
		if checks := catalog.Checks(topic()); len(checks) != 1 || checks[0].Uncalled {
			t.Errorf("%.40q hid the other workflow's check: %+v", c.text, checks)
		}
	}
}

func TestScriptsThatCallThemselvesEnd(t *testing.T) {
	fsys := repo(ci, workflow("", "run: npm run a; make; sh a.sh; npm test"), "a.sh", ". ./a.sh; X=$X$X; sh a.sh",
		"package.json", `{"scripts": {"a": "npm run a; npm run a; npm run a", "test": "hushrun run -- vitest run"}}`,
		"Makefile", "A = $(A)$(A)\nall: all\n\t$(MAKE) all $(A)\n")
	if asker := askerOf(t, fsys, onPush("test")); asker.OwnPassesOnly.Kind == 0 {
		t.Errorf("got %+v", asker)
	}
}

// FuzzFiles puts the same text in each kind of file, and asks every question.
func FuzzFiles(f *testing.F) {
	for _, seed := range []string{
		workflow("strategy: {matrix: {a: [1, {b: 2}], include: [{c: 3}]}}\nenv: {A: \"${{ format('{0}', matrix.a.b) || toJSON(matrix) }}\"}",
			"run: (cd a && npm test -- $A) > x\nif: contains(fromJSON('[1]'), matrix.a) && !cancelled()", "uses: ./a"),
		".a: &a {script: [make]}\ntest: {<<: *a, extends: .a, parallel: {matrix: [{A: [1]}]}, rules: [{if: '$A =~ /a/i && ($B == null)'}]}",
		`{"workspaces": ["*"], "scripts": {"test": "pnpm -r --filter a exec hushrun run --scope=a -- \u0078"}}`,
		"A := $(B)\nexport A\nifdef C\nall: b | c ; x\nendif\n\t@hushrun run -- $(A) $$B\n",
		"export A=\"$1\"; echo A=${B:-c} >> $GITHUB_ENV; uv run hushrun run -- sh -c 'yarn workspace a test' \"$@\"",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := Load(repo(ci, text, ".gitlab-ci.yml", text, "a/package.json", text, "a/action.yml", text, "Makefile", text, "a.sh", text,
			".github/workflows/calls.yml", workflow("", "run: make; sh a.sh x; npm -C a test", "uses: ./a")))
		c.Problems()
		for _, found := range c.Checks(topic()) {
			for _, site := range found.Sites {
				if asker, err := site.Terms(Needs{}); err == nil && !asker.Place.InCI() {
					t.Errorf("%s has no place", site.Label)
				}
			}
		}
		_, every := c.Survey()
		for _, leg := range every {
			for _, command := range leg.Commands {
				if command.Line == nil {
					continue
				}
				if offset, ok := command.Line.Written(); ok && offset >= len(command.Line.Source.Text) {
					t.Errorf("%q is at %d", command.Words, offset)
				}
			}
		}
		_, _, _ = c.Job(onPush("test"))
		_, _ = c.Running(onGitLab("test"), nil, npmTest(), Needs{})
	})
}

// BenchmarkFiftyWorkflows takes the longest path: the job is plain, so every
// other workflow is read, and the push starts them all.
func BenchmarkFiftyWorkflows(b *testing.B) {
	files := []string{ci, workflow("", "run: npm ci", "run: npm test")}
	for i := range 49 {
		steps := []string{"uses: actions/checkout@v5", "uses: actions/setup-node@v5\nwith:\n  node-version: ${{ matrix.node }}\n  cache: npm", "run: npm ci"}
		for j := range 6 {
			steps = append(steps, fmt.Sprintf("name: Step %d of workflow %d\nif: github.event_name == 'push'\nenv:\n  MODE: ${{ matrix.node }}\nrun: |\n  echo starting\n  node scripts/task-%[1]d-%d.js --flag", j, i))
		}
		files = append(files, fmt.Sprintf(".github/workflows/w%d.yml", i), workflow("strategy:\n  matrix:\n    node: [22, 24]", steps...))
	}
	fsys := repo(files...)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // as the binary has it
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(40 << 20))
	b.ReportAllocs()
	for b.Loop() {
		if asker, err := Load(fsys).Running(onPush("test"), nil, npmTest(), Needs{}); err != nil || asker.OwnPassesOnly.Exists() {
			b.Fatal(asker, err)
		}
	}
}
