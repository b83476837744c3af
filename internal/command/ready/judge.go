package ready

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
)

// judge gives an item its state.
func (a *assessment) judge(it *item) Check {
	c := Check{Check: it.Name, State: CI, Why: it.unknown}
	if it.subject == nil {
		if a.options.Stage != "" {
			c.State = Missing
		}
		return c
	}
	if a.options.Stage != "" {
		return a.judgeForStage(it)
	}
	history := a.found[it.subject.Key]
	outside := it.subject.Question(check.Standing{})
	verdict := check.Decide(history, outside)
	// A failure outranks everything.
	if verdict.Reason == check.LastFailed {
		return a.missing(it, message.Why(verdict, outside), a.wontCount(it))
	}
	jobs := a.askJobs(it, history)
	switch obstacle := a.wontCount(it); {
	case jobs.wanting == "" && jobs.closed == "":
		return a.passed(it, jobs.pass)
	case jobs.wanting == "":
		c.Why = jobs.closed
	case obstacle != "":
		c.Why = obstacle
	default:
		return a.missing(it, jobs.wanting, "")
	}
	return c
}

// answers is what the jobs that call a check would do.
type answers struct {
	// pass is what one of them would skip on.
	pass check.Result
	// wanting is why one would run that takes a pass from here, and closed why one would that doesn't.
	wanting, closed string
}

func (a *assessment) askJobs(it *item, history []check.Result) (jobs answers) {
	p := a.project
	var ciOnly string
	if p.Server != nil && p.Server.Policy().CIOnlyFor(it.Name) {
		ciOnly = "CI reuses only CI's results"
		history = slices.DeleteFunc(slices.Clone(history), func(r check.Result) bool { return r.Outcome == check.Passed && r.By.Kind != check.CI })
	}
	ask := func(standing check.Standing) {
		standing.NeverSkip = cmp.Or(p.AlwaysRuns(it.Call), standing.NeverSkip)
		q := it.subject.Question(asLastSeen(standing, history))
		switch verdict := check.Decide(history, q); {
		case verdict.Skip():
			jobs.pass = verdict.Result
		case verdict.Reason == check.LastFailed && verdict.Result.Place == q.Place:
			jobs.closed = cmp.Or(jobs.closed, "it failed in "+message.Who(verdict.Result)+", which only its own pass clears")
		case q.NeverSkip != "" || q.NotPlain != "" || ciOnly != "":
			jobs.closed = cmp.Or(jobs.closed, q.NeverSkip, ciOnly, q.NotPlain)
		case verdict.Reason == check.NoOutputs && verdict.Result.Outputs.Unshared: // a run here would only skip
			jobs.closed = cmp.Or(jobs.closed, message.Why(verdict, q))
		case verdict.Reason == check.PassElsewhere:
			jobs.wanting = cmp.Or(jobs.wanting, message.NoPass)
		default:
			jobs.wanting = cmp.Or(jobs.wanting, message.Why(verdict, q))
		}
	}
	if len(it.Sites) == 0 {
		ask(check.Standing{})
	}
	for _, site := range it.Sites {
		if standing, err := site.Standing(it.subject.Needs()); err != nil {
			jobs.closed = cmp.Or(jobs.closed, err.Error())
		} else {
			if standing.NotPlain == "" {
				standing.NotPlain = a.leavesOut(site, it.subject.Files)
			}
			ask(standing)
		}
	}
	// A run here skips on any pass, so it would add none for a job that takes only some.
	if jobs.wanting != "" && check.Decide(a.found[it.subject.Key], it.subject.Question(check.Standing{})).Skip() {
		jobs.wanting, jobs.closed = "", cmp.Or(jobs.closed, "it passed in another job, and CI takes no job's pass for another's")
	}
	return jobs
}

// asLastSeen fills in what a job's files don't give from its results: its
// platform, as on GitLab, and the variables that reach it in other ways.
func asLastSeen(standing check.Standing, history []check.Result) check.Standing {
	var setups []string
	for _, r := range slices.Backward(history) {
		guess := standing.Place
		if guess.Platform = cmp.Or(guess.Platform, r.Place.Platform); guess.InCI() && guess == r.Place {
			if standing.Place = guess; check.SameFiles(r.Setup, standing.Setup) {
				setups = append(setups, r.Setup)
			}
		}
	}
	switch {
	case len(setups) > 1 && setups[0] != setups[1]:
		standing.NeverSkip = cmp.Or(standing.NeverSkip, "job "+standing.Place.Job+" is given other variables from run to run, which no file sets")
	case len(setups) > 0 && setups[0] != standing.Setup:
		standing.Setup, standing.NotPlain = setups[0], cmp.Or(standing.NotPlain, "job "+standing.Place.Job+" is given variables that no file sets")
	}
	return standing
}

const didntCount = "a run here didn't count: "

// wontCount says why a run on this machine would leave no pass for the item's key, or is empty.
func (a *assessment) wontCount(it *item) string {
	p, rule := a.project, it.subject.Settings.Rule
	note := p.Results.Local.Note(it.subject.Key)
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

func (a *assessment) passed(it *item, pass check.Result) Check {
	p := a.project
	switch {
	case pass.By.Kind == check.CI || a.options.Stage != "":
	case p.Results.Shared == nil:
		a.note("no backend shares these passes, so CI will run the checks all the same")
	case !p.Results.Reached(pass) || a.unshared != nil || p.Server != nil && p.Server.Unsent(pass.ID):
		a.note(it.Name + " passed here, but that hasn't been shared, so CI will run it")
	case p.Server != nil && p.Server.NoCI() != "" && len(it.Sites) > 0:
		a.note(p.Server.NoCI())
	}
	return Check{
		Check: it.Name, State: Passed, Why: message.Why(check.Verdict{Reason: check.HasPass, Result: pass}, it.subject.Question(check.Standing{})),
		RecordedBy: message.Who(pass), mine: pass.By == p.Here.Runner,
	}
}
