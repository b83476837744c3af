package proc

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TIOCGETA

// systemSignals end a program on this system alone.
var systemSignals = []os.Signal{unix.SIGEMT}

func childAttributes() *syscall.SysProcAttr { return nil }

// pathOf returns a path by which an open file can be opened again, or "".
func pathOf(fd int) string {
	var path [unix.PathMax]byte
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&path[0])))
	return unix.ByteSliceToString(path[:])
}
