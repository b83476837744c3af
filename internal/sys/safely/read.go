package safely

import (
	"errors"
	"fmt"
	"io/fs"
)

// ErrNotAFile is ReadFile's answer for a folder, a pipe or a device.
var ErrNotAFile = errors.New("it isn't a regular file")

// ReadFile reads a regular file of up to limit bytes. It looks before it opens, since opening a FIFO waits for a writer.
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotAFile
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	return fs.ReadFile(fsys, name)
}
