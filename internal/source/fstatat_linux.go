//go:build amd64 || arm64

package source

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fstatat is the inner loop of a skip. As a raw system call with no allocation
// for the path, it takes a fifth less time than unix.Fstatat.
func (f folder) fstatat(name string, st *unix.Stat_t) error {
	path := append(append(append(make([]byte, 0, 256), f.path...), name...), 0)
	_, _, errno := syscall.RawSyscall6(unix.SYS_NEWFSTATAT, uintptr(f.base),
		uintptr(unsafe.Pointer(&path[0])), uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
