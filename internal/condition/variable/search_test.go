package variable

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func write(t *testing.T, files map[string]string) (root string, blobs map[string]string) {
	root = t.TempDir()
	blobs = map[string]string{}
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		blobs[name] = check.Digest(text)
	}
	return root, blobs
}

func namesFrom(t *testing.T, s *Search, file string) string {
	s.Add(file)
	found, err := s.Found()
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(found.Names)
	return strings.Join(found.Names, " ")
}

func TestOnlyCodeThatIsReachedCounts(t *testing.T) {
	root, blobs := write(t, map[string]string{
		"test/a.test.ts":                 "import '../src/a.js'\nimport '@/store'\nimport '@shop/prices/format'\nrequire(`../plugins/${name}`)",
		"src/a.ts":                       "process.env.RELATIVE; import './parts'",
		"src/parts/index.ts":             "process.env.INDEX",
		"src/store.ts":                   "process.env.ALIAS",
		"src/unused.ts":                  "process.env.UNUSED",
		"plugins/one.js":                 "process.env.COMPUTED",
		"packages/prices/src/round.ts":   "process.env.WORKSPACE",
		"packages/prices/vite.config.js": "process.env.OTHER_TOOL",
		"vitest.config.js":               "export default { exclude: ['scripts/**'], setupFiles: ['./setup.js'] }",
		"setup.js":                       "process.env.SETUP",
		"scripts/release.js":             "process.env.RELEASE",

		"api/a_test.go":         "import (\n\t\"shop/internal/db\"\n)",
		"api/a.go":              `os.Getenv("SIBLING")`,
		"internal/db/db.go":     `os.Getenv("IMPORTED")`,
		"internal/db/b_test.go": `os.Getenv("ITS_TEST")`,
		"cmd/release/main.go":   `os.Getenv("COMMAND")`,

		"tests/test_a.py":  "from shop.orders import total\nAPPS = ['billing.apps']",
		"shop/deep/tax.py": `os.getenv("PACKAGE")`,
		"billing/apps.py":  `os.getenv("BY_STRING")`,
		"docs/conf.py":     `os.getenv("DOCS")`,
	})
	for file, want := range map[string]string{
		"test/a.test.ts":   "ALIAS COMPUTED INDEX RELATIVE WORKSPACE",
		"vitest.config.js": "SETUP",
		"api/a_test.go":    "IMPORTED SIBLING",
		"tests/test_a.py":  "BY_STRING PACKAGE",
	} {
		if got := namesFrom(t, NewSearch(root, "shop", "", blobs), file); got != want {
			t.Errorf("%s leads to %q, want %q", file, got, want)
		}
	}
}

func TestIndirectCodeMayReadAnyConstant(t *testing.T) {
	root, blobs := write(t, map[string]string{
		"direct.js":   "require('./names')",
		"indirect.js": "require('./names'); process.env[name]",
		"names.js":    "exports.name = 'SLOW_TESTS'",
	})
	for file, want := range map[string]string{"direct.js": "", "indirect.js": "SLOW_TESTS"} {
		if got := namesFrom(t, NewSearch(root, "shop", "", blobs), file); got != want {
			t.Errorf("%s leads to %q, want %q", file, got, want)
		}
	}
}

func TestNoBlobIsReadTwice(t *testing.T) {
	root, blobs := write(t, map[string]string{"a.js": "process.env.FIRST"})
	dir := cache.Dir(t.TempDir())
	first := NewSearch(root, "shop", dir, blobs)
	namesFrom(t, first, "a.js")
	first.Save()
	if got := namesFrom(t, NewSearch(t.TempDir(), "shop", dir, blobs), "a.js"); got != "FIRST" {
		t.Errorf("in a folder without the file, its blob names %q", got)
	}
}

func TestValues(t *testing.T) {
	c := &check.Conditions{Salt: "salt"}
	env := []string{
		"API_KEY=abc", "DB=postgres://ada:hunter2@db/shop", "USE_AUTH=1", "DATA=/one/data", "APP_A=1", "NODE_OPTIONS=--max_old_space_size=1",
	}
	Record(c, []string{"API_KEY", "DB", "USE_AUTH", "DATA", "APP_*", "NODE_OPTIONS"}, Reader("/one", env))
	pass := check.Result{Conditions: c}
	conflicts := func(env ...string) (names []string) {
		for _, conflict := range check.Conflicts(pass, check.Place{}, check.Surroundings{Variable: Reader("/two", env)}) {
			names = append(names, conflict.Name)
		}
		return names
	}
	c.Format = check.ConditionsFormat
	if got := conflicts("API_KEY=def", "DB=postgres://bo:other@db/shop", "USE_AUTH=1", "DATA=/two/data", "APP_A=1"); got != nil {
		t.Errorf("other secrets and another clone conflict in %v", got)
	}
	got := conflicts("API_KEY=", "DB=sqlite://", "USE_AUTH=0", "DATA=/one/data", "APP_A=1", "APP_B=1")
	if strings.Join(got, " ") != "API_KEY APP_* DATA DB USE_AUTH" {
		t.Errorf("the conflicts are %v", got)
	}
}
