package ready

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
)

// forCI makes a run as CI's own would be: with CI set for the command, without a tool's own cache,
// and with no skip on a pass that no job would take.
const forCI = condition.ForCIVariable + "=1"

// imitate adds the changes that give the named variables the values that they have in a job.
// It reports whether the files tell them all.
func (c *changes) imitate(site *catalog.Site, names []string) (all bool) {
	all = true
	for _, name := range names {
		switch v, set := site.Variable(name); {
		case !set:
			c.unset = append(c.unset, name)
		case !v.Known:
			all = false
		case name == "CI":
			c.set = append(c.set, forCI)
		case v.FromProvider: // without the second, hushrun would take this machine for a job
			c.set = append(c.set, name+"="+v.Value, "HUSHRUN_PROVIDER=local")
		default:
			c.set = append(c.set, name+"="+v.Value)
		}
	}
	c.unset = slices.Compact(slices.Sorted(slices.Values(c.unset)))
	c.set = slices.Compact(slices.Sorted(slices.Values(c.set)))
	return all
}

// mend returns an item's changes with those that would rid its next pass of a job's conflicts with the last one.
func (it *item) mend(job answer) changes {
	mended := changes{slices.Clone(it.variables.unset), slices.Clone(it.variables.set)}
	var names []string
	for _, conflict := range job.decision.Conflicts {
		if conflict.Kind == check.VariableConflict && !conflict.Unsure {
			names = append(names, namesFor(conflict.Name, it.env)...)
		}
	}
	if job.site == nil || !mended.imitate(job.site, names) {
		return it.variables
	}
	// A variable that the pass had, and that this shell lacks, may be set on the way. A skip for CI's sake will show that.
	isLacking := func(name string) bool { return os.Getenv(name) == "" && slices.Contains(mended.unset, name) }
	if it.way.Indirect && slices.ContainsFunc(names, isLacking) && !slices.Contains(mended.set, forCI) {
		mended.set = append(mended.set, forCI)
	}
	return mended
}

