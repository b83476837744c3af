package project

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/condition/outside"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// Viewpoint is whom a decision is made for.
type Viewpoint int

// The viewpoints.
const (
	// ThisProcess is a run that starts here and now, in CI or outside it.
	ThisProcess Viewpoint = iota
	// Laptop is a person on this machine.
	Laptop
	// FutureJob is a CI job that a push will start.
	FutureJob
	// Stage is a deploy gate. It asks whether a check has passed, not whether it would skip.
	Stage
)

// Request is what a command knows of a decision, and the project doesn't.
type Request struct {
	For Viewpoint
	// Site is the FutureJob. It is nil on a CI whose files hushrun doesn't read.
	Site *catalog.Site
	// OnDefaultBranch says that a push to the default branch will start it.
	OnDefaultBranch bool
	// BeforeSetup says that ThisProcess asks ahead of the job's steps, so that what is on the machine now says little.
	BeforeSetup bool
	// PassedWhole says that all those steps have passed in this job on this code, so what they build has been compared.
	PassedWhole bool
	// SetOnTheWay reports whether a variable that the asker lacks will be set by whatever starts the check. It may be nil.
	SetOnTheWay func(name string) bool
	// Repeat is how often the running CI job has called this key before.
	Repeat int
	// MustRun and OwnPassesOnly are causes that only the command can see, such as input on stdin.
	MustRun, OwnPassesOnly check.Cause
}

// Decide says whether a check skips, given the results of its key. Every
// command asks here, so that none promises a skip that another won't take.
// An error means that the CI job can't be told from another: it may neither skip nor record.
func (p *Project) Decide(c *keyed.Check, history []check.Result, request Request) (check.Decision, error) {
	question, history, err := p.question(c, history, request)
	if err != nil {
		return check.Decision{}, err
	}
	decision := check.Decision{Question: question, Verdict: check.Decide(history, question)}
	if decision.Skip() && request.For == ThisProcess {
		if cause := p.retest(decision.Result); cause.Exists() {
			decision.Reason = check.Retested
			decision.MustRun = cause
		}
	}
	return decision, nil
}

// Takes returns the ids of the passes that this process would take, were each on its code and did nothing force a run.
func (p *Project) Takes(c *keyed.Check, passes []check.Result) (map[string]bool, error) {
	question, passes, err := p.question(c, passes, Request{})
	question.MustRun = check.Cause{}
	taken := map[string]bool{}
	for _, pass := range passes {
		taken[pass.ID] = check.Decide([]check.Result{pass}, question).Skip()
	}
	return taken, err
}

// question returns what check.Decide is asked, and the history without the passes that can't count.
func (p *Project) question(c *keyed.Check, history []check.Result, request Request) (check.Question, []check.Result, error) {
	terms, err := p.terms(c, history, request)
	if err != nil {
		return check.Question{}, nil, err
	}
	asker := terms.Asker
	asker.Place.Repeat = request.Repeat
	asker.MustRun = cmp.Or(p.mustRun(c, asker.Place, request), asker.MustRun)
	asker.OwnPassesOnly = cmp.Or(asker.OwnPassesOnly, request.OwnPassesOnly)
	if request.BeforeSetup && terms.Compare.Watched && !request.PassedWhole {
		buildsFirst := check.Cause{Kind: check.JobDiffers, Job: asker.Place.Job, Detail: terms.Build + " first"}
		asker.OwnPassesOnly = cmp.Or(asker.OwnPassesOnly, buildsFirst)
	}
	if request.For == FutureJob || asker.Place.InCI() {
		asker.OwnPassesOnly = cmp.Or(p.reusesOnlyCI(c, request), asker.OwnPassesOnly)
	}
	// A server knows who really recorded a pass. Where the job isn't known, neither is the place that would keep others out.
	if kind := asker.OwnPassesOnly.Kind; kind == check.ServerReusesOnlyCI || kind == check.ReusesOnlyCI && !asker.Place.InCI() {
		history = slices.DeleteFunc(slices.Clone(history), func(r check.Result) bool {
			return r.Outcome == check.Passed && r.By.Kind != check.CI
		})
	}
	if request.For == FutureJob && request.Site == nil {
		history = slices.DeleteFunc(slices.Clone(history), neverLeavesItsMachine)
	}
	if !asker.Place.InCI() && request.For != FutureJob && request.For != Stage && condition.ForCI(c.Env) {
		history = p.fitForJobs(c, history)
	}
	question := check.Question{Asker: asker, Now: time.Now(), MaxAge: c.Settings.MaxAge, NeedsOutputs: len(c.Settings.Outputs) > 0}
	question.Here = p.surroundings(c, history, request, terms.Prepared)
	return question, history, nil
}

