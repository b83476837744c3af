package condition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/files"
	"github.com/hushrun/hushrun/internal/condition/installed"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/tool"
)

// Check is a check that is about to run.
type Check struct {
	Machine
	// Repository is its name, from which the salt is made.
	Repository string
	Args       []string
	// Files is those of its scope.
	Files    *source.Selection
	Settings config.Settings
	// Named are the ignored files and folders that its words name.
	Named []string
	// WatchAll asks for every file that it opens, tracked ones too.
	WatchAll bool
	// Unwatched says that the check runs after the recording has ended, where no watch would see it.
	Unwatched bool
	// JobsNeed gives the variables that its CI jobs set, as NAME=value, and the tools and runtimes whose versions they fix.
	// It may be slow, and may be nil.
	JobsNeed func() (variables, tools []string)
}

// Ending is what a run has shown.
type Ending struct {
	// Output is what it printed, if OutputSeen.
	Output     []byte
	OutputSeen bool
	// Opened are the files of its scope that a watch saw opened, if Watched. Finish fills them in.
	Opened  []string
	Watched bool
	// Variables are those that its tests were seen to read.
	Variables []string
	// Uncached says that go was kept from answering from its cache.
	Uncached bool
	// Inner are the runs inside it.
	Inner []Inner
}

// Inner is a run inside another, whose skip would pass over it.
type Inner struct {
	// Dir is the root of its repository from that of the outer one's: "." but for a submodule.
	Dir        string
	Conditions *check.Conditions
}

// Recording finds out the conditions of one run, beside it.
type Recording struct {
	// Files follows the files that the run opens.
	Files *files.Learner

	check  Check
	finder *program.Finder
	plan   plan
	caches innerCaches

	jobVariables, pinned []string

	treeRead  chan struct{}
	wait      func() error
	sources   *sources
	lockfiles []string
	before    map[check.Packages]installed.Summary
	settings  userSettings
}

// Start begins a recording, just before the command. Call Detach before the tree is scanned again.
func Start(ctx context.Context, c Check) *Recording {
	r := &Recording{check: c, finder: c.finder(ctx), treeRead: make(chan struct{}), before: map[check.Packages]installed.Summary{}}
	r.plan = makePlan(r.finder, c.Args)
	r.caches = findInnerCaches(c.Machine, r.plan)
	r.Files = files.Start(files.Run{
		Disk: c.disk(), Args: c.Args, Dir: c.Dir, Walk: r.plan.walk, Files: c.Files, Named: c.Named,
		Covered: slices.Concat(c.Settings.InputFiles, c.Settings.Outputs, c.Settings.Ignore.Files),
		Verify:  c.Settings.Verify, Tracked: c.WatchAll || r.WantsOpened(), Unwatched: c.Unwatched,
	})
	r.wait = safely.Start(func() error {
		blobs := r.readTree()
		var work safely.Group
		work.Go(func() { r.sources = searchSources(c, r.plan, blobs) })
		if c.JobsNeed != nil {
			r.jobVariables, r.pinned = c.JobsNeed()
		}
		r.settings = findUserSettings(r.finder, r.plan)
		// The finder keeps what these find, so Finish has it at once.
		r.versions(r.finder, nil)
		r.stamps(r.finder, r.newConditions(), nil)
		for _, which := range r.installs() {
			r.before[which] = installed.Find(r.finder, which)
		}
		work.Wait()
		return nil
	})
	return r
}

func (r *Recording) readTree() (blobs map[string]string) {
	defer close(r.treeRead)
	const depth = 3
	r.lockfiles = r.check.Files.Named(depth, lockfile.IsLockfile)
	return r.check.Files.Blobs()
}

// Detach ends the watch, and returns once the recording no longer looks at the scanned tree.
func (r *Recording) Detach() {
	<-r.treeRead
	r.Files.Stop()
}

// Env returns the environment for the command.
func (r *Recording) Env() []string { return r.caches.env }

// Walk returns what the check starts.
func (r *Recording) Walk() walk.Walk { return r.plan.walk }

// WantsOpened reports whether the files that a watch sees opened can show which code the check loads.
func (r *Recording) WantsOpened() bool {
	return !r.plan.scansSources() && slices.ContainsFunc(r.plan.steps, func(s step) bool { return runsSource(s) && loadsWhenNeeded(s) })
}

