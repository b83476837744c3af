package project

import (
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

const workflow = `on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{run: hushrun run test -- true}]
  db:
    runs-on: ubuntu-latest
    services: {db: {image: postgres}}
    steps: [{run: hushrun run test -- true}]
  built:
    runs-on: ubuntu-latest
    steps: [{run: tsc --outDir dist}, {run: hushrun run test -- true}]
`

// open opens a new repository with that workflow and the settings, and keys its check.
func open(t *testing.T, settings string, env ...string) (*Project, *keyed.Check) {
	t.Helper()
	gittest.Enter(t, map[string]string{".github/workflows/ci.yml": workflow, "hushrun.yaml": settings}, env...)
	p, err := Open(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	tree, err := p.Tree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	c, err := p.Keys.Make(catalog.Call{Name: "test", Args: []string{"true"}, Dir: "."}, tree, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p, c
}

func laptopPass() check.Result {
	return check.Result{ID: "1", Outcome: check.Passed, At: time.Now(), Conditions: &check.Conditions{Format: check.ConditionsFormat}}
}

func inJob(job, event, branch string) []string {
	return []string{
		"CI=true", "GITHUB_ACTIONS=true", "GITHUB_JOB=" + job, "GITHUB_EVENT_NAME=" + event, "GITHUB_REF=refs/heads/" + branch,
		"GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/ci.yml@refs/heads/" + branch,
	}
}

func TestWhatEachViewpointMakesOfALaptopsPass(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		env      []string
		request  Request
		reason   check.Reason
		cause    check.CauseKind
	}{
		"a laptop":               {reason: check.HasPass},
		"a laptop, switched off": {env: []string{"HUSHRUN_OFF=1"}, reason: check.Barred, cause: check.SwitchedOff},
		"a laptop, in shadow":    {settings: "shadow: true", reason: check.Retested, cause: check.Shadow},
		"a laptop, CI-only":      {settings: "ci_reuses: ci", reason: check.HasPass},
		"a deploy, in shadow":    {settings: "shadow: true", request: Request{For: Stage}, reason: check.HasPass},
		"any job, in shadow":     {settings: "shadow: true", request: Request{For: FutureJob}, reason: check.Barred, cause: check.Shadow},
		"any job, CI-only": {
			settings: "ci_reuses: ci", request: Request{For: FutureJob}, reason: check.NoPass, cause: check.ReusesOnlyCI,
		},
		"a job":                {env: inJob("test", "push", "main"), reason: check.HasPass},
		"a job with a service": {env: inJob("db", "push", "main"), reason: check.PassElsewhere, cause: check.JobDiffers},
		"a scheduled job":      {env: inJob("test", "schedule", "main"), reason: check.Barred, cause: check.Scheduled},
		"a job's second call": {
			env: inJob("test", "push", "main"), request: Request{Repeat: 1}, reason: check.Barred, cause: check.CalledBefore,
		},
		"a job that can't tell the default branch": {
			settings: "ci_reuses: ci-on-default-branch", env: inJob("test", "push", "topic"),
			reason: check.PassElsewhere, cause: check.ReusesOnlyCI,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, key := open(t, c.settings, c.env...)
			got, err := p.Decide(key, []check.Result{laptopPass()}, c.request)
			cause := got.MustRun
			if !cause.Exists() {
				cause = got.OwnPassesOnly
			}
			if err != nil || got.Reason != c.reason || cause.Kind != c.cause {
				t.Errorf("got reason %d and cause %+v (%v), want %d and %d", got.Reason, cause, err, c.reason, c.cause)
			}
		})
	}
}

func TestNoJobIsPromisedAPassThatOnlyItsMachineCanTake(t *testing.T) {
	p, key := open(t, "")
	site := &p.Catalog.Checks(catalog.Push{})[0].Sites[0]
	old := laptopPass()
	old.Conditions = nil
	staying := laptopPass()
	staying.Conditions.Stays = []check.Stay{{Reason: check.InnerCache, Name: "eslint --cache"}}
	for _, site := range []*catalog.Site{site, nil} { // nil is a CI whose files aren't read
		for i, pass := range []check.Result{laptopPass(), old, staying} {
			got, err := p.Decide(key, []check.Result{pass}, Request{For: FutureJob, Site: site})
			if err != nil || got.Skip() != (i == 0) {
				t.Errorf("pass %d, with a site %t: got reason %d, %v", i, site != nil, got.Reason, err)
			}
		}
	}
}

func TestAJobTakesNoLaptopsPassBeforeItsBuild(t *testing.T) {
	p, key := open(t, "", inJob("built", "push", "main")...)
	pass := laptopPass()
	pass.Conditions.Learned = check.Watched
	for _, before := range []bool{false, true} {
		got, err := p.Decide(key, []check.Result{pass}, Request{BeforeSetup: before})
		if err != nil || got.Skip() == before {
			t.Errorf("with BeforeSetup %t: got reason %d and cause %+v (%v)", before, got.Reason, got.OwnPassesOnly, err)
		}
	}
}

func TestAJobCountsItsCalls(t *testing.T) {
	p, key := open(t, "", append(inJob("test", "push", "main"), "GITHUB_RUN_ID=7")...)
	for want := range 3 {
		asked := p.EarlierCalls(key.Key)
		if counted, err := p.CountCall(key.Key); asked != want || counted != want || err != nil {
			t.Errorf("call %d: asking gave %d, and counting %d, %v", want, asked, counted, err)
		}
	}
}