// terms says which passes the viewpoint takes. It reads the CI files only for a CI job.
func (p *Project) terms(c *keyed.Check, history []check.Result, request Request) (catalog.Terms, error) {
	needs := c.Needs()
	switch {
	case request.For == ThisProcess:
		needs.OnlyCI = !slices.ContainsFunc(history, func(r check.Result) bool { return !r.Place.InCI() })
		return p.Catalog.Running(p.Here, c.Env, c.Call, needs)
	case request.Site != nil:
		needs.NoOwnResults = !slices.ContainsFunc(history, func(r check.Result) bool { return r.Place.Job == request.Site.Leg.Job })
		terms, err := request.Site.Terms(needs)
		terms.Asker = asLastSeen(terms.Asker, history)
		return terms, err
	}
	return catalog.Terms{}, nil
}

// mustRun returns the first cause, apart from those in the CI files, for which no pass is taken.
func (p *Project) mustRun(c *keyed.Check, place check.Place, request Request) check.Cause {
	when := func(holds bool, kind check.CauseKind) check.Cause {
		if !holds {
			return check.Cause{}
		}
		return check.Cause{Kind: kind}
	}
	failedAt := p.Results.Local.Note(c.Key).FailedAt
	knowsNotes := request.For != FutureJob || place.InCI()
	failedHere := when(knowsNotes && failedAt != nil && *failedAt == place, check.FailedUnrecorded)
	if request.For == Stage {
		return failedHere
	}
	var unrecordable check.Cause
	if request.For == ThisProcess {
		unrecordable = cmp.Or(when(Off(), check.SwitchedOff), p.Unrecordable(c))
	}
	return cmp.Or(
		unrecordable,
		request.MustRun,
		when(c.Force, check.Forced),
		when(request.Repeat > 0, check.CalledBefore),
		when(request.For == FutureJob && p.Config.Shadow, check.Shadow),
		c.NeverSkips(),
		failedHere,
	)
}

// Unrecordable says why a run of the check on this machine can neither take a pass nor leave one.
func (p *Project) Unrecordable(c *keyed.Check) check.Cause {
	if c.Behaviour.Watcher {
		return check.Cause{Kind: check.Watcher}
	}
	if link := p.Outside(c).Linked(); link != "" {
		return check.Cause{Kind: check.LinkedOutside, Detail: link}
	}
	return check.Cause{}
}

// Outside returns a check of the working tree, to be searched for what its key doesn't cover.
func (p *Project) Outside(c *keyed.Check) outside.Check {
	args := c.Args
	if len(args) == 0 { // it was recalled without its words, and could start anything
		args = []string{"sh"}
	}
	return outside.Check{
		Root: p.Repo.Root, Dir: c.Dir, Args: args, Env: c.Env, Tree: p.Files, Files: c.Files,
		Inputs: c.Settings.InputFiles, Outputs: c.Settings.Outputs, Index: c.Behaviour.Index, Cache: p.Cache,
	}
}

// retest says why this process must test a pass in place of skipping on it.
// Within one run of a job the answer stays the same, so a step that asks first agrees with the step that runs.
func (p *Project) retest(pass check.Result) check.Cause {
	if p.Config.Shadow {
		return check.Cause{Kind: check.Shadow}
	}
	if p.Server == nil || !p.Here.InCI() {
		return check.Cause{}
	}
	percent := p.Server.Policy().RerunPercent
	draw := sha256.Sum256([]byte(cmp.Or(p.Here.RunID, rand.Text()) + " " + pass.ID))
	if int(binary.BigEndian.Uint32(draw[:])%100) >= percent {
		return check.Cause{}
	}
	return check.Cause{Kind: check.Sampled, Detail: strconv.Itoa(percent)}
}

// asLastSeen takes from a job's results what its files don't give: its
// platform, as on GitLab, and the variables that reach it in other ways.
func asLastSeen(job check.Asker, history []check.Result) check.Asker {
	var setups []string // newest first
	for _, r := range slices.Backward(history) {
		place := job.Place
		place.Platform = cmp.Or(place.Platform, r.Place.Platform)
		if !place.InCI() || place != r.Place {
			continue
		}
		job.Place = place
		if check.SameFiles(r.Setup, job.Setup) {
			setups = append(setups, r.Setup)
		}
	}
	switch {
	case len(setups) > 1 && setups[0] != setups[1]:
		job.MustRun = cmp.Or(job.MustRun, check.Cause{Kind: check.VariablesVary, Job: job.Place.Job})
	case len(setups) > 0 && setups[0] != job.Setup:
		job.Setup = setups[0]
		job.OwnPassesOnly = cmp.Or(job.OwnPassesOnly, check.Cause{Kind: check.UnlistedVariable, Job: job.Place.Job, Detail: "a variable"})
	}
	return job
}

// ReadAhead starts on the CI files that Decide will need for a call, so that they are read during the scan.
func (p *Project) ReadAhead(call catalog.Call) {
	if !p.Here.InCI() {
		return
	}
	if settings, err := p.Config.Resolve(call.Name, call.Scope); err == nil {
		needs := (&keyed.Check{Settings: settings}).Needs()
		safely.Start(func() error { // whoever asks next gets any error too
			_, err := p.Catalog.Running(p.Here, nil, call, needs)
			return err
		})
	}
}
