package store_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/gitref"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

var (
	modelSteps = flag.Int("model.steps", 300, "steps of the model test, for each store")
	modelSeed  = flag.Uint64("model.seed", 1, "the seed of the model test")
)

const modelMaxAge = 24 * time.Hour

// machine is a laptop or a CI runner, with a clock that may be wrong.
type machine struct {
	standing check.Asker
	cache    cache.Dir
	skew     time.Duration
	// heard is the step at which it last read the shared store: of one version of the code, or of "" for all.
	heard map[string]int
	// running is the run under way, or nil.
	running *started
}

type started struct {
	code    string
	backend *store.Backend
}

// fact is a result as it really happened. Its index in world.facts is its true order.
type fact struct {
	check.Result
	cache cache.Dir
	// delivered is the step by which it surely was in the shared store, or 0.
	delivered int
	waiting   bool // it is in an outbox
}

// world is several machines around one kind of store, beside the model: a list of what really happened.
type world struct {
	*testing.T
	open     func(*machine) store.Shared
	setDown  func(bool)
	syncOnly bool // a laptop's Lookup and Record don't reach the store

	random   *rand.Rand
	machines []*machine
	facts    []*fact
	step     int
	skips    int
}

// No history of edits, runs, failures, crashes, wrong clocks and outages makes
// a machine skip where the model says that it mustn't.
func TestNoHistorySkipsWrongly(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, setUp := range map[string]func(*world){"local": func(*world) {}, "git": useGit, "server": useServer} {
		t.Run(name, func(t *testing.T) {
			w := &world{T: t, random: rand.New(rand.NewPCG(*modelSeed, 0)), setDown: func(bool) {}}
			setUp(w)
			dir := cache.Dir(t.TempDir())
			for _, job := range []string{"", "", "plain", "service"} {
				m := &machine{cache: dir, heard: map[string]int{}}
				if w.open != nil {
					m.cache = cache.Dir(t.TempDir())
				}
				if job != "" {
					m.standing.Place = check.Place{Provider: "github", Workflow: ".github/workflows/ci.yml", Job: job, Platform: "linux/amd64"}
				}
				if job == "service" {
					m.standing.OwnPassesOnly = check.Cause{Kind: check.JobDiffers}
				}
				w.machines = append(w.machines, m)
			}
			for w.step = 1; w.step <= *modelSteps && !t.Failed(); w.step++ {
				w.act(w.machines[w.random.IntN(len(w.machines))])
			}
			if t.Logf("%d results, %d skips", len(w.facts), w.skips); w.skips < *modelSteps/50 {
				t.Error("too few skips to tell anything")
			}
		})
	}
}

func useGit(w *world) {
	origin, clone := gittest.NewRemote(w), w.TempDir()
	gittest.Git(w, clone, "clone", "-q", origin.Dir, ".")
	repo, _ := git.At(clone)
	w.syncOnly = true
	w.open = func(m *machine) store.Shared {
		options := gitref.Options{Repo: repo, Cache: m.cache, RemoteURL: origin.Dir, Now: m.now}
		if m.standing.Place.InCI() {
			options.CIRun = fmt.Sprint(w.step)
		}
		return gitref.Open(options)
	}
	w.setDown = func(down bool) {
		if down {
			_ = os.Rename(origin.Dir, origin.Dir+".away")
		} else {
			_ = os.Rename(origin.Dir+".away", origin.Dir)
		}
	}
}

func useServer(w *world) {
	server := servertest.Start(w, servertest.SQLite)
	owner := servertest.Found(w, server.FirstLink)
	owner.Connect(servertest.Repository, server.Issuer.GitHub, servertest.RepositoryID)
	person, job := owner.Login().Env(), server.Issuer.ActionsEnv(servertest.GitHubClaims())
	w.open = func(m *machine) store.Shared {
		env := person
		if m.standing.Place.InCI() {
			env = job
		}
		getenv := func(name string) string { return env[name] }
		remote.ForgetOutage(m.cache, server.Config.Origin)
		return remote.Open(w.Context(), remote.Options{
			Backend: servertest.Backend(server.Config.Origin), Repository: servertest.Repository,
			Here: place.Detect(getenv, true), Cache: m.cache, Getenv: getenv, Timeout: time.Minute,
		})
	}
	broken := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	w.setDown = func(down bool) {
		if server.Intercept.Store(nil); down {
			server.Intercept.Store(&broken)
		}
	}
}

func (m *machine) now() time.Time { return time.Now().Add(m.skew).UTC().Truncate(time.Second) }

