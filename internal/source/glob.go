package source

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// matcher matches globs one path segment at a time, so that a walk can pass
// over a directory that is wholly in or wholly out. A glob that matches a
// directory covers everything below it.
type matcher struct {
	all  bool       // a glob has matched this path or one above it
	live [][]string // what is left of the globs that may yet match below
}

func newMatcher(globs []string) matcher {
	var m matcher
	for _, glob := range globs {
		for _, one := range expandBraces(glob) {
			if clean := path.Clean("/" + one)[1:]; clean == "" {
				m.all = true
			} else {
				m.add(strings.Split(clean, "/"))
			}
		}
	}
	return m
}

// InGlobs reports whether one of the globs matches a path or a folder above it.
func InGlobs(globs []string, name string) bool {
	return len(globs) > 0 && filter{include: newMatcher(globs)}.at(name).include.all
}

func (m *matcher) add(segments []string) {
	if len(segments) == 0 {
		m.all = true
		return
	}
	if !slices.ContainsFunc(m.live, func(other []string) bool { return &other[0] == &segments[0] }) {
		m.live = append(m.live, segments)
	}
	if segments[0] == "**" { // which may stand for no segment at all
		m.add(segments[1:])
	}
}

// enter returns the matcher for what lies below name.
func (m matcher) enter(name string) matcher {
	next := matcher{all: m.all}
	for _, segments := range m.live {
		switch {
		case next.all:
		case segments[0] == "**":
			next.add(segments)
		case doublestar.MatchUnvalidated(segments[0], name):
			next.add(segments[1:])
		}
	}
	return next
}

// matches reports whether a glob covers the file with this name.
func (m matcher) matches(name string) bool {
	return m.all || slices.ContainsFunc(m.live, func(segments []string) bool {
		return len(segments) == 1 && doublestar.MatchUnvalidated(segments[0], name)
	})
}

func (m matcher) none() bool { return !m.all && len(m.live) == 0 }

// expandBraces writes out the alternatives that hold a slash, as in {api,lib/db}/**.
// doublestar matches the others within their segment.
func expandBraces(glob string) []string {
	var depth, open int
	var cuts []int
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				open = i
				cuts = []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			depth--
			if depth > 0 || !strings.Contains(glob[open:i], "/") && !strings.Contains(glob[open:i], "**") {
				continue
			}
			var all []string
			for n, cut := range append(cuts[1:], i) {
				all = append(all, expandBraces(glob[:open]+glob[cuts[n]+1:cut]+glob[i+1:])...)
			}
			return all
		}
	}
	return []string{glob}
}

// escapeGlob returns the glob that matches a path and nothing else.
func escapeGlob(literal string) string {
	var glob []byte
	for _, c := range []byte(literal) {
		if strings.IndexByte(`*?[]{}\`, c) >= 0 {
			glob = append(glob, '\\')
		}
		glob = append(glob, c)
	}
	return string(glob)
}
