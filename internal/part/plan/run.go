package plan

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
)

// mostContradictions is how many parts a result names as having contradicted their passes.
const mostContradictions = 10

// Run is a plan that is being carried out.
type Run struct {
	*Plan
	// Command and Env are what to start, unless StartsNothing.
	Command, Env []string

	launch  *adapter.Launch
	scratch string
	started time.Time
}

// Prepare arranges the run. An error says why the check runs whole, with no account of its parts. The caller closes the run.
func (plan *Plan) Prepare(ctx context.Context, env []string) (*Run, error) {
	run := &Run{Plan: plan, started: time.Now()}
	if plan.StartsNothing() {
		return run, nil
	}
	job := adapter.Job{Command: plan.check.Args, Env: env, Hooks: plan.project.Work().Sub("hooks")}
	if !plan.runsWhole {
		job.Reused = slices.Sorted(maps.Keys(plan.choice.Reused))
	}
	var err error
	run.scratch, err = os.MkdirTemp("", "hushrun-parts-")
	if err != nil {
		return nil, err
	}
	job.Scratch = run.scratch
	run.launch, err = plan.runner.Prepare(ctx, job)
	if err != nil {
		run.Close()
		return nil, err
	}
	run.Command, run.Env = run.launch.Command, run.launch.Env
	if run.launch.Suite != nil {
		plan.listed = true
		plan.split(run.launch.Suite)
	}
	return run, nil
}

// Close removes what the run has left in the temp folder.
func (run *Run) Close() {
	if run.scratch != "" {
		_ = os.RemoveAll(run.scratch)
	}
}

// Outcome is what a run's parts add to its result.
type Outcome struct {
	Parts *check.Parts
	// Sources is the results whose parts were reused, and Variables those that the others read. Both add to the result's conditions.
	Sources   []check.Result
	Variables []string
	// Unaccounted says why the parts that ran can't be reused later, or is nil.
	Unaccounted error
}

// Finish keeps the manifest of a run whose files didn't change meanwhile.
// Of seen, the caller gives whether it failed and what the watch saw.
func (run *Run) Finish(took time.Duration, seen part.Observed) Outcome {
	outcome := Outcome{Parts: &check.Parts{Series: run.check.Spec.Series()}}
	parts := outcome.Parts
	reused := run.Reused
	if !run.StartsNothing() {
		var account part.Account
		account, parts.Manifest, outcome.Unaccounted = run.account(seen)
		if outcome.Unaccounted == nil {
			reused = run.leftOut(account)
			outcome.Variables = account.Variables
			parts.Ran = len(account.Suite) - len(reused)
			parts.Contradicted = run.contradicted(account, seen.Failed)
		} else {
			parts.Ran = len(run.Running)
			parts.Contradicted = run.contradicted(part.Account{Suite: run.Running}, seen.Failed)
		}
	}

	parts.Reused = len(reused)
	if len(reused) == 0 {
		parts.WholeAt = time.Now().UTC().Truncate(time.Millisecond)
		parts.WholeTook = took
		return outcome
	}
	parts.WholeAt = run.choice.WholeAt
	parts.WholeTook = run.choice.WholeTook
	parts.Saved = max(parts.WholeTook-took, 0)
	outcome.Sources = run.choice.Sources(reused)
	for _, source := range outcome.Sources {
		parts.Sources = append(parts.Sources, check.Source{ID: source.ID, At: source.At, Place: source.Place, Setup: source.Setup})
	}
	return outcome
}

func (run *Run) account(seen part.Observed) (part.Account, check.Blob, error) {
	here := run.checkout() // anew, since the run may have changed ignored files
	made := func(path string) bool { return here.MadeSince(path, run.started) }
	account, err := run.launch.Account(adapter.Outcome{Failed: seen.Failed, Made: made})
	if err != nil {
		return account, check.Blob{}, err
	}
	for _, script := range run.runner.scripts {
		if !slices.Contains(account.Shared, part.Input{Kind: part.Fact, Path: script}) {
			account.Shared = append(account.Shared, part.Input{Kind: part.Content, Path: script})
		}
	}
	if run.runner.accompanied { // the watch can't tell what the linter opened from what the tests did
		seen.Opened = nil
		seen.Watched = false
	}
	seen.Harmless = func(path string) bool { return condition.IgnoresFile(run.check.Settings, path) }
	seen.Started = run.started
	seen.Lookalikes = run.lookalikes()
	manifest := part.NewManifest(account, seen, here)
	manifest.Runner = run.runner.name
	stored, err := run.project.Blobs(check.PartsBlob).Put(manifest.Encode)
	return account, stored, err
}

// leftOut returns the parts that the runner has found, and hasn't run because they are reused.
func (run *Run) leftOut(account part.Account) []string {
	if run.runsWhole {
		return nil
	}
	_, reused := run.choice.Split(account.Suite)
	ran := map[string]bool{}
	for _, each := range account.Ran {
		ran[each.Name] = true
	}
	return slices.DeleteFunc(reused, func(name string) bool { return ran[name] })
}

// contradicted returns the parts that a whole run has failed although they would have been reused.
func (run *Run) contradicted(account part.Account, failed bool) []string {
	if !run.runsWhole || !failed {
		return nil
	}
	var names []string
	for _, each := range account.Ran {
		if each.Failed && run.choice.Reused[each.Name] != nil {
			names = append(names, each.Name)
		}
	}
	wouldRun, _ := run.choice.Split(account.Suite)
	if len(names) == 0 && len(wouldRun) == 0 && len(account.Suite) > 0 && !run.runner.accompanied {
		return []string{"the suite"}
	}
	return names[:min(len(names), mostContradictions)]
}
