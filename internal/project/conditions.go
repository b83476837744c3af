package project

import (
	"context"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// Machine returns this machine, as a check would run on it.
func (p *Project) Machine(c *keyed.Check) condition.Machine {
	return condition.Machine{
		Root: p.Repo.Root, Tree: p.Files, Dir: c.Dir, Env: c.Env, Cache: p.Cache, InCI: p.Here.InCI(), IgnoredEnv: c.Settings.Ignore.Env,
	}
}

// surroundings returns what the conditions of a check's passes are compared with, or nil where they aren't.
func (p *Project) surroundings(c *keyed.Check, history []check.Result, request Request, job catalog.Prepared) *check.Surroundings {
	if len(history) == 0 || request.For == Stage || request.For == FutureJob && request.Site == nil {
		return nil
	}
	var here check.Surroundings
	if request.For == FutureJob {
		here = predicted(request.Site, job, history)
	} else { // asking a program has its own time limit, and a signal ends this process
		here = p.Machine(c).Here(context.Background(), request.For == Laptop)
	}
	if read := here.Variable; request.SetOnTheWay != nil {
		here.Variable = func(name string) check.Reading {
			if reading := read(name); reading.State != check.Absent || !request.SetOnTheWay(name) {
				return reading
			}
			return check.Reading{State: check.AsRecorded}
		}
	}
	if request.BeforeSetup {
		here = afterSetup(here, c, job, history)
	}
	if request.PassedWhole && job.Compare.Watched && !job.Downloads {
		here.File = func(string) check.Reading { return check.Reading{State: check.AsRecorded} }
	}
	here.Job = job.Compare
	return new(condition.Excuse(here, c.Settings))
}

// JobsNeed says what a run of the check must record for its CI jobs' sake. It may be called while the check runs.
func (p *Project) JobsNeed(c *keyed.Check) (variables, tools []string) {
	needs := c.Needs()
	if !p.Here.InCI() {
		return catalog.Load(watch.FS(p.Repo.Root)).ToRecord(c.Call, needs)
	}
	needs.OnlyCI = true
	terms, _ := p.Catalog.Running(p.Here, c.Env, c.Call, needs) // Decide has asked the same, so no file is read again
	if needs.OwnRule {
		return nil, nil
	}
	return terms.Values, nil
}
