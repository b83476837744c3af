package ready

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

// required returns the calls of the checks that the stage names. They come from
// the repository's files, so that a partial run under the same name can't open the gate.
func (a *assessment) required(files *catalog.Catalog, checks []catalog.Check) (required []catalog.Check, err error) {
	stages := a.project.Config.Stages
	stage, ok := stages[a.options.Stage]
	if !ok {
		known := "Add it under stages"
		if len(stages) > 0 {
			known = "It has " + message.List(slices.Sorted(maps.Keys(stages)))
		}
		return nil, &config.Error{File: config.FileName, Message: fmt.Sprintf("there is no stage %q. %s", a.options.Stage, known)}
	}
	for _, name := range stage.Require {
		named := func(all []catalog.Check) []catalog.Check {
			return slices.DeleteFunc(slices.Clone(all), func(c catalog.Check) bool { return c.Name != name })
		}
		calls := named(checks)
		if len(calls) == 0 {
			calls = named(files.Checks(catalog.Push{}))
		}
		if len(calls) == 0 {
			calls = []catalog.Check{{Call: catalog.Call{Name: name, Dir: "."}}}
		}
		required = append(required, calls...)
	}
	return required, nil
}

// judgeForStage asks whether a check has passed, not whether it would be
// skipped, so a deployment check's pass counts too.
func (a *assessment) judgeForStage(it *item) Check {
	history := a.found[it.keyed.Key]
	obstacle := a.wontCount(it)
	if server := a.project.Server; server != nil && slices.Contains(server.Policy().CIOnlyStages, a.options.Stage) {
		obstacle = "the stage takes only passes that CI recorded on the default branch"
		history = slices.DeleteFunc(slices.Clone(history), func(r check.Result) bool {
			return r.Outcome == check.Passed && !server.OnDefaultBranch(r.ID)
		})
	}
	decision, _ := a.project.Decide(it.keyed, history, project.Request{For: project.Stage}) // only a CI job gets an error
	if !decision.Skip() {
		return a.missing(it, message.Why(decision), obstacle)
	}
	// A pass elsewhere doesn't open the gate past a job that has failed and not passed since.
	seen := map[check.Place]bool{}
	for _, r := range slices.Backward(history) {
		if r.Place.InCI() && !seen[r.Place] && r.Outcome == check.Failed {
			return a.missing(it, "it failed in "+message.Who(r), "only that job's own pass clears it")
		}
		seen[r.Place] = true
	}
	return a.passed(it, decision)
}
