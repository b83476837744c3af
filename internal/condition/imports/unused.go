package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// Unused returns globs of the projects, or parts of them, that are outside the set. With none, why may say what took them in.
func (s *Set) Unused() (globs []string, why string) {
	if s.complete(); s.everything != "" {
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
				globs = append(globs, name+"/**/*"+strings.Fields(own.language.sources)[0])
			} else {
				globs = append(globs, s.unusedIn(name)...)
			}
		// A folder that is no project goes only as part of one that the check doesn't use.
		case slices.ContainsFunc(files, isProject) && (s.projects[name] != nil || !shell.Listed("vendor patches third_party node_modules", path.Base(name))),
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
		return !s.languages[p.language] && p.language != javaScript && slices.ContainsFunc(files, p.language.isSource)
	})
}

func (s *Set) usesWithin(dir string) bool {
	return slices.ContainsFunc(s.used, func(p *project) bool { return inside(p.dir, dir) })
}

// choosesVersions reports whether a file is the manifest of a member of a workspace
// that the check works in. Those bear on the versions that every member gets.
func (s *Set) choosesVersions(name string) bool {
	l := languageWhere(func(l *language) bool { return l.isManifest(name) })
	if l == nil || !s.languages[l] || l.workspace == "" {
		return false
	}
	for dir := range upward(path.Dir(path.Dir(name))) {
		if s.has(path.Join(dir, l.workspace)) && s.usesWithin(dir) {
			return true
		}
	}
	return false
}
