package store_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/outbox"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

var (
	modelSteps = flag.Int("model.steps", 600, "steps of the model test, for each store")
	modelSeed  = flag.Uint64("model.seed", 1, "the seed of the model test")
)

const modelMaxAge = 24 * time.Hour

// No history of edits, runs, failures, crashes, upgrades of Node.js, wrong clocks,
// outages, full outboxes and revoked tokens makes a machine skip a check or reuse
// a part where the model says that it mustn't. Nor does it lose a failure.
func TestNoHistorySkipsWrongly(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, setUp := range map[string]func(*world){"local": useLocal, "git": useGit, "server": useServer} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setUp, *modelSeed, *modelSteps)
			for w.step = 1; w.step <= *modelSteps && !t.Failed(); w.step++ {
				w.act(w.machines[w.random.IntN(len(w.machines))])
			}
			w.findEveryFailure()
			t.Logf("%d results; %v", len(w.facts), w.seen)
			for _, event := range []string{"skip", "skip on reused parts", "reused part", "conflict"} {
				if w.seen[event] < *modelSteps/200 {
					t.Errorf("too few of %q to tell anything", event)
				}
			}
		})
	}
}

// started is a run under way.
type started struct {
	code    int
	node    string
	backend *store.Backend
	// old marks a run of a version from before conditions and parts.
	old bool
	// reused gives the result that each reused part passed in.
	reused map[string]check.Result
}

// fact is a result as it really happened. Its index in world.facts is its true
// order, and also its duration in milliseconds, which every store keeps.
type fact struct {
	check.Result
	by    *machine
	node  string
	step  int
	token int
	// ran says how each part that ran ended, and sources is where the others did.
	ran     map[string]check.Outcome
	sources []*fact
	// onlyHere marks a pass that counts only on its machine, and wrongClock any result dated by a wrong clock.
	onlyHere, wrongClock bool
	// delivered is the step by which it surely was in the shared store, and withdrawn that at which it stopped counting.
	delivered, withdrawn int
	waiting              bool // it is in an outbox
}

func (w *world) factOf(r check.Result) *fact { return w.facts[r.Duration.Milliseconds()] }

func nameOf(code int) string { return fmt.Sprint("code-", code) }

// partsOf names the parts of a version of the code. A part's name changes with what it rests on.
func partsOf(code int) []string {
	return []string{fmt.Sprint("seldom-", code/6), fmt.Sprint("sometimes-", code/2), fmt.Sprint("always-", code)}
}

func (w *world) act(m *machine) {
	switch dice := w.random.IntN(100); {
	case dice < 5:
		w.down = w.random.IntN(3) == 0
		w.setDown(w.down)
	case dice < 7:
		m.skew = []time.Duration{0, 0, 0, 0, 2 * time.Minute, -2 * time.Minute, 48 * time.Hour, -48 * time.Hour}[w.random.IntN(8)]
	case dice < 11:
		m.node = []string{"22", "22", "24"}[w.random.IntN(3)]
	case dice < 14 && w.revoke != nil && !w.down:
		w.revokeAgent()
	case w.step > *modelSteps*3/4 && w.reuseOnlyCI != nil && !w.down && !w.onlyCI:
		w.reuseOnlyCI()
		w.onlyCI = true
	case m.running != nil:
		w.finish(m)
	case dice < 32 && w.open != nil && !m.inCI():
		w.sync(m)
	default:
		w.begin(m)
	}
}

func (w *world) revokeAgent() {
	w.revoke()
	for _, f := range w.facts {
		if f.by.name == "agent" && f.token == w.token && f.delivered != 0 && !f.onlyHere {
			f.withdrawn = w.step
			w.seen["withdrawal"]++
		}
	}
	w.token++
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
		if f.waiting && f.by == m {
			f.delivered = w.step
			f.waiting = false
		}
	}
}

func (w *world) question(m *machine) check.Question {
	here := &check.Surroundings{Runtime: func(check.Version) check.Reading { return check.Found(m.node) }}
	if !m.inCI() {
		here.Checkout = m.name
	}
	return check.Question{Asker: m.asker, Now: w.now(m), MaxAge: modelMaxAge, Here: here}
}

