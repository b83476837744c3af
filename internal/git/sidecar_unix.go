//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detachSidecar gives git a session of its own. There ssh finds no terminal to
// prompt on, and cancelling ends git's helpers with it.
func detachSidecar(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
