// Package hook is what the pre-push hook and a coding agent's stop hook do.
// Whatever fails in them, the push goes on and the agent may stop.
package hook

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/command/ready"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

// maxBranches bounds the branches of one push that are judged, for a push of a whole mirror.
const maxBranches = 50

// push is a commit on its way to a branch.
type push struct{ commit, branch string }

// readPushes reads git's lines, "LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID". It leaves out tags and deletions.
func readPushes(refs io.Reader) (pushes []push) {
	for scanner := bufio.NewScanner(refs); scanner.Scan(); {
		words := strings.Fields(scanner.Text())
		if len(words) < 4 {
			continue
		}
		words = words[len(words)-3:] // the local ref is as it was typed, and may hold spaces
		if branch, ok := strings.CutPrefix(words[1], "refs/heads/"); ok && strings.Trim(words[0], "0") != "" && len(pushes) < maxBranches {
			pushes = append(pushes, push{words[0], branch})
		}
	}
	return pushes
}

// PrePush shares this machine's results, and says what CI would still run on
// each pushed commit. It refuses the push of an agent while a check is missing.
func PrePush(ctx context.Context, refs io.Reader, agent bool, out message.Printer) (refuse bool) {
	pushes := readPushes(refs)
	if project.Off() {
		return false
	}
	var said []string
	sayOnce := func(line string) {
		if !slices.Contains(said, line) {
			said = append(said, line)
			out.Say("%s", line)
		}
	}
	if len(pushes) == 0 {
		if err := syncOnly(ctx); err != nil {
			sayOnce(err.Error())
		}
	}
	for i, p := range pushes {
		report, err := ready.Assess(ctx, ready.Options{Rev: p.commit, Branch: p.branch, NoSync: i > 0})
		if err != nil {
			sayOnce("the push goes on unchecked: " + err.Error())
			continue
		}
		if report.Unshared != "" {
			sayOnce(report.Unshared)
		}
		for _, mistake := range report.Invalid {
			sayOnce(mistake.String())
		}
		if len(report.In(ready.Missing)) == 0 {
			continue
		}
		refuse = refuse || agent
		if line := warning(report, agent); !slices.Contains(said, line) {
			sayOnce(line)
			out.Continue(report.Advice())
		}
	}
	return refuse
}

func warning(report *ready.Report, agent bool) string {
	line := "CI will run " + report.Names() + " on " + report.Subject() + "."
	switch runnable := len(report.Commands()) > 0; {
	case agent && runnable:
		return "push refused: " + line + " Run these until they pass, then push again:"
	case agent:
		return "push refused: " + line + " Fix what failed, or tell the person you work for:"
	case runnable:
		return line + " To skip that, run these before you push:"
	}
	return line
}

// syncOnly sends the results that wait, with a push that has no branch to judge.
func syncOnly(ctx context.Context) error {
	p, err := project.Open(ctx, project.Options{NoFilters: true})
	if err != nil {
		return err
	}
	defer p.Close()
	if p.Results.Shared == nil || p.Server != nil {
		return nil
	}
	return p.Results.Shared.Sync(ctx)
}