// namesFor returns a condition's variable or, for one such as VITE_*, those in env that it stands for.
func namesFor(recorded string, env []string) (names []string) {
	prefix, isPrefix := strings.CutSuffix(recorded, "*")
	if !isPrefix {
		return []string{recorded}
	}
	for _, pair := range env {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names
}

// runHere says what the item's command would do on this machine, with the given changes.
func (a *assessment) runHere(it *item, variables changes) check.Decision {
	here := it.asRunHere(variables)
	request := project.Request{For: project.Laptop, SetOnTheWay: a.setOnTheWay(it)}
	decision, _ := a.project.Decide(here, a.found[here.Key], request) // only a CI job gets an error
	return decision
}

// asRunHere returns the item's check with the environment that its command would give it, after the changes.
func (it *item) asRunHere(variables changes) *keyed.Check {
	here := *it.keyed
	here.Env = changes{set: it.way.Env}.apply(variables.apply(it.env))
	here.Env = condition.WithCI(here.Env)
	return &here
}

// setOnTheWay tells which of a pass's variables the item's command sets by itself, and so in CI too. Once the
// command has been run as advised and has skipped, that is all those which this shell lacks.
func (a *assessment) setOnTheWay(it *item) func(name string) bool {
	return func(name string) bool {
		if _, isOwn := shell.LookupEnv(it.env, name); isOwn || !it.way.Indirect {
			return false
		}
		return it.way.ByManager(name) || a.skippedAsAdvised()[it.keyed.Key]
	}
}

// skippedAsAdvised returns the keys whose last call on this machine was made for CI's sake, and skipped.
func skippedAsAdvised(store *local.Store) map[check.Key]bool {
	skipped := map[check.Key]bool{}
	for _, event := range store.Events() {
		skipped[event.Key] = event.Kind == local.Skipped && (event.ForCI || skipped[event.Key])
	}
	return skipped
}

// newPass returns the changes with which the item's command leaves a new pass that may let a job skip.
// It reports false where the command would only skip, or make the same pass again. That is what makes the advice end.
func (a *assessment) newPass(it *item, job answer) (changes, bool) {
	typed := it.mend(job)
	asMissing := typed // as run --missing starts it
	if !slices.Contains(typed.set, forCI) {
		asMissing.set = append(slices.Clone(typed.set), forCI)
	}
	if a.runHere(it, asMissing).Skip() || a.passStaysHere(it, asMissing) {
		return typed, false
	} else if a.runHere(it, typed).Skip() {
		return asMissing, true
	}
	return typed, true
}

// passStaysHere reports whether this checkout has a pass, on all that it has now,
// which counts nowhere else until a person changes something.
func (a *assessment) passStaysHere(it *item, variables changes) bool {
	here := it.asRunHere(variables)
	machine := a.project.Machine(here).Here(context.Background(), true)
	return slices.ContainsFunc(a.found[here.Key], func(pass check.Result) bool {
		if pass.Outcome != check.Passed || pass.Conditions == nil || pass.Conditions.Machine != machine.Machine {
			return false
		}
		conflicts := check.Conflicts(pass, check.Place{}, condition.Excuse(machine, here.Settings))
		needsAPerson := func(c check.Conflict) bool { return c.Kind == check.StaysConflict && c.Stay != check.InnerCache }
		hasChanged := func(c check.Conflict) bool { return c.Kind != check.StaysConflict && !c.Unsure }
		return slices.ContainsFunc(conflicts, needsAPerson) && !slices.ContainsFunc(conflicts, hasChanged)
	})
}

// cantMatch says why no pass from this machine could be one that a job takes, or is empty.
func (a *assessment) cantMatch(c *keyed.Check, job catalog.Terms) string {
	switch {
	case !job.Compare.AllowsPlatform(a.project.Here.Platform):
		return fmt.Sprintf("job %s tests %s, and this machine is %s", job.Place.Job, job.Compare.System, a.project.Here.Platform)
	case job.Compare.Watched && runtime.GOOS != "linux":
		return message.Cause(check.Cause{Kind: check.JobDiffers, Job: job.Place.Job, Detail: job.Build}) +
			" first, and only on Linux can hushrun see which of those files a check reads"
	}
	for _, named := range job.Compare.Runtimes {
		if series := a.seriesHere(c, named.Name); !check.MayBe(named.Version, series) {
			return fmt.Sprintf("job %s has %s %s, and this machine has %[2]s %[4]s", job.Place.Job, named.Name, named.Version, series)
		}
	}
	return ""
}

// seriesHere returns the release series of a runtime that the check would start on this machine, or "" if that isn't known.
// The check's last run here says how it finds the runtime, and no program is started to ask.
func (a *assessment) seriesHere(c *keyed.Check, name string) string {
	last := a.lastRuns()[c.Name+" "+c.Dir]
	if last == nil || c.Settings.Anywhere || c.Settings.Rule.Names(name) {
		return ""
	}
	for _, recorded := range last().Versions {
		if recorded.Name == name && recorded.Series != "" {
			here := *c
			here.Env = os.Environ()
			return a.project.Machine(&here).Here(context.Background(), true).Runtime(recorded).Value
		}
	}
	return ""
}

// lastRuns returns the conditions of each check's last run on this machine, by its name and folder. Each is read when asked for.
func lastRuns(ctx context.Context, store *local.Store) map[string]func() *check.Conditions {
	runs := map[string]func() *check.Conditions{}
	for _, event := range store.Events() {
		if event.Kind != local.Passed && event.Kind != local.Failed || event.Call == nil {
			continue
		}
		runs[event.Name+" "+event.Call.Spec.Dir] = sync.OnceValue(func() *check.Conditions {
			found, _ := store.Lookup(ctx, event.Key) // without it, nothing is known
			for _, result := range slices.Backward(found[event.Key]) {
				if result.Conditions != nil && !result.Place.InCI() {
					return result.Conditions
				}
			}
			return &check.Conditions{}
		})
	}
	return runs
}

// otherCode says why a job will have other files than the commit, and so another key.
func (a *assessment) otherCode(site *catalog.Site, job catalog.Terms, files *source.Selection) check.Cause {
	var changed check.Cause
	if i := slices.IndexFunc(job.Writes, files.Has); i >= 0 {
		changed = check.Cause{Kind: check.ChangesTrackedFile, Job: site.Leg.Job, Detail: job.Writes[i]}
	}
	return cmp.Or(a.leavesOut(*site, files), changed)
}
