//go:build unix

package outputs

import (
	"io/fs"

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
