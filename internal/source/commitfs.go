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

// maxCommittedFile is far above any configuration or CI file, which is all that is read from a commit.
const maxCommittedFile = 16 << 20

// Open makes a commit an fs.FS. It follows links that stay inside the repository.
func (c *Commit) Open(name string) (fs.File, error) {
	e := &entry{mode: index.ModeTree, dir: c.root}
	if name != "." {
		e = nil
		if target, inside := c.follow(name, func(string) {}); inside && fs.ValidPath(name) {
			e = c.lookup(strings.Split(target, "/"))
		}
	}
	if e == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file := &committedFile{info: committedInfo{name: path.Base(name), mode: e.mode}}
	if e.dir != nil {
		file.entries = e.dir.entries
	} else if e.mode != index.ModeGitlink {
		content, err := c.read(e.id)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
		file.content.Reset(content)
		file.info.size = int64(len(content))
	}
	return file, nil
}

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
	for len(f.entries) > 0 && (n <= 0 || len(list) < n) {
		list = append(list, fs.FileInfoToDirEntry(committedInfo{name: f.entries[0].name, mode: f.entries[0].mode}))
		f.entries = f.entries[1:]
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
