package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TIOCGETA

func childAttributes() *syscall.SysProcAttr { return nil }

// pathOf returns a path by which an open file can be opened again, or "".
func pathOf(fd int) string {
	var path [unix.PathMax]byte
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&path[0])))
	return unix.ByteSliceToString(path[:])
}
