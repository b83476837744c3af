package rule

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// isolate makes cancelling cmd end everything it started, such as the real
// tool behind a .cmd shim.
func isolate(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		taskkill := filepath.Join(os.Getenv("SystemRoot"), "System32", "taskkill.exe")
		return exec.Command(taskkill, "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