// WantsOutput reports whether the command's output should be read even at a terminal: the
// pass counts elsewhere only if that is seen, and no program of the check can tell the difference.
func (r *Recording) WantsOutput() bool {
	return len(r.caches.bySign) > 0 && !slices.ContainsFunc(r.plan.steps, func(s step) bool {
		return !s.Tool.SameOffTerminal && s.Tool.Kind != tool.Printer && s.Kind != walk.Inert
	})
}

// Finish returns the run's conditions. No file of the scope may have changed since Start.
// An error means that they aren't known.
func (r *Recording) Finish(end Ending) (*check.Conditions, error) {
	if err := r.wait(); err != nil {
		return nil, err
	}
	end.Opened, end.Watched = r.Files.Opened()
	c := r.newConditions()
	inner := gather(end.Inner, c.Salt)
	finder := r.finder
	if r.plan.installs { // what it ran on may be new
		finder = r.check.finder(finder.Context)
	}
	c.Versions, c.Stays = r.versions(finder, inner.Versions)
	r.stamps(finder, c, inner.Stamps)
	c.Stays = slices.Concat(c.Stays, r.settings.stays, r.caches.stays(end), inner.Stays)
	if err := errors.Join(r.packages(finder, c, inner.Packages), r.variables(c, end, inner)); err != nil {
		return nil, err
	}
	if err := r.Files.Finish(c, inner.Files); err != nil {
		return nil, err
	}
	tidy(c)
	return c, nil
}

// Seal makes a run's conditions ready to be stored, once nothing more will be added. An error means that they can't be.
func (r *Recording) Seal(c *check.Conditions) error {
	settings := r.check.Settings
	settings.Anywhere = false // that is decided when comparing
	*c = *Binding(c, settings)
	c.Checkout = ""
	if len(c.Stays) > 0 {
		c.Checkout = checkoutName(c.Machine, r.check.Root)
	}
	tidy(c)
	return c.Validate()
}

func (r *Recording) newConditions() *check.Conditions {
	return &check.Conditions{Format: check.ConditionsFormat, Salt: cache.Name("salt", r.check.Repository)[:12], Machine: r.check.name(true)}
}

// gather joins the conditions of inner runs, with their paths from the outer run's root.
// The outer run reads each thing for itself, since it is its surroundings that a later skip compares.
func gather(runs []Inner, salt string) *check.Conditions {
	all := &check.Conditions{}
	for _, run := range runs {
		if run.Conditions == nil {
			Merge(all, nil)
			continue
		}
		c := *run.Conditions
		c.Machine = all.Machine
		moved := func(dir string) string { return strings.TrimSuffix(path.Join(run.Dir, dir)+"/", "./") }
		c.Versions = slices.Clone(c.Versions)
		for i, v := range c.Versions {
			c.Versions[i].Route.Dir = strings.TrimSuffix(moved(v.Route.Dir), "/")
		}
		c.Files = slices.Clone(c.Files)
		for i, file := range c.Files {
			c.Files[i].Path = moved(".") + file.Path
		}
		c.Packages = slices.Clone(c.Packages)
		for i, p := range c.Packages {
			c.Packages[i].Dir = path.Join(run.Dir, p.Dir)
			c.Packages[i].Route.Dir = strings.TrimSuffix(moved(p.Route.Dir), "/")
			if c.Salt != salt {
				c.Packages[i].Count = 0 // its digest means nothing under another salt
			}
		}
		Merge(all, &c)
	}
	return all
}

