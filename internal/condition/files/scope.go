package files

import (
	"path"
	"slices"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/tool"
)

// BeyondScope returns the files that the run opened and that its scope leaves out. It needs Run.Verify.
// No file is returned where there is no watch, so this can refute a scope and never confirms one.
func (l *Learner) BeyondScope() []string { return slices.DeleteFunc(l.openedBeyondScope(), isManifest) }

// manifestsBeyondScope returns the other projects' manifests that the run opened.
// A package manager opens them all to find one, as git does its rules, so they become conditions and refute nothing.
func (l *Learner) manifestsBeyondScope() []string {
	return slices.DeleteFunc(l.openedBeyondScope(), func(file string) bool { return !isManifest(file) })
}

func isManifest(file string) bool {
	if name := path.Base(file); tool.IsBookkeeping(name) || name == ".gitattributes" {
		return true
	}
	return slices.ContainsFunc(tool.Languages[:], func(language *tool.Language) bool { return language.IsManifest(file) })
}

func (l *Learner) openedBeyondScope() (files []string) {
	l.Stop()
	if !l.run.Verify {
		return nil
	}
	whole := l.run.Tree.Select(source.Scope{})
	for file, use := range l.seen {
		if !isRead(use) || source.InGlobs(l.run.Covered, file) {
			continue
		}
		// A submodule is one entry of the tree, whatever is opened in it.
		for name := file; name != "."; name = path.Dir(name) {
			if whole.Has(name) && !l.run.Files.HoldsFile(name) {
				files = append(files, file)
			}
		}
	}
	slices.Sort(files)
	return files
}
