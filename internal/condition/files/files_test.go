package files

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func TestFindsMentions(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       mention
	}{
		{"a.ts", "\ufeffimport x from './gen/x'\r\n", mention{"./gen/x", true}},
		{"a.js", `read(join(__dirname, "data", "a.json"))`, mention{"data/a.json", false}},
		{"a.js", "read(`${root}/a.json`)", mention{"a.json", false}},
		{"a.py", "from ..pkg import version", mention{"./../pkg/version", true}},
		{"a.go", "//go:embed all:web/dist", mention{"./web/dist", true}},
		{"a.rs", "pub mod generated;", mention{"./generated", true}},
	} {
		if got := mentionsIn(c.file, c.text); !slices.Contains(got, c.want) {
			t.Errorf("%q gave %v, without %v", c.text, got, c.want)
		}
	}
}

func TestFindsNamesInTheWrongCase(t *testing.T) {
	s := newSpelling([]source.Leaf{{Path: "src/Price.ts"}, {Path: "src/ui/index.ts"}, {Path: "data/Rates.json"}})
	for m, want := range map[mention]string{
		{"./price", true}:          "src/Price.ts",
		{"./price.js", true}:       "src/Price.ts",
		{"@/UI", true}:             "src/ui",
		{"data/rates.json", false}: "data/Rates.json",
		{"./Price", true}:          "",
		{"price", true}:            "",
		{"./missing", true}:        "",
	} {
		names, _ := m.segments()
		if got := s.misspelled("src/a.ts", names, m.imported); got != want {
			t.Errorf("%v gave %q, not %q", m, got, want)
		}
	}
}

func TestADullFileIsReadAgainOnceItMayNameSomething(t *testing.T) {
	disk := Disk{Root: "root", Cache: cache.Dir(t.TempDir())}
	leaves := make([]source.Leaf, 100)
	first := loadSearched(disk, nil)
	for i := range leaves {
		leaves[i] = source.Leaf{Path: fmt.Sprint(i), ID: "id"}
		first.add(leaves[i], sketchOf(fmt.Sprint("Name", i)))
	}
	first.save()

	second := loadSearched(disk, []sought{{id: "new", name: "name7.json"}})
	again := slices.DeleteFunc(slices.Clone(leaves), second.keep)
	if !slices.Contains(again, leaves[7]) || len(again) > 5 {
		t.Errorf("these are read again: %v", again)
	}
	if second.keep(source.Leaf{Path: "1", ID: "edited"}) {
		t.Error("an edited file is still searched")
	}
}

func FuzzMentions(f *testing.F) {
	f.Add("from . import a, b\nimport 'x'\n//go:embed a\npub mod a;\n`${a}/b` + \"c\"")
	spelling := newSpelling([]source.Leaf{{Path: "a/B.ts"}})
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"a/a.py", "a/a.go", "a/a.rs", "a/a.ts"} {
			for _, m := range mentionsIn(file, text) {
				names, _ := m.segments()
				if slices.ContainsFunc(names, func(name string) bool { return name != path.Base(name) }) {
					t.Errorf("%q has the names %q", m.path, names)
				}
				if len(names) > 0 {
					spelling.misspelled(file, names, m.imported)
				}
			}
		}
	})
}
