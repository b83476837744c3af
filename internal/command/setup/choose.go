package setup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/place"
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

type position struct {
	file   string
	offset int
}

// site is a written command, with every way in which it is reached. It is wrapped only if that suits them all.
type site struct {
	position
	// from is where the command starts in the text of its source.
	from  int
	calls []*call
	verdict
	judged, chosen bool
	// env names the variables that must join its key.
	env []string
	// name is the check's. written says that the command has to give it.
	name, scope string
	written     bool
}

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
		p.inCI = append(p.inCI, newCourse(p.scripts, leg, leg.Commands))
	}
	p.onChange = p.inCI[:len(onChange)]
	p.packages = p.scripts.Packages.All()
	for _, co := range p.inCI {
		for _, a := range co.acts {
			if a.Via != nil && a.Via.Package != nil && !slices.Contains(p.packages, a.Via.Package) {
				p.packages = append(p.packages, a.Via.Package)
			}
		}
	}
	for _, pkg := range p.packages {
		for name := range pkg.Root.Get("scripts").Entries {
			p.typed = append(p.typed, newCourse(p.scripts, nil, p.scripts.Typed(p.scripts.Packages.Manager(pkg.Dir).RunLine(pkg.Dir, name, nil))))
		}
	}
	for _, co := range slices.Concat(p.inCI, p.typed) {
		eachCall(co.calls, func(c *call) {
			if c.Outer == nil && co.leg != nil || packageOf(c) != nil {
				p.locate(c)
			}
		})
	}
	p.readOtherCallers()
}

func eachCall(calls []*call, visit func(*call)) {
	for _, c := range calls {
		visit(c)
		eachCall(c.inner, visit)
	}
}

func (p *planner) locate(c *call) {
	offset, ok := c.Offset()
	if !ok {
		return
	}
	at := position{c.Source.File.Path, offset}
	if p.sites[at] == nil {
		from := c.Words[0].Start
		if c.Step != nil && c.Source == c.Step.Source {
			from, _ = c.Step.Origin(from) // Offset has found it
		}
		p.sites[at] = &site{position: at, from: from}
	}
	c.site = p.sites[at]
	c.site.calls = append(c.site.calls, c)
}

// choose picks the sites to wrap.
func (p *planner) choose() {
	for range 2 { // the second time, what one leg left may be wrapped for another
		clear(p.left)
		for _, co := range p.onChange {
			for _, c := range co.calls {
				if id := idOf(co.leg); c.checks() {
					p.left[id] = cmp.Or(p.left[id], p.pick(c))
				}
			}
		}
	}
	called := len(p.wraps) > 0 || p.setUp
	for _, co := range p.typed {
		c := co.calls[0]
		if len(c.inner) == 0 || !slices.Contains(usualScripts, c.inner[0].Via.Name) {
			continue
		}
		pkg := c.inner[0].Via.Package
		// A task runner may keep from its tasks the variables by which hushrun knows the job.
		if pkg.Dir != "." && (called || npm.Exists(p.fsys, "turbo.json") || npm.Exists(p.fsys, "nx.json")) {
			continue
		}
		why := cmp.Or(p.cannotHold(pkg), c.unfit(), "it runs no check that hushrun knows")
		if p.cannotHold(pkg) == "" && c.checks() {
			why = p.pickInside(c)
		}
		if why != "" && !slices.ContainsFunc(co.acts, func(a act) bool { return a.Kind == walk.Wrapped }) {
			p.Scripts = append(p.Scripts, c.inner[0].Via.Name+" in "+pkg.Root.File.Path+": "+why)
		}
	}
}

// pick wraps a call, or the commands of the package scripts that it starts. It returns why it wrapped nothing.
func (p *planner) pick(c *call) (why string) {
	if c.wrapped() {
		return ""
	}
	if c.acts()[0].Kind == walk.Followed && len(c.inner) > 0 && packageOf(c.inner[0]) != nil {
		if why = p.pickInside(c); why == "" || c.Outer != nil {
			return why
		}
	}
	if slices.ContainsFunc(c.acts(), func(a act) bool { return a.Kind == walk.Wrapped }) {
		return ""
	}
	if c.site == nil {
		return "an expression or a variable gives its command"
	}
	if why = cmp.Or(c.unfit(), p.judge(c.site).why); why != "" {
		return why
	}
	keyed, why := c.keyed()
	if why != "" && !c.site.chosen {
		return why
	}
	if c.site.env = appendNew(c.site.env, keyed...); !c.site.chosen {
		c.site.chosen, p.wraps = true, append(p.wraps, c.site)
	}
	return ""
}

