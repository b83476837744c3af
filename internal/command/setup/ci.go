package setup

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/condition/imports"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/packaging"
)

const installItem = "*hushrun"

func isCheckout(step pipeline.Step) bool {
	return step.Uses == "actions/checkout" || step.Uses == "taiki-e/checkout-action"
}

func installs(step pipeline.Step) bool {
	return strings.Contains(step.Script, imports.InstallSign) || strings.Contains(step.Uses, "hushrun")
}

func mayRunOnWindows(leg *catalog.Leg) bool {
	labels := strings.Join(leg.Node.Get("runs-on").Strings(), " ")
	return strings.HasPrefix(leg.Platform, "windows") || leg.Platform == "" && mentions(leg.Matrix+labels, "windows")
}

// cannotStart says why hushrun couldn't start a call in its job, or is empty.
func (p *planner) cannotStart(c *call) string {
	leg := c.sequence.leg
	if leg == nil {
		return ""
	}
	if !c.compound && mayRunOnWindows(leg) && p.needsShellOnWindows(c) {
		return "on Windows only the step's shell can start " + c.Words[0].Text
	}
	if value, set := c.first().Lookup("PATH"); set && expr.Known(value) {
		return "its PATH wouldn't hold hushrun"
	}
	switch {
	case p.provided(c):
		return ""
	case c.Step.Shell == "cmd":
		return "cmd wouldn't go on after hushrun's stand-in"
	case c.Source.Anchored:
		return noPlaceToInstall
	}
	return p.cannotInstall(leg, c.Step)
}

// needsShellOnWindows reports whether a call starts, by its path, a script that has no twin for cmd.
func (p *planner) needsShellOnWindows(c *call) bool {
	program := c.Words[0].Text
	hasTwin := func(suffix string) bool { return npm.Exists(p.fsys, path.Join(c.Dir, program+suffix)) }
	isNative := slices.Contains([]string{".bat", ".cmd", ".exe"}, path.Ext(program))
	return strings.Contains(program, "/") && !isNative && !hasTwin(".bat") && !hasTwin(".cmd")
}

const noPlaceToInstall = "hushrun's install step can't be added to YAML of this shape"

// cannotInstall says why hushrun can't be installed ahead of a step, or is empty.
func (p *planner) cannotInstall(leg *catalog.Leg, step *pipeline.Step) string {
	file := step.Node.File.Path
	tags := strings.Join(leg.Node.Get("tags").Strings(), " ")
	_, _, hasPlace := p.before(step.Node)
	switch {
	case leg.Provider == place.GitLab && mentions(tags, "windows", "win32", "win64", "powershell"),
		mayRunOnWindows(leg) && slices.Contains(leg.Node.Get("runs-on").Strings(), "self-hosted"):
		return "hushrun's install lines need a POSIX shell"
	case leg.Provider == place.GitHub && !strings.HasPrefix(file, ".github/"):
		return "other repositories may use the action in " + file
	case !hasPlace, leg.Provider == place.GitHub && step.Node.Anchored:
		return noPlaceToInstall
	}
	return ""
}

// trail returns the nodes from root down to the one that is written where target is.
func trail(root, target *document.Node) []*document.Node {
	if root == nil || root.Line == target.Line && root.Column == target.Column && root.Kind == target.Kind {
		return []*document.Node{root}
	}
	for _, item := range root.Items {
		if found := trail(item, target); found != nil {
			return append([]*document.Node{root}, found...)
		}
	}
	return nil
}

// before returns the item ahead of which the install step goes for a step, and what holds that item.
func (p *planner) before(step *document.Node) (item, holder *document.Node, ok bool) {
	nodes := trail(p.document(step.File.Path), step)
	i := slices.IndexFunc(nodes, func(n *document.Node) bool { return n.Is(document.List) })
	if !step.Is(document.Map) { // GitLab's
		i = len(nodes) - 2
	}
	if i < 0 || i+1 >= len(nodes) {
		return nil, nil, false
	}
	item, holder = nodes[i+1], nodes[i]
	return item, holder, edit.CanPutBefore(holder, item)
}

// writeCI gives each job that reaches a wrapped command what it needs to skip.
func (p *planner) writeCI() {
	added := map[*document.Node]*document.Node{} // for each list, the first item that needs hushrun
	reached := false
	var wrappedLegs []*catalog.Leg
	for i, seq := range p.inCI {
		wrapped := seq.hasWrap()
		if step := p.firstToNeedHushrun(seq); step != nil {
			item, holder, ok := p.before(step)
			if ok && (added[holder] == nil || item.Start() < added[holder].Start()) {
				added[holder] = item
			}
		}
		if wrapped {
			wrappedLegs = append(wrappedLegs, seq.leg)
			p.jobPlatforms = appendNew(p.jobPlatforms, release.JobPlatform(seq.leg.Platform))
		}
		if wrapped && i < len(p.onChange) {
			p.addCredential(seq.leg)
			reached = true
		}
		p.renewInstall(seq.leg)
	}
	p.addVariants(wrappedLegs)
	for holder, item := range added {
		p.addInstall(holder, item)
	}
	if reached && !p.Source.Portable() && (len(p.wraps) > 0 || p.NamedSource) {
		p.note("CI has nowhere to get hushrun from, so it will run these checks bare. " +
			"To let it skip, add a remote named origin and a backend, and run `hushrun init` again.")
	}
}

