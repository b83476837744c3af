package ready

import (
	"context"
	"errors"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

// Job says whether the running CI job has nothing to do: every one of its
// checks would skip, and it does nothing else that matters. The report's notes
// and missing checks say why not.
func Job(ctx context.Context) (*Report, error) {
	p, err := project.Open(ctx, project.Options{})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	report := &Report{Revision: worktree, Checks: []Check{}, Notes: []string{}}
	if _, err := p.Tree(ctx); err != nil {
		return nil, err
	}
	ahead, err := jobChecks(ctx, p)
	if err != nil {
		report.note(err.Error())
		return report, nil
	}
	if ahead.SharedErr != nil {
		report.note(p.NotShared(ahead.SharedErr))
	}
	checks := ahead.Checks
	var passes []check.Result
	for i, c := range checks {
		decision, err := ahead.Decide(i, false)
		row := Check{Check: c.Name, Jobs: []string{}, State: Missing, Why: message.Why(decision)}
		if err != nil {
			row.Why = err.Error()
		} else if decision.Skip() {
			row.State = Passed
			row.RecordedBy = message.Who(decision.Result)
			passes = append(passes, decision.Result)
		}
		report.Checks = append(report.Checks, row)
	}
	report.Ready = len(passes) == len(checks)
	if report.Ready {
		for i, c := range checks {
			p.Skipped(ctx, c, passes[i])
		}
	}
	return report, nil
}

// jobChecks returns the checks of the running job, or says why they aren't all that it is for.
func jobChecks(ctx context.Context, p *project.Project) (*project.Ahead, error) {
	if !p.Here.InCI() {
		return nil, errors.New("this isn't a CI job")
	}
	calls, other, err := p.Catalog.Job(p.Here)
	switch {
	case err != nil:
		return nil, err
	case other != "":
		return nil, errors.New(other)
	case len(calls) == 0:
		return nil, errors.New("this job calls no check through hushrun run")
	}
	installs, err := p.Catalog.JobInstalls(p.Here)
	if err != nil {
		return nil, err
	}
	for _, install := range installs {
		if !p.WouldInstall(install) {
			return nil, errors.New(message.InstallUnproved(install.Dir))
		}
	}
	return p.LookAhead(ctx, calls)
}

// JobLines returns the report of Job for people.
func (r *Report) JobLines() []string {
	text := []string{"This job has to run."}
	if r.Ready {
		text[0] = "This job can be skipped: all its checks passed on this exact code."
	}
	return append(text, r.details()...)
}
