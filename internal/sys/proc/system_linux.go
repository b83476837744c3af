package proc

import (
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TCGETS

// childAttributes has the child die with this process, which can't pass on a SIGKILL.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL} }

// pathOf returns a path by which an open file can be opened again.
func pathOf(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
