//go:build unix

package rule

import (
	"os/exec"
	"syscall"
)

// isolate gives cmd a session of its own, so that it can't prompt on the
// terminal, and so that cancelling it ends everything it started.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
