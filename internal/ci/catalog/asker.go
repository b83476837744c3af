package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// Terms says which passes a job takes for a call, and what it must compare to take one from outside CI.
type Terms struct {
	check.Asker
	Prepared
}

// withoutFiles is the asker outside CI, and on a CI whose files
// hushrun doesn't read. ok is false where the files must be read.
func withoutFiles(here place.Here) (asker check.Asker, ok bool) {
	asker = check.Asker{Place: here.Place()}
	switch {
	case here.Manual:
		asker.MustRun = check.Cause{Kind: check.Scheduled}
	case here.Event == place.ChildPipeline:
		asker.MustRun = check.Cause{Kind: check.ChildPipeline}
	}
	return asker, here.Provider != place.GitHub && here.Provider != place.GitLab
}

// Running says which passes the running job takes for a call. env is that
// call's environment, or nil for what the files alone predict. The error is for
// a job that can't be told from another, and says what to add: such a run must
// neither skip nor be recorded.
func (c *Catalog) Running(here place.Here, env []string, call Call, needs Needs) (Terms, error) {
	// Legs that only a variable in the key tells apart share a place, and this process shows which it is.
	hasOwnValues := func(s candidate) bool {
		return !slices.ContainsFunc(needs.KeyedEnv, func(name string) bool {
			written, _ := s.commands[0].Lookup(name)
			actual, _ := shell.LookupEnv(env, name)
			return written != actual && expr.Known(written)
		})
	}
	return c.terms(here, env, call, needs, c.find, hasOwnValues)
}

// terms is Running, with the ways to find a job's legs and to tell which of them is meant.
func (c *Catalog) terms(
	here place.Here, env []string, call Call, needs Needs, find func(query) []*Leg, meant func(candidate) bool,
) (Terms, error) {
	asker, ok := withoutFiles(here)
	if ok {
		return Terms{Asker: asker}, nil
	}
	legs, err := legsOf(here, find)
	if err != nil {
		return Terms{}, err
	} else if len(legs) == 0 {
		asker, err = c.unread(asker, here, env, needs)
		return Terms{Asker: asker}, err
	}
	candidates, err := identify(here, candidatesOf(legs, call), needs)
	if err != nil {
		return Terms{}, err
	}
	var setup []string
	var commands []*walk.Command
	for _, s := range candidates {
		setup = append(setup, s.setup()...)
		commands = append(commands, s.commands...)
		asker.MustRun = cmp.Or(asker.MustRun, s.cause(check.JobVaries, s.varies(needs)))
		for _, producer := range c.producers(here, s) {
			setup = append(setup, producer.setup()...)
			if doubts := producer.commands[0].Doubts; doubts != nil {
				clause := "downloads the artifacts of job " + producer.Job + ", which " + doubts[0].Clause
				asker.MustRun = cmp.Or(asker.MustRun, s.cause(check.JobVaries, clause))
			}
		}
	}
	candidates = narrow(candidates, meant)
	prepared, cause := c.fromOutside(here, candidates[0], call, needs)
	asker.OwnPassesOnly = cause
	if len(candidates) > 1 {
		asker.OwnPassesOnly = cmp.Or(cause, legs[0].cause(check.JobDiffers, "has legs that only their variables tell apart"))
	}
	given := unwritten(here, env, commands, needs)
	if i := slices.IndexFunc(given, steers); i >= 0 && !needs.OwnRule {
		name, _, _ := strings.Cut(given[i], "=")
		asker.OwnPassesOnly = cmp.Or(asker.OwnPassesOnly, legs[0].cause(check.UnlistedVariable, name))
	}
	if !needs.NoOwnResults {
		asker.Setup = setupOf(setup, given)
	}
	asker.OwnPassesOnly = cmp.Or(asker.OwnPassesOnly, asker.MustRun)
	return Terms{asker, prepared}, nil
}

