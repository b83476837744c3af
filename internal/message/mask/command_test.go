package mask

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

func checkout() Checkout {
	return Checkout{Dir: "web", Ignores: func(path string) bool { return path == "Makefile" }, Files: fstest.MapFS{
		"web/src/cart.test.ts": {},
		"api/main.go":          {},
		"web/package.json": {Data: []byte(`{"scripts": {
			"test": "hushrun run -- vitest --project=chromium --passWithNoTests",
			"both": "hushrun run -- sh -c \"lint && types\"",
			"scan": "hushrun run -- scan --token committed postgres://me:committed@db",
			"seed": "mysql -pelsewhere"}}`)},
		".github/workflows/ci.yml": {Data: []byte("- run: |\r\n    hushrun run -- pytest \\\r\n      -m 'not slow'\r\n")},
		"Makefile":                 {Data: []byte("test:\n\thushrun run -- mysql -pignored\n")},
	}}
}

func TestCommand(t *testing.T) {
	for command, want := range map[string]string{
		"mysql|-phunter2|-pelsewhere|-pignored|-p|hunter2":      "mysql *** *** *** -p ***",
		"/home/someone/bin/login|me|hunter2|--hunter2|a=secret": "login *** *** *** a=***",
		"go|test|-race|-count=1|-run|TestCart|../api/...|./...": "go test -race -count=1 -run *** ../api/... ./...",
		"vitest|run|src/cart.test.ts|src/absent.ts|--bail=10":   "vitest run src/cart.test.ts *** --bail=***",
		"vitest|--project|chromium|chrom|--passWithNoTests":     "vitest --project chromium *** --passWithNoTests",
		"check|/src|hunter2/../src|hunter2/..|../Makefile":      "check *** *** *** ***",
		"pytest|-m|not slow|not hunter2":                        `pytest -m "not slow" ***`,
		"sh|-c|lint && types|lint && DB=hunter2 types":          `sh -c "lint && types" ***`,
		"scan|--token|committed|postgres://me:committed@db":     "scan --token *** postgres://me:***@db",
		"check|--from-a-variable|\x1b[2J|":                      `check *** *** ""`,
	} {
		if got := checkout().Command(strings.Split(command, "|"), []string{"DEPLOY_TOKEN=--from-a-variable"}, 2000); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASecretNeverShowsWhereverItStands(t *testing.T) {
	around := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "-", "--", "-p", "--project=", "=", "src/", "/..", "/../src", "/...", "test ", " test"}))
	rapid.Check(t, func(r *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z]{2,12}[0-9][a-zA-Z0-9+=@:&]{3,12}`).Draw(r, "secret")
		args := []string{"check", around.Draw(r, "earlier"), around.Draw(r, "before") + secret + around.Draw(r, "after")}
		if got := checkout().Command(args, nil, 2000); strings.Contains(got, secret[:6]) {
			r.Fatalf("the command is %s", got)
		}
	})
}

func TestOnlyTheWordsThatAreShownAreLookedAt(t *testing.T) {
	files, args, asked := fstest.MapFS{}, []string{"eslint"}, 0
	for i := range 20_000 {
		name := fmt.Sprintf("src/%d.ts", i)
		files[name] = &fstest.MapFile{}
		args = append(args, name)
	}
	c := Checkout{Files: files, Ignores: func(string) bool {
		asked++
		return false
	}}
	got := c.Command(append(args, "--token", "src/1.ts"), nil, 100)
	if !strings.HasPrefix(got, "eslint src/0.ts *** src/2.ts") || len(got) > 120 || asked > 20 {
		t.Errorf("after %d questions the command is %.200s", asked, got)
	}
}
