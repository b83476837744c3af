package rule

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/tool"
)

const (
	// pipeGrace is how long to keep reading once a tool has exited, in case
	// something that it started still holds its output open.
	pipeGrace = 500 * time.Millisecond
	// maxAnswer leaves room for a version manager's download messages.
	maxAnswer = 64 << 10
)

// probe asks one copy of a tool for its version.
type probe struct {
	need    need
	target  Target
	runtime *tool.Runtime
	program string
	file    string // empty when the program wasn't found
	whose   string // the subject of "… is go1.24.3"

	// ask sets one of these.
	version, failure string
}

func (p *probe) ask(ctx context.Context, limit time.Duration) {
	if p.file == "" {
		p.failure = p.program + " isn't on PATH"
		return
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr head
	cmd := exec.CommandContext(limited, p.file, p.runtime.VersionArgs...)
	cmd.Dir = p.target.Dir
	cmd.Env = append(slices.Clip(p.target.Env), "PWD="+p.target.Dir)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = pipeGrace
	proc.Detach(cmd)
	err := cmd.Run()

	// What a tool printed is never shown: it may quote the environment.
	question := p.program + " " + strings.Join(p.runtime.VersionArgs, " ")
	var exit *exec.ExitError
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		p.version = p.runtime.VersionIn(string(stdout) + "\n" + string(stderr))
		if p.version == "" {
			p.failure = question + " gave no version"
		}
	case ctx.Err() != nil:
		p.failure = question + " was interrupted"
	case limited.Err() != nil:
		p.failure = fmt.Sprintf("%s took more than %s", question, limit)
	case errors.As(err, &exit):
		p.failure = fmt.Sprintf("%s failed (%s)", question, exit)
	default:
		p.failure = question + " couldn't start"
	}
}

// unmet says how the answer falls short of the rule, or returns "".
func (p *probe) unmet() string {
	if p.failure != "" {
		return p.failure
	}
	if slices.ContainsFunc(p.need.values, func(want string) bool { return matches(want, p.version) }) {
		return ""
	}
	return p.whose + " is " + p.runtime.Label + p.version
}

// head keeps the first maxAnswer bytes written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxAnswer-len(*h))]...)
	return len(p), nil
}
