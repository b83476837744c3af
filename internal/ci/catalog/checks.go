package catalog

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// Push is a branch that is pushed and, unless it is the default one, gets a
// pull request. An empty name could be any.
type Push struct {
	Branch, DefaultBranch string
	// Changed lists the files that the push, or its pull request, changes. It is
	// asked only for a filter on paths. Where it is nil or gives none, every filter passes.
	Changed func(pullRequest bool) []string
}

// starts reports whether a leg passes its filters on paths.
func (p Push) starts(leg *Leg, event pipeline.Event) bool {
	if leg.RunsFor == nil || p.Changed == nil {
		return true
	}
	changed := p.Changed(event.Name != "push")
	return len(changed) == 0 || leg.RunsFor(changed)
}

func (p Push) queries() []query {
	ref := ""
	if p.Branch != "" {
		ref = "refs/heads/" + p.Branch
	}
	queries := []query{
		{provider: place.GitHub, event: pipeline.Event{Name: "push", Ref: ref}},
		{provider: place.GitLab, workflow: pipeline.GitLabFile, event: pipeline.Event{
			Name: "push", Ref: ref, DefaultBranch: p.DefaultBranch,
		}},
	}
	if p.Branch != "" && p.Branch == p.DefaultBranch {
		return queries
	}
	return append(queries,
		query{provider: place.GitHub, event: pipeline.Event{Name: "pull_request", HeadRef: p.Branch, BaseRef: p.DefaultBranch}},
		query{provider: place.GitLab, workflow: pipeline.GitLabFile, event: pipeline.Event{
			Name: "merge_request_event", Ref: ref, HeadRef: p.Branch, BaseRef: p.DefaultBranch, DefaultBranch: p.DefaultBranch,
		}})
}

// Check is a wrapped check.
type Check struct {
	Call
	// Command is what to type at the root to make this call. It sets none of a
	// Site's variables, and is empty for an Unknown call that no script makes.
	Command string
	// Uncalled marks a package script or Make target that no readable CI file calls. It has no Sites.
	Uncalled bool
	Sites    []Site
}

// Site is one leg of one job, on one event, that makes a call.
type Site struct {
	// Label names the job for people, as in "test (22) in ci.yml".
	Label string
	// Leg is that leg, with all that it does.
	Leg *Leg
	// Env is what the files set for the call there.
	Env []Variable
	// Checkout is what the job has fetched by then.
	Checkout walk.Checkout

	catalog *Catalog
	here    place.Here
	call    Call
	command *walk.Command
	needs   string
}

// Terms is what (*Catalog).Running will give in that job, as far as files tell. Its platform is
// empty where the runner's label doesn't tell it.
func (s Site) Terms(needs Needs) (Terms, error) {
	isOwn := func(other candidate) bool { return other.Identity == s.Leg.Identity }
	return s.catalog.terms(s.here, nil, s.call, needs, s.catalog.findAmongAll, isOwn)
}

// Variable returns a variable as the call will have it: from the job's files, or from GitHub or GitLab itself.
func (s Site) Variable(name string) (v Variable, set bool) {
	if i := slices.IndexFunc(s.Env, func(v Variable) bool { return shell.SameName(v.Name, name) }); i >= 0 {
		return s.Env[i], true
	}
	value, set := place.Predefined(s.Leg.Provider, name)
	return Variable{Name: name, Value: value, Known: value != "", FromProvider: true}, set
}

// Way is what lies between typing a check's Command and its call.
type Way struct {
	// Env is what scripts set on the way, as NAME=value.
	Env []string
	// Indirect says that a package manager, make or a script makes the call. It may set variables that no file shows.
	Indirect bool
}

// WayTo follows a check's Command.
func (c *Catalog) WayTo(check Check) (way Way) {
	for _, command := range c.scripts.Typed(check.Command) {
		if command.Kind != walk.Wrapped || callOf(command).id() != check.id() {
			continue
		}
		for _, v := range variablesOf(command) {
			if v.Known {
				way.Env = append(way.Env, v.Name+"="+v.Value)
			}
		}
		way.Indirect = command.Via != nil || command.Launched
		break
	}
	return way
}

// ByManager reports whether a variable is one of those that package managers make of their settings on this way.
func (w Way) ByManager(name string) bool { return w.Indirect && strings.HasPrefix(name, "npm_") }

