package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/tool"
)

// copiedCode names the folders whose projects are there for others to use.
var copiedCode = []string{"vendor", "patches", "third_party", "node_modules"}

// Unused returns globs of the projects, or parts of them, that are outside the set. With none, why may say what took them in.
func (s *Set) Unused() (globs []string, why string) {
	s.complete()
	if s.everything != "" {
		return nil, s.everything
	}
	return s.unusedIn("."), ""
}

func (s *Set) unusedIn(dir string) (globs []string) {
	for name, isFolder := range s.entries(dir) {
		files := s.under(name)
		if !isFolder || strings.HasPrefix(path.Base(name), ".") || strings.ContainsAny(name, `*?[]{}\!`) {
			continue
		}
		own := s.owner(name)
		isProject := func(file string) bool { return s.owner(file) != nil && inside(s.owner(file).dir, name) }
		switch {
		case slices.ContainsFunc(files, func(file string) bool { _, kept := s.kept[file]; return kept }):
			globs = append(globs, s.unusedIn(name)...)
		case slices.ContainsFunc(files, s.choosesVersions):
			if own != nil && own.dir == name && s.languages[own.language] {
				globs = append(globs, name+"/**/*"+own.language.Sources[0])
			} else {
				globs = append(globs, s.unusedIn(name)...)
			}
			// A folder that is no project goes only as part of one that the check doesn't use.
		case slices.ContainsFunc(files, isProject) && (s.projects[name] != nil || !slices.Contains(copiedCode, path.Base(name))),
			own != nil && own.dir == dir && s.isUnusedPart(own, files):
			globs = append(globs, name)
		}
	}
	return globs
}

// isUnusedPart reports whether files in a project's folder are that project's alone, and it is outside the set.
// A project that holds the check's own has its settings and scripts there too.
func (s *Set) isUnusedPart(p *project, files []string) bool {
	if p.dir != "." && !s.usesWithin(p.dir) {
		return true
	}
	return slices.ContainsFunc(s.projects[p.dir], func(p *project) bool {
		return !s.languages[p.language] && p.language != tool.JavaScript && slices.ContainsFunc(files, p.language.IsSource)
	})
}

func (s *Set) usesWithin(dir string) bool {
	return slices.ContainsFunc(s.used, func(p *project) bool { return inside(p.dir, dir) })
}

// choosesVersions reports whether a file is the manifest of a member of a workspace
// that the check works in. Those bear on the versions that every member gets.
func (s *Set) choosesVersions(name string) bool {
	l := manifestLanguage(name)
	if l == nil || !s.languages[l] || l.Workspace == "" {
		return false
	}
	for dir := range npm.Upward(path.Dir(path.Dir(name))) {
		if s.has(path.Join(dir, l.Workspace)) && s.usesWithin(dir) {
			return true
		}
	}
	return false
}