// versions finds those of the runtimes that counts_from doesn't name, and of the tools that a job pins.
func (r *Recording) versions(finder *program.Finder, inner []check.Version) (versions []check.Version, stays []check.Stay) {
	var wanted []check.Version
	for _, s := range r.plan.steps {
		if s.runtime != nil && !r.check.Settings.Rule.Names(s.runtime.Name) {
			wanted = append(wanted, check.Version{Name: s.runtime.Name, Route: s.route})
		}
	}
	for _, name := range r.pinned {
		runtime := tool.RuntimeNamed(name)
		switch {
		case slices.ContainsFunc(wanted, func(v check.Version) bool { return v.Name == name }):
		case runtime != nil && !r.check.Settings.Rule.Names(name):
			wanted = append(wanted, check.Version{Name: name, Route: check.Route{Dir: r.check.Dir}})
		default:
			if reading := r.pinnedVersion(finder, name, runtime); reading.State == check.Present && reading.Value != program.NoVersion {
				versions = append(versions, check.Version{Name: name, Version: reading.Value})
			}
		}
	}
	for _, v := range append(wanted, inner...) {
		runtime := tool.RuntimeNamed(v.Name)
		if runtime == nil {
			versions = append(versions, v)
			continue
		}
		switch reading := finder.Version(runtime, v.Route); {
		case reading.State == check.Unknown:
			stays = append(stays, check.Stay{Reason: check.UnknownRuntime, Name: v.Name})
		case reading.State == check.Present:
			v.Version = reading.Value
			v.Series = program.Series(runtime, reading.Value)
			// A package script finds the same runtime in every folder of a workspace, so one route stands for all.
			if !slices.ContainsFunc(versions, func(other check.Version) bool { return sameRuntime(other, v) }) {
				versions = append(versions, v)
			}
		case v.Version != "": // an inner run skipped without it
			versions = append(versions, v)
		}
	}
	return versions, stays
}

// pinnedVersion asks for a version that only a CI job will compare: of the program as the check names it, or else of the one on PATH.
func (r *Recording) pinnedVersion(finder *program.Finder, name string, runtime *tool.Runtime) check.Reading {
	if runtime != nil {
		return finder.Version(runtime, check.Route{Dir: r.check.Dir})
	}
	for _, s := range r.plan.steps {
		if check.ProgramName(s.Own[0]) == name && expr.Known(s.Own[0]) {
			return finder.ToolVersion(s.dir, s.Own[0])
		}
	}
	return finder.ToolVersion(r.check.Dir, name)
}

func sameRuntime(a, b check.Version) bool {
	return a.Name == b.Name && a.Version == b.Version && (a.Name != tool.Python.Name || a.Route.Manager == b.Route.Manager)
}

// stamps adds those of the programs and of the user's settings. A CI job has none, since no later run shares its machine.
func (r *Recording) stamps(finder *program.Finder, c *check.Conditions, inner []check.Stamp) {
	if c.Machine == "" {
		return
	}
	wanted := slices.Clone(inner)
	for _, name := range r.settings.names {
		wanted = append(wanted, check.Stamp{Kind: check.UserSettings, Name: name})
	}
	for _, name := range r.programs() {
		wanted = append(wanted, check.Stamp{Kind: check.Program, Name: name})
		if finder.IsShim(name) {
			for _, settings := range tool.ShimSettings {
				wanted = append(wanted, check.Stamp{Kind: check.UserSettings, Name: settings})
			}
		}
	}
	for _, stamp := range distinct(wanted, func(s check.Stamp) string { return s.Name }) {
		stamp.Digest = ""
		reading := readStamp(finder, stamp)
		if reading.State == check.Present {
			stamp.Digest = c.Digest(stamp.Name, reading.Value)
		}
		if reading.State == check.Present || stamp.Kind == check.UserSettings {
			c.Stamps = append(c.Stamps, stamp)
		}
	}
}

