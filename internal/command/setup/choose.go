package setup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// usualScripts are wrapped even where CI doesn't call them, since people and agents do.
var usualScripts = []string{
	"test", "lint", "check", "types", "typecheck", "type-check", "check-types", "test:unit", "test:types", "check:types", "format:check",
}

// position is a place in a scalar of YAML or JSON, or else the start of a step.
type position struct {
	file string
	// node is where the scalar or step starts in the file, and from is an offset in the scalar's text.
	node, from int
	form       form
}

// form is how a site is wrapped.
type form int

const (
	prefixed form = iota // hushrun run stands before its command
	quoted               // hushrun run starts a shell for the whole statement
	gated                // a step before it asks hushrun, and one after it records
)

// site is a written command, with every way in which it is reached. It is wrapped only if that suits them all.
type site struct {
	position
	calls []*call
	verdict
	judged, chosen bool
	// statement is set if the site is quoted.
	statement statement
	// env names the variables that must join its key.
	env []string
	// name is the check's. written says that the command has to give it.
	name, scope string
	written     bool
}

// keepsWholeTree reports whether no file may be left out of the site's key. A gate takes no
// scope, and a generator's pass has to show that it changed no file anywhere.
func (s *site) keepsWholeTree() bool { return s.form == gated || s.calls[0].generates() }

// script returns the package whose script holds the site, or nil for a CI step.
func (s *site) script() *npm.Package { return packageOf(s.calls[0]) }

func packageOf(c *call) *npm.Package {
	if c.Via == nil || c.Source == nil || path.Base(c.Source.File.Path) != "package.json" {
		return nil
	}
	return c.Via.Package
}

// survey traces all that CI and the package scripts do, and finds every place where a command is written.
func (p *planner) survey(files *catalog.Catalog) {
	p.setUp = len(files.Checks(catalog.Push{})) > 0
	onChange, every := files.Survey()
	for _, leg := range slices.Concat(onChange, every) {
		p.inCI = append(p.inCI, newSequence(p.scripts, leg, leg.Commands))
	}
	p.onChange = p.inCI[:len(onChange)]
	for _, seq := range p.inCI {
		for i := range seq.leg.Steps {
			step := &seq.leg.Steps[i]
			p.setUp = p.setUp || step.Asks() != ""
			if step.Runs != expr.No {
				p.stepUses[step.Node] = append(p.stepUses[step.Node], stepUse{seq, i})
			}
		}
	}
	p.packages = p.scripts.Packages.All()
	for _, seq := range p.inCI {
		for _, cmd := range seq.commands {
			if cmd.Via != nil && cmd.Via.Package != nil && !slices.Contains(p.packages, cmd.Via.Package) {
				p.packages = append(p.packages, cmd.Via.Package)
			}
		}
	}
	for _, pkg := range p.packages {
		for name := range pkg.Root.Get("scripts").Entries {
			line := p.scripts.Packages.Manager(pkg.Dir).RunLine(pkg.Dir, name, nil)
			p.typed = append(p.typed, newSequence(p.scripts, nil, p.scripts.Typed(line)))
		}
	}
	for _, seq := range slices.Concat(p.inCI, p.typed) {
		eachCall(seq.calls, func(c *call) {
			if c.Outer == nil && seq.leg != nil || packageOf(c) != nil {
				p.locate(c)
			}
		})
	}
	p.readOtherCallers()
}

func (p *planner) locate(c *call) {
	from, ok := c.Written()
	if !ok {
		return
	}
	at := position{file: c.Source.File.Path, node: c.Source.Start(), from: from}
	if p.sites[at] == nil {
		p.sites[at] = &site{position: at}
	}
	c.site = p.sites[at]
	c.site.calls = append(c.site.calls, c)
}

// choose picks the sites to wrap.
func (p *planner) choose() {
	for range 2 { // the second time, what one leg left may be wrapped for another
		clear(p.left)
		for _, seq := range p.onChange {
			p.chooseIn(seq)
		}
	}
	called := len(p.wraps) > 0 || p.setUp
	// A task runner may keep from its tasks the variables by which hushrun knows the job.
	rootOnly := called || npm.Exists(p.fsys, "turbo.json") || npm.Exists(p.fsys, "nx.json")
	for _, seq := range p.typed {
		c := seq.calls[0]
		if len(c.inner) == 0 || c.inner[0].Via == nil || !slices.Contains(usualScripts, c.inner[0].Via.Name) {
			continue
		}
		script := c.inner[0].Via
		if script.Package.Dir != "." && rootOnly {
			continue
		}
		why := cmp.Or(p.cannotHold(script.Package), c.unfit(), "it runs no check that hushrun knows")
		if p.cannotHold(script.Package) == "" && c.checks() {
			why = p.pickInside(c)
		}
		if why != "" && !c.holdsWrapped() {
			p.Scripts = append(p.Scripts, script.Name+" in "+script.Package.Root.File.Path+": "+why)
		}
	}
}

