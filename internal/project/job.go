package project

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

// reusesOnlyCI says which setting keeps a job from taking passes from outside CI. Any one of them is enough.
func (p *Project) reusesOnlyCI(c *keyed.Check, request Request) check.Cause {
	switch {
	case p.Server != nil && p.Server.Policy().CIOnlyFor(c.Name):
		return check.Cause{Kind: check.ServerReusesOnlyCI}
	case c.Settings.CIReuses == config.ReuseAll:
		return check.Cause{}
	case c.Settings.CIReuses == config.ReuseCI, request.OnDefaultBranch, request.For != FutureJob && p.onDefaultBranch():
		return check.Cause{Kind: check.ReusesOnlyCI, Detail: c.Settings.CIReuses.String()}
	}
	return check.Cause{}
}

// onDefaultBranch reports whether the running job is for the default branch. In doubt it is.
func (p *Project) onDefaultBranch() bool {
	branch, isBranch := strings.CutPrefix(p.Here.Ref, "refs/heads/")
	if p.Here.BaseRef != "" || p.Here.Ref != "" && !isBranch { // a pull request or a tag
		return false
	}
	event, _ := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH")) // only GitHub has one
	name := cmp.Or(p.Here.DefaultBranch, gjson.GetBytes(event, "repository.default_branch").String())
	if name == "" {
		name = p.Repo.DefaultBranch(context.Background())
	}
	return name == "" || branch == "" || branch == name
}

// fitForJobs returns a history without the passes that a job wouldn't take from this machine's
// hands: CI's own, and those that recorded too little. A run for CI's sake mustn't skip on them.
func (p *Project) fitForJobs(c *keyed.Check, history []check.Result) []check.Result {
	if len(history) == 0 {
		return nil
	}
	variables, _ := p.Catalog.ToRecord(c.Call, c.Needs())
	return slices.DeleteFunc(slices.Clone(history), func(r check.Result) bool {
		takenForSecret := func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.Contains(c.Env, pair) && slices.Contains(r.Conditions.Set, check.SetVariable{Name: name})
		}
		return r.Outcome == check.Passed && (r.Place.InCI() || r.Conditions == nil || slices.ContainsFunc(variables, takenForSecret))
	})
}

// neverLeavesItsMachine reports whether a result is a pass from outside CI that no job takes, whatever the job is like.
func neverLeavesItsMachine(r check.Result) bool {
	return r.Outcome == check.Passed && !r.Place.InCI() && (r.Conditions == nil || len(r.Conditions.Stays) > 0)
}

// predicted returns what a job that isn't running will have when it reaches a check, as far as its files tell.
func predicted(site *catalog.Site, job catalog.Prepared, history []check.Result) check.Surroundings {
	var env []string
	for _, v := range site.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	written := variable.Reader("", env)
	return check.Surroundings{
		Predicted: true,
		Variable: func(name string) check.Reading {
			switch v, set := site.Variable(name); {
			case set && v.FromProvider: // a value that only the job knows is none that a laptop had
				return check.Found(cmp.Or(v.Value, site.Label))
			case set && !v.Known:
				return check.Reading{}
			}
			return written(name)
		},
		Packages: futurePackages(job),
		File:     futureFiles(job, history),
	}
}

// afterSetup returns what the running job will have when it reaches a check, from what it has before its first step.
func afterSetup(now check.Surroundings, c *keyed.Check, job catalog.Prepared, history []check.Result) check.Surroundings {
	later := now
	if job.AddsTools {
		later.Runtime = nil // so the versions that the job names decide
		later.Program = nil
	}
	later.Packages = futurePackages(job)
	later.File = futureFiles(job, history)
	// Only the job's own passes are taken after a build, and the same steps make the same of the same files.
	if job.Compare.Watched && !job.Downloads && len(c.Settings.Include)+len(c.Settings.Exclude) == 0 {
		later.File = func(string) check.Reading { return check.Reading{State: check.AsRecorded} }
	}
	return later
}

func futurePackages(job catalog.Prepared) func(check.Packages) check.Reading {
	return func(recorded check.Packages) check.Reading {
		locked := slices.Contains(job.Locked, recorded.Language)
		switch {
		case slices.Contains(job.Unlocked, recorded.Language):
			return check.Reading{}
		case locked && recorded.Locked:
			return check.Reading{State: check.AsRecorded}
		case locked, recorded.Language == check.Python && job.AddsTools: // a tool from pip brings packages
			return check.Reading{}
		}
		return check.Reading{State: check.Absent}
	}
}

// futureFiles takes a job to lack every ignored file, but those that it is told to write and, if it makes any, those that a pass read.
func futureFiles(job catalog.Prepared, history []check.Result) func(string) check.Reading {
	return func(path string) check.Reading {
		wasRead := func(r check.Result) bool {
			isThisFile := func(f check.IgnoredFile) bool { return f.Path == path && f.Digest != "" }
			return r.Conditions != nil && slices.ContainsFunc(r.Conditions.Files, isThisFile)
		}
		if slices.Contains(job.Compare.Files, path) || job.MayHaveFiles && slices.ContainsFunc(history, wasRead) {
			return check.Reading{}
		}
		return check.Reading{State: check.Absent}
	}
}