// programs returns those that the check takes from PATH or from outside the repository, and that decide anything.
func (r *Recording) programs() (names []string) {
	for _, s := range r.plan.steps {
		onlyHelps := s.Kind == walk.Inert || s.Tool.Kind == tool.Printer || s.Tool.Kind == tool.Filter
		if onlyHelps || s.runtime != nil && r.check.Settings.Rule.Names(s.runtime.Name) {
			continue
		}
		if s.runtime != nil && s.runtime != tool.Python {
			names = append(names, s.runtime.Programs[0])
		}
		if s.guessed || s.route.Manager != "" && s.route.Manager != program.NPM {
			continue
		}
		word := cmp.Or(s.route.Program, s.Words[0])
		fromPackages := s.Launched && isInPackages(r.check.Root, s.dir, word)
		if expr.Known(word) && !fromPackages && (filepath.IsAbs(word) || !strings.ContainsAny(word, `/\`)) {
			names = append(names, word)
		}
	}
	return distinct(names, func(name string) string { return name })
}

// installs returns the installs of packages that the check may load.
func (r *Recording) installs() (installs []check.Packages) {
	var projects []string
	for _, s := range r.plan.steps {
		switch language := s.language(); {
		case language == tool.JavaScript && s.Kind != walk.Followed:
			projects = append(projects, s.dir)
		case language == tool.PythonSource && s.Kind != walk.Followed && !s.ownEnvironment && s.Role != walk.Prepares:
			which := check.Packages{Language: check.Python, Dir: s.dir, Route: s.route}
			if s.runtime == nil && s.Tool.Runs == tool.RunsNothing { // no other package can change what it says
				which.Only = check.ProgramName(s.Own[0])
			}
			installs = append(installs, which)
		}
	}
	for _, dir := range projects {
		// The install of a folder holds those of the workspaces below it.
		covered := slices.ContainsFunc(projects, func(other string) bool { return isBelow(dir, other) })
		if !covered || lockfile.HasLockfile(filepath.Join(r.check.Root, dir)) {
			installs = append(installs, check.Packages{Language: check.JavaScript, Dir: dir})
		}
	}
	// A test runner may load a project below its own folder too.
	for _, file := range r.lockfiles {
		if dir := path.Dir(file); slices.ContainsFunc(projects, func(other string) bool { return isBelow(dir, other) }) {
			installs = append(installs, check.Packages{Language: check.JavaScript, Dir: dir})
		}
	}
	return installs
}

func isBelow(dir, other string) bool {
	return dir != other && (other == "." || strings.HasPrefix(dir, other+"/"))
}

func (r *Recording) packages(finder *program.Finder, c *check.Conditions, inner []check.Packages) error {
	for _, recorded := range slices.Concat(r.installs(), inner) {
		which := check.Packages{Language: recorded.Language, Dir: recorded.Dir, Route: recorded.Route, Only: recorded.Only}
		now := installed.Find(finder, which)
		started := slices.ContainsFunc(r.plan.steps, func(s step) bool { return s.dir == which.Dir }) || recorded.Digest != ""
		onlyGuessed := slices.ContainsFunc(r.plan.steps, func(s step) bool { return s.guessed })
		before := r.before[which].Reading
		switch {
		case now.Reading.State == check.Unknown:
			return fmt.Errorf("%s didn't say in time where its packages are", which.Language)
		case before.State == check.Present && before != now.Reading && !r.plan.installs:
			return fmt.Errorf("its %s packages changed while it ran", which.Language)
		case now.Reading.State == check.Absent && recorded.Count > 0: // an inner run skipped without them
			c.Packages = append(c.Packages, recorded)
			continue
		case now.Reading.State == check.Absent && (which.Only != "" || !started || onlyGuessed): // it has shown that it needs none
			continue
		}
		which.Digest = c.Digest(which.Dir, now.Reading.Value)
		which.Count = now.Count
		which.Locked = now.Locked
		// Two programs of one virtualenv have the same packages.
		if !slices.ContainsFunc(c.Packages, func(p check.Packages) bool { return p.Language == which.Language && p.Digest == which.Digest }) {
			c.Packages = append(c.Packages, which)
		}
		if started {
			c.Stays = append(c.Stays, now.Stays...)
		}
	}
	return nil
}

func (r *Recording) variables(c *check.Conditions, end Ending, inner *check.Conditions) error {
	read := variable.Reader(r.check.Root, r.check.Env)
	names, err := r.sources.variables(end, read)
	if err != nil {
		return fmt.Errorf("the variables that its code names can't be found: %w", err)
	}
	names = append(names, inner.Unset...)
	for _, pair := range r.jobVariables {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	for _, v := range inner.Set {
		names = append(names, v.Name)
	}
	variable.Record(c, names, read)
	// A value that the CI files spell out is no secret, whatever it looks like.
	for i, v := range c.Set {
		if value := read(v.Name).Value; slices.Contains(r.jobVariables, v.Name+"="+value) {
			c.Set[i].Digest = c.Digest(v.Name, value)
		}
	}
	return nil
}
