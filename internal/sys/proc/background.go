package proc

import (
	"context"
	"os"
	"os/exec"
	"runtime"
)

// StartInBackground starts a program that may outlive this process. It shares
// neither the terminal nor any pipe, so nobody who reads this process's output waits for it.
func StartInBackground(program string, args ...string) error {
	cmd := exec.CommandContext(context.Background(), program, args...)
	Detach(cmd)
	if runtime.GOOS != "windows" {
		cmd.ExtraFiles = make([]*os.File, 250) // closes the descriptors that this process inherited
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
