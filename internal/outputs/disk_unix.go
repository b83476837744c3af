//go:build unix

package outputs

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// stampOf includes the inode's change time, which `cp -p` and tar can't put back.
func stampOf(path string) (stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano(), executable: st.Mode&0o100 != 0}, nil
}

// create makes a new file. os.OpenFile would spend five more calls on offering it to the poller.
func create(path string, mode fs.FileMode) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
