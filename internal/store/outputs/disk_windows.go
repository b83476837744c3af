package outputs

import (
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
