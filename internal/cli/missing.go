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
	// A pass can show that a job needs another run, or that it needs none, so the question is asked again after each round.
	var done, failed []string
	var report *ready.Report
	for {
		report, err = ready.Assess(ctx, ready.Options{Filters: true, NoSync: done != nil})
		if err != nil {
			a.exit.Code = exitUsage // as for `ready`
			return err
		}
		commands := report.NextCommands(done, failed)
		if commands == nil {
			break
		}
		runner := ready.Runner{Root: repo.Root, Jobs: jobs, Stdout: a.stdout, Out: a.out, Progress: term.IsTerminal(2)}
		failures, interrupted, err := runner.Run(ctx, commands)
		if interrupted != nil {
			a.exit = *interrupted
			a.exit.Code = max(a.exit.Code, exitFailed)
		}
		if interrupted != nil || err != nil {
			return err
		}
		done = append(done, commands...)
		failed = append(failed, failures...)
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", message.List(failed))
	}
	for _, c := range report.Checks {
		if c.State == ready.Missing && c.Run == "" {
			a.out.Say("%s wasn't run: %s", c.Label(), c.Why)
			a.exit.Code = exitFailed
		} else if c.State == ready.CI {
			a.out.Say("CI will run %s: %s", c.Label(), c.Why)
		}
	}
	if a.exit.Code == 0 && done == nil {
		a.out.Say("no check is missing")
	} else if a.exit.Code == 0 {
		a.out.Say("%s passed", message.Count(len(done), "missing check"))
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