// OnPush reports whether a push starts the job, and not a pull request.
func (s Site) OnPush() bool { return s.here.Event == "push" }

// Job names the job as FILE:JOB, by the file that defines it.
func (s Site) Job() string { return s.Leg.Node.File.Path + ":" + s.Leg.Key }

// TestsMerge reports whether the job checks out the merge of a pull request, and not its branch.
func (s Site) TestsMerge() bool {
	return s.here.Event == "pull_request" && !slices.ContainsFunc(s.Leg.Steps, func(step pipeline.Step) bool {
		return strings.EqualFold(step.Uses, "actions/checkout") && namesHead(step.Node.Get("with", "ref").String())
	})
}

func namesHead(ref string) bool {
	return strings.Contains(ref, "pull_request.head.") || strings.Contains(ref, "github.head_ref")
}

func (c *Catalog) site(leg *Leg, event pipeline.Event, command *walk.Command, call Call) Site {
	variant, _ := candidate{leg, []*walk.Command{command}}.variant()
	return Site{
		Label: leg.Label, Leg: leg, Env: leg.variablesOnEvent(command), Checkout: command.Checkout,
		catalog: c, call: call, command: command, needs: leg.about(cmp.Or(command.Needs, secret(command, Needs{}))),
		here: place.Here{
			Provider: leg.Provider, Workflow: leg.Workflow, Job: leg.Job, Variant: expr.Show(variant), Platform: leg.Platform,
			Event: event.Name, Ref: event.Ref, HeadRef: event.HeadRef, BaseRef: event.BaseRef, DefaultBranch: event.DefaultBranch,
		},
	}
}

// NeedsCI says why the check can't work on a laptop, or is empty: every job
// that runs it gives it a secret or a service.
func (c Check) NeedsCI() string {
	if len(c.Sites) == 0 || slices.ContainsFunc(c.Sites, func(s Site) bool { return s.needs == "" }) {
		return ""
	}
	return c.Sites[0].needs
}

// NeedsCI is Check.NeedsCI for a call, over the jobs of every event.
func (c *Catalog) NeedsCI(call Call) string {
	var found Check
	for _, leg := range c.everyLeg() {
		for _, command := range leg.origins(call) {
			found.Sites = append(found.Sites, c.site(leg, pipeline.Event{}, command, call))
		}
	}
	return found.NeedsCI()
}

// ToRecord lists the variables, as NAME=value, and the tools that a run of a call must record,
// for the jobs that make it to be able to take its pass.
func (c *Catalog) ToRecord(call Call, needs Needs) (variables, tools []string) {
	found := c.toRecord.Get(call.id(), func() (found toRecord) {
		found.variables, found.tools = c.findToRecord(call, needs)
		return found
	})
	return found.variables, found.tools
}

type toRecord struct{ variables, tools []string }

func (c *Catalog) findToRecord(call Call, needs Needs) (variables, tools []string) {
	needs.NoOwnResults = true
	for _, q := range (Push{}).queries() {
		started := c.event(q)
		for _, leg := range slices.Concat(started.byName[call.Name], started.anyName) {
			for _, command := range leg.origins(call) {
				terms, err := c.site(leg, q.event, command, call).Terms(needs)
				if err != nil || terms.OwnPassesOnly.Exists() {
					continue
				}
				variables = append(variables, terms.Values...)
				for _, pinned := range slices.Concat(terms.Compare.Pinned, terms.Compare.MayUse) {
					tools = append(tools, pinned.Name)
				}
			}
		}
	}
	slices.Sort(variables)
	slices.Sort(tools)
	return slices.Compact(variables), slices.Compact(tools)
}

