package outputs

import (
	"io/fs"
	"os"
	"syscall"
)

// stampOf includes the creation time, since a copy keeps its source's time of modification.
func stampOf(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano(), changed: created.Nanoseconds()}, nil
}

func create(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}
