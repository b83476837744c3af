package config

import (
	"bytes"
	"encoding/binary"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	"github.com/hushrun/hushrun/internal/check"
)

// files makes a root from pairs of name and text.
func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		fsys[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return fsys
}

func load(t testing.TB, pairs ...string) *Config {
	t.Helper()
	config, err := Load(files(pairs...))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func full(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.ReplaceAll(data, []byte("\r"), nil))
}

func TestLoadReadsTheTopLevel(t *testing.T) {
	c := load(t, FileName, full(t))
	if c.Repository != "github.com/acme/shop" || !c.Shadow || c.Backend != (Backend{ServerBackend, "https://hushrun.acme.example", "acme"}) {
		t.Errorf("got %+v", c)
	}
	stages := load(t, FileName, "stages: {production: {require: [test, lint]}}").Stages
	if want := map[string]Stage{"production": {[]string{"test", "lint"}}}; !reflect.DeepEqual(stages, want) {
		t.Errorf("stages are %v", stages)
	}
	if c := load(t); !reflect.DeepEqual(c, &Config{}) {
		t.Errorf("no files gave %+v", c)
	}
}

func TestResolve(t *testing.T) {
	c := load(t, FileName, full(t))
	md, month := []string{"**/*.md"}, check.DefaultMaxAge
	api, apiExclude := []string{"api/**", "go.mod"}, []string{"**/*.md", "api/docs"}
	for _, tc := range []struct {
		name, scope, rule string
		want              Settings
	}{
		{"other", "", "os=linux", Settings{Exclude: md, MaxAge: month}},
		{"other", "web", "os=linux", Settings{Scope: "web", Include: []string{"web"}, Exclude: md, MaxAge: month}},
		{"lint", "api", "", Settings{Scope: "api", Include: api, Exclude: apiExclude, OwnRule: true, MaxAge: month}},
		{"smoke", "", "node=24", Settings{Exclude: md, OwnRule: true, Deployment: true, MaxAge: month}},
		{"test", "api", "go=1.25", Settings{
			Scope: "api", Include: api, Exclude: apiExclude, MaxAge: 180 * time.Hour,
			InputEnv: []string{"DB_ENGINE"}, InputFiles: []string{".env.test"}, Outputs: []string{"coverage/**"},
		}},
	} {
		got, err := c.Resolve(tc.name, tc.scope)
		tc.want.Rule, tc.want.CIReuses = got.Rule, ReuseAll
		tc.want.Anywhere = tc.want.OwnRule && tc.rule == ""
		if err != nil || got.Rule.String() != tc.rule || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("Resolve(%q, %q) = %+v, %v", tc.name, tc.scope, got, err)
		}
	}
}

func TestResolveChoosesAScope(t *testing.T) {
	one := load(t, FileName, "scopes: {app: {include: src, exclude: gen, counts_from: {os: linux}}}\nchecks: {lint: {exclude: docs}}")
	got, err := one.Resolve("test", "")
	if err != nil || got.Scope != "" || len(got.Include)+len(got.Exclude) > 0 || got.Rule.IsZero() {
		t.Errorf("a check that names no scope got %+v, %v", got, err)
	}
	got, err = one.Resolve("lint", "app")
	if err != nil || !reflect.DeepEqual(got.Exclude, []string{"gen", "docs"}) {
		t.Errorf("a check with its own exclude got %+v, %v", got, err)
	}
	_, err = load(t, FileName, full(t)).Resolve("test", "wbe")
	wantError(t, err, `hushrun.yaml has no scope "wbe". Did you mean "web"?`)
	_, err = load(t).Resolve("test", "web")
	wantError(t, err, `there is no scope "web"`)
}