func (p *planner) pickInside(c *call) (why string) {
	some := false
	for _, inner := range c.inner {
		if inner.checks() {
			reason := p.pick(inner)
			some, why = some || reason == "", cmp.Or(why, reason)
		}
	}
	if some {
		return ""
	}
	return why
}

// keyed returns the variables that must join a call's key for it to skip in its job, or why it never could.
func (c *call) keyed() (names []string, why string) {
	leg, first := c.course.leg, c.acts()[0]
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
		return !isVariableName(name) || mentions(name, "sha", "commit", "run_id", "run_number", "build_number")
	})
	if doubt := leg.DoubtIfWrapped(first.Command, catalog.Needs{KeyedEnv: names}); doubt != "" {
		return nil, "it could never skip: the job " + doubt
	}
	return names, ""
}

func isVariableName(name string) bool {
	return name != "" && !strings.HasPrefix(name, "HUSHRUN_") &&
		!strings.ContainsFunc(strings.ToLower(name), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// judge gives a site its verdict over every way of reaching it.
func (p *planner) judge(s *site) *site {
	if s.judged {
		return s
	}
	s.judged = true
	if pkg := s.script(); pkg != nil {
		s.why = cmp.Or(p.cannotHold(pkg), p.runsUninstalled(s))
	}
	for _, c := range s.calls {
		// A caller's own arguments, such as --fix, make another check, which hushrun judges as it runs.
		if s.script() == nil || c.course.leg == nil && c.Outer.Outer == nil {
			s.why = cmp.Or(s.why, c.unfit())
		}
		s.why, s.env = cmp.Or(s.why, p.cannotStart(c)), appendNew(s.env, c.assigned()...)
		if c.underCoverage() {
			if c.course.leg != nil { // there it would never count, and so nor would the coverage tool's run
				s.why = cmp.Or(s.why, "CI runs it under a coverage tool")
			}
			continue
		}
		v := c.judge(func(later act) bool { return p.sparesAppleBuild(c, later) })
		s.why, s.outputs, s.writes = cmp.Or(s.why, v.why), appendNew(s.outputs, v.outputs...), appendNew(s.writes, v.writes...)
	}
	for _, c := range s.calls {
		if s.outputs != nil && s.script() != nil && !slices.Equal(c.acts()[0].Words, s.calls[0].acts()[0].Words) {
			s.why = cmp.Or(s.why, "only some of its callers ask for a report")
		}
	}
	for _, glob := range slices.Concat(s.outputs, s.writes) {
		if glob != "" && npm.Exists(p.fsys, glob) && !p.ignored(probe(glob)) {
			s.why = cmp.Or(s.why, "it may write "+glob+", which git doesn't ignore")
		}
	}
	return s
}

// probe returns a path that is ignored only if all that a glob covers is.
func probe(glob string) string { return strings.NewReplacer("**/", "", "*", "x").Replace(glob) + "/x" }

// assigned names the variables that scripts, or the command's own line, set for a call.
func (c *call) assigned() (names []string) {
	for _, v := range c.acts()[0].Env() {
		own := slices.ContainsFunc(c.Env, func(a shell.Assignment) bool { return a.Name == v.Name })
		inWords := slices.ContainsFunc(c.Args(), func(word string) bool { return strings.HasPrefix(word, v.Name+"=") })
		if (own || c.course.leg == nil && !inWords) && isVariableName(v.Name) && !walk.Harmless(v) {
			names = append(names, v.Name)
		}
	}
	return names
}

// underCoverage reports whether a coverage tool starts the call. There it never skips.
func (c *call) underCoverage() bool {
	return slices.ContainsFunc(c.course.acts[:c.from], func(a act) bool {
		outer := c.Outer
		for outer != nil && outer != a.Line {
			outer = outer.Outer
		}
		return outer != nil && a.tool.Is("nyc", "c8")
	})
}
