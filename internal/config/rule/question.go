package rule

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// versionQuery asks one copy of a tool for its version.
type versionQuery struct {
	need    need
	target  Target
	runtime *tool.Runtime
	program string
	file    string // empty when the program wasn't found
	whose   string // the subject of "… is go1.24.3"

	// ask sets one of these.
	version, failure string
}

func (p *versionQuery) ask(ctx context.Context, limit time.Duration) {
	if p.file == "" {
		p.failure = p.program + " isn't on PATH"
		return
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := probe.Ask(limited, p.file, p.runtime.VersionArgs, p.target.Dir, p.target.Env)

	// What a tool printed is never shown: it may quote the environment.
	question := p.program + " " + strings.Join(p.runtime.VersionArgs, " ")
	var exit *exec.ExitError
	switch {
	case err == nil:
		p.version = p.runtime.VersionIn(answer)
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
func (p *versionQuery) unmet() string {
	if p.failure != "" {
		return p.failure
	}
	if slices.ContainsFunc(p.need.values, func(want string) bool { return matches(want, p.version) }) {
		return ""
	}
	return p.whose + " is " + p.runtime.Label + p.version
}