func wantError(t *testing.T, err error, prefix string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), prefix) {
		t.Errorf("got error: %v\nwant prefix: %s", err, prefix)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := full(t)
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
	for name, variant := range map[string]string{
		"CRLF":     strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":      "\uFEFF" + text,
		"UTF-16":   string(wide),
		"comments": "# top\n" + strings.ReplaceAll(text, "\n", " # é\n"),
		"indented": strings.ReplaceAll(text, "  ", "    "),
		"markers":  "---\n" + text + "---\n",
	} {
		if got := load(t, FileName, variant); !reflect.DeepEqual(got, load(t, FileName, text)) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	got := load(t, FileName, `
checks:
  a: &a {max_age: 1d, outputs: &out [dist], counts_from: &linux {os: linux}}
  b: &b {max_age: 2d, kind: deployment}
  c: {<<: [*a, *b], outputs: [build]}
  d: {outputs: *out, counts_from: {<<: *linux, go: "1.25"}}`)
	want := load(t, FileName, `
checks:
  a: {max_age: 1d, outputs: [dist], counts_from: {os: linux}}
  b: {max_age: 2d, kind: deployment}
  c: {max_age: 1d, kind: deployment, outputs: [build], counts_from: {os: linux}}
  d: {outputs: [dist], counts_from: {os: linux, go: "1.25"}}`)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestPackageJSON(t *testing.T) {
	for text, want := range map[string]BackendKind{
		`{"hushrun": {"backend": "https://h.example/o/a"}}`:  ServerBackend,
		"\uFEFF{\r\n\t\"hushrun\": {\"backend\": \"\"}\r\n}": NoBackend,
		`{"hushrun": {}}`: GitBackend,
		`{"config": {"hushrun": {"backend": "none"}}}`:         GitBackend,
		`{"name": "hushrun", "scripts": {"hushrun": "x"}}`:     GitBackend,
		`{"devDependencies": {"hushrun": "1.0.0"},, not json}`: GitBackend,
		`["hushrun"]`: GitBackend,
		`not json`:    GitBackend,
	} {
		if got := load(t, FileName, "backend: git", packageFile, text).Backend.Kind; got != want {
			t.Errorf("%s gave kind %d, want %d", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"{\n  \"é\": 1, \"hushrun\": {\"bakend\": \"git\"}}": `package.json:2:23: unknown key "bakend". Did you mean "backend"?`,
		`{"hushrun": {"backend": "git", "backend": "git"}}`:  `package.json:1:32: the key "backend" is repeated`,
		`{"hushrun": {}, "hushrun": {}}`:                     `package.json:1:17: the key "hushrun" is repeated`,
		`{"hushrun": "git"}`:                                 `package.json:1:13: hushrun is text, not keys and values`,
		`{"hushrun": {"backend": ["git"]}}`:                  `package.json:1:25: backend takes text here, not a list`,
		`{"hushrun": {"backend": 1}}`:                        `package.json:1:25: the backend isn't git`,
		"{\"hushrun\": {\"backend\": \"git\"},\n}":           `package.json:2:1: this isn't valid JSON`,
	} {
		_, err := Load(files(packageFile, text))
		wantError(t, err, want)
	}
}

func TestParseBackend(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "none",
		"git\n":                         "git",
		"HTTPS://H.Example:443/o/acme/": "https://h.example/o/acme",
		"https://h.example:80/o/a":      "https://h.example:80/o/a",
		"http://localhost:8080/o/a":     "http://localhost:8080/o/a",
		"http://127.0.0.1:1/o/a":        "http://127.0.0.1:1/o/a",
		"http://[::1]:80/o/a":           "http://[::1]/o/a",
	} {
		if got, err := ParseBackend(text); err != nil || got.String() != want {
			t.Errorf("ParseBackend(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"gti", "h.example/o/a", "ftp://h.example/o/a", "https:///o/a", "https://me:secret@h.example/o/a",
		"http://h.example/o/a", "http://localhost.example/o/a", "http://127.0.0.1.example/o/a", "https://h.example",
		"https://h.example/o/", "https://h.example/o/a/b", "https://h.example/o/..", "https://h.example/o/a?secret",
		"https://h.example/o/a#", "https://h\u0435.example/o/a", "https://me:secret@h .example/o/a",
	} {
		if got, err := ParseBackend(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseBackend(%q) = %v, %v", text, got, err)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	dependencies := strings.Repeat(`    "some-package": "^1.2.3",`+"\n", 60)
	manifest := "{\n  \"dependencies\": {\n" + dependencies + `"last": "1"}`
	for _, bench := range []struct {
		name string
		fsys fstest.MapFS
	}{
		{"nothing", files()},
		{"plain-package", files(packageFile, manifest+"}")},
		{"package-key", files(packageFile, manifest+`, "hushrun": {"backend": "git"}}`)},
		{"small-yaml", files(FileName, "version: 1\nbackend: git\ncounts_from: {os: linux}\n")},
		{"full-yaml", files(FileName, full(b))},
	} {
		dir := b.TempDir()
		if err := os.CopyFS(dir, bench.fsys); err != nil {
			b.Fatal(err)
		}
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Load(os.DirFS(dir)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
