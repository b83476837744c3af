package imports

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/script/walk"
)

// readProse returns the prose that a command may read in a small project with one more file, or "everything".
func readProse(command, file, text string) string {
	fsys := fstest.MapFS{file: {Data: []byte(text)}}
	for name, text := range map[string]string{
		"README.md": "", "CHANGELOG.md": "", "docs/guide.md": "", "src/a.ts": "", "go.mod": "module m\n",
		"package.json":     `{"files": ["README.md"], "lint-staged": {"*.md": "prettier"}}`,
		"eslint.config.js": `export default [{files: ["**/*.md"]}]`, "scripts/release.js": `readFileSync("CHANGELOG.md")`,
		"check.sh": "grep -q usage README.md",
	} {
		if name != file {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	names := slices.Sorted(maps.Keys(fsys))
	prose := New(fsys, names).Prose(walk.NewReader(fsys).Start(".", []string{"sh", "-c", command}).Programs)
	read := slices.DeleteFunc(names, func(name string) bool { return !IsProse(name) || prose.Reader(name) == "" })
	if len(read) >= 3 {
		return everything
	}
	return strings.Join(read, " ")
}

func TestProse(t *testing.T) {
	const js, golang, python, rust = "vitest run", "go test ./...", "pytest", "cargo test"
	for _, tt := range []struct{ command, file, text, want string }{
		{js, "src/a.test.ts", `// see README.md` + "\n" + `get("https://example.com/docs/README.md"); get("/docs")`, ""},
		{js, "src/a.test.ts", `import x from "../docs"`, ""},
		{js, "src/a.test.ts", `const name = "README.md"`, "README.md"},
		{js, "src/a.test.ts", `readFileSync("README" + ".md")`, "README.md"},
		{js, "src/a.ts", `import text from "../docs/guide.md?raw"`, "docs/guide.md"},
		{js, "src/a.ts", `import.meta.glob("../docs/*.md")`, "docs/guide.md"},
		{js, "src/a.ts", `import.meta.glob("/**/*.md")`, everything},
		{js, "src/a.test.ts", "readFileSync(`docs/${rule}.md`)", "docs/guide.md"},
		{js, "src/a.test.ts", "const dir = 'docs'\nreaddirSync(dir)", "docs/guide.md"},
		{js, "src/a.test.ts", `readdirSync(join(__dirname, ".."))`, everything},
		{js, "src/a.test.ts", `readdirSync(process.cwd())`, everything},
		{js, "src/a.test.ts", `readFileSync(join(__dirname, "..", name + ".md"))`, everything},
		{js, "src/a.test.ts", `globSync("**/*.{md,mdx}")`, everything},
		{js, "src/a.test.ts", `import "../scripts/release"`, "CHANGELOG.md"},
		{js, "src/a.test.ts", `execSync("sh ./check.sh")`, "README.md"},
		{js, "test/fixtures/a.md", "", "test/fixtures/a.md"},
		{js, "vitest.config.ts", `export default {test: {includeSource: ["**/*.md"]}}`, everything},
		{js, "a_test.go", `os.ReadFile("README.md")`, ""},
		{"jest", "package.json", `{"jest": {"transform": {"\\.md$": "text"}}}`, everything},
		{"tsc --noEmit", "src/a.test.ts", `readFileSync("README.md")`, ""},
		{"vue-tsc --noEmit", "tsconfig.json", `{"include": ["**/*.md"]}`, everything},
		{golang, "a.go", "//go:embed all:docs\nvar docs embed.FS", "docs/guide.md"},
		{golang, "a.go", "//go:embed *.md\nvar docs embed.FS", everything},
		{golang, "a_test.go", `filepath.WalkDir(".", visit)`, everything},
		{golang, "a/a_test.go", `filepath.WalkDir(".", visit)`, ""},
		{golang, "a/a_test.go", `os.ReadDir("..")`, everything},
		{"go vet ./...", "a.go", "//go:embed README.md\nvar text string\nvar other = \"CHANGELOG.md\"", "README.md"},
		{python, "tests/test_a.py", `(Path(__file__).parents[1] / "docs").rglob("*")`, "docs/guide.md"},
		{python, "pyproject.toml", "[project]\nreadme = 'README.md'\n[tool.hatch]\ninclude = ['docs']", ""},
		{"uv run pytest", "pyproject.toml", "[project]\nreadme = 'README.md'\n[tool.hatch]\ninclude = ['docs']", "README.md"},
		{python, "pyproject.toml", "[project]\n[tool.pytest.ini_options]\naddopts = '--doctest-glob=*.md'", everything},
		{"pytest docs", "a.py", "", "docs/guide.md"},
		{"pytest --markdown-docs", "a.py", "", everything},
		{rust, "src/lib.rs", `#![doc = include_str!("../README.md")]`, "README.md"},
		{"rspec", "spec/a_spec.rb", `File.read("README.md")`, "README.md"},
		{"rspec", "spec/a_spec.rb", `Dir["**/*.md"].each { |file| check(file) }`, everything},
		{"swift test", "Package.swift", `.target(name: "A", resources: [.copy("docs")])`, "docs/guide.md"},
		{"./gradlew test", "a.kt", "", everything},
		{"go get ./... && go test > out; grep -q ok out && rm -rf out", "a.go", "", ""},
		{"go test && grep -q usage README.md", "a.go", "", "README.md"},
		{"go test && grep -rn TODO", "a.go", "", everything},
		{`go test && for f in *.md; do head -1 "$f" | grep -q title; done`, "a.go", "", everything},
		{"go test && sh lines.sh", "lines.sh", "grep -q usage < README.md", everything},
		{"grep -q ruby Dockerfile", "a.go", "", everything},
		{"go test && cat * | grep TODO", "a.go", "", everything},
		{"prettier --check .", "a.js", "", everything},
		{"vitest run && markdownlint .", "a.js", "", everything},
		{"vitest run && node check.js", "a.js", "", everything},
		{"ruff format --check", "a.py", "", everything},
		{"git ls-files | xargs pytest", "a.py", "", everything},
	} {
		for _, text := range []string{tt.text, "\ufeff" + strings.ReplaceAll(tt.text, "\n", "\r\n")} {
			if got := readProse(tt.command, tt.file, text); got != tt.want {
				t.Errorf("%s with %s holding %q: got %q, want %q", tt.command, tt.file, text, got, tt.want)
			}
		}
	}
}

func FuzzProse(f *testing.F) {
	f.Add("readdirSync(join(__dirname, '..', `${a}.md`))")
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"src/a.test.ts", "vitest.config.ts"} {
			if got := readProse("vitest run", file, "read('README.md')\n"+text); got != everything && !strings.Contains(got, "README.md") {
				t.Errorf("what follows hid a name: %q", got)
			}
		}
	})
}
