// Package disk opens regular files. Package os offers each file to the network
// poller, which costs five system calls a file and more for the first.
package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// ReadFile is os.ReadFile.
func ReadFile(path string) ([]byte, error) {
	return fs.ReadFile(FS(filepath.Dir(path)), filepath.Base(path))
}

// FS is os.DirFS.
func FS(root string) fs.FS { return folder{os.DirFS(root).(lister), root} }

// lister is the part of os.DirFS that opens no regular file.
type lister interface {
	fs.StatFS
	fs.ReadDirFS
	fs.ReadLinkFS
}

type folder struct {
	lister
	root string
}

func (f folder) Open(name string) (fs.File, error) {
	path, err := filepath.Localize(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := Open(filepath.Join(f.root, path), os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}
