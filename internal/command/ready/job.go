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
	"github.com/hushrun/hushrun/internal/source"
)

// Job says whether the running CI job has nothing to do: every one of its
// checks would skip, and it does nothing else that matters. The report's notes
// and missing checks say why not.
func Job(ctx context.Context) (*Report, error) {
	p, err := project.Open(ctx, project.Options{Scan: true})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	report := &Report{Revision: worktree, Checks: []Check{}, Notes: []string{}}
	tree, err := p.Tree(ctx)
	if err != nil {
		return nil, err
	}
	subjects, err := jobSubjects(p, tree)
	if err != nil {
		report.note(err.Error())
		return report, nil
	}
	found, err := p.Lookup(ctx, subjects...)
	if err != nil {
		report.note(p.NotShared(err))
	}
	var passes []check.Result
	for i, s := range subjects {
		standing, err := p.Catalog.Running(p.Here, os.Environ(), s.Call, s.Needs())
		switch {
		case err != nil:
			standing.NeverSkip = err.Error()
		case p.AlwaysRuns(s.Call) != "" || project.Off() || slices.ContainsFunc(subjects[:i], func(earlier *project.Subject) bool { return earlier.Key == s.Key }):
			standing.NeverSkip = "this call always runs"
		case len(s.Settings.Outputs) > 0:
			standing.NeverSkip = "only its own step can put its outputs back"
		}
		q := s.Question(standing)
		verdict := check.Decide(found[s.Key], q)
		if rerun := p.Rerun(verdict.Result); verdict.Skip() && rerun != "" {
			q.NeverSkip, verdict = rerun, check.Verdict{Reason: check.Barred}
		}
		c := Check{Check: s.Name, State: Missing, Why: message.Why(verdict, q)}
		if verdict.Skip() {
			c.State, c.RecordedBy, passes = Passed, message.Who(verdict.Result), append(passes, verdict.Result)
		}
		report.Checks = append(report.Checks, c)
	}
	if report.Ready = len(passes) == len(subjects); report.Ready {
		for i, s := range subjects {
			p.Skipped(ctx, s, passes[i])
		}
	}
	return report, nil
}

// jobSubjects returns the checks of the running job, or says why they aren't all that it is for.
func jobSubjects(p *project.Project, tree *source.Tree) (subjects []*project.Subject, err error) {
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
			if env = append(env, v.Name+"="+v.Value); !v.Known {
				unknown = append(unknown, v.Name)
			}
		}
		s, err := p.Subject(call.Call, tree, env)
		if err != nil {
			return nil, err
		}
		if call.Unknown || slices.ContainsFunc(s.Needs().KeyedEnv, func(name string) bool { return slices.Contains(unknown, name) }) {
			return nil, fmt.Errorf("only its own step can tell the key of %s", call.Name)
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// JobLines returns the report of Job for people.
func (r *Report) JobLines() []string {
	text := []string{"This job has to run."}
	if r.Ready {
		text[0] = "This job can be skipped: all its checks passed on this exact code."
	}
	return append(text, r.details()...)
}
