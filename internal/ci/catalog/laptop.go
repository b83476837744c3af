package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// secret names a secret that the command is given, in a clause.
func secret(c *walk.Command) string {
	for _, v := range c.Env() {
		if strings.Contains(v.Value, expr.Secret) && !strings.HasPrefix(v.Name, "HUSHRUN_") {
			return "gives it a secret in " + variableName(v.Name)
		}
	}
	if strings.Contains(strings.Join(c.Words, ""), expr.Secret) {
		return "gives it a secret"
	}
	return ""
}

// given says what the check is given that a laptop lacks.
func (s candidate) given(needs Needs) string {
	for _, c := range s.commands {
		if clause := cmp.Or(c.Needs, secret(c), c.Given); clause != "" {
			return clause
		}
		for _, v := range c.Env() {
			if !walk.Harmless(v) && !needs.keys(v.Name) {
				return "sets " + variableName(v.Name) + ", which isn't in the check's inputs"
			}
		}
	}
	return ""
}

// ownPassesOnly says why the candidate takes no pass from outside CI.
func (c *Catalog) ownPassesOnly(here place.Here, s candidate, call Call, needs Needs) check.Cause {
	origins := s.origins(call)
	switch {
	case slices.ContainsFunc(s.commands, func(c *walk.Command) bool { return !isTaskRunner(c) && (origins == nil || c.Kind != walk.Wrapped) }):
		return s.cause(check.JobDiffers, "starts this check in a way that hushrun can't read")
	case s.Many:
		return s.cause(check.JobDiffers, "has a matrix that is made at run time")
	case repeats(origins, needs):
		return s.cause(check.JobDiffers, "runs this check more than once")
	case !needs.OwnRule && s.given(needs) != "":
		return s.cause(check.JobDiffers, s.given(needs))
	case needs.OnlyCI:
		return s.cause(check.JobDiffers, "may not be the only one that runs this check")
	}
	q := query{provider: here.Provider, event: eventOf(here)}
	if here.Provider == place.GitLab {
		q.workflow = here.Workflow
	}
	isOwn := func(leg *Leg) bool {
		return leg.Workflow == s.Workflow && leg.Job == s.Job && leg.Identity == s.Identity
	}
	legs := c.find(q)
	if !slices.ContainsFunc(legs, isOwn) { // it was started all the same, as by a label, and so were those beside it
		q.workflow = here.Workflow
		beside := slices.DeleteFunc(slices.Clone(c.find(q)), func(leg *Leg) bool { return !leg.Runs })
		q.job = here.Job
		legs = slices.Concat(legs, beside, c.find(q))
	}
	for _, leg := range legs {
		if isOwn(leg) {
			continue
		}
		if leg.Unread {
			return check.Cause{Kind: check.UnreadWorkflow, Detail: leg.Workflow}
		}
		rivals := leg.origins(call)
		for _, runner := range leg.ofKind(walk.Runner) {
			if slices.ContainsFunc(s.commands, func(own *walk.Command) bool { return own.Dir == runner.Dir && slices.Equal(own.Words, runner.Words) }) {
				rivals = append(rivals, runner)
			}
		}
		if !needs.keyedApart(s.commands, rivals) {
			return check.Cause{Kind: check.OtherJob, Job: leg.Label}
		}
	}
	return check.Cause{}
}

// isTaskRunner reports whether a command starts tasks as it would on a laptop:
// it is a known runner, and is given no assignment.
func isTaskRunner(c *walk.Command) bool {
	return c.Kind == walk.Runner && expr.Known(c.Words[0]) &&
		!slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, "=") && word[0] != '-' })
}

// repeats reports whether the commands may make one call twice.
func repeats(commands []*walk.Command, needs Needs) bool {
	for i, c := range commands {
		if c.Context.Has(shell.Loop|shell.Function) || !needs.keyedApart(commands[i:i+1], commands[:i]) {
			return true
		}
	}
	return false
}
