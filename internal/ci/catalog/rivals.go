package catalog

// Legs and jobs that run one check exist to differ. What a single job may leave uncompared, such
// as its system or its set-up, must be compared once it is what tells two of them apart.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// rivals sums up the legs that make one call for one event, so that each leg is judged without going through the others.
type rivals struct {
	needs Needs
	// count is how many make the call, with each value of the variables in its key.
	count map[string]int
	// values holds what the legs have for each aspect. An aspect with two values tells them apart.
	values map[aspect][]string
}

// aspect is one way in which legs may differ, among those that agree on all that among says.
type aspect struct {
	kind  aspectKind
	among string
}

type aspectKind int

const (
	system         aspectKind = iota // among all
	processor                        // on one system
	machine                          // the runner's label, in one job on one platform
	runtimeVersion                   // the version of one runtime
	packages                         // the commands that install one language's packages
	stepText                         // the words of one step, in one job on one platform
	setUp                            // all uncompared set-up, among legs that one pass could satisfy
)

func (r *rivals) note(a aspect, value string) {
	// Runtimes need all their versions. Elsewhere it is enough to know that there are two.
	if len(r.values[a]) < 2 || a.kind == runtimeVersion {
		r.values[a] = appendNew(r.values[a], value)
	}
}

func (r *rivals) differ(a aspect) bool { return len(r.values[a]) > 1 }

// event is the legs that one event starts, sorted for finding those that make a call.
type event struct {
	byName map[string][]*Leg
	// anyName holds the legs with a task runner, or with a check whose name isn't known.
	anyName []*Leg
	byJob   map[string][]*Leg
	// unread says that a workflow can't be read, and so may run any check on any system.
	unread bool
}

func (c *Catalog) event(queries ...query) *event {
	return c.events.Get(fmt.Sprint(queries), func() *event {
		e := &event{byName: map[string][]*Leg{}, byJob: map[string][]*Leg{}}
		for i, q := range queries {
			for _, leg := range c.find(q) {
				if leg.Unread {
					e.unread = true
				} else if leg.Runs || i == len(queries)-1 && q.job != "" {
					e.add(leg)
				}
			}
		}
		return e
	})
}

func (e *event) add(leg *Leg) {
	sameLeg := func(other *Leg) bool { return other.Identity == leg.Identity && other.Job == leg.Job }
	if slices.ContainsFunc(e.byJob[leg.id()], sameLeg) {
		return
	}
	e.byJob[leg.id()] = append(e.byJob[leg.id()], leg)
	var names []string
	for _, c := range leg.Commands {
		if c.Kind == walk.Runner || c.Kind == walk.Wrapped && !expr.Known(c.Name) {
			e.anyName = append(e.anyName, leg)
			return
		} else if c.Kind == walk.Wrapped {
			names = appendNew(names, c.Name)
		}
	}
	for i := range leg.Steps {
		if name := leg.Steps[i].Asks(); name != "" {
			names = appendNew(names, name)
		}
	}
	for _, name := range names {
		e.byName[name] = append(e.byName[name], leg)
	}
}

// id is the same for the legs of one job.
func (l *Leg) id() string { return l.Workflow + " " + l.Key }

