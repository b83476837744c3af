package gotest

import (
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
)

// A file is either broken, or what it calls at start-up is seen.
func FuzzSource(f *testing.F) {
	f.Add("import (. \"os\"; x \"a/b\")\nvar v = T{a: x.F(func() { Open(\"localhost:80\") })}\nfunc (T) m[P any]() { v.g[int]() }")
	f.Fuzz(func(t *testing.T, text string) {
		r := reader{
			files:   fstest.MapFS{"a.go": {Data: []byte("package a\n" + text + "\n;func init() { early() }")}},
			list:    &listing{},
			address: regexp.MustCompile(`localhost:(\d+)`),
		}
		found := r.read(&pkg{ImportPath: "a"}, []string{"a.go"})
		if !found.broken && !slices.Contains(found.refers[symbol{"a", startUp}], symbol{"a", "early"}) {
			t.Errorf("the file refers to %v", found.refers)
		}
	})
}

// Another version of a module changes what its users rest on, whatever else go.mod and go.sum hold.
func FuzzModules(f *testing.F) {
	f.Add("go 1.27\nrequire (\n\tc.example/d v1.0.0 // indirect\n)\nreplace c.example/d => ./d", "a.example/b v1.0.0 h1:a=\n")
	f.Fuzz(func(t *testing.T, goMod, goSum string) {
		restsOn := func(version string) string {
			text := "require a.example/b " + version + "\n" + goMod
			m := modules{files: fstest.MapFS{"go.mod": {Data: []byte(text)}, "go.sum": {Data: []byte(goSum)}}}
			return m.fact(settingsFact("go.mod").Path) + m.fact(moduleFact("go.mod", "a.example/b").Path)
		}
		if restsOn("v1.0.0") == restsOn("v1.1.0") {
			t.Error("the update goes unseen")
		}
	})
}
