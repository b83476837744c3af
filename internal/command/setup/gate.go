package setup

// Where there is no command to put hushrun in front of, a step is gated: one step before it asks hushrun,
// its own `if` follows the answer, and one step after it records how it ended.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// gate is one that init writes.
type gate struct {
	name string
	// list is a job's steps, and the gate holds those from first to last.
	list        *document.Node
	first, last int
	// condition is that of the step which asks.
	condition string
	// wholeJob says that it holds the job's set-up too, and may hold other gates.
	wholeJob bool
}

// hasOwnGate reports whether a step is the only one behind a gate.
func hasOwnGate(leg *catalog.Leg, step *pipeline.Step) bool {
	if step.Gates == nil {
		return false
	}
	i := stepIndex(leg, step)
	return i > 0 && i+1 < len(leg.Steps) && leg.Steps[i-1].Asks() != "" && leg.Steps[i-1].Asks() == leg.Steps[i+1].Records()
}

// actionCommands returns what a step's action runs, or nil if that isn't known.
func (p *planner) actionCommands(step *pipeline.Step) []command {
	if tool.ActionNamed(step.Uses).Check == nil {
		return nil
	}
	return newSequence(p.scripts, nil, p.scripts.TypedIn(catalog.StepScript(step))).commands
}

// checksThroughAction reports whether a step runs a check through an action, and has no gate yet.
func (p *planner) checksThroughAction(seq *sequence, index int) bool {
	step := &seq.leg.Steps[index]
	return step.Runs != expr.No && !hasOwnGate(seq.leg, step) && slices.ContainsFunc(p.actionCommands(step), isCheck)
}

// pickStep gates a step. It returns why it didn't.
func (p *planner) pickStep(use stepUse) string {
	step := use.step()
	if step.Node != step.Written {
		return "it is a step of a local action, where init writes no gate"
	}
	if !canGate(step.Node) {
		return "a gate can't be added to YAML of this shape"
	}
	span := catalog.Span{Leg: use.sequence.leg, From: use.index, To: use.index + 1, If: askingCondition(step.Node)}
	if clause := p.files.WhyUngated(span); clause != "" {
		return "the job " + clause
	}
	at := position{file: step.Node.File.Path, node: step.Node.Start(), form: gated}
	if p.sites[at] == nil {
		s := &site{position: at}
		for _, other := range p.stepUses[step.Node] {
			if c := p.stepCall(other); c != nil {
				s.calls = append(s.calls, c)
			}
		}
		p.addCompound(s)
	}
	whole := use.sequence.compoundAt(p.sites[at], p.stepCall(use).from)
	isWrapped := func(c *call) bool { return c.site != nil && c.site.chosen && c.Step == step && c != whole }
	if slices.ContainsFunc(slices.Concat(use.sequence.calls, use.sequence.compounds), isWrapped) || whole.holdsWrapped() {
		return "another command reads its output"
	}
	return cmp.Or(whole.installsForLater(), p.pickWhole(whole))
}

// stepCall returns all that a step runs as one call, or nil if it runs nothing.
func (p *planner) stepCall(use stepUse) *call {
	seq, step := use.sequence, use.step()
	if step.Uses == "" {
		whole := seq.join(func(part *call) bool { return part.Step == step })
		if whole != nil {
			whole.Context &^= shell.Function // it is defined and called within the step
			whole.Exports = whole.Exports || mentions(step.Script, "github_env", "github_path")
		}
		return whole
	}
	from := slices.IndexFunc(seq.commands, func(cmd command) bool { return cmd.Step == step })
	line := &walk.Line{Command: &shell.Command{}, Step: step, Source: step.Node}
	return &call{Line: line, sequence: seq, from: from, to: from + 1, compound: true, amountsTo: p.actionCommands(step)}
}

// installsForLater says so if a later command may start the program that the call's action installs.
func (c *call) installsForLater() string {
	if action := tool.ActionNamed(c.Step.Uses).Check; action == nil || !action.Installs {
		return ""
	}
	for _, cmd := range c.later() {
		if cmd.Line != nil && (cmd.role == walk.Unknown || cmd.role.Checks() && cmd.tool.Names == nil) {
			return cmd.String() + " may need what " + c.Step.Uses + " installs"
		}
	}
	return ""
}

// canGate reports whether a step can get a condition, and steps around it, that any clone can take out again.
func canGate(step *document.Node) bool {
	if step.Style == document.Flow || !edit.CanPut(step) || !edit.InBlockList(step) {
		return false
	}
	written := step.Get("if")
	_, condition := pipeline.Ungated(written.String())
	return written == nil || written.Is(document.String) && !written.Anchored && written.Text != "" && !strings.Contains(condition, "${{")
}

// askingCondition returns the condition of the step that asks for another: it runs when that one does.
// After a failure it doesn't, since the job's status would say nothing of the gated step.
func askingCondition(step *document.Node) string {
	_, condition := pipeline.Ungated(step.Get("if").String())
	if runsAfterFailure(condition) {
		return catalog.WhileAllPass(condition)
	}
	return condition
}

func runsAfterFailure(condition string) bool {
	return mentions(condition, "always()", "cancelled()", "failure()")
}

