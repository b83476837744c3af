package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

// answer is what one leg of a job would do about a check.
type answer struct {
	// site is nil on a CI whose files hushrun doesn't read.
	site *catalog.Site
	// state is Passed if it would skip, Missing if a pass from here would let it, and CI if it runs whatever passes here.
	state    State
	why      string
	decision check.Decision
	// build is a clause for what it builds before the check, or is empty.
	build string
	// variables are those of a run here that would let it skip.
	variables changes
}

// judge gives an item its state: missing while a run here would let one more job skip, and otherwise passed if any would.
func (a *assessment) judge(it *item) Check {
	switch {
	case it.keyed == nil && a.options.Stage != "":
		return Check{State: Missing, Why: it.unknown}
	case it.keyed == nil:
		var running []answer
		for i := range it.Sites {
			running = append(running, answer{site: &it.Sites[i], why: it.unknown})
		}
		return Check{State: CI, Why: it.unknown, Runs: legsThatRun(running)}
	case a.options.Stage != "":
		return a.judgeForStage(it)
	}
	here := a.runHere(it, it.variables)
	obstacle := a.wontCount(it)
	byState := map[State][]answer{}
	for _, job := range a.askJobs(it, obstacle) {
		byState[job.state] = append(byState[job.state], job)
	}
	waiting := byState[Missing]
	skipping := byState[Passed]
	running := byState[CI]
	var row Check
	switch {
	case here.Reason == check.LastFailed: // a failure outranks everything
		row = a.missing(it, message.Why(here), obstacle)
	case len(waiting)+len(skipping) == 0:
		row = Check{State: CI, Why: running[0].why}
	case here.MustRun.Kind == check.FailedUnrecorded: // CI would skip on a pass that is in doubt
		row = a.missing(it, message.Why(here), obstacle)
	case len(waiting) > 0:
		row = Check{State: Missing, Why: waiting[0].why, Run: waiting[0].variables.before(it.Command)}
	default:
		row = a.passed(it, skipping[0].decision)
		for _, job := range skipping {
			if unsure := message.Conflicts(job.decision.Conflicts); unsure != "" && job.site != nil {
				a.note(fmt.Sprintf("%s may still run in %s: %s", it.Name, job.site.Label, unsure))
			}
		}
	}
	if row.Run != "" && len(waiting) > 0 && waiting[0].build != "" { // after a failure too, whose cause may be just that
		a.builds[waiting[0].build] = append(a.builds[waiting[0].build], it.Name)
	}
	row.Jobs = jobsOf(slices.Concat(waiting, skipping))
	row.Runs = legsThatRun(running)
	row.Conflicts = slices.Concat(waiting, skipping, running)[0].decision.Conflicts
	return row
}

// askJobs predicts each leg that calls the check. obstacle is why a run on this machine wouldn't count.
func (a *assessment) askJobs(it *item, obstacle string) []answer {
	var answers []answer
	if len(it.Sites) == 0 {
		answers = append(answers, a.askJob(it, it.keyed, nil))
	}
	for i := range it.Sites {
		site := &it.Sites[i]
		if it.merged == nil || !site.TestsMerge() {
			answers = append(answers, a.askJob(it, it.keyed, site))
			continue
		}
		job := a.askJob(it, it.merged, site)
		if job.state == Missing {
			job.why = "a pull request tests the merge with origin/" + a.branch.defaultBranch + ", which has other files"
			a.needsMerge = true
		}
		answers = append(answers, job)
	}
	for i, job := range answers {
		if job.state != Missing {
			continue
		}
		variables, helps := a.newPass(it, job)
		answers[i].variables = variables
		switch {
		case !helps:
			answers[i].state = CI
		case obstacle != "":
			answers[i].state = CI
			answers[i].why = obstacle
		case job.decision.Reason == check.PassElsewhere:
			answers[i].why = message.NoPass
		}
	}
	return answers
}

func (a *assessment) askJob(it *item, c *keyed.Check, site *catalog.Site) answer {
	request := project.Request{For: project.FutureJob, Site: site, SetOnTheWay: a.setOnTheWay(it)}
	var terms catalog.Terms
	if site != nil {
		terms, _ = a.terms(site, c) // Decide gives the same error
		request.OwnPassesOnly = a.otherCode(site, terms, c.Files)
	}
	mayBeDefault := a.branch.name == a.branch.defaultBranch || a.branch.defaultBranch == "" || a.branch.name == ""
	request.OnDefaultBranch = mayBeDefault && (site == nil || site.OnPush())
	d, err := a.project.Decide(c, a.found[c.Key], request)
	job := answer{site: site, state: CI, why: message.Why(d), decision: d}
	switch {
	case err != nil:
		job.why = err.Error()
	case d.Skip():
		job.state = Passed
	case d.Reason == check.LastFailed && d.Result.Place == d.Place:
		job.why = "it failed in " + message.Who(d.Result) + ", which only its own pass clears"
	case d.MustRun.Exists() || d.OwnPassesOnly.Exists():
		job.why = message.Cause(cmp.Or(d.MustRun, d.OwnPassesOnly))
	case a.cantMatch(c, terms) != "":
		job.why = a.cantMatch(c, terms)
	default:
		job.state = Missing
		if terms.Compare.Watched {
			job.build = terms.Build
		}
	}
	return job
}

func jobsOf(answers []answer) (jobs []string) {
	for _, job := range answers {
		if job.site != nil {
			jobs = append(jobs, job.site.Job())
		}
	}
	slices.Sort(jobs)
	return slices.Compact(jobs)
}

// legsThatRun lists each leg once, though a push and its pull request may both start it.
func legsThatRun(answers []answer) (legs []Leg) {
	seen := map[string]bool{}
	for _, job := range answers {
		if job.site != nil && !seen[job.site.Label] {
			seen[job.site.Label] = true
			legs = append(legs, Leg{Job: job.site.Job(), Leg: job.site.Label, Why: job.why})
		}
	}
	return legs
}

const didntCount = "a run here didn't count: "

// wontCount says why a run on this machine would leave no pass for the item's key, or is empty.
func (a *assessment) wontCount(it *item) string {
	p := a.project
	rule := it.keyed.Settings.Rule
	note := p.Results.Local.Note(it.keyed.Key)
	if why := cmp.Or(a.compare(it), it.unlike, it.NeedsCI(), rule.UnmetHere(it.env)); why != "" {
		return why
	}
	canShare := p.Backend.Kind == config.ServerBackend && a.unshared == nil
	switch {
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
		return Check{State: Missing, Why: why + "; a run here wouldn't count: " + strings.TrimPrefix(obstacle, didntCount)}
	}
	return Check{State: Missing, Why: why, Run: it.variables.before(it.Command)}
}

func (a *assessment) passed(it *item, skip check.Decision) Check {
	p := a.project
	pass := skip.Result
	switch {
	case pass.By.Kind == check.CI || a.options.Stage != "":
	case p.Results.Shared == nil:
		a.note("no backend shares these passes, so CI will run the checks all the same")
	case !p.Results.Reached(pass) || a.unshared != nil || p.Server != nil && p.Server.Unsent(pass.ID):
		a.note(it.Name + " passed here, but that hasn't been shared, so CI will run it")
	case p.Server != nil && p.Server.NoCI() != "" && len(it.Sites) > 0:
		a.note(p.Server.NoCI())
	}
	return Check{State: Passed, Why: message.Why(skip), RecordedBy: message.Who(pass), mine: pass.By == p.Here.Runner}
}
