//go:build unix

package proc

import (
	"context"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Terminate asks a child, and the processes below it, to end.
func Terminate(child *os.Process) error {
	defer endOrphans(descendants(child.Pid))
	return child.Signal(unix.SIGTERM)
}

// Cmd prepares a command that runs beside others. As with Run, its program may be a script without #!.
func Cmd(ctx context.Context, args []string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
}
