package source

import (
	"strconv"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Leaf is a file, a link or a submodule that git doesn't ignore.
type Leaf struct {
	Path string
	// ID changes whenever the leaf does, and is the same in every checkout of it. It isn't text.
	ID string
	// Regular is false for a link and for a submodule.
	Regular bool
}

// Leaves returns every leaf of the tree.
func (t *Tree) Leaves() []Leaf {
	var leaves []Leaf
	t.root.walk("", func(path string, e *entry) {
		sum := e.sum()
		leaves = append(leaves, Leaf{
			Path:    path,
			ID:      strconv.FormatUint(uint64(e.mode), 8) + sum.id + sum.marks + sum.filtered,
			Regular: e.mode == index.ModeFile || e.mode == index.ModeExecutable,
		})
	})
	return leaves
}