// rivals returns the summary for a candidate's call, over the legs that its event starts.
func (c *Catalog) rivals(here place.Here, s candidate, call Call, needs Needs) *rivals {
	all := query{provider: here.Provider, event: eventOf(here)}
	if here.Provider == place.GitLab {
		all.workflow = here.Workflow
	}
	e := c.event(all)
	if e.byJob[s.id()] == nil { // it was started all the same, as by a label, and so were those beside it
		beside := query{here.Provider, here.Workflow, "", all.event}
		e = c.event(all, beside, query{here.Provider, here.Workflow, here.Job, all.event})
	}
	// A task runner that doesn't name the check may still run it wherever it is called the same way.
	var runners []string
	for _, command := range s.commands {
		if command.Kind == walk.Runner {
			runners = append(runners, runnerLine(command))
		}
	}
	key := summaryKey{e, fmt.Sprint(call.id(), runners, needs.OwnRule, needs.AnyRule, needs.KeyedEnv, needs.IgnoredEnv)}
	return c.summaries.Get(key, func() *rivals {
		r := &rivals{needs: needs, count: map[string]int{}, values: map[aspect][]string{}}
		if e.unread {
			r.note(aspect{kind: system}, "unknown")
		}
		seen := map[string]bool{}
		for _, leg := range slices.Concat(e.byName[call.Name], e.anyName) {
			commands := leg.origins(call)
			for _, runner := range leg.ofKind(walk.Runner) {
				if slices.Contains(runners, runnerLine(runner)) {
					commands = appendNew(commands, runner)
				}
			}
			for _, command := range commands {
				r.add(leg, command, c.prepared(leg, command, call, needs))
			}
			if commands != nil && !seen[leg.id()] {
				seen[leg.id()] = true
				r.addSystems(e.byJob[leg.id()])
			}
		}
		return r
	})
}

type summaryKey struct {
	event *event
	call  string
}

func runnerLine(c *walk.Command) string { return c.Dir + " " + strings.Join(c.Words, " ") }

// addSystems notes the systems of all a job's legs. A matrix of systems is one even where each gives the check other words.
func (r *rivals) addSystems(legs []*Leg) {
	for _, leg := range legs {
		os, arch, _ := strings.Cut(leg.System(), "/")
		r.note(aspect{kind: system}, os)
		r.note(aspect{processor, os}, arch)
	}
}

func (r *rivals) add(leg *Leg, command *walk.Command, p Prepared) {
	r.count[r.keyedValues(command)]++
	for a, value := range r.aspects(leg, command, p) {
		r.note(a, value)
	}
}

// keyedValues stands for the variables in the check's key. Legs that differ in them never share a pass.
func (r *rivals) keyedValues(command *walk.Command) string {
	var values []string
	for _, name := range r.needs.KeyedEnv {
		if value, _ := command.Lookup(name); !slices.Contains(tool.HiddenVariables(), name) {
			values = append(values, value)
		}
	}
	return fmt.Sprintf("%q", values)
}

// aspects returns what one leg has, for every aspect but its system.
func (r *rivals) aspects(leg *Leg, command *walk.Command, p Prepared) map[aspect]string {
	keyed := r.keyedValues(command)
	inJob := keyed + leg.id() + leg.System()
	values := map[aspect]string{{machine, inJob}: leg.Runner}
	compared := []string{keyed, leg.System()}
	for _, runtime := range p.Compare.Runtimes {
		values[aspect{runtimeVersion, runtime.Name}] = runtime.Version
		if isNumber(runtime.Version) { // two names such as stable and oldstable may be the same today
			compared = append(compared, runtime.Name, runtime.Version)
		}
	}
	for _, name := range p.Compare.Variables {
		value, _ := command.Lookup(name)
		compared = append(compared, name, value)
	}
	uncompared := slices.Clone(p.asides)
	var added []string
	for _, step := range p.steps {
		text := p.withoutVersions(step)
		switch {
		case step.Change == walk.AddsPackages:
			values[aspect{packages, keyed + string(step.Language)}] += text
			continue
		case step.Change == walk.AddsTools && (step.Step == nil || step.Runtime.Name == ""):
			uncompared = append(uncompared, text)
			// Two jobs often set up in other ways to no purpose. Only an image, or a tool that is no package manager, is meant.
			if step.Step == nil || slices.ContainsFunc(step.Tools, func(t tool.Installed) bool { return tool.Named(t.Name).Launcher == nil }) {
				added = append(added, text)
			}
		}
		values[step.aspectIn(inJob)] += text
	}
	values[aspect{stepText, inJob + "PATH"}], _ = command.Lookup("PATH")
	values[aspect{setUp, fmt.Sprintf("%q", compared) + leg.id()}] = strings.Join(uncompared, "\n")
	// A job that takes no pass from outside, or that chose a container, leaves the others as they are.
	if p.obstacle == "" && (leg.Image == "" || leg.Provider == place.GitLab) {
		slices.Sort(added)
		values[aspect{setUp, fmt.Sprintf("%q", compared)}] = strings.Join(slices.Compact(added), "\n")
	}
	return values
}

