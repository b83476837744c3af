package catalog

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// WhyUngated says why no gate may skip a span, as a clause about its job, or is empty.
// init asks before it writes a gate, and the gate asks again in each run.
func (c *Catalog) WhyUngated(s Span) string {
	for i := range s.steps() {
		step := &s.steps()[i]
		if !isWork(step) {
			continue
		}
		if clause := cmp.Or(s.unsureStep(step), s.readByOthers(step), c.unsureAction(step)); clause != "" {
			return clause
		}
	}
	commands := s.Commands()
	for _, command := range commands {
		if clause := s.unsureCommand(command, commands[0]); clause != "" {
			return clause
		}
		if command.Kind == walk.Runner && reached(command, c.localCommands()) != nil {
			return "starts wrapped checks through " + quoted(command.Words[0]) + ", which hushrun doesn't follow"
		}
	}
	return s.neededLater(commands)
}

func quoted(text string) string { return "`" + expr.Show(text) + "`" }

// unsureStep says why the job's status after a step wouldn't show that the step passed on these files.
func (s Span) unsureStep(step *pipeline.Step) string {
	_, condition := pipeline.Ungated(step.Written.Get("if").String())
	sameAsGate := step.Node == step.Written && (s.If == condition || s.If == WhileAllPass(condition))
	_, script := StepScript(step)
	switch {
	case step.Unread != "":
		return step.Unread
	case step.Node.Get("continue-on-error").Set(), step.Written.Get("continue-on-error").Set():
		return "has a step with continue-on-error, whose failure wouldn't show"
	case step.Runs == expr.Maybe && step.If != "" && !sameAsGate:
		return "has a step that only some runs take"
	case strings.EqualFold(step.Uses, "actions/checkout"):
		return "checks out other files on the way"
	case strings.Contains(script+step.Dir, expr.Varying), namesRunVariable(script):
		return "gives a step a value that can change between runs"
	}
	for _, v := range step.Env {
		if strings.Contains(v.Value, expr.Varying) && !walk.Harmless(v) {
			return "sets " + variableName(v.Name) + " for a step to a value that can change between runs"
		}
	}
	return ""
}

// WhileAllPass returns a condition that also fails once a step of the job has failed.
func WhileAllPass(condition string) string { return "success() && (" + condition + ")" }

// namesRunVariable reports whether a script uses one of GitHub's variables that differ from run to run.
func namesRunVariable(script string) bool {
	found := false
	os.Expand(script, func(reference string) string {
		switch name := reference[:strings.IndexAny(reference+":", ":-#%/")]; name {
		case "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY":
		default:
			found = found || strings.HasPrefix(name, "GITHUB_") && pipeline.Inherited(name) == expr.Varying
		}
		return ""
	})
	return found
}

// unsureAction says why the result of a checking action depends on more than the files.
func (c *Catalog) unsureAction(step *pipeline.Step) string {
	action := tool.ActionNamed(step.Uses).Check
	if action == nil {
		return ""
	}
	if input := action.Obstacle(step.Input); input != "" {
		return "uses " + step.Uses + " with " + input + ", which makes it more than a check of every file"
	}
	for _, command := range c.Scripts().TypedIn(StepScript(step)) {
		if command.Kind == walk.Wrapped {
			return "starts a wrapped check through " + step.Uses
		}
		if why := tool.Read(command.Words, nil).NeverSkips; why != "" {
			return "uses " + step.Uses + ", and " + why
		}
	}
	return ""
}

// unsureCommand says why a command's result depends on more than the files. first is the span's first command.
// What a script works out for itself is part of the check, as it is under hushrun run.
func (s Span) unsureCommand(c, first *walk.Command) string {
	if c.Kind == walk.Wrapped || c.Nested || !isWork(c.Step) { // a wrapped check is asked by itself
		return ""
	}
	if c.Line == nil && strings.Contains(strings.Join(c.Words, ""), expr.Varying) {
		return "gives " + c.Words[0] + " a value that can change between runs"
	}
	// The gate's key has a variable as it is when the gate is asked.
	for _, v := range c.Env() {
		atGate, _ := first.Lookup(v.Name)
		if c.Step != first.Step && strings.Contains(v.Value, expr.Varying) && !walk.Harmless(v) && atGate != v.Value {
			return "sets " + variableName(v.Name) + " on the way to a value that can change between runs"
		}
	}
	if why := tool.Read(c.Words, nil).NeverSkips; why != "" && c.Line != nil && !c.OnlyPrints() {
		return "runs " + quoted(c.Words[0]) + ", and " + why
	}
	return ""
}

// readByOthers says so if anything outside the span refers to a step's outputs or outcome.
func (s Span) readByOthers(step *pipeline.Step) string {
	id := step.Written.Get("id").String()
	if id == "" {
		return ""
	}
	readers := []*document.Node{s.Leg.Node.Get("outputs"), s.Leg.Node.Get("environment")}
	for _, later := range s.Leg.Steps[s.To:] {
		readers = append(readers, later.Written)
	}
	for _, reader := range readers {
		if mentions(reader, "steps."+id+".") || mentions(reader, "steps[") || mentions(reader, "(steps") {
			return "uses the outputs of step " + id + " later"
		}
	}
	return ""
}

// mentions reports whether any text under a node holds part, in any case.
func mentions(n *document.Node, part string) bool {
	if n == nil {
		return false
	}
	return strings.Contains(strings.ToLower(n.Text), strings.ToLower(part)) ||
		slices.ContainsFunc(n.Items, func(item *document.Node) bool { return mentions(item, part) })
}

// neededLater says so if the steps after the span may need what it sets up.
func (s Span) neededLater(commands []*walk.Command) string {
	later := s.later()
	if later.From == later.To {
		return ""
	}
	for _, c := range commands {
		if c.Kind == walk.Setup || c.Kind == walk.Wrapped || c.Line != nil && c.Line.Exports || strings.Contains(c.Step.Script, "GITHUB_PATH") {
			return "has a step after the gate's last, which may need what they set up"
		}
		action := tool.ActionNamed(c.Step.Uses).Check
		if action == nil || !action.Installs {
			continue
		}
		program, _, _ := strings.Cut(action.Command, " ")
		for _, user := range later.Commands() {
			names := func(word string) bool { return check.ProgramName(word) == program }
			if user.Line != nil && isWork(user.Step) && (user.Kind == walk.Runner || slices.ContainsFunc(user.Words, names)) {
				return "may later use the " + program + " that " + c.Step.Uses + " installs"
			}
		}
	}
	return ""
}
