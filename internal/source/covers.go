package source

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Covers reports whether the scope holds every file that the other one does, in
// any tree. It goes by the globs, since a file that is added later matters too.
// Where they are too intricate to compare, the answer is no.
func (s Scope) Covers(other Scope) bool {
	if len(s.Include) > 0 && len(other.Include) == 0 {
		return false
	}
	for _, glob := range other.Include {
		if len(s.Include) > 0 && !within(glob, s.Include) {
			return false
		}
	}
	for _, excluded := range s.Exclude {
		mayInclude := len(other.Include) == 0 || slices.ContainsFunc(other.Include, func(glob string) bool { return mayOverlap(glob, excluded) })
		if mayInclude && !within(excluded, other.Exclude) {
			return false
		}
	}
	return true
}

// Folder returns the scope of one folder.
func Folder(dir string) Scope { return Scope{Include: []string{escapeGlob(dir)}} }

// within reports whether one of the wider globs matches all that a glob does.
func within(glob string, wider []string) bool {
	return slices.ContainsFunc(wider, func(wide string) bool {
		for dir := literalStart(glob); dir != "."; dir = path.Dir(dir) {
			if doublestar.MatchUnvalidated(strings.TrimSuffix(wide, "/**"), dir) {
				return true
			}
		}
		return wide == glob || wide == "**"
	})
}

func mayOverlap(a, b string) bool {
	a, b = literalStart(a), literalStart(b)
	return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// literalStart returns the whole names with which a glob starts, or "." for none.
func literalStart(glob string) string {
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		return path.Dir(glob[:i])
	}
	return path.Clean(glob)
}
