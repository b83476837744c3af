package catalog

// A job takes a pass from outside CI when every difference between the job and that run can be compared.
// This file finds what one job brings to a check. rivals.go finds what else matters where several run it.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// Prepared is what a job has done when it reaches a check, as far as its files tell.
type Prepared struct {
	// Compare is what a pass from outside CI must have recorded.
	Compare check.JobNeeds
	// Values are those of Compare.Variables, as NAME=value.
	Values []string
	// Locked lists the languages whose packages it has installed from a lockfile, and Unlocked those without.
	Locked, Unlocked []check.Language
	// AddsTools says that it has set up a toolchain or installed a tool, and Downloads that it has fetched files.
	AddsTools, Downloads bool
	// Build is a clause for the first thing that it builds or downloads, or is empty.
	Build string
	// MayHaveFiles says that ignored files may be there, besides packages: from a build, an install script or an earlier check.
	MayHaveFiles bool
	// Writes lists the paths that it has been told to write. If git tracks one, the job has other code than the commit.
	Writes []string

	// obstacle is a clause for the first thing that nobody can compare, or is empty.
	obstacle string
	// untyped is a clause that says why no run outside CI is the same check as a gate's steps, or is empty.
	untyped string
	// steps are the commands that changed something.
	steps []preparation
	// asides are the commands and variables that are taken to change nothing. Legs that differ in them exist to show otherwise.
	asides []string
	// elsewhere is a clause for the last step that left files where no watch looks, unless a later one collected them.
	elsewhere string
	// runsCode says that the check may run the project's code, and isn't only a linter or a formatter.
	runsCode bool
}

type preparation struct {
	*walk.Command
	walk.Effect
}

// prepared follows a leg as far as one of its commands.
func (c *Catalog) prepared(leg *Leg, command *walk.Command, call Call, needs Needs) Prepared {
	p := Prepared{obstacle: cmp.Or(command.Needs, secret(command, needs), leg.Given)}
	p.addImage(leg)
	if leg.Producers != nil {
		clause := "downloads the artifacts of " + leg.Producers[0]
		p.add(preparation{leg.End, walk.Effect{Change: walk.WritesFiles, Downloads: true, Clause: clause}})
	}
	effects := c.effects.Get(leg, func() []walk.Effect { return c.scripts.Effects(leg.Commands) })
	at := slices.Index(leg.Commands, command)
	if at < 0 { // the job's end
		at = len(leg.Commands)
	}
	for i, earlier := range leg.Commands[:at] {
		effect := effects[i]
		switch {
		case inSameScript(earlier, command):
			continue
		case earlier.Line != nil && earlier.Line == command.Line && effect.Change != walk.NoChange:
			effect.Change = walk.UnknownChange // it starts the check, and may give it anything
		case earlier.Kind == walk.Wrapped, earlier.Kind == walk.Check, effect.Change == walk.AddsPackages && c.runsInstallScripts():
			p.MayHaveFiles = true
		}
		p.add(preparation{earlier, effect})
	}
	if p.elsewhere != "" {
		p.obstacle = cmp.Or(p.obstacle, p.elsewhere+" before this check, which leaves files outside the repository or in a cache")
	}
	if command.Step != nil {
		p.asides = append(p.asides, command.Step.Shell)
	}
	p.addVariables(command, needs)
	started := c.startedBy(leg, at)
	if span, ok := leg.behindGate(call); ok {
		own, untyped := span.call(call.Name)
		p.untyped = untyped
		if untyped == "" {
			installed := c.installedByAction(command.Step, own)
			p.add(preparation{command, walk.Effect{Change: walk.AddsTools, Tools: []tool.Installed{installed}, Clause: "uses " + command.Step.Uses}})
			started = c.scripts.Start(own.Dir, own.Args).Programs
		}
	}
	p.keepUsed(started)
	return p
}

// inSameScript reports whether a command is in the package script that a check is named after.
// A laptop gets that name by running the script, and so does all that the script does first.
func inSameScript(earlier, wrapped *walk.Command) bool {
	for via := earlier.Via; via != nil && wrapped.NamedByScript; via = via.Outer {
		if via == wrapped.Via {
			return true
		}
	}
	return false
}

// runsInstallScripts reports whether any of the repository's own packages has a script that runs on installing.
func (c *Catalog) runsInstallScripts() bool {
	return slices.ContainsFunc(c.scripts.Packages.All(), func(p *npm.Package) bool {
		return p.Script("postinstall") != nil || p.Script("prepare") != nil
	})
}

