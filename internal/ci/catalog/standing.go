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

// withoutFiles is the standing outside CI, and on a CI whose files
// hushrun doesn't read. ok is false where the files must be read.
func withoutFiles(here place.Here) (standing check.Standing, ok bool) {
	standing = check.Standing{Place: here.Place()}
	switch {
	case here.Manual:
		standing.NeverSkip = "this pipeline was scheduled or started by hand, or by something other than new code"
	case here.Event == place.ChildPipeline:
		standing.NeverSkip = "a child pipeline can't tell whether it was scheduled"
	}
	return standing, here.Provider != place.GitHub && here.Provider != place.GitLab
}

// Running says which passes the running job takes for a call. env is that
// call's environment, or nil for what the files alone predict. The error is for
// a job that can't be told from another, and says what to add: such a run must
// neither skip nor be recorded.
func (c *Catalog) Running(here place.Here, env []string, call Call, needs Needs) (check.Standing, error) {
	standing, ok := withoutFiles(here)
	if ok {
		return standing, nil
	}
	legs, err := c.legsOf(here)
	if err != nil {
		return check.Standing{}, err
	} else if len(legs) == 0 {
		return c.unread(standing, here, env, needs)
	}
	suspects, err := identify(here, suspectsOf(legs, call), needs)
	if err != nil {
		return check.Standing{}, err
	}
	var setup []string
	var commands []*walk.Command
	for _, s := range suspects {
		setup, commands = append(setup, s.setup()...), append(commands, s.commands...)
		standing.NeverSkip = cmp.Or(standing.NeverSkip, s.about(s.doubt(needs)))
		for _, producer := range c.producers(here, s) {
			setup = append(setup, producer.setup()...)
			if doubts := producer.commands[0].Doubts; doubts != nil {
				standing.NeverSkip = cmp.Or(standing.NeverSkip, s.about("downloads the artifacts of job "+producer.Job+", which "+doubts[0].Clause))
			}
		}
		if standing.NotPlain == "" {
			standing.NotPlain = c.notPlain(here, s, call, needs)
		}
	}
	given := unwritten(here, env, commands, needs)
	if i := slices.IndexFunc(given, steers); i >= 0 && !needs.OwnRule {
		name, _, _ := strings.Cut(given[i], "=")
		standing.NotPlain = cmp.Or(standing.NotPlain, legs[0].about("is given "+name+", which no file sets: unset it, or list it in the check's inputs"))
	}
	standing.Setup, standing.NotPlain = setupOf(setup, given), cmp.Or(standing.NotPlain, standing.NeverSkip)
	return standing, nil
}

// unread is the standing of a job that isn't in the files.
func (c *Catalog) unread(standing check.Standing, here place.Here, env []string, needs Needs) (check.Standing, error) {
	standing.NotPlain = c.notFound(here)
	var setup []string
	if file := c.pipelines.File(here.Workflow); file != nil {
		setup = []string{file.Text}
	}
	standing.Setup = setupOf(setup, unwritten(here, env, nil, needs))
	if here.Provider != place.GitHub {
		return standing, nil
	}
	if here.Variant == "" {
		return check.Standing{}, fmt.Errorf("%s, so it may be one leg of a matrix: set HUSHRUN_VARIANT to a name for this leg", standing.NotPlain)
	}
	calls := c.pipelines.Foreign(here.Workflow, eventOf(here))
	for _, call := range calls {
		if slices.ContainsFunc(call.Inputs, func(v pipeline.Variable) bool { return strings.Contains(v.Value, expr.Varying) }) {
			standing.NeverSkip = cmp.Or(standing.NeverSkip, call.Uses+" is called with a value that can change between runs")
		}
	}
	if err := tellCallers(calls, here.Variant); err != nil {
		return check.Standing{}, err
	}
	return standing, nil
}

// suspectsOf returns the legs that can be seen to make the call, or may hide it in a task runner.
func suspectsOf(legs []*Leg, call Call) []suspect {
	var suspects []suspect
	for _, leg := range legs {
		commands := leg.origins(call)
		if commands == nil {
			commands = leg.ofKind(walk.Runner)
		}
		suspects = append(suspects, suspect{leg, commands})
	}
	suspects = narrow(suspects, func(s suspect) bool { return len(s.commands) > 0 })
	for i, s := range suspects {
		if s.origins(call) == nil { // any program may have started it
			others := slices.DeleteFunc(slices.Concat(s.ofKind(walk.Other), s.ofKind(walk.Wrapped)), func(c *walk.Command) bool {
				return c.Step.Uses != "" || c.Kind == walk.Wrapped && len(s.commands) > 0
			})
			if suspects[i].commands = slices.Concat(s.commands, others); len(suspects[i].commands) == 0 {
				suspects[i].commands = []*walk.Command{s.End}
			}
		}
	}
	return suspects
}

// about makes a sentence of a clause about the job, or "" of none.
func (l *Leg) about(clause string) string {
	if clause == "" {
		return ""
	}
	return "job " + l.Job + " " + clause
}

// doubt says what reaches the check and can differ between two runs of this place.
func (s suspect) doubt(needs Needs) string {
	for _, c := range s.commands {
		for _, v := range c.Env() {
			if strings.Contains(v.Value, expr.Varying) && !walk.Harmless(v) && !needs.keys(v.Name) {
				return "sets " + variableName(v.Name) + " to a value that can change between runs, and isn't in the check's inputs"
			}
		}
		if c.Kind != walk.Wrapped && !isTaskRunner(c) && strings.Contains(strings.Join(c.Words, ""), expr.Varying) {
			return "starts this check with a value that can change between runs"
		}
		if c.Kind == walk.Wrapped && (c.Context.Has(shell.Branch) || c.Step.Runs == expr.Maybe) && slices.ContainsFunc(s.commands, func(other *walk.Command) bool {
			return !slices.Equal(c.Env(), other.Env()) && !needs.keyedApart([]*walk.Command{c}, []*walk.Command{other})
		}) {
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
