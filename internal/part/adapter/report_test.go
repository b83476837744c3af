package adapter

import (
	"io/fs"
	"testing"

	"github.com/hushrun/hushrun/internal/part"
)

func FuzzReport(f *testing.F) {
	f.Add([]byte(`["a","found",""]` + "\n" + `["a","passed",""]` + "\n" + `["a","uses","b"]` + "\n" + `["b","reads","c"]` + "\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		r := &Report{owners: map[string]*owner{}}
		if r.read(text) != nil {
			return
		}
		for _, run := range r.Account("").Ran {
			for _, input := range run.Inputs {
				if input.Kind == part.Content && !fs.ValidPath(input.Path) {
					t.Errorf("%s rests on %q, which is no path in the repository", run.Name, input.Path)
				}
			}
		}
	})
}
