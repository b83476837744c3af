package source

import (
	"io/fs"
	"path"
	"path/filepath"
)

// Ignored is an ignored file or folder whose own folder isn't ignored.
type Ignored struct {
	Path string
	// Type is fs.ModeDir, fs.ModeSymlink, or 0 for a plain file.
	Type fs.FileMode
	// Apart says that nothing else counts in its folder but dotfiles, as under the pattern data/* with a .gitkeep.
	Apart bool
}

// Ignored lists what git ignores, as of the last scan, in submodules too. It makes no system call.
func (w *Worktree) Ignored() (all []Ignored) {
	w.eachFolder("", w.root, func(folder string, d *dir) {
		first := len(all)
		apart := true
		for i := range d.entries {
			e := &d.entries[i]
			if !e.ignored() {
				apart = apart && (e.name[0] == '.' || e.dir != nil && e.dir.sum.id == "")
				continue
			}
			switch e.stamp.kind() {
			case typeFile:
				all = append(all, Ignored{Path: folder + e.name})
			case typeDirectory:
				all = append(all, Ignored{Path: folder + e.name, Type: fs.ModeDir})
			case typeLink:
				all = append(all, Ignored{Path: folder + e.name, Type: fs.ModeSymlink})
			}
		}
		for i := first; i < len(all); i++ {
			all[i].Apart = apart
		}
	})
	return all
}

// Folders lists the folders that aren't ignored, in submodules too. The root is ".".
func (w *Worktree) Folders() (all []string) {
	w.eachFolder("", w.root, func(folder string, _ *dir) { all = append(all, path.Clean(folder)) })
	return all
}

func (w *Worktree) eachFolder(folder string, d *dir, visit func(folder string, d *dir)) {
	if d == nil {
		return
	}
	visit(folder, d)
	for i := range d.entries {
		e := &d.entries[i]
		if e.dir == nil {
			continue
		}
		below := folder + e.name + "/"
		if nested := w.nestedIn(e, below); nested != nil {
			nested.eachFolder("", nested.root, func(inner string, d *dir) { visit(below+inner, d) })
		} else {
			w.eachFolder(below, e.dir, visit)
		}
	}
}

// nestedIn returns the repository that a directory's entry stands for, or nil.
func (w *Worktree) nestedIn(e *entry, folder string) *Worktree {
	if !e.leaf() {
		return nil
	}
	for repo, nested := range w.nested {
		if repo.Root == filepath.Join(w.repo.Root, folder) {
			return nested
		}
	}
	return nil
}
