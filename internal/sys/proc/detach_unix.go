//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// Detach gives cmd a session of its own. There it finds no terminal to prompt
// on, and cancelling it ends everything that it started.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