func (p *Prepared) add(step preparation) {
	if step.Elsewhere {
		p.elsewhere = step.Clause
	} else if step.Collects {
		p.elsewhere = ""
	}
	switch step.Change {
	case walk.NoChange:
		if step.isAside() {
			p.asides = append(p.asides, strings.Join(step.Words, " "))
		}
		return
	case walk.UnknownChange:
		p.obstacle = cmp.Or(p.obstacle, step.Clause+" before this check")
	case walk.AddsTools:
		p.AddsTools = true
		if step.Runtime.Name != "" {
			sameRuntime := func(v check.Version) bool { return v.Name == step.Runtime.Name }
			p.Compare.Runtimes = append(slices.DeleteFunc(p.Compare.Runtimes, sameRuntime), step.Runtime)
		}
		for _, installed := range step.Tools {
			version, _, _ := strings.Cut(strings.TrimPrefix(installed.Version, "v"), "-")
			if isNumber(version) && !strings.HasPrefix(version, "0.0.0") { // that is a Go commit, which no tool reports so
				p.Compare.Pinned = append(p.Compare.Pinned, check.Version{Name: installed.Name, Version: version})
			}
		}
	case walk.AddsPackages:
		if step.Locked {
			p.Locked = appendNew(p.Locked, step.Language)
		} else {
			p.Unlocked = appendNew(p.Unlocked, step.Language)
			p.Compare.Packages = appendNew(p.Compare.Packages, step.Language)
		}
		if step.Saves {
			p.Writes = append(p.Writes, path.Join(step.Dir, "package.json"))
		}
	case walk.WritesFiles:
		p.Compare.Watched = true
		p.MayHaveFiles = true
		p.Downloads = p.Downloads || step.Downloads
		p.Build = cmp.Or(p.Build, step.Clause)
		p.Writes = append(p.Writes, step.Files...)
		if step.Settings {
			p.Compare.Files = append(p.Compare.Files, step.Files...)
		}
	}
	p.steps = append(p.steps, step)
}

// isAside reports whether a command that seems to change nothing does more than check or print, as git config and ulimit do.
func (step preparation) isAside() bool {
	if step.Line == nil || step.Nested || step.Kind != walk.Inert && step.Kind != walk.Other {
		return false
	}
	return step.Elsewhere || !tool.Named(step.Words[0]).Is("echo", "hushrun")
}

// addImage takes the runtime from an official image. Any other image is GitLab's ordinary machine, but on GitHub a deliberate choice.
func (p *Prepared) addImage(leg *Leg) {
	if leg.Image == "" {
		return
	}
	name, tag, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(leg.Image, "docker.io/"), "library/"), ":")
	effect := walk.Effect{Change: walk.AddsTools, Clause: "runs in the image " + expr.Show(leg.Image)}
	if toolchain, ok := tool.ToolchainOf(name); ok {
		version := tag[:strings.IndexAny(tag+"-", "-@")]
		if !isNumber(version) {
			version = "latest"
		}
		effect.Runtime = check.Version{Name: toolchain.Runtime.Name, Version: version}
	} else if leg.Provider == place.GitHub {
		p.obstacle = cmp.Or(p.obstacle, "runs in a container")
	}
	p.add(preparation{&walk.Command{Words: []string{leg.Image}}, effect})
}

func (p *Prepared) addVariables(command *walk.Command, needs Needs) {
	for _, v := range command.Env() {
		switch {
		case needs.keys(v.Name), needs.ignores(v.Name), strings.HasPrefix(v.Name, "HUSHRUN_"):
		case walk.Harmless(v), tool.Incidental(v.Name) && !tool.ChoosesLocale(v.Name, v.Value):
			p.asides = append(p.asides, v.Name+"="+v.Value)
		case v.Name == "CI_NODE_INDEX":
			p.obstacle = cmp.Or(p.obstacle, "runs one shard of this check")
		case !expr.Known(v.Name + v.Value):
			p.obstacle = cmp.Or(p.obstacle, "sets "+variableName(v.Name)+" to a value that only the job knows")
		default:
			p.Compare.Variables = append(p.Compare.Variables, v.Name)
			p.Values = append(p.Values, v.Name+"="+v.Value)
		}
	}
}

// startedBy returns what the leg's command at an index starts. It is nil where that can't be told.
func (c *Catalog) startedBy(leg *Leg, at int) []walk.Program {
	end := at + 1
	for end < len(leg.Commands) && leg.Commands[end].Nested {
		end++
	}
	if end == at+1 || slices.ContainsFunc(leg.Commands[at:end], func(c *walk.Command) bool { return c.Kind == walk.Runner }) {
		return nil
	}
	return slices.DeleteFunc(c.scripts.Programs(leg.Commands[at+1:end]), func(p walk.Program) bool { return p.Role == walk.Neutral })
}

