package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/catalog/expr"
	"github.com/hushrun/hushrun/internal/catalog/trace"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/place"
	"github.com/hushrun/hushrun/internal/shell"
)

// StandingWithoutFiles is the standing outside CI, and on a CI whose files
// hushrun doesn't read. ok is false where (*Catalog).Standing must be asked.
func StandingWithoutFiles(here place.Here) (standing check.Standing, ok bool) {
	standing.Place = here.Place()
	if here.Manual {
		standing.NeverSkip = "this pipeline was scheduled or started by hand"
	}
	return standing, here.Provider != place.GitHub && here.Provider != place.GitLab
}

// Standing says which passes the running job takes for a call. The error is
// for a job that can't be told from another, and says what to add: such a run
// must neither skip nor be recorded.
func (c *Catalog) Standing(here place.Here, call Call, needs Needs) (check.Standing, error) {
	standing, ok := StandingWithoutFiles(here)
	if ok {
		return standing, nil
	}
	if here.Event == "parent_pipeline" {
		standing.NeverSkip = "a child pipeline can't tell whether it was scheduled"
	}
	legs := c.legsOf(here)
	if len(legs) == 0 {
		standing.NotPlain = c.notFound(here)
		if here.Provider == place.GitHub && here.Variant == "" {
			return check.Standing{}, fmt.Errorf("%s, so it may be one leg of a matrix: set HUSHRUN_VARIANT to a name for this leg", standing.NotPlain)
		}
		if file := c.pipelines.File(here.Workflow); file != nil {
			standing.Setup = digest([]string{file.Text})
		}
		return standing, nil
	}
	suspects, err := identify(here, suspectsOf(legs, call), needs)
	if err != nil {
		return check.Standing{}, err
	}
	var setup []string
	for _, s := range suspects {
		setup = append(setup, s.setup()...)
		standing.NeverSkip = cmp.Or(standing.NeverSkip, s.about(s.doubt(needs)))
		if standing.NotPlain == "" {
			standing.NotPlain = c.notPlain(here, s, call, needs)
		}
	}
	standing.Setup, standing.NotPlain = digest(setup), cmp.Or(standing.NotPlain, standing.NeverSkip)
	return standing, nil
}

// suspectsOf returns the legs that can be seen to make the call, or may hide it in a task runner.
func suspectsOf(legs []*Leg, call Call) []suspect {
	var suspects []suspect
	for _, leg := range legs {
		commands := leg.origins(call)
		if commands == nil {
			commands = leg.ofKind(trace.Runner)
		}
		suspects = append(suspects, suspect{leg, commands})
	}
	suspects = narrow(suspects, func(s suspect) bool { return len(s.commands) > 0 })
	for i, s := range suspects {
		if s.origins(call) == nil { // any program may have started it
			others := slices.DeleteFunc(slices.Concat(s.ofKind(trace.Other), s.ofKind(trace.Wrapped)), func(c *trace.Command) bool {
				return c.Step.Uses != "" || c.Kind == trace.Wrapped && len(s.commands) > 0
			})
			if suspects[i].commands = slices.Concat(s.commands, others); len(suspects[i].commands) == 0 {
				suspects[i].commands = []*trace.Command{s.End}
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

// setup lists what defines the job as far as the call.
func (s suspect) setup() []string {
	parts := []string{s.Identity}
	for _, file := range s.Files {
		if file != nil {
			parts = append(parts, file.Text)
		}
	}
	for _, c := range s.commands {
		if parts = append(parts, c.Course...); c.Step != nil {
			parts = append(parts, c.Step.If)
		}
	}
	return parts
}

// digest ignores line ends, which differ between a commit and its checkout on Windows.
func digest(parts []string) string {
	hash := sha256.New()
	for _, part := range parts {
		part = strings.ReplaceAll(part, "\r\n", "\n")
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// doubt says what reaches the check and can differ between two runs of this place.
func (s suspect) doubt(needs Needs) string {
	for _, c := range s.commands {
		for _, v := range c.Env() {
			if strings.Contains(v.Value, expr.Varying) && !trace.Harmless(v) && !needs.keys(v.Name) {
				return "sets " + variableName(v.Name) + " to a value that can change between runs, and isn't in the check's inputs"
			}
		}
		if c.Kind != trace.Wrapped && !isTaskRunner(c) && strings.Contains(strings.Join(c.Words, ""), expr.Varying) {
			return "starts this check with a value that can change between runs"
		}
		if c.Kind == trace.Wrapped && (c.Context.Has(shell.Branch) || c.Step.Runs == expr.Maybe) && slices.ContainsFunc(s.commands, func(other *trace.Command) bool {
			return !slices.Equal(c.Env(), other.Env()) && !needs.keyedApart([]*trace.Command{c}, []*trace.Command{other})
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

// secret names a secret that the command is given, in a clause.
func secret(c *trace.Command) string {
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
func (s suspect) given(needs Needs) string {
	for _, c := range s.commands {
		if clause := cmp.Or(c.Needs, secret(c), c.Given); clause != "" {
			return clause
		}
		for _, v := range c.Env() {
			if !trace.Harmless(v) && !needs.keys(v.Name) {
				return "sets " + variableName(v.Name) + ", which isn't in the check's inputs"
			}
		}
	}
	return ""
}

// notPlain says why the suspect takes no pass from outside CI, or is empty.
func (c *Catalog) notPlain(here place.Here, s suspect, call Call, needs Needs) string {
	origins := s.origins(call)
	switch {
	case slices.ContainsFunc(s.commands, func(c *trace.Command) bool { return !isTaskRunner(c) && (origins == nil || c.Kind != trace.Wrapped) }):
		return s.about("starts this check in a way that hushrun can't read")
	case s.Many:
		return s.about("has a matrix that is made at run time")
	case repeats(origins, needs):
		return s.about("runs this check more than once")
	case !needs.OwnRule && s.given(needs) != "":
		return s.about(s.given(needs))
	}
	q := query{provider: here.Provider, event: eventOf(here)}
	if here.Provider == place.GitLab {
		q.workflow = here.Workflow
	}
	for _, leg := range c.find(q) {
		if leg.Workflow == s.Workflow && leg.Job == s.Job && leg.Identity == s.Identity {
			continue
		}
		if leg.Unread {
			return leg.Workflow + " can't be read, and may run this check too"
		}
		rivals := leg.origins(call)
		for _, runner := range leg.ofKind(trace.Runner) {
			if slices.ContainsFunc(s.commands, func(own *trace.Command) bool { return own.Dir == runner.Dir && slices.Equal(own.Words, runner.Words) }) {
				rivals = append(rivals, runner)
			}
		}
		if !needs.keyedApart(s.commands, rivals) {
			return "job " + leg.Label + " runs this check too"
		}
	}
	return ""
}

// isTaskRunner reports whether a command starts tasks as it would on a laptop:
// it is a known runner, and is given no assignment.
func isTaskRunner(c *trace.Command) bool {
	return c.Kind == trace.Runner && expr.Known(c.Words[0]) &&
		!slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, "=") && word[0] != '-' })
}

// repeats reports whether the commands may make one call twice.
func repeats(commands []*trace.Command, needs Needs) bool {
	for i, c := range commands {
		if c.Context.Has(shell.Loop|shell.Function) || !needs.keyedApart(commands[i:i+1], commands[:i]) {
			return true
		}
	}
	return false
}
