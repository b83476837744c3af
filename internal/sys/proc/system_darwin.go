package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	countBytes = 0x4004667f // FIONREAD
	stateStop  = 4          // SSTOP
)

func childAttributes() *syscall.SysProcAttr { return nil }

func describe(id int) process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return process{}
	}
	return processOf(info)
}

func processOf(info *unix.KinfoProc) process {
	return process{
		id: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid),
		name: unix.ByteSliceToString(info.Proc.P_comm[:]), stopped: info.Proc.P_stat == stateStop,
	}
}

func processes() (table []process) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range infos {
		table = append(table, processOf(&infos[i]))
	}
	return table
}

// peekPipe fails, since macOS can't read a pipe without draining it.
func peekPipe() ([]byte, bool) { return nil, false }

// producer finds none, since the process table doesn't show who writes to a pipe.
func producer() string { return "" }

// pathOf returns a path by which an open file can be opened again, or "".
func pathOf(fd int) string {
	var path [unix.PathMax]byte
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&path[0])))
	return unix.ByteSliceToString(path[:])
}

// bulk is never made, since macOS can't move a pipe's pages without copying them.
type bulk struct{}

func newBulk(*relay) *bulk { return nil }

func (*bulk) pass(*relay) (int, error) { return 0, nil }

func (*bulk) close(*relay) {}