// keepUsed drops the pinned tools and the packages that a check has no use for.
func (p *Prepared) keepUsed(started []walk.Program) {
	p.runsCode = started == nil || slices.ContainsFunc(started, func(program walk.Program) bool { return program.Role != walk.Lints })
	for _, pinned := range p.Compare.Pinned {
		// What the table knows is a package manager or a check of its own, which tests don't start.
		if p.runsCode && tool.Named(pinned.Name).Names == nil {
			p.Compare.MayUse = append(p.Compare.MayUse, pinned)
		}
	}
	p.Compare.Pinned = slices.DeleteFunc(p.Compare.Pinned, func(pinned check.Version) bool {
		if started == nil { // it may start any of them, and one that gives a verdict matters
			kind := tool.Named(pinned.Name).Kind
			return kind != tool.Linter && kind != tool.Formatter && kind != tool.TestRunner
		}
		return !slices.ContainsFunc(started, func(program walk.Program) bool {
			name := check.ProgramName(program.Own[0])
			return name == pinned.Name || len(program.Own) > 1 && name+"-"+program.Own[1] == pinned.Name // as cargo starts cargo-nextest
		})
	})
	p.Compare.MayUse = slices.DeleteFunc(p.Compare.MayUse, func(v check.Version) bool { return slices.Contains(p.Compare.Pinned, v) })
	// A linter that the job takes from a lockfile may, on a laptop, come from anywhere.
	if slices.Contains(p.Locked, check.Python) && slices.ContainsFunc(started, isStandalonePythonTool) {
		p.Compare.Packages = appendNew(p.Compare.Packages, check.Python)
	}
	languages := map[check.Language]*tool.Language{check.JavaScript: tool.JavaScript, check.Python: tool.PythonSource}
	p.Compare.Packages = slices.DeleteFunc(p.Compare.Packages, func(language check.Language) bool {
		return started != nil && !slices.ContainsFunc(started, func(program walk.Program) bool {
			return !program.Tool.OneToolchain || program.Tool.Language == nil || program.Tool.Language == languages[language]
		})
	})
}

// isStandalonePythonTool reports whether a program is one such as ruff, which is a Python package and works without any Python.
func isStandalonePythonTool(program walk.Program) bool {
	return program.Tool.Language == tool.PythonSource && program.Tool.Runs == tool.RunsNothing && program.Words[0] == program.Own[0]
}

// secret names a secret that the command is given, in a clause.
func secret(c *walk.Command, needs Needs) string {
	for _, v := range c.Env() {
		if strings.Contains(v.Value, expr.Secret) && !strings.HasPrefix(v.Name, "HUSHRUN_") && !needs.ignores(v.Name) {
			return "gives it a secret in " + variableName(v.Name)
		}
	}
	if strings.Contains(strings.Join(c.Words, ""), expr.Secret) {
		return "gives it a secret"
	}
	return ""
}

// fromOutside says what a pass from outside CI must show for the candidate to take it, or why it takes none.
func (c *Catalog) fromOutside(here place.Here, s candidate, call Call, needs Needs) (Prepared, check.Cause) {
	origins := s.origins(call)
	p := c.prepared(s.Leg, s.commands[len(s.commands)-1], call, needs)
	for _, command := range s.commands[:len(s.commands)-1] { // any of them may be this call
		p.obstacle = cmp.Or(p.obstacle, command.Needs, secret(command, needs))
		p.addVariables(command, needs)
	}
	_, isGate := s.behindGate(call)
	hidesTheCall := func(c *walk.Command) bool { return !isTaskRunner(c) && (origins == nil || c.Kind != walk.Wrapped) }
	var clause string
	switch {
	case p.untyped != "":
		clause = p.untyped
	case !isGate && slices.ContainsFunc(s.commands, hidesTheCall):
		clause = "starts this check in a way that hushrun can't read"
	case s.Many:
		clause = "has a matrix that is made at run time"
	case repeats(origins, needs):
		clause = "runs this check more than once"
	case p.obstacle != "" && !needs.OwnRule:
		clause = p.obstacle
	case needs.OnlyCI:
		clause = "may not be the only one that runs this check"
	default:
		clause = c.rivals(here, s, call, needs).tellApart(s.Leg, s.commands[0], &p, here.Platform)
	}
	return p, s.cause(check.JobDiffers, clause)
}

// isTaskRunner reports whether a command starts tasks as it would on a laptop:
// it is a known runner, and is given no assignment.
func isTaskRunner(c *walk.Command) bool {
	return c.Kind == walk.Runner && expr.Known(c.Words[0]) &&
		!slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, "=") && word[0] != '-' })
}

// repeats reports whether the commands may make one call twice.
func repeats(commands []*walk.Command, needs Needs) bool {
	for i, c := range commands {
		if c.Context.Has(shell.Loop|shell.Function) || !needs.keyedApart(commands[i:i+1], commands[:i]) {
			return true
		}
	}
	return false
}

func isNumber(version string) bool {
	return version != "" && strings.Trim(version, "0123456789.") == ""
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
