package files

import (
	"path"
	"strings"

	"github.com/hushrun/hushrun/internal/source"
)

// spelling knows how git spells each file and folder. A disk that ignores
// case finds them under any other spelling too, and CI's disk doesn't.
type spelling struct {
	// exact holds every path, with and without its extension. folded finds a path by its lower case.
	exact  map[string]bool
	folded map[string]string
	// paths lists the files and folders.
	paths []string
}

func newSpelling(leaves []source.Leaf) *spelling {
	s := &spelling{exact: map[string]bool{}, folded: map[string]string{}}
	for _, leaf := range leaves {
		s.paths = append(s.paths, leaf.Path)
		s.add(withoutExtension(leaf.Path), leaf.Path)
		s.add(leaf.Path, leaf.Path)
		for folder := path.Dir(leaf.Path); folder != "." && !s.exact[folder+"/"]; folder = path.Dir(folder) {
			s.paths = append(s.paths, folder)
			s.add(folder, folder)
			s.exact[folder+"/"] = true
		}
	}
	return s
}

func (s *spelling) add(name, file string) {
	s.exact[name] = true
	s.folded[strings.ToLower(name)] = file
}

// misspelled returns the file that a path in another file finds only where case is ignored, or "".
func (s *spelling) misspelled(file string, names []string, imported bool) (found string) {
	for _, target := range possibleTargets(file, names, imported) {
		spellings := []string{target}
		if imported && path.Ext(target) == ".js" { // which TypeScript takes for .ts
			spellings = append(spellings, withoutExtension(target))
		}
		for _, name := range spellings {
			if s.exact[name] {
				return ""
			}
			// Only an import can leave out the extension.
			if meant, ok := s.folded[strings.ToLower(name)]; ok && (imported || len(meant) == len(name)) {
				found = meant
			}
		}
	}
	return found
}

// possibleTargets returns where a path in a file may lead: from that file's folder, or from one above it.
func possibleTargets(file string, names []string, imported bool) (targets []string) {
	tails := [][]string{names}
	switch {
	case isRelative(names) && imported:
		return []string{path.Join(path.Dir(file), path.Join(names...))}
	case len(names) == 1 && (imported || path.Ext(names[0]) == ""): // a package, or just a word
		return nil
	case isAlias(names[0]):
		tails = [][]string{names[1:]}
	case imported && path.Ext(file) == ".go": // it starts with a module's name, of any length
		for i := 1; i < len(names); i++ {
			tails = append(tails, names[i:])
		}
	}
	for folder := path.Dir(file); ; folder = path.Dir(folder) {
		for _, tail := range tails {
			targets = append(targets, path.Join(folder, path.Join(tail...)))
		}
		if folder == "." {
			return targets
		}
	}
}
