package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// Gate is the steps of a GitHub job between `hushrun gate NAME` and `hushrun record NAME`.
// hushrun doesn't start them, so it has to read from the workflow all that they do.
type Gate struct {
	// Call stands for the steps as one check. The gate never runs its Args.
	Call
	// Typed says that a person can make the same call.
	Typed bool
	// Env is what the files give the action of such a call, some of which the gate's own step lacks.
	Env []Variable
	// Inner are the wrapped checks among the steps, and the gates within this one.
	Inner []JobCall
	// OnlyInner says that the steps do nothing but set up and make those calls.
	OnlyInner bool

	first *walk.Command
	// Installs are the steps' installs of packages. One fails if its lockfile is older than its manifests.
	Installs []Install
}

// Install is a job's install of a project's packages.
type Install struct {
	Language check.Language
	// Dir is the folder of its lockfile, and Packages are those of its JavaScript manifests, from there.
	Dir      string
	Packages []string
}

// Gate reads a gate of the running job. An error says why its steps must run.
func (c *Catalog) Gate(here place.Here, name string) (Gate, error) {
	if here.Provider != place.GitHub {
		return Gate{}, errors.New("a gate works only in a job of GitHub Actions")
	}
	legs, err := legsOf(here, c.find)
	if err != nil {
		return Gate{}, err
	}
	var candidates []candidate
	for _, leg := range legs {
		candidates = append(candidates, candidate{leg, []*walk.Command{leg.End}})
	}
	if len(candidates) == 0 {
		return Gate{}, errors.New(c.notFound(here))
	}
	candidates, err = identify(here, candidates, Needs{})
	if err != nil {
		return Gate{}, err
	}
	if len(candidates) > 1 {
		return Gate{}, candidates[0].ambiguous()
	}
	return c.GateOf(candidates[0].Leg, name)
}

// GateOf is Gate for a given leg.
func (c *Catalog) GateOf(leg *Leg, name string) (Gate, error) {
	span, clause := leg.gated(name)
	if clause == "" {
		clause = c.WhyUngated(span)
	}
	if clause != "" {
		return Gate{}, errors.New(leg.about(clause))
	}
	call, untyped := span.call(name)
	gate := Gate{Call: call, Typed: untyped == "", first: span.starts()[0]}
	if gate.Typed {
		gate.Env = variablesOf(gate.first)
	}
	gate.Inner, clause = jobCalls(span.Commands())
	if clause != "" {
		return Gate{}, errors.New(leg.about(clause))
	}
	for i := span.From; i < span.To; i++ {
		if step := &leg.Steps[i]; step.Asks() != "" && step.Runs != expr.No {
			inner, err := c.GateOf(leg, step.Asks())
			if err != nil {
				return Gate{}, err
			}
			gate.Inner = append(gate.Inner, JobCall{inner.Call, inner.Env})
		}
	}
	gate.OnlyInner = gate.Inner != nil && leg.Trace.Does == ""
	isSetupAction := func(c *walk.Command) bool { return c.Kind == walk.Setup && c.Line == nil }
	switch {
	case gate.Inner != nil:
		gate.Args = span.asList()
		gate.Installs = c.installs(span)
	case slices.ContainsFunc(span.Commands(), isSetupAction):
		return Gate{}, errors.New(leg.about("sets tools up behind a gate that holds no wrapped check, so their versions can't be compared"))
	default:
	}
	return gate, nil
}

// installs lists the installs from a lockfile that a span makes.
func (c *Catalog) installs(span Span) (found []Install) {
	commands := span.Commands()
	packages := c.scripts.Packages
	for i, effect := range c.scripts.Effects(commands) {
		if effect.Change != walk.AddsPackages || !effect.Locked {
			continue
		}
		parsed, _ := npm.Parse(commands[i].Words, func() bool { return false })
		install := Install{Language: effect.Language, Dir: path.Join(commands[i].Dir, parsed.Dir)}
		if own := packages.Nearest(install.Dir); own != nil && effect.Language == check.JavaScript {
			install.Dir = packages.Workspace(own)
			for _, member := range appendNew(packages.All(), own) {
				if packages.Workspace(member) == install.Dir {
					install.Packages = append(install.Packages, path.Join(".", strings.TrimPrefix(member.Dir+"/", install.Dir+"/")))
				}
			}
		}
		found = append(found, install)
	}
	return found
}

// Span is the steps of a leg from From up to To.
type Span struct {
	Leg      *Leg
	From, To int
	// If is the condition of the gate's own step, without those of other gates.
	If string
}

func (s Span) steps() []pipeline.Step { return s.Leg.Steps[s.From:s.To] }

