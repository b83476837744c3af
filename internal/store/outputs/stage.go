package outputs

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const stagePrefix = ".hushrun-restoring-"

// stage is a new folder where files are unpacked before they are moved into
// place. It lies in the deepest folder above them all, so that it is on their
// file system, and it ignores itself, so that no fingerprint sees it.
type stage struct {
	Declared
	base string // that folder, from the root
	dir  string
	// again says that some of the files were there already, so more restores may follow.
	again atomic.Bool
}

func (d Declared) newStage(files []file) (*stage, error) {
	s := &stage{Declared: d, base: path.Dir(files[0].path)}
	// The files are sorted, so what is above the first and the last is above all.
	for ; s.base != "."; s.base = path.Dir(s.base) {
		if _, err := os.Lstat(d.onDisk(s.base)); err == nil && strings.HasPrefix(files[len(files)-1].path, s.base+"/") {
			break
		}
	}
	dir, err := os.MkdirTemp(d.onDisk(s.base), stagePrefix)
	if err != nil {
		return nil, err
	}
	s.dir = dir
	err = os.WriteFile(filepath.Join(s.dir, ".gitignore"), []byte("*\n"), 0o600)
	made := map[string]bool{}
	for _, f := range files {
		if folder := path.Dir(f.path); err == nil && !made[folder] {
			made[folder] = true
			err = os.MkdirAll(s.staged(folder), 0o777)
		}
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

// staged returns where a path of the working tree waits.
func (s *stage) staged(name string) string {
	return filepath.Join(s.dir, "files", filepath.FromSlash(name))
}

// merge moves a folder's entries into place. One that the working tree lacks goes whole, by one rename.
func (s *stage) merge(folder string) error {
	entries, err := os.ReadDir(s.staged(folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		// Another run may make the folder at any moment, so the rename is tried first.
		err = os.Rename(s.staged(name), s.onDisk(name))
		if err != nil && entry.IsDir() {
			if info, statErr := os.Lstat(s.onDisk(name)); statErr == nil && info.IsDir() {
				err = s.merge(name)
			}
		}
		if err != nil {
			break
		}
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return &os.PathError{Op: "write", Path: link.New, Err: link.Err}
	}
	return err
}

// remove takes the .gitignore away last, so that nothing shows meanwhile.
func (s *stage) remove() {
	_ = os.RemoveAll(s.staged("."))
	_ = os.RemoveAll(s.dir)
}
