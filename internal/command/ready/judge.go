package ready

import (
	"cmp"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

// judge gives an item its state.
func (a *assessment) judge(it *item) Check {
	c := Check{Check: it.Name, State: CI, Why: it.unknown}
	if it.keyed == nil {
		if a.options.Stage != "" {
			c.State = Missing
		}
		return c
	}
	if a.options.Stage != "" {
		return a.judgeForStage(it)
	}
	history := a.found[it.keyed.Key]
	here, _ := a.project.Decide(it.keyed, history, project.Request{For: project.Laptop}) // only a CI job gets an error
	obstacle := a.wontCount(it)
	if here.Reason == check.LastFailed { // a failure outranks everything
		return a.missing(it, message.Why(here), obstacle)
	}
	jobs := a.askJobs(it, history)
	// A run here skips on any pass, so it would add none for a job that takes only some.
	if jobs.needsPass != "" && here.Skip() {
		jobs.needsPass = ""
		jobs.runsAnyway = cmp.Or(jobs.runsAnyway, "it passed in another job, and CI takes no job's pass for another's")
	}
	allSkip := jobs.needsPass == "" && jobs.runsAnyway == ""
	switch {
	case here.MustRun.Kind == check.FailedUnrecorded && (allSkip || jobs.needsPass != "" && obstacle == ""):
		return a.missing(it, message.Why(here), obstacle) // CI would skip on a pass that is in doubt
	case allSkip:
		return a.passed(it, jobs.skip)
	case jobs.needsPass == "":
		c.Why = jobs.runsAnyway
	case obstacle != "":
		c.Why = obstacle
	default:
		return a.missing(it, jobs.needsPass, "")
	}
	return c
}

// answers is what the jobs that call a check would do.
type answers struct {
	// skip is the decision of a job that would skip.
	skip check.Decision
	// needsPass is why a job would run the check, though a pass from here would let it skip.
	needsPass string
	// runsAnyway is why a job would run the check whatever passes here.
	runsAnyway string
}

func (a *assessment) askJobs(it *item, history []check.Result) (jobs answers) {
	ask := func(request project.Request) {
		request.For = project.FutureJob
		switch d, err := a.project.Decide(it.keyed, history, request); {
		case err != nil:
			jobs.runsAnyway = cmp.Or(jobs.runsAnyway, err.Error())
		case d.Skip():
			jobs.skip = d
		case d.Reason == check.LastFailed && d.Result.Place == d.Place:
			jobs.runsAnyway = cmp.Or(jobs.runsAnyway, "it failed in "+message.Who(d.Result)+", which only its own pass clears")
		case d.MustRun.Exists() || d.OwnPassesOnly.Exists():
			jobs.runsAnyway = cmp.Or(jobs.runsAnyway, message.Cause(cmp.Or(d.MustRun, d.OwnPassesOnly)))
		case d.Reason == check.NoOutputs && d.Result.Outputs.Unshared: // a run here would only skip
			jobs.runsAnyway = cmp.Or(jobs.runsAnyway, message.Why(d))
		case d.Reason == check.PassElsewhere:
			jobs.needsPass = cmp.Or(jobs.needsPass, message.NoPass)
		default:
			jobs.needsPass = cmp.Or(jobs.needsPass, message.Why(d))
		}
	}
	if len(it.Sites) == 0 {
		ask(project.Request{})
	}
	for _, site := range it.Sites {
		ask(project.Request{Site: &site, OwnPassesOnly: a.leavesOut(site, it.keyed.Files)})
	}
	return jobs
}

const didntCount = "a run here didn't count: "

// wontCount says why a run on this machine would leave no pass for the item's key, or is empty.
func (a *assessment) wontCount(it *item) string {
	p, rule := a.project, it.keyed.Settings.Rule
	note := p.Results.Local.Note(it.keyed.Key)
	if why := cmp.Or(a.compare(it), it.unlike, it.NeedsCI(), rule.UnmetHere(it.env)); why != "" {
		return why
	}
	switch canShare := p.Backend.Kind == config.ServerBackend && a.unshared == nil; {
	case note.Unmet != "":
		return didntCount + note.Unmet
	case note.Unrecorded != "":
		return "it passed here, but wasn't recorded: " + note.Unrecorded
	case p.Cache == "" && rule.NamesTools():
		return "its rule names a tool, and the cache keeps nothing of what a run finds"
	case p.Cache == "" && !canShare:
		return "a pass can't be kept here: " + p.CacheErr.Error()
	case it.Command == "":
		return "no command here is known to run it"
	}
	return ""
}

func (a *assessment) missing(it *item, why, obstacle string) Check {
	if obstacle != "" {
		return Check{Check: it.Name, State: Missing, Why: why + "; a run here wouldn't count: " + strings.TrimPrefix(obstacle, didntCount)}
	}
	return Check{Check: it.Name, State: Missing, Why: why, Run: it.Command}
}

func (a *assessment) passed(it *item, skip check.Decision) Check {
	p, pass := a.project, skip.Result
	switch {
	case pass.By.Kind == check.CI || a.options.Stage != "":
	case p.Results.Shared == nil:
		a.note("no backend shares these passes, so CI will run the checks all the same")
	case !p.Results.Reached(pass) || a.unshared != nil || p.Server != nil && p.Server.Unsent(pass.ID):
		a.note(it.Name + " passed here, but that hasn't been shared, so CI will run it")
	case p.Server != nil && p.Server.NoCI() != "" && len(it.Sites) > 0:
		a.note(p.Server.NoCI())
	}
	return Check{Check: it.Name, State: Passed, Why: message.Why(skip), RecordedBy: message.Who(pass), mine: pass.By == p.Here.Runner}
}
