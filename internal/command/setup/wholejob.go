package setup

// With --whole-jobs, one gate right after the checkout holds all the other steps of a job. The job
// still runs and ends green, so a required status is reported as it always was.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// wholeJobPrefix starts the name of a whole job's gate.
const wholeJobPrefix = "job-"

// chooseWholeJobs plans a gate for each job that only sets up and checks, and notes why any other check job gets none.
func (p *planner) chooseWholeJobs() {
	legsOf := map[jobID][]*sequence{}
	for _, seq := range p.inCI {
		legsOf[idOf(seq.leg)] = append(legsOf[idOf(seq.leg)], seq)
	}
	planned := map[*document.Node]bool{}
	for _, seq := range p.onChange {
		id := idOf(seq.leg)
		list := seq.leg.Node.Get("steps")
		if !seq.hasWrap() || wholeJobGate(seq.leg) != "" || p.notWhole[id] != "" || planned[list] {
			continue
		}
		g, why := p.wholeJob(legsOf[id])
		if why != "" {
			p.notWhole[id] = why
			continue
		}
		planned[list] = true
		p.gates = append(p.gates, g)
		p.explain(id.file, "job %s skips its set-up too, behind a gate", id.key)
		for _, step := range seq.leg.Steps {
			if isOwnInstall(step) && slices.Index(list.Items, step.Node) > g.first { // the gate needs it sooner
				p.moved[step.Node] = true
				p.draft.Remove(step.Node)
			}
		}
	}
}

// hasWrap reports whether a sequence reaches a check that is wrapped or gated, now or by the plan.
func (seq *sequence) hasWrap() bool {
	found := slices.ContainsFunc(seq.leg.Steps, func(step pipeline.Step) bool { return step.Asks() != "" })
	eachCall(slices.Concat(seq.calls, seq.compounds), func(c *call) {
		found = found || c.wrapped() || c.site != nil && c.site.chosen
	})
	return found
}

// wholeJobGate returns the name of the gate that holds a whole job, or "".
func wholeJobGate(leg *catalog.Leg) string {
	for i := range leg.Steps {
		if name := leg.Steps[i].Asks(); strings.HasPrefix(name, wholeJobPrefix) {
			return name
		}
	}
	return ""
}

// wholeJob returns the gate for a job, given its legs on every event, or why it can have none.
func (p *planner) wholeJob(legs []*sequence) (g gate, why string) {
	leg := legs[0].leg
	if leg.Provider != place.GitHub {
		return g, "gates work only on GitHub"
	}
	list := leg.Node.Get("steps")
	g = gate{name: firstFree([]string{wholeJobPrefix + leg.Key}, func(string) bool { return true }), list: list, wholeJob: true}
	for _, step := range leg.Steps {
		at := slices.Index(list.Items, step.Written)
		if isCheckout(step) && g.first == 0 || installs(step) && at == g.first && at > 0 {
			g.first = at + 1
		}
	}
	g.last = len(list.Items) - 1
	cannotGate := func(step *document.Node) bool { return !canGate(step) }
	if g.first == 0 || g.first > g.last || list.Anchored || slices.ContainsFunc(list.Items[g.first:], cannotGate) {
		return g, "a gate can't be added to its steps as they are laid out"
	}
	if leg.Node.Get("environment").Set() {
		return g, "it deploys to an environment"
	}
	worth := false
	for _, seq := range legs {
		setUpEnds := seq.endOfSetUp()
		for i, cmd := range seq.commands {
			if slices.Index(list.Items, cmd.Step.Written) < g.first || cmd.Nested || installs(*cmd.Step) {
				continue
			}
			if i >= setUpEnds || cmd.role != walk.Unknown || cmd.Line == nil {
				why = cmp.Or(why, p.doesMore(cmd))
			}
			why = cmp.Or(why, p.cannotInstall(seq.leg, cmd.Step))
			worth = worth || !cmd.role.Checks() && cmd.Kind != walk.Inert && cmd.Kind != walk.Followed && cmd.Kind != walk.Check
		}
	}
	if !worth {
		why = cmp.Or(why, "it sets nothing up")
	}
	return g, cmp.Or(why, p.handsOnACache(leg))
}

// endOfSetUp returns the index before which an unknown program can be taken to prepare a check.
// That is the last check's, in a job that has no means to change anything outside its machine.
func (seq *sequence) endOfSetUp() int {
	if seq.hasHistoryOrToken() || seq.hasSecrets() {
		return 0
	}
	for i, cmd := range slices.Backward(seq.commands) {
		if isCheck(cmd) {
			return i
		}
	}
	return 0
}

// doesMore says what a command does besides setting up and checking, or is empty.
func (p *planner) doesMore(cmd command) string {
	if cmd.Line == nil {
		if commands := p.actionCommands(cmd.Step); commands != nil {
			return (&call{Line: &walk.Line{}, sequence: &sequence{}, compound: true, amountsTo: commands}).unfit()
		}
		setsUp := cmd.Kind == walk.Setup || cmd.Kind == walk.Inert || mentions(cmd.words[0], "cache", "download-artifact") ||
			mentions(cmd.words[0], "setup", "install") && !namesToken(cmd.Step.Node)
		if !setsUp {
			return "it also uses " + cmd.words[0]
		}
		return ""
	}
	if cmd.Kind == walk.Wrapped || cmd.role == walk.Unknown && cmd.setsUp() {
		return ""
	}
	return cmd.unfit([]string{"CI=true"})
}

// setsUp reports whether a command that hushrun doesn't know says that it installs, builds or prepares a database.
func (cmd command) setsUp() bool {
	verbs := strings.Join(cmd.words[:min(4, len(cmd.words))], " ")
	installer := cmd.runs("apt", "apt-get", "apk", "brew", "choco") || cmd.tool.Kind == tool.Installer
	saysSo := mentions(verbs, "install", "build", "generate", "compile", "setup", "db:")
	return installer || saysSo && !cmd.tool.Is("docker", "terraform")
}

// handsOnACache says so if a job that waits for this one may restore what this one caches.
func (p *planner) handsOnACache(leg *catalog.Leg) string {
	caches := func(leg *catalog.Leg) bool {
		return slices.ContainsFunc(leg.Steps, func(step pipeline.Step) bool { return strings.HasPrefix(step.Uses, "actions/cache") })
	}
	if !caches(leg) {
		return ""
	}
	for _, seq := range p.inCI {
		if other := seq.leg; other.Node.File == leg.Node.File && slices.Contains(other.Node.Get("needs").Strings(), leg.Key) && caches(other) {
			return "job " + other.Key + " may restore what it caches"
		}
	}
	return ""
}

// gateStart returns the step ahead of which a leg's planned gate for the whole job goes, or nil.
func (p *planner) gateStart(leg *catalog.Leg) *pipeline.Step {
	for _, g := range p.gates {
		if !g.wholeJob || g.list != leg.Node.Get("steps") {
			continue
		}
		for i := range leg.Steps {
			if leg.Steps[i].Written == g.list.Items[g.first] {
				return &leg.Steps[i]
			}
		}
	}
	return nil
}
