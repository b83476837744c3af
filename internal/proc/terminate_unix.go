//go:build unix

package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// Terminate asks a child, and the processes below it, to end.
func Terminate(child *os.Process) error {
	defer endOrphans(descendants(child.Pid))
	return child.Signal(unix.SIGTERM)
}
