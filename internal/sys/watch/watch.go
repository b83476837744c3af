// Package watch learns which files are opened while a check runs. It listens
// to inotify, so it can't disturb the check, and it works on Linux alone.
//
// A watch sees every process, strangers too. It doesn't see a stat or a failed
// lookup, so it never shows that a file is unused.
package watch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Plan says what to watch. Its paths are relative to Root, with slashes, and "." is Root itself.
type Plan struct {
	Root string
	// Folders are watched without the folders in them.
	Folders []string
	// Trees are watched with every folder below them.
	Trees []string
	// LeaveOut reports whether a folder below one of Trees is of no interest.
	LeaveOut func(folder string) bool
	// Links lead to files. To open one shows in no folder but its target's.
	Links []string
}

// Seen tells what happened to each path that was opened or changed.
// Nothing is seen inside a folder that was made after the watch began.
type Seen map[string]Use

// Use is what happened to one file or folder.
type Use struct {
	Folder bool
	// Opens is how often it was opened. For a folder, that is how often it was listed.
	Opens int
	// LastOpen is the place of its last open among all opens, from 1.
	LastOpen int
	// Read says that it was read as it was before the watch began.
	Read bool
	// Written says that it was made, changed, replaced or removed.
	Written bool
}

// own counts this process's opens by absolute path. inotify doesn't say who opened a file.
var own struct {
	sync.Mutex
	opens map[string]int // nil while nothing is watched
}

// Open is os.Open for hushrun's own reads beside a check. A watch leaves them out of what it saw.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	own.Lock()
	defer own.Unlock()
	if own.opens == nil {
		return file, nil
	}
	target, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())) // its path without links
	if err == nil {
		own.opens[target]++
	}
	return file, nil
}

// FS is os.DirFS with Open's promise.
type FS string

// Open implements fs.FS.
func (root FS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := Open(filepath.Join(string(root), name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (root FS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(os.DirFS(string(root)), name) }

// Lstat implements fs.ReadLinkFS.
func (root FS) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(os.DirFS(string(root)), name) }

// ReadLink implements fs.ReadLinkFS.
func (root FS) ReadLink(name string) (string, error) {
	return fs.ReadLink(os.DirFS(string(root)), name)
}