// begin is the start of `run`, on one of the few versions of the code that are about at this time.
func (w *world) begin(m *machine) {
	run := &started{code: w.step/40 + w.random.IntN(2), node: m.node, backend: w.backend(m), old: w.random.IntN(8) == 0}
	name := nameOf(run.code)
	found, err := run.backend.Lookup(w.Context(), storetest.Key(name))
	if err == nil && (!w.syncOnly || m.inCI()) {
		m.heard[name] = w.step
	}
	history := found[storetest.Key(name)]
	verdict := check.Decide(history, w.question(m))
	switch {
	case verdict.Reason == check.Conflicted:
		w.seen["conflict"]++
	case verdict.Skip() && (err != nil && m.inCI() || !w.maySkip(m, name, w.factOf(verdict.Result))):
		w.report(m, "skipped "+name, history)
	case verdict.Skip() && len(verdict.Result.Sources()) > 0:
		w.seen["skip on reused parts"]++
	case verdict.Skip():
		w.seen["skip"]++
	}
	forced := w.random.IntN(3) == 0
	if verdict.Skip() && !forced {
		release(run.backend)
		return
	}
	m.running = run
	if !forced && !run.old {
		run.reused = w.reuseParts(m, run)
	}
}

// reuseParts takes each part's newest pass that the machine would take, unless the part has failed since.
func (w *world) reuseParts(m *machine, run *started) map[string]check.Result {
	recent, err := run.backend.Recent(w.Context(), storetest.Series("test"))
	heard := m.heard[""]
	if err == nil && (!w.syncOnly || m.inCI()) {
		heard = w.step
	}
	recent = recent[max(0, len(recent)-12):]
	_ = run.backend.FetchManifests(w.Context(), recent)
	reused := map[string]check.Result{}
	settled := map[string]bool{}
	for _, r := range slices.Backward(recent) {
		var ran map[string]check.Outcome
		text, _ := blob.In(m.cache, check.PartsBlob).Read(r.Manifest())
		if json.Unmarshal(text, &ran) != nil && r.Outcome == check.Failed {
			break
		}
		alone := r
		alone.Outcome = check.Passed
		alone.Parts = nil
		takes := !r.Parts.Withdrawn && check.Decide([]check.Result{alone}, w.question(m)).Skip()
		for _, part := range partsOf(run.code) {
			if ran[part] == check.Passed && takes && !settled[part] {
				reused[part] = r
				w.seen["reused part"]++
				if err != nil && m.inCI() || !w.mayReuse(m, part, w.factOf(r), heard) {
					w.report(m, fmt.Sprint("reused ", part, " of result ", r.Duration.Milliseconds()), recent)
				}
			}
			settled[part] = settled[part] || ran[part] == check.Failed || ran[part] == check.Passed && takes
		}
	}
	return reused
}

func (w *world) finish(m *machine) {
	run := m.running
	m.running = nil
	defer release(run.backend)
	f := w.outcomeOf(m, run)
	switch w.random.IntN(20) {
	case 0: // it crashed before it recorded anything
		return
	case 1: // or between the two stores
		_ = run.backend.Local.Record(w.Context(), f.Result)
	default:
		_, err := run.backend.Record(w.Context(), f.Result)
		f.waiting = w.open != nil && !m.inCI() && (err != nil || w.syncOnly)
		if w.open != nil && err == nil && !f.waiting {
			f.delivered = w.step
		}
	}
	w.facts = append(w.facts, f)
	if f.waiting && f.Outcome == check.Failed && w.seen["full outbox"] == 0 && (w.down || w.syncOnly) {
		w.seen["full outbox"]++
		for i := range outbox.MaxPasses + 1 {
			_ = run.backend.Shared.Record(w.Context(), storetest.Result(fmt.Sprint("other-", i), check.Passed))
		}
	}
}

// outcomeOf runs the parts that aren't reused. Each of them fails now and then.
func (w *world) outcomeOf(m *machine, run *started) *fact {
	f := &fact{by: m, node: run.node, step: w.step, token: w.token, wrongClock: m.skew != 0, ran: map[string]check.Outcome{}}
	outcome := check.Passed
	parts := &check.Parts{Series: storetest.Series("test")}
	for _, part := range partsOf(run.code) {
		source, isReused := run.reused[part]
		switch {
		case isReused:
			f.sources = append(f.sources, w.factOf(source))
			f.onlyHere = f.onlyHere || w.factOf(source).onlyHere
			parts.Sources = append(parts.Sources, check.Source{ID: source.ID, At: source.At, Place: source.Place, Setup: source.Setup})
		case w.random.IntN(10) == 0:
			f.ran[part] = check.Failed
			outcome = check.Failed
		default:
			f.ran[part] = check.Passed
		}
	}
	f.Result = storetest.Result(nameOf(run.code), outcome)
	f.At = w.now(m)
	f.Duration = time.Duration(len(w.facts)) * time.Millisecond
	f.Place = m.asker.Place
	if m.inCI() {
		f.By.Kind = check.CI
	}
	if run.old {
		f.ran = nil
		return f
	}
	f.Conditions = &check.Conditions{Format: check.ConditionsFormat, Versions: []check.Version{{Name: "node", Version: run.node, Series: run.node}}}
	f.onlyHere = f.onlyHere || !m.inCI() && w.random.IntN(8) == 0
	if f.onlyHere {
		f.Conditions.Stays = []check.Stay{{Reason: check.InnerCache, Name: "a cache"}}
		f.Conditions.Checkout = m.name
	}
	parts.Manifest, _ = blob.In(m.cache, check.PartsBlob).Put(func(out io.Writer) error { return json.NewEncoder(out).Encode(f.ran) })
	f.Parts = parts
	return f
}