func (s Span) records(gate string) bool {
	return slices.ContainsFunc(s.steps(), func(step pipeline.Step) bool { return step.Records() == gate })
}

// Commands returns what the steps run.
func (s Span) Commands() []*walk.Command {
	inside := map[*pipeline.Step]bool{}
	for i := s.From; i < s.To; i++ {
		inside[&s.Leg.Steps[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Leg.Commands), func(c *walk.Command) bool { return !inside[c.Step] })
}

// starts returns the first command of each step, which shows what the step is given.
func (s Span) starts() []*walk.Command {
	commands := slices.DeleteFunc(s.Commands(), func(c *walk.Command) bool { return !isWork(c.Step) })
	return slices.CompactFunc(commands, func(a, b *walk.Command) bool { return a.Step == b.Step })
}

// later returns the steps that run after the span, less the gates' own.
func (s Span) later() Span {
	after := Span{Leg: s.Leg, From: s.To, To: len(s.Leg.Steps)}
	for after.From < after.To && !isWork(&s.Leg.Steps[after.From]) {
		after.From++
	}
	return after
}

// isWork reports whether a step runs when nothing fails, and is no gate's own.
func isWork(step *pipeline.Step) bool {
	return step.Runs != expr.No && step.Asks() == "" && step.Records() == ""
}

// gated finds the steps behind a gate. If the job doesn't skip exactly the steps that it
// records, a pass could stand for a step that never ran, and the clause says what is wrong.
func (l *Leg) gated(name string) (span Span, clause string) {
	var asks, records []int
	for i := range l.Steps {
		if l.Steps[i].Asks() == name {
			asks = append(asks, i)
		}
		if l.Steps[i].Records() == name {
			records = append(records, i)
		}
	}
	if len(asks) != 1 || len(records) != 1 || records[0] < asks[0] {
		return span, fmt.Sprintf("needs one step `hushrun gate %s`, and after it one step `hushrun record %[1]s`", name)
	}
	asking, recording := &l.Steps[asks[0]], &l.Steps[records[0]]
	id := pipeline.GateID(name)
	if asking.Node.Get("id").String() != id || asking.Node != asking.Written || recording.Node != recording.Written {
		return span, "needs the gate among its own steps, with the id " + id
	}
	if !strings.Contains(recording.Source.Text, "job.status") {
		return span, "must give ${{ job.status }} to `hushrun record " + name + "`"
	}
	span = Span{Leg: l, From: asks[0] + 1, To: records[0]}
	_, span.If = pipeline.Ungated(asking.Node.Get("if").String())
	for i := range l.Steps {
		step := &l.Steps[i]
		inside := span.From <= i && i < span.To
		switch {
		case inside && step.Asks() != "" && !span.records(step.Asks()):
			return span, "has gates that overlap"
		case inside && isWork(step) && !slices.Contains(step.Gates, name):
			return span, "has a step behind the gate whose `if` doesn't start with " + pipeline.Gated(name, "")
		case !inside && step != recording && mentions(step.Written, "steps."+id+"."):
			return span, "uses the gate's answer in a step that it doesn't record"
		}
	}
	if !slices.ContainsFunc(span.Commands(), func(c *walk.Command) bool { return isWork(c.Step) }) {
		return span, "runs nothing behind the gate"
	}
	return span, ""
}

// asScript describes the steps as a shell script, so that they are keyed and searched as a command would be.
func (s Span) asScript() []string {
	var script strings.Builder
	for i := range s.steps() {
		step := &s.steps()[i]
		if !isWork(step) {
			continue
		}
		dir, text := StepScript(step)
		if step.Uses != "" {
			text = "# " + step.Uses + "\n" + text
		}
		if dir != "." {
			text = "(cd " + shell.Quote([]string{dir}) + "\n" + text + "\n)"
		}
		script.WriteString(strings.TrimSpace(text) + "\n")
	}
	return []string{"bash", "-c", expr.Show(script.String())}
}

// asList describes the steps by their numbers. It suits a whole job, whose tools aren't there yet when it asks.
func (s Span) asList() []string {
	words := []string{"steps"}
	for i := s.From; i < s.To; i++ {
		if isWork(&s.Leg.Steps[i]) {
			words = append(words, strconv.Itoa(i+1))
		}
	}
	return words
}

// StepScript returns a step's script, or the command that its action amounts to, and the folder in which that runs.
func StepScript(step *pipeline.Step) (dir, script string) {
	dir, script = step.Dir, step.Script
	if action := tool.ActionNamed(step.Uses).Check; action != nil {
		dir, _ = step.Input("working-directory")
		script = action.Line(step.Input)
	}
	if rest, ok := strings.CutPrefix(dir, expr.Root); ok {
		dir = "." + rest
	}
	return cmp.Or(dir, "."), script
}
