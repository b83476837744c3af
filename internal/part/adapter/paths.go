package adapter

import (
	"path/filepath"
	"strings"
)

// Paths turns the paths that a runner reports into the repository's.
type Paths struct {
	root, realRoot string
	known          map[string]string
}

// NewPaths returns the Paths of a repository.
func NewPaths(root string) *Paths {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		realRoot = root
	}
	return &Paths{root: root, realRoot: realRoot, known: map[string]string{}}
}

// Inside returns an absolute path from the repository's root, with slashes, or "" if it leads elsewhere.
func (p *Paths) Inside(absolute string) string {
	name, known := p.known[absolute]
	if known {
		return name
	}
	name = p.below(absolute)
	if name == "" {
		if target, err := filepath.EvalSymlinks(absolute); err == nil {
			name = p.below(target)
		}
	}
	p.known[absolute] = name
	return name
}

func (p *Paths) below(absolute string) string {
	for _, root := range []string{p.root, p.realRoot} {
		relative, err := filepath.Rel(root, absolute)
		if err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator)) {
			return filepath.ToSlash(relative)
		}
	}
	return ""
}
