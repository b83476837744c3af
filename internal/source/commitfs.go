package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Open makes a commit an fs.FS. It follows links that stay inside the repository.
func (c *Commit) Open(name string) (fs.File, error) {
	e := &entry{mode: index.ModeTree, dir: c.root}
	if name != "." {
		e = nil
		if target, inside := c.follow(name, func(string) {}); inside && fs.ValidPath(name) {
			e = c.lookup(strings.Split(target, "/"))
		}
	}
	if e == nil || name != "." && !e.committed() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file := &committedFile{info: committedInfo{name: path.Base(name), mode: e.mode}}
	if e.mode == index.ModeTree {
		file.entries = e.dir.entries
	} else if e.mode != index.ModeGitlink {
		blob, err := c.read(hexOf(e.id))
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
		file.content.Reset(blob[0].Content)
		file.info.size = file.content.Size()
	}
	return file, nil
}

// committed is false for the ignored files and empty directories in what a commit shares with the working tree.
func (e *entry) committed() bool { return e.mode != 0 && e.sum().id != "" }

type committedFile struct {
	info    committedInfo
	content bytes.Reader
	entries []entry // those that ReadDir hasn't returned yet
}

func (f *committedFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *committedFile) Close() error { return nil }

func (f *committedFile) Read(buffer []byte) (int, error) {
	if f.info.IsDir() {
		return 0, errors.New("is a directory")
	}
	return f.content.Read(buffer)
}

func (f *committedFile) ReadDir(n int) (list []fs.DirEntry, err error) {
	for ; len(f.entries) > 0 && (n <= 0 || len(list) < n); f.entries = f.entries[1:] {
		if e := &f.entries[0]; e.committed() {
			list = append(list, fs.FileInfoToDirEntry(committedInfo{name: e.name, mode: e.mode}))
		}
	}
	if n > 0 && len(list) == 0 {
		err = io.EOF
	}
	return list, err
}

// committedInfo knows a size only for a file that has been opened.
type committedInfo struct {
	name string
	mode uint32
	size int64
}

func (i committedInfo) Name() string       { return i.name }
func (i committedInfo) Size() int64        { return i.size }
func (i committedInfo) ModTime() time.Time { return time.Time{} }
func (i committedInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i committedInfo) Sys() any           { return nil }

func (i committedInfo) Mode() fs.FileMode {
	switch i.mode {
	case index.ModeTree, index.ModeGitlink:
		return fs.ModeDir | 0o755
	case index.ModeLink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(i.mode & 0o777)
}