func isRecording(step *document.Node) bool {
	return strings.Contains(step.Get("run").String(), "hushrun record ")
}

// addGate plans the gate of a site.
func (p *planner) addGate(s *site) {
	c := s.calls[0]
	list := c.sequence.leg.Node.Get("steps")
	i := slices.Index(list.Items, c.Step.Node)
	p.gates = append(p.gates, gate{name: s.name, list: list, first: i, last: i, condition: askingCondition(c.Step.Node)})
	p.explain(s.file, "%s skips behind a gate", s.name)
}

// writeGates writes the planned gates. It follows the install steps, which must stand before them.
func (p *planner) writeGates() {
	var lists []*document.Node
	byList := map[*document.Node][]gate{}
	for _, g := range p.gates {
		if byList[g.list] == nil {
			lists = append(lists, g.list)
		}
		byList[g.list] = append(byList[g.list], g)
		if g.wholeJob { // it is planned last, and must come first
			slices.Reverse(byList[g.list])
		}
	}
	for _, list := range lists {
		for i, step := range list.Items {
			around := slices.DeleteFunc(slices.Clone(byList[list]), func(g gate) bool { return i < g.first || i > g.last })
			if len(around) > 0 && !p.moved[step] {
				p.gateStep(i, around)
			}
		}
	}
}

// gateStep puts one step behind gates, which are given from the outermost.
func (p *planner) gateStep(index int, gates []gate) {
	list := gates[0].list
	step := list.Items[index]
	for i, g := range gates {
		if g.first == index {
			p.draft.PutBefore(list, step, g.askingStep(behind(gates[:i], g.condition)))
		}
	}
	if !isRecording(step) { // that one follows its own gate's answer
		p.addCondition(step, gates)
	}
	for _, g := range slices.Backward(gates) {
		if g.last == index {
			p.draft.PutAfter(step, g.recordingStep())
		}
	}
}

// behind returns a condition with those of the gates in front of it.
func behind(gates []gate, condition string) string {
	for _, g := range slices.Backward(gates) {
		condition = pipeline.Gated(g.name, condition)
	}
	return condition
}

func (p *planner) addCondition(step *document.Node, gates []gate) {
	written := step.Get("if")
	if written == nil {
		p.draft.Put(step, "", edit.Entry{Key: "if", Value: behind(gates, "")})
		return
	}
	from, to := expressionIn(written.Text)
	opening, closing, _ := strings.Cut(behind(gates, "\n"), "\n")
	p.draft.Replace(written, from, from, opening)
	p.draft.InsertAfter(written, to, closing)
}

// expressionIn returns the offsets of a condition's expression, inside any ${{ }}.
func expressionIn(condition string) (from, to int) {
	inner := strings.TrimSpace(condition)
	if rest, ok := strings.CutPrefix(inner, "${{"); ok {
		inner = strings.TrimSpace(strings.TrimSuffix(rest, "}}"))
	}
	from = strings.Index(condition, inner)
	return from, from + len(inner)
}

func (g gate) askingStep(condition string) string {
	step := "name: Ask hushrun about " + g.name + "\nid: " + pipeline.GateID(g.name) + "\n"
	if condition != "" {
		value := "${{ " + condition + " }}"
		if mentions(value, ":", "#") || strings.Contains(value, "\n") {
			value = strconv.Quote(value)
		}
		step += "if: " + value + "\n"
	}
	return step + g.shellLines() + "run: hushrun gate " + g.name + " || true\n"
}

func (g gate) recordingStep() string {
	return "name: Record " + g.name + "\n" +
		"if: ${{ !cancelled() && steps." + pipeline.GateID(g.name) + ".outputs.skip == 'false' }}\n" +
		g.shellLines() + "run: hushrun record " + g.name + " ${{ job.status }} || true\n"
}

// shellLines gives a gate's steps a POSIX shell at the root, where the job's defaults may be others.
func (g gate) shellLines() (lines string) {
	text := g.list.File.Text
	hasDefaults := strings.Contains(text, "defaults:")
	if hasDefaults || mentions(text, "windows", "self-hosted") || strings.Contains(text, "runs-on: $") {
		lines = "shell: " + release.GitHubShell + "\n"
	}
	if hasDefaults {
		lines += "working-directory: .\n"
	}
	return lines
}

// withoutGateConditions takes the gates out of the conditions that a workflow's steps had before.
// The steps and conditions that init added are marked lines.
func withoutGateConditions(draft *edit.Draft, name string) string {
	root, _ := document.YAML(&document.File{Path: name, Text: draft.Text(name)}) // a file that can't be read has no steps
	ungated := edit.NewDraft(draft)
	for _, job := range root.Get("jobs").Entries {
		for _, step := range job.Get("steps").List() {
			written := step.Get("if")
			gates, own := pipeline.Ungated(written.String())
			if gates == nil || own == "" {
				continue
			}
			from, to := expressionIn(written.Text)
			start := strings.LastIndex(written.Text[:to-len(gates)], own)
			ungated.Replace(written, from, start, "")
			ungated.Replace(written, start+len(own), to, "")
		}
	}
	if changes := ungated.Changes(); changes != nil {
		return string(*changes[0].After)
	}
	return draft.Text(name)
}
