package probe

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/sys/proc"
)

// AnswerLimit is how long a tool has to say its version.
const AnswerLimit = 10 * time.Second

const (
	// pipeGrace is how long to keep reading once a tool has exited, in case
	// something that it started still holds its output open.
	pipeGrace = 500 * time.Millisecond
	// maxAnswer leaves room for a version manager's download messages.
	maxAnswer = 64 << 10
)

// Ask starts a program away from the terminal, and returns what it printed, stdout first.
// That must never be shown or stored, since it may quote the environment.
func Ask(ctx context.Context, file string, args []string, dir string, env []string) (string, error) {
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, file, args...)
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(env), "PWD="+dir)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = pipeGrace
	proc.Detach(cmd)
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", err
	}
	return string(stdout) + "\n" + string(stderr), nil
}

// head keeps the first maxAnswer bytes written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxAnswer-len(*h))]...)
	return len(p), nil
}