// chooseIn picks the sites of one leg, and notes why the first check that it leaves is left.
func (p *planner) chooseIn(seq *sequence) {
	id := idOf(seq.leg)
	// A statement or step that is wrapped whole takes the other checks in it along, so those come first.
	for _, c := range seq.calls {
		if c.checks() && c.sharesStreams() && !c.holdsWrapped() && !p.isCovered(c) {
			p.left[id] = cmp.Or(p.left[id], p.pickCompound(c))
		}
	}
	for _, c := range seq.calls {
		if c.checks() && !c.sharesStreams() && !p.isCovered(c) {
			p.left[id] = cmp.Or(p.left[id], p.pick(c))
		}
	}
	for i := range seq.leg.Steps {
		if p.checksThroughAction(seq, i) {
			p.left[id] = cmp.Or(p.left[id], p.pickStep(stepUse{seq, i}))
		}
	}
}

// pick wraps a call, or the commands of the package scripts that it starts. It returns why it wrapped nothing.
func (p *planner) pick(c *call) (why string) {
	if c.wrapped() {
		return ""
	}
	// Elsewhere a generator's script is run for what it writes, so only this step may skip it.
	if c.generates() {
		return p.pickWhole(c)
	}
	if c.first().Kind == walk.Followed && len(c.inner) > 0 && packageOf(c.inner[0]) != nil {
		why = p.pickInside(c)
		if why == "" || c.Outer != nil {
			return why
		}
		return p.pickWhole(c)
	}
	why = p.pickWhole(c)
	if why != "" && slices.ContainsFunc(c.inner, (*call).checks) && p.pickInside(c) == "" { // as where make starts a script
		return ""
	}
	return why
}

// pickWhole wraps a call with all that it starts.
func (p *planner) pickWhole(c *call) (why string) {
	if c.holdsWrapped() {
		return ""
	}
	if c.site == nil {
		return "an expression or a variable gives its command"
	}
	p.judge(c.site)
	if why := cmp.Or(c.unfit(), c.site.why); why != "" {
		return why
	}
	keyed, why := c.keyed()
	if why != "" && !c.site.chosen {
		return why
	}
	c.site.env = appendNew(c.site.env, keyed...)
	if !c.site.chosen {
		c.site.chosen = true
		p.wraps = append(p.wraps, c.site)
	}
	return ""
}

func (p *planner) pickInside(c *call) (why string) {
	some := false
	for _, inner := range c.inner {
		if inner.checks() {
			reason := p.pick(inner)
			some = some || reason == ""
			why = cmp.Or(why, reason)
		}
	}
	if some {
		return ""
	}
	return why
}

// keyed returns the variables that must join a call's key for it to skip in its job, or why it never could.
func (c *call) keyed() (names []string, why string) {
	leg := c.sequence.leg
	first := c.first()
	if leg == nil {
		if tool.Read(first.Words, nil).WatchesAtTerminal {
			return nil, first.String() + " watches"
		}
		return nil, ""
	}
	if leg.Provider == place.GitHub && !slices.ContainsFunc(leg.Steps, isCheckout) {
		return nil, "the job has no checkout"
	}
	if c.wantsNewest() {
		return nil, "the job is there to test the newest versions of its dependencies"
	}
	for _, v := range first.Env() {
		if strings.Contains(v.Value, expr.Varying) && !walk.Harmless(v) {
			names = appendNew(names, v.Name)
		}
	}
	for _, doubt := range first.Doubts {
		names = appendNew(names, doubt.Variable)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isVariableName(name) || differsInEveryRun(name)
	})
	if doubt := leg.DoubtIfWrapped(first.Command, catalog.Needs{KeyedEnv: names}); doubt != "" {
		return nil, "it could never skip: the job " + doubt
	}
	return names, ""
}

