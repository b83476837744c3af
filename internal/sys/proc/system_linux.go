package proc

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TCGETS

// systemSignals end a program on this system alone.
var systemSignals = []os.Signal{unix.SIGIO, unix.SIGPWR, unix.SIGSTKFLT}

// childAttributes has the child die with this process, which can't pass on a SIGKILL.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL} }

// pathOf returns a path by which an open file can be opened again.
func pathOf(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
