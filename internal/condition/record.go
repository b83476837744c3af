package condition

import (
	"context"
	"fmt"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/files"
	"github.com/hushrun/hushrun/internal/condition/installed"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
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
	edited    []check.IgnoredFile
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
		r.edited = r.editedPackages()
		work.Wait()
		return nil
	})
	return r
}

func (r *Recording) readTree() (blobs map[string]string) {
	defer close(r.treeRead)
	const depth = 3
	r.lockfiles = r.check.Files.Named(depth, lockfile.IsLockfile)
	if len(r.plan.scripts) == 0 && !slices.ContainsFunc(r.plan.steps, runsFiles) {
		return nil
	}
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
	if err := r.packages(finder, c, inner.Packages); err != nil {
		return nil, err
	}
	if err := r.Files.Finish(c, slices.Concat(inner.Files, r.edited)); err != nil {
		return nil, err
	}
	found, err := r.sources.found(end, c.Files)
	if err != nil {
		return nil, fmt.Errorf("the variables that its code names can't be found: %w", err)
	}
	r.variables(c, found, end, inner)
	c.Missing = r.missing(finder, found.Programs, inner.Missing)
	c.Stays = append(c.Stays, r.packagesFromAbove(found.Packages)...)
	tidy(c)
	return c, nil
}

// Seal makes a run's conditions ready to be stored, once nothing more will be added. An error means that they can't be.
func (r *Recording) Seal(c *check.Conditions) error {
	settings := r.check.Settings
	settings.Anywhere = false // that is decided when comparing
	*c = *Binding(c, settings)
	c.Ignored = slices.Concat(settings.Ignore.Env, settings.Ignore.Files)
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