func (step preparation) aspectIn(job string) aspect {
	if step.Step == nil {
		return aspect{stepText, job}
	}
	return aspect{stepText, fmt.Sprintf("%s %p", job, step.Step.Node)}
}

// withoutVersions returns a step's words, less the versions that are compared.
func (p Prepared) withoutVersions(step preparation) string {
	text := strings.Join(step.Words, " ")
	for _, v := range slices.Concat(p.Compare.Runtimes, p.Compare.Pinned) {
		text = strings.ReplaceAll(text, v.Version, "")
	}
	return text
}

// tellApart adds to p what must be compared for one leg not to take a pass that is like
// another's. It returns a clause if the two differ in something that can't be.
func (r *rivals) tellApart(leg *Leg, command *walk.Command, p *Prepared, platform string) string {
	own := r.aspects(leg, command, *p)
	if r.count[r.keyedValues(command)] <= 1 && r.needs.OwnRule { // the user's rule says what matters
		p.Compare = check.JobNeeds{Runtimes: p.Compare.Runtimes}
		p.Values = nil
	} else if p.obstacle != "" {
		return p.obstacle
	}
	os, _, _ := strings.Cut(leg.System(), "/")
	// Linux is what a job gets unasked. Another system was chosen for the code's sake, unless a rule says what counts.
	actual, _, _ := strings.Cut(cmp.Or(platform, leg.System()), "/")
	if (os == "windows" || os == "darwin") && p.runsCode && !r.needs.AnyRule {
		p.Compare.System = actual
	}
	if platform == "" || leg.Platform != "" { // the machine decides only where its label is a guess
		platform = leg.System()
	}
	if r.differ(aspect{processor, os}) {
		p.Compare.System = platform
	} else if r.differ(aspect{kind: system}) {
		p.Compare.System, _, _ = strings.Cut(platform, "/")
	}
	keyed := r.keyedValues(command)
	inJob := keyed + leg.id() + leg.System()
	for _, step := range p.steps {
		if step.Change == walk.AddsPackages && r.differ(aspect{packages, keyed + string(step.Language)}) {
			p.Compare.Packages = appendNew(p.Compare.Packages, step.Language)
		} else if step.Change != walk.AddsPackages && r.differ(step.aspectIn(inJob)) {
			return step.Clause + " in another way in each leg"
		}
	}
	for a := range own {
		if (a.kind == machine || a.kind == stepText || a.kind == setUp) && r.differ(a) {
			return "differs from another leg or job that runs this check only in its runner or its set-up, which can't be compared"
		}
	}
	for _, runtime := range p.Compare.Runtimes {
		versions := r.values[aspect{runtimeVersion, runtime.Name}]
		if len(versions) < 2 {
			continue
		}
		version := distinctPart(runtime, versions)
		if !tool.Floats(runtime.Version) || version == "" && r.needs.OwnRule { // a rule turns off the comparing of series
			return "runs on " + runtime.Name + " " + runtime.Version + ", which a version number can't tell from the other legs"
		}
		p.Compare.Pinned = append(p.Compare.Pinned, check.Version{Name: runtime.Name, Version: version})
	}
	return ""
}

// distinctPart returns as much of a runtime's version as a pass must share: the series, or all
// of it if another leg names another release of that series. It is empty for a name such as stable.
func distinctPart(runtime check.Version, all []string) string {
	length := tool.RuntimeNamed(runtime.Name).Series
	version := strings.TrimRight(runtime.Version, ".x")
	numbers := strings.Split(version, ".")
	if !isNumber(version) || len(numbers) < length {
		return ""
	}
	series := strings.Join(numbers[:length], ".")
	if slices.ContainsFunc(all, func(other string) bool { return other != runtime.Version && strings.HasPrefix(other+".", series+".") }) {
		return version
	}
	return series
}
