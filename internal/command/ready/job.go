package ready

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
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
	tree, err := p.Tree(ctx)
	if err != nil {
		return nil, err
	}
	checks, err := jobChecks(p, tree)
	if err != nil {
		report.note(err.Error())
		return report, nil
	}
	found, err := p.Lookup(ctx, checks...)
	if err != nil {
		report.note(p.NotShared(err))
	}
	var passes []check.Result
	for i, c := range checks {
		request := project.Request{BeforeSetup: true}
		if slices.ContainsFunc(checks[:i], func(earlier *keyed.Check) bool { return earlier.Key == c.Key }) {
			request.Repeat = 1
		}
		if len(c.Settings.Outputs) > 0 {
			request.MustRun = check.Cause{Kind: check.OutputsNeedAStep}
		}
		decision, err := p.Decide(c, found[c.Key], request)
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
func jobChecks(p *project.Project, tree *source.Tree) (checks []*keyed.Check, err error) {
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
	for _, call := range calls {
		env, unknown := os.Environ(), []string(nil)
		for _, v := range call.Env {
			env = append(env, v.Name+"="+v.Value)
			if !v.Known {
				unknown = append(unknown, v.Name)
			}
		}
		c, err := p.Keys.Make(call.Call, tree, env)
		if err != nil {
			return nil, err
		}
		if call.Unknown || slices.ContainsFunc(c.Needs().KeyedEnv, func(name string) bool { return slices.Contains(unknown, name) }) {
			return nil, fmt.Errorf("only its own step can tell the key of %s", call.Name)
		}
		checks = append(checks, c)
	}
	return checks, nil
}

// JobLines returns the report of Job for people.
func (r *Report) JobLines() []string {
	text := []string{"This job has to run."}
	if r.Ready {
		text[0] = "This job can be skipped: all its checks passed on this exact code."
	}
	return append(text, r.details()...)
}
