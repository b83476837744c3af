package cli

import (
	"context"
	"fmt"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/command/ready"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/message"
)

// runMissing is `run --missing`. It asks about the working tree, since that is what the checks run on.
func (a *app) runMissing(ctx context.Context, jobs int) error {
	repo, _, err := git.Locate()
	if err != nil {
		return err
	}
	report, err := ready.Assess(ctx, ready.Options{Filters: true})
	if err != nil {
		a.exit.Code = exitUsage // as for `ready`
		return err
	}
	runner := ready.Runner{Root: repo.Root, Jobs: jobs, Stdout: a.stdout, Out: a.out, Progress: term.IsTerminal(2)}
	failed, interrupted, err := runner.Run(ctx, report.Commands())
	if interrupted != nil {
		a.exit = *interrupted
		a.exit.Code = max(a.exit.Code, exitFailed)
	}
	if interrupted != nil || err != nil {
		return err
	}
	missing := report.In(ready.Missing)
	for _, c := range missing {
		if c.Run == "" {
			a.out.Say("%s wasn't run: %s", c.Label(), c.Why)
			a.exit.Code = exitFailed
		}
	}
	switch {
	case len(failed) > 0:
		return fmt.Errorf("failed: %s", message.List(failed))
	case len(missing) == 0:
		a.out.Say("no check is missing")
	case a.exit.Code == 0:
		a.out.Say("%s passed", message.Count(len(missing), "missing check"))
	}
	// What gets pushed is a commit, for which these passes may not count.
	switch head, err := ready.Assess(ctx, ready.Options{Rev: "HEAD", NoSync: true}); {
	case err != nil || head.First == "":
	case head.Ready:
		a.out.Say("%s", head.First)
	default:
		a.out.Say("%s isn't ready yet. %s", head.Subject(), head.First)
	}
	return nil
}