// firstToNeedHushrun returns the step of a leg ahead of which hushrun has to be installed, or nil.
func (p *planner) firstToNeedHushrun(seq *sequence) *document.Node {
	first := len(seq.leg.Steps)
	eachCall(slices.Concat(seq.calls, seq.compounds), func(c *call) {
		if c.site != nil && c.site.chosen && !p.provided(c) || !c.compound && p.mayReachScript(c) {
			first = min(first, stepIndex(seq.leg, c.Step))
		}
	})
	start := p.gateStart(seq.leg)
	if start != nil {
		first = min(first, stepIndex(seq.leg, start))
	}
	switch {
	case first == len(seq.leg.Steps), slices.ContainsFunc(seq.leg.Steps[:first], installs):
		return nil
	case start == &seq.leg.Steps[first]:
		return start.Written
	}
	return seq.leg.Steps[first].Node
}

func stepIndex(leg *catalog.Leg, step *pipeline.Step) int {
	for i := range leg.Steps {
		if &leg.Steps[i] == step {
			return i
		}
	}
	return 0
}

// mayReachScript reports whether a call that can't be followed may start a wrapped script with nothing installed.
func (p *planner) mayReachScript(c *call) bool {
	first := c.commands()[0]
	_, isManager := npm.Parse(first.Words, func() bool { return false })
	return isManager && first.Kind == walk.Runner && slices.ContainsFunc(p.wraps, func(s *site) bool { return s.script() != nil }) &&
		!slices.ContainsFunc(c.sequence.commands[:c.from], func(cmd command) bool {
			m, ok := npm.Parse(cmd.Words, func() bool { return false })
			return ok && m.Action == npm.Install
		})
}

func (p *planner) addInstall(holder, item *document.Node) {
	file := item.File.Path
	p.explain(file, "jobs install hushrun, or else a stand-in that runs commands bare")
	if item.Is(document.Map) {
		body := "shell: " + release.GitHubShell + "\n"
		if strings.Contains(item.File.Text, "defaults:") { // their folder may not exist yet
			body += "working-directory: .\n"
		}
		if slices.ContainsFunc(holder.Items, func(step *document.Node) bool {
			return step.Get("run").Set() && !isRecording(step) && runsAfterFailure(step.Get("if").String())
		}) {
			body = "if: ${{ !cancelled() }}\n" + body
		}
		body += "run: |\n" + edit.Indent("  ", p.installScript(place.GitHub))
		p.draft.PutBefore(holder, item, "name: Install hushrun\n"+body)
		return
	}
	p.draft.PutBefore(holder, item, installItem)
	if root := p.document(file); root.Get(".hushrun-install") == nil {
		p.draft.PutLines(root, ".hushrun-install: &hushrun"+edit.Mark+"\n  - |\n"+edit.Indent("    ", p.installScript(place.GitLab)))
	}
}

// installScript returns the lines that install hushrun. Unless a source is named, new jobs get those that init gave earlier ones.
func (p *planner) installScript(provider string) string {
	for _, seq := range p.inCI {
		if i := slices.IndexFunc(seq.leg.Steps, isOwnInstall); i >= 0 && seq.leg.Provider == provider && p.keepsInstall(seq.leg.Steps[i]) {
			return seq.leg.Steps[i].Source.Text
		}
	}
	p.stepReadsPin = p.stepReadsPin || p.Source.Kind == release.Origin
	if provider == place.GitLab {
		return p.Source.GitLabScript()
	}
	return p.Source.GitHubScript()
}

func isOwnInstall(step pipeline.Step) bool {
	return strings.Contains(step.Script, packaging.Bare) && step.Source.Style == document.Literal
}

// keepsInstall reports whether a step that init wrote stays: no source is newly named, and it has one or none can be had.
func (p *planner) keepsInstall(step pipeline.Step) bool {
	return !p.NamedSource && (strings.Contains(step.Script, "\nfrom=") || !p.Source.Portable())
}

// renewInstall points the install steps that init wrote at a new source.
func (p *planner) renewInstall(leg *catalog.Leg) {
	i := slices.IndexFunc(leg.Steps, isOwnInstall)
	if i < 0 || p.moved[leg.Steps[i].Node] {
		return
	}
	if p.keepsInstall(leg.Steps[i]) {
		p.stepReadsPin = p.stepReadsPin || strings.Contains(leg.Steps[i].Script, release.InstallScript)
		return
	}
	n := leg.Steps[i].Source
	if p.draft.Set(n, p.installScript(leg.Provider)) {
		p.explain(n.File.Path, "jobs install hushrun from %s", p.Source.Location)
	}
}