// differsInEveryRun reports whether a variable is named for a commit or a run. In a key, it would end all skipping.
func differsInEveryRun(name string) bool {
	return hasWord(strings.Split(strings.ToLower(name), "_"), "sha") || mentions(name, "commit", "run_id", "run_number", "build_number")
}

func isVariableName(name string) bool {
	return syntax.ValidName(name) && !strings.HasPrefix(name, "HUSHRUN_")
}

// judge gives a site its verdict over every way of reaching it.
func (p *planner) judge(s *site) {
	if s.judged {
		return
	}
	s.judged = true
	if pkg := s.script(); pkg != nil {
		s.why = cmp.Or(p.cannotHold(pkg), p.runsUninstalled(s))
	}
	s.why = cmp.Or(s.why, p.differsInSomeLeg(s))
	s.mayWriteNone = true
	for _, c := range s.calls {
		p.judgeCall(s, c)
	}
	for _, c := range s.calls {
		if s.outputs != nil && s.script() != nil && !slices.Equal(c.first().Words, s.calls[0].first().Words) {
			s.why = cmp.Or(s.why, "only some of its callers ask for a report")
		}
	}
	for _, glob := range slices.Concat(s.outputs, s.writes) {
		if glob != "" && npm.Exists(p.fsys, glob) && !p.ignored(probe(glob)) {
			s.why = cmp.Or(s.why, "it may write "+glob+", which git doesn't ignore")
		}
	}
}

// judgeCall adds one way of reaching a site to its verdict.
func (p *planner) judgeCall(s *site, c *call) {
	// A caller's own arguments, such as --fix, make another check, which hushrun judges as it runs.
	if s.script() == nil || c.sequence.leg == nil && c.Outer.Outer == nil {
		s.why = cmp.Or(s.why, c.unfit())
	}
	if c.generates() && len(p.Config.Exclude) > 0 {
		s.why = cmp.Or(s.why, "it may write files that "+config.FileName+" excludes")
	}
	s.why = cmp.Or(s.why, p.cannotStart(c))
	s.env = appendNew(s.env, c.assigned()...)
	if c.underCoverage() {
		if c.sequence.leg != nil { // there it would never count, and so nor would the coverage tool's run
			s.why = cmp.Or(s.why, "CI runs it under a coverage tool")
		}
		return
	}
	v := c.judge(func(later command) bool { return p.sparesAppleBuild(c, later) })
	s.why = cmp.Or(s.why, v.why)
	s.outputs = appendNew(s.outputs, v.outputs...)
	s.writes = appendNew(s.writes, v.writes...)
	s.mayWriteNone = s.mayWriteNone && (v.mayWriteNone || v.outputs == nil)
}

// differsInSomeLeg says so if an expression or a variable puts a command's start elsewhere in another leg.
// There the words that init adds would land in the middle of a command.
func (p *planner) differsInSomeLeg(s *site) string {
	c := s.calls[0]
	if s.form == gated || s.script() != nil || !strings.Contains(c.Source.Text[:s.from+1], "$") {
		return ""
	}
	reached := map[*pipeline.Step]bool{}
	for _, c := range s.calls {
		reached[c.Step] = true
	}
	for _, use := range p.stepUses[c.Step.Node] {
		if !reached[use.step()] {
			return "an expression or a variable gives its command"
		}
	}
	return ""
}

// probe returns a path that is ignored only if all that a glob covers is.
func probe(glob string) string { return strings.NewReplacer("**/", "", "*", "x").Replace(glob) + "/x" }

// assigned names the variables that scripts, or the command's own line, set for a call.
func (c *call) assigned() (names []string) {
	if c.compound { // its assignments are among its words
		return nil
	}
	for _, v := range c.first().Env() {
		own := slices.ContainsFunc(c.Env, func(a shell.Assignment) bool { return a.Name == v.Name })
		inWords := slices.ContainsFunc(c.Args(), func(word string) bool { return strings.HasPrefix(word, v.Name+"=") })
		if (own || c.sequence.leg == nil && !inWords) && isVariableName(v.Name) && !walk.Harmless(v) {
			names = append(names, v.Name)
		}
	}
	return names
}

// underCoverage reports whether a coverage tool starts the call. There it never skips.
func (c *call) underCoverage() bool {
	return slices.ContainsFunc(c.earlier(), func(cmd command) bool {
		outer := c.Outer
		for outer != nil && outer != cmd.Line {
			outer = outer.Outer
		}
		return outer != nil && cmd.tool.Is("nyc", "c8")
	})
}