// The rest is the model.

// knows reports whether a machine that last read the shared store at the given step could know of a result.
func knows(m *machine, f *fact, heard int) bool {
	return f.by.cache == m.cache || f.delivered != 0 && f.delivered < heard
}

// trusts reports whether a machine may rest on what passed in a result, by where and when that ran.
func (w *world) trusts(m *machine, f *fact, heard int) bool {
	switch {
	case f.withdrawn != 0 && f.withdrawn < heard, w.now(m).Sub(f.At) > modelMaxAge:
		return false
	case !m.inCI():
		return true
	case f.Place.InCI():
		return f.Place == m.asker.Place
	}
	return f.Conditions != nil && !m.asker.OwnPassesOnly.Exists() && !w.onlyCI
}

func holds(m *machine, f *fact) bool {
	return f.Conditions == nil || f.node == m.node && (!f.onlyHere || f.by == m)
}

// maySkip reports whether a machine may skip on a pass. It must take that pass and all whose parts it reused.
// It may not know of a failure after all such passes, or of one of its own job that the job hasn't answered.
func (w *world) maySkip(m *machine, name string, pass *fact) bool {
	heard := max(m.heard[""], m.heard[name])
	takes := func(f *fact) bool {
		heardOfIt := heard
		if heard < f.step {
			heardOfIt = 0
		}
		distrusted := func(source *fact) bool { return !w.trusts(m, source, heardOfIt) }
		return f.Outcome == check.Passed && holds(m, f) && !distrusted(f) && !slices.ContainsFunc(f.sources, distrusted)
	}
	hasPass, ownPassed := false, false
	for _, f := range slices.Backward(w.facts) {
		own := m.inCI() && f.by == m
		switch {
		case f.Name != name:
		case f.Outcome == check.Passed:
			hasPass = hasPass || takes(f)
			ownPassed = ownPassed || own
		case knows(m, f, heard) && (!hasPass || own && !ownPassed):
			return false
		}
	}
	return takes(pass)
}

// mayReuse reports whether a machine may take a part from a result. It may not know of a later
// failure of that part, or of that code without parts, unless a wrong clock has hidden which came first.
func (w *world) mayReuse(m *machine, part string, source *fact, heard int) bool {
	for _, f := range w.facts[source.Duration.Milliseconds()+1:] {
		failed := f.ran[part] == check.Failed || f.Parts == nil && f.Outcome == check.Failed && f.Key == source.Key
		// Offline, a machine has only the failures that it has looked up.
		online := heard == w.step || w.syncOnly
		if failed && (f.by.cache == m.cache || online && knows(m, f, heard)) && !f.wrongClock && !source.wrongClock {
			return false
		}
	}
	if heard != w.step {
		heard = 0
	}
	return source.ran[part] == check.Passed && holds(m, source) && w.trusts(m, source, heard)
}

// findEveryFailure has a new machine look for each failure that was delivered or put in an outbox.
func (w *world) findEveryFailure() {
	if w.open == nil || w.Failed() {
		return
	}
	w.setDown(false)
	newcomer := &machine{cache: cache.Dir(w.TempDir()), heard: map[string]int{}}
	for _, m := range append(w.machines[:3:3], newcomer) {
		w.sync(m)
	}
	b := w.backend(newcomer)
	defer release(b)
	for _, f := range w.facts {
		if f.Outcome != check.Failed || f.delivered == 0 && !f.waiting {
			continue
		}
		found, _ := b.Lookup(w.Context(), f.Key)
		if !slices.ContainsFunc(found[f.Key], func(r check.Result) bool { return w.factOf(r) == f }) {
			w.Errorf("the failure of %s on %s at step %d is lost", f.Name, f.by.name, f.step)
		}
	}
}

func (w *world) report(m *machine, did string, saw []check.Result) {
	w.Errorf("step %d: %s, on node %s, %s. It had heard %v", w.step, m.name, m.node, did, m.heard)
	for i, f := range w.facts[max(0, len(w.facts)-30):] {
		w.Logf("happened: %d %s %s %v on %s, node %s, %d sources, at step %d; delivered %d, withdrawn %d",
			i+max(0, len(w.facts)-30), f.Name, f.Outcome, f.ran, f.by.name, f.node, len(f.sources), f.step, f.delivered, f.withdrawn)
	}
	for _, r := range saw {
		w.Logf("it saw: %d %s at %s", r.Duration.Milliseconds(), r.Outcome, r.At)
	}
}
