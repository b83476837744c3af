package node

import (
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/part"
)

func FuzzSettings(f *testing.F) {
	f.Add(`{"extends": ["../tsconfig", "@a/b/base.json"], "references": [{"path": "./"}], "dependencies": {"c": "file:../../c"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file := &fstest.MapFile{Data: []byte(text)}
		s := settings{
			files:    fstest.MapFS{"tsconfig.json": file, "web/tsconfig.json": file, "web/package.json": file},
			byFolder: map[string][]part.Input{},
		}
		inputs := slices.Concat(s.in("web"), s.copiedPackages("web"))
		if !slices.Contains(inputs, part.Input{Kind: part.Content, Path: "web/tsconfig.json"}) {
			t.Errorf("the settings are %v", inputs)
		}
		for _, input := range inputs {
			if input.Kind != part.Tree && !fs.ValidPath(input.Path) {
				t.Errorf("%q is no path in the repository", input.Path)
			}
		}
	})
}
