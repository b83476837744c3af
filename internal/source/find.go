package source

import (
	"strings"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Named returns the paths of the files whose last name is wanted, at most depth directories down.
func (s *Selection) Named(depth int, wanted func(name string) bool) []string {
	return s.root.named(depth, wanted)
}

// Named is Selection.Named for the whole tree. Unlike Select, it is safe for concurrent use.
func (t *Tree) Named(depth int, wanted func(name string) bool) []string {
	return t.root.named(depth, wanted)
}

func (d *dir) named(depth int, wanted func(name string) bool) (paths []string) {
	var search func(d *dir, path string, depth int)
	search = func(d *dir, path string, depth int) {
		for i := range d.entries {
			switch e := &d.entries[i]; {
			case e.mode == index.ModeTree && depth > 0:
				search(e.dir, path+e.name+"/", depth-1)
			case e.leaf() && wanted(e.name):
				paths = append(paths, path+e.name)
			}
		}
	}
	search(d, "", depth)
	return paths
}

// IDOf returns a text that changes whenever a file, a link or a submodule does or, for ".", any of them.
func (t *Tree) IDOf(name string) (id string, found bool) {
	if t.root == nil {
		return "", false
	}
	s := t.root.sum
	if name != "." {
		e := t.lookup(strings.Split(name, "/"))
		if e == nil || !e.leaf() {
			return "", false
		}
		s = e.sum()
	}
	return hexOf(s.id + s.marks + s.filtered), true
}

// Leaving returns the links of a selection whose targets lie outside the repository.
func (t *Tree) Leaving(s *Selection) (links []string) {
	if !s.root.sum.links {
		return nil
	}
	s.root.walkLinks("", func(link string) {
		if _, inside := t.follow(link, func(string) {}); !inside {
			links = append(links, link)
		}
	})
	return links
}