func (w *world) backend(m *machine) *store.Backend {
	b := &store.Backend{Local: local.Open(m.cache, "repository"), InCI: m.standing.Place.InCI()}
	if w.open != nil {
		b.Shared = w.open(m)
	}
	return b
}

func release(b *store.Backend) {
	if store, ok := b.Shared.(*remote.Store); ok {
		store.Close()
	}
}

func (w *world) act(m *machine) {
	switch dice := w.random.IntN(100); {
	case dice < 5:
		w.setDown(w.random.IntN(4) == 0)
	case dice < 8:
		m.skew = []time.Duration{0, 0, 0, 2 * time.Minute, -2 * time.Minute, 48 * time.Hour, -48 * time.Hour}[w.random.IntN(7)]
	case m.running != nil:
		w.finish(m)
	case dice < 30 && w.open != nil && !m.standing.Place.InCI():
		w.sync(m)
	default:
		w.begin(m)
	}
}

func (w *world) sync(m *machine) {
	b := w.backend(m)
	defer release(b)
	if b.Shared.Sync(w.Context()) != nil {
		return
	}
	if w.syncOnly {
		m.heard[""] = w.step
	}
	for _, f := range w.facts {
		if f.waiting && f.cache == m.cache {
			f.delivered, f.waiting = w.step, false
		}
	}
}

// begin is the start of `run`, on one of the few versions of the code that are about at this time.
func (w *world) begin(m *machine) {
	code, b := fmt.Sprint("code-", w.step/60+w.random.IntN(2)), w.backend(m)
	found, err := b.Lookup(w.Context(), storetest.Key(code))
	if err == nil && (!w.syncOnly || b.InCI) {
		m.heard[code] = w.step
	}
	history := found[storetest.Key(code)]
	verdict := check.Decide(history, check.Question{Asker: m.standing, Now: m.now(), MaxAge: modelMaxAge})
	if verdict.Skip() {
		if w.skips++; err != nil && b.InCI || !w.maySkip(m, code) {
			w.report(m, code, history)
		}
	}
	if forced := w.random.IntN(3) == 0; forced || !verdict.Skip() {
		m.running = &started{code, b}
	} else {
		release(b)
	}
}

func (w *world) finish(m *machine) {
	run := m.running
	m.running = nil
	defer release(run.backend)
	f := &fact{Result: storetest.Result(run.code, []check.Outcome{check.Passed, check.Passed, check.Passed, check.Failed}[w.random.IntN(4)]), cache: m.cache}
	if f.At, f.Place = m.now(), m.standing.Place; f.Place.InCI() {
		f.By.Kind = check.CI
	}
	switch w.random.IntN(20) {
	case 0: // it crashed before it recorded anything
		return
	case 1: // or between the two stores
		_ = run.backend.Local.Record(w.Context(), f.Result)
	default:
		_, err := run.backend.Record(w.Context(), f.Result)
		if f.waiting = !run.backend.InCI && (err != nil || w.syncOnly); err == nil && !f.waiting && w.open != nil {
			f.delivered = w.step
		}
	}
	w.facts = append(w.facts, f)
}

// maySkip is the model. A machine may skip on a pass that it takes and that
// hasn't expired, unless it could know of a later failure, or of a failure of
// its own job that the job hasn't answered.
func (w *world) maySkip(m *machine, code string) bool {
	here, hasPass, ownPassed := m.standing.Place, false, false
	for _, f := range slices.Backward(w.facts) {
		knows := f.cache == m.cache || f.delivered != 0 && f.delivered < max(m.heard[""], m.heard[code])
		switch own := here.InCI() && f.Place == here; {
		case f.Name != code:
		case f.Outcome == check.Passed:
			takes := !here.InCI() || own || !f.Place.InCI() && m.standing.OwnPassesOnly.Kind == 0
			hasPass, ownPassed = hasPass || takes && m.now().Sub(f.At) <= modelMaxAge, ownPassed || own
		case knows && (!hasPass || own && !ownPassed):
			return false
		}
	}
	return hasPass
}

func (w *world) report(m *machine, code string, history []check.Result) {
	w.Errorf("step %d: %+v skipped %s", w.step, m, code)
	for _, f := range w.facts {
		if f.Name == code {
			w.Logf("happened: %s %s in %q at %s, cache %s, delivered %d", f.ID, f.Outcome, f.Place.Job, f.At, f.cache, f.delivered)
		}
	}
	for _, r := range history {
		w.Logf("it saw: %s %s in %q at %s", r.ID, r.Outcome, r.Place.Job, r.At)
	}
}
