// Package plan joins parts to a project: it finds a check's runner, chooses
// among the parts of earlier runs, and turns a run's account into its result.
package plan

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

// Plan is what a check that has no pass will do about its parts.
type Plan struct {
	// Running and Reused are the parts, as far as they are known before the runner lists them. A whole run reuses none.
	Running, Reused []string
	// Whole says why parts that could be reused aren't, where the check's own decision doesn't. It is usually empty.
	Whole string

	project *project.Project
	check   *keyed.Check
	runner  *Found
	here    *part.Checkout
	choice  part.Choice
	// runsWhole says that nothing may be reused, whatever the choice.
	runsWhole bool
	// listed says that Running and Reused are certain.
	listed bool
}

// Make plans a run of a check that doesn't skip, given the decision on its key.
// It starts nothing. An error is ErrNoRunner, or a clause that says why the check has no parts.
func Make(ctx context.Context, p *project.Project, c *keyed.Check, decision check.Decision) (*Plan, error) {
	if !c.Settings.Parts {
		return nil, ErrNoRunner
	}
	plan := &Plan{project: p, check: c}
	var err error
	if len(c.Args) > 0 {
		plan.runner, err = Find(p.Repo.Root, p.FS, c.Dir, c.Args, c.Env)
	}
	if err != nil {
		return nil, err
	}
	if decision.NeedsOutputs {
		return nil, errors.New("its outputs come from the whole suite")
	}

	recent, _ := p.Recent(ctx, c) // the lookup has told of any trouble with the shared store
	earlier, err := plan.earlierRuns(ctx, recent, decision)
	if err != nil {
		return nil, err
	}
	if plan.runner == nil {
		at := slices.IndexFunc(earlier, func(past part.Past) bool { return past.Manifest != nil })
		if at < 0 {
			return nil, ErrNoRunner
		}
		plan.runner, err = recalled(earlier[at].Manifest.Runner, p.Repo.Root, c.Dir)
		if err != nil {
			return nil, err
		}
	}
	plan.here = plan.checkout()
	plan.choice = part.Choose(earlier, plan.here, decision.Place)
	plan.Whole = plan.whyWhole(recent, decision)
	plan.runsWhole = plan.Whole != "" || decision.MustRun.Exists() || p.Config.Shadow
	plan.listed = plan.choice.Listed
	plan.split(plan.expectedSuite())
	return plan, nil
}

func (plan *Plan) checkout() *part.Checkout {
	return &part.Checkout{
		Leaves:      plan.project.Files.Leaves(),
		Disk:        os.DirFS(plan.project.Repo.Root),
		Fingerprint: plan.check.Spec.Fingerprint + plan.check.Files.Filtered,
		Fact:        plan.runner.Fact,
	}
}

// earlierRuns judges recent results as the check's own would be judged, and reads the manifests of those that matter.
func (plan *Plan) earlierRuns(ctx context.Context, recent []check.Result, decision check.Decision) ([]part.Past, error) {
	p := plan.project
	var passes []check.Result
	for _, result := range recent {
		passes = append(passes, asPass(result))
	}
	taken, err := p.Takes(plan.check, passes)
	if err != nil {
		return nil, err
	}
	var all []part.Past
	for _, result := range recent {
		all = append(all, part.Past{
			Result:  result,
			Trusted: taken[result.ID] && !result.Parts.Withdrawn && result.Conditions != nil,
			Own:     result.Place == decision.Place && result.By == p.Here.Runner,
		})
	}
	earlier := part.Relevant(all, decision.Now)

	var results []check.Result
	for _, past := range earlier {
		results = append(results, past.Result)
	}
	_ = p.Results.FetchManifests(ctx, results) // one that isn't here counts as gone
	part.ReadManifests(earlier, p.Blobs(check.PartsBlob).Read)
	return earlier, nil
}

// asPass stands for the parts that passed in a run. They owe nothing to those that it reused, or to those that failed.
func asPass(result check.Result) check.Result {
	result.Outcome = check.Passed
	result.Parts = nil
	return result
}

// whyWhole says why the check runs whole although some of its parts have passed on what they rest on.
func (plan *Plan) whyWhole(recent []check.Result, decision check.Decision) string {
	if len(plan.choice.Reused) == 0 {
		return ""
	}
	if names := part.Contradiction(recent); len(names) > 0 {
		return "parts are off until a whole run passes, since " + names[0] + " failed where it would have been reused"
	}
	if decision.Reason == check.LastFailed && !explained(decision.Result) {
		return "it failed on this code, and it isn't known in which part"
	}
	if decision.Now.Sub(plan.choice.WholeAt) > part.WholeEvery {
		return "it hasn't run whole for seven days"
	}
	sources := plan.choice.Sources(slices.Collect(maps.Keys(plan.choice.Reused)))
	newest := []check.Result{asPass(sources[len(sources)-1])}
	if retest, _ := plan.project.Decide(plan.check, newest, project.Request{}); retest.MustRun.Kind == check.Sampled {
		return "CI re-runs " + retest.MustRun.Detail + "% of its skips and picked this one"
	}
	return ""
}

func explained(failure check.Result) bool {
	return failure.Parts != nil && failure.Parts.Manifest.Exists()
}

// lookalikes returns the parts that there seem to be, going by the names of files.
func (plan *Plan) lookalikes() []string {
	var names []string
	for _, leaf := range plan.here.Leaves {
		if name := plan.runner.PartOf(leaf.Path); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// expectedSuite returns the parts that the runner is expected to find.
func (plan *Plan) expectedSuite() []string {
	if plan.choice.Listed || plan.choice.Suite == nil {
		return plan.choice.Suite
	}
	var suite []string
	for _, name := range plan.lookalikes() {
		if _, isOther := slices.BinarySearch(plan.choice.Others, name); !isOther {
			suite = append(suite, name)
		}
	}
	for _, name := range plan.choice.Suite {
		if plan.here.Tracks(name) || plan.choice.Reused[name] != nil {
			suite = append(suite, name)
		}
	}
	slices.Sort(suite)
	return slices.Compact(suite)
}

func (plan *Plan) split(suite []string) {
	plan.Running, plan.Reused = plan.choice.Split(suite)
	if plan.runsWhole {
		plan.Running, plan.Reused = suite, nil
	}
}

// Noun is what a part is called, such as "package".
func (plan *Plan) Noun() string { return plan.runner.Noun() }

// WholeTook is how long the last whole run took.
func (plan *Plan) WholeTook() time.Duration { return plan.choice.WholeTook }

// Cause says why a part of Running runs.
func (plan *Plan) Cause(name string) part.Cause { return plan.choice.Causes[name] }

// StartsNothing reports whether every part is reused, so that the command needn't run at all.
func (plan *Plan) StartsNothing() bool {
	return plan.listed && len(plan.Running) == 0 && len(plan.Reused) > 0 && !plan.runner.accompanied
}