// Checks lists the wrapped checks that CI would run for a push, in the order
// written, and then those that no CI file calls.
func (c *Catalog) Checks(push Push) []Check {
	var checks []Check
	at := map[string]int{}
	add := func(command *walk.Command, call Call) *Check {
		i, ok := at[call.id()]
		if !ok {
			i = len(checks)
			at[call.id()] = i
			checks = append(checks, Check{Call: call, Command: c.commandFor(command, call)})
		}
		checks[i].Force = checks[i].Force || call.Force
		return &checks[i]
	}
	local := c.localCommands()
	for _, q := range push.queries() {
		for _, leg := range c.find(q) {
			if !push.starts(leg, q.event) {
				continue
			}
			for _, command := range leg.Commands {
				for _, wrapped := range reached(command, local) {
					found := add(wrapped, c.expanded(wrapped, leg))
					found.Sites = append(found.Sites, c.site(leg, q.event, command, found.Call))
				}
			}
			for _, gate := range c.gatedChecks(leg) {
				found := add(gate.first, gate.Call)
				if !gate.Typed {
					found.Command = ""
				}
				found.Sites = append(found.Sites, c.site(leg, q.event, gate.first, gate.Call))
			}
		}
	}
	for _, command := range local {
		if _, listed := at[callOf(command).id()]; !listed && !c.called(command) {
			add(command, callOf(command)).Uncalled = true
		}
	}
	return checks
}

// reached returns the wrapped commands that one command of a job stands for.
func reached(command *walk.Command, local []*walk.Command) []*walk.Command {
	switch {
	case command.Nested:
	case command.Kind == walk.Wrapped:
		return []*walk.Command{command}
	case command.Kind == walk.Runner:
		return slices.DeleteFunc(slices.Clone(local), func(c *walk.Command) bool { return !asksFor(command, c.Name) })
	}
	return nil
}

// called reports whether any job, on any event, runs the script that holds a command.
func (c *Catalog) called(command *walk.Command) bool {
	call := callOf(command)
	return slices.ContainsFunc(c.everyLeg(), func(leg *Leg) bool {
		return leg.origins(call) != nil || slices.ContainsFunc(leg.Commands, func(other *walk.Command) bool {
			return other.Kind == walk.Wrapped && other.Via != nil && other.Via.Name == command.Via.Name && other.Dir == command.Dir
		})
	})
}

// localCommands returns the wrapped commands of package scripts and Make targets, less watchers and fixers.
func (c *Catalog) localCommands() []*walk.Command {
	var commands []*walk.Command
	for _, p := range c.scripts.Packages.All() {
		for name, script := range p.Root.Get("scripts").Entries {
			if strings.Contains(script.String(), "hushrun") {
				commands = append(commands, c.scripts.Typed(c.scripts.Packages.Manager(p.Dir).RunLine(p.Dir, name, nil))...)
			}
		}
	}
	commands = append(commands, c.scripts.Targets(".")...)
	entries, _ := fs.ReadDir(c.fsys, ".") // without a listing there are only the root's
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor" {
			commands = append(commands, c.scripts.Targets(name)...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(commands, func(command *walk.Command) bool {
		if command.Kind != walk.Wrapped || command.Nested || command.Via == nil {
			return true
		}
		id := callOf(command).id()
		repeated := seen[id]
		seen[id] = true
		return repeated || tool.Read(command.Args, nil).Watcher ||
			slices.ContainsFunc(tool.Started(command.Args), func(c shell.Command) bool { return len(c.Words) > 0 && tool.Fixes(c.Args()) })
	})
}

// callsOf returns the ids of the calls that a line makes, when a person types it at the root.
func (c *Catalog) callsOf(line string) map[string]bool {
	return c.typed.Get(line, func() map[string]bool {
		ids := map[string]bool{}
		for _, command := range c.scripts.Typed(line) {
			if command.Kind == walk.Wrapped {
				ids[callOf(command).id()] = true
			}
		}
		return ids
	})
}

// commandFor prefers the script that makes a call, unless it may also publish
// or deploy, or makes another call without the job's variables.
func (c *Catalog) commandFor(command *walk.Command, call Call) string {
	for via := command.Via; via != nil; via = via.Outer {
		if (!via.DoesMore || walk.NamesCheck(via.Name)) && c.callsOf(via.Line)[call.id()] {
			return via.Line
		}
	}
	if call.Unknown {
		return ""
	}
	var words []string
	if command.Launched && c.scripts.Packages.Depends(call.Dir, "hushrun") {
		words = c.scripts.Packages.Manager(call.Dir).Launcher()
	}
	words = append(words, "hushrun", "run")
	if call.Scope != "" {
		words = append(words, "--scope", call.Scope)
	}
	return npm.In(call.Dir, slices.Concat(words, []string{call.Name, "--"}, call.Args))
}
