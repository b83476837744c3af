package memo

import (
	"os"
	"syscall"
)

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
	s.changed = s.modified
	// An install may keep a file's time of change from its archive, but not its time of making.
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		s.changed = max(s.changed, data.CreationTime.Nanoseconds())
	}
	return s
}