// unread is the asker of a job that isn't in the files.
func (c *Catalog) unread(asker check.Asker, here place.Here, env []string, needs Needs) (check.Asker, error) {
	asker.OwnPassesOnly = check.Cause{Kind: check.JobNotFound, Detail: c.notFound(here)}
	var setup []string
	if file := c.pipelines.File(here.Workflow); file != nil {
		setup = []string{file.Text}
	}
	asker.Setup = setupOf(setup, unwritten(here, env, nil, needs))
	if here.Provider != place.GitHub {
		return asker, nil
	}
	if here.Variant == "" {
		const remedy = "set HUSHRUN_VARIANT to a name for this leg"
		return check.Asker{}, fmt.Errorf("%s, so it may be one leg of a matrix: %s", c.notFound(here), remedy)
	}
	calls := c.pipelines.Foreign(here.Workflow, eventOf(here))
	for _, call := range calls {
		if slices.ContainsFunc(call.Inputs, func(v pipeline.Variable) bool { return strings.Contains(v.Value, expr.Varying) }) {
			asker.MustRun = cmp.Or(asker.MustRun, check.Cause{Kind: check.CallerVaries, Detail: call.Uses})
		}
	}
	if err := tellCallers(calls, here.Variant); err != nil {
		return check.Asker{}, err
	}
	return asker, nil
}

// candidatesOf returns the legs that can be seen to make the call, or may hide it in a task runner.
func candidatesOf(legs []*Leg, call Call) []candidate {
	var candidates []candidate
	for _, leg := range legs {
		commands := leg.origins(call)
		if commands == nil {
			commands = leg.ofKind(walk.Runner)
		}
		candidates = append(candidates, candidate{leg, commands})
	}
	candidates = narrow(candidates, func(s candidate) bool { return len(s.commands) > 0 })
	for i, s := range candidates {
		if s.origins(call) == nil { // any program may have started it
			others := slices.DeleteFunc(slices.Concat(s.ofKind(walk.Other), s.ofKind(walk.Wrapped)), func(c *walk.Command) bool {
				return c.Step.Uses != "" || c.Kind == walk.Wrapped && len(s.commands) > 0
			})
			candidates[i].commands = slices.Concat(s.commands, others)
			if len(candidates[i].commands) == 0 {
				candidates[i].commands = []*walk.Command{s.End}
			}
		}
	}
	return candidates
}

// about makes a sentence of a clause about the job, or "" of none.
func (l *Leg) about(clause string) string {
	if clause == "" {
		return ""
	}
	return "job " + l.Job + " " + clause
}

// cause makes a cause of a detail about the job, or none of an empty one.
func (l *Leg) cause(kind check.CauseKind, detail string) check.Cause {
	if detail == "" {
		return check.Cause{}
	}
	return check.Cause{Kind: kind, Job: l.Job, Detail: detail}
}

// varies says what reaches the check and can differ between two runs of this place.
func (s candidate) varies(needs Needs) string {
	for _, c := range s.commands {
		for _, v := range c.Env() {
			if strings.Contains(v.Value, expr.Varying) && !walk.Harmless(v) && !needs.keys(v.Name) {
				return "sets " + variableName(v.Name) + " to a value that can change between runs, and isn't in the check's inputs"
			}
		}
		if c.Kind != walk.Wrapped && !isTaskRunner(c) && strings.Contains(strings.Join(c.Words, ""), expr.Varying) {
			return "starts this check with a value that can change between runs"
		}
		hasOtherVariables := func(other *walk.Command) bool {
			return !slices.Equal(c.Env(), other.Env()) && !needs.keyedApart([]*walk.Command{c}, []*walk.Command{other})
		}
		inSomeRuns := c.Kind == walk.Wrapped && (c.Context.Has(shell.Branch) || c.Step.Runs == expr.Maybe)
		if inSomeRuns && slices.ContainsFunc(s.commands, hasOtherVariables) {
			return "runs this check with other variables in some runs"
		}
		for _, d := range c.Doubts {
			// A step under the check's own condition ran whenever the check does.
			if !needs.keys(d.Variable) && (d.If == "" || c.Step == nil || d.If != c.Step.If) {
				return d.Clause
			}
		}
	}
	return ""
}

func variableName(name string) string {
	if !expr.Known(name) {
		return "a variable"
	}
	return name
}
