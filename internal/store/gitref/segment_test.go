package gitref

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

// traffic makes up a team's results of one day: 8 checks, run by 30 people and
// by CI on 4 legs, one in ten a failure. Every result has a key of its own,
// which compresses worst, and the CI files change weekly.
func traffic(t testing.TB, seed uint64, n int, day time.Time) []entry {
	random, entries := rand.New(rand.NewPCG(seed, 0)), make([]entry, n)
	for i := range entries {
		id := fmt.Sprint(seed, "-", i)
		r := storetest.Result(fmt.Sprint("check", random.IntN(8)), check.Passed)
		r.ID, r.Key, r.Duration = id, storetest.Key(id), time.Duration(random.IntN(600_000))*time.Millisecond
		r.At = day.Add(-time.Duration(n-i) * 24 * time.Hour / time.Duration(n))
		r.By.Name = fmt.Sprint("developer ", random.IntN(30))
		if random.IntN(2) == 0 {
			r.By, r.Setup = check.Runner{Kind: check.CI, Name: "github"}, check.Digest(fmt.Sprint(day.ISOWeek()))
			r.Place = check.Place{Provider: "github", Workflow: "ci.yml", Job: r.Name, Variant: fmt.Sprint("node=", 20+random.IntN(4)), Platform: r.Platform}
		}
		if random.IntN(10) == 0 {
			r.Outcome, r.ExitCode = check.Failed, 1
		}
		entries[i] = entryOf(t, r)
	}
	return entries
}

func TestCompactKeepsTheNewestWithinItsBudget(t *testing.T) {
	now := time.Now()
	all := traffic(t, 1, 30_000, now)
	base := segment{entries: all}.compact(now)
	if size := wireSize(base.encode()); size > baseBudget || size < baseBudget*9/10 {
		t.Errorf("the base takes %d bytes", size)
	}
	if !reflect.DeepEqual(base.entries[len(base.entries)-2500:], all[len(all)-2500:]) {
		t.Error("the newest results aren't all kept")
	}

	// A pass from before a failure that is gone arrives late.
	late := all[slices.IndexFunc(all, func(e entry) bool { return e.failed })]
	late.failed, late.at = false, late.at-1
	base.entries = append(base.entries, late)
	if slices.ContainsFunc(base.histories(), func(h []entry) bool { return h[0].key == late.key }) {
		t.Error("the late pass counts")
	}
}

func TestABusyKeyKeepsItsVerdict(t *testing.T) {
	var s segment
	for i := range 3 * busyKey {
		e := entryOf(t, storetest.Result("test", []check.Outcome{check.Failed, check.Passed}[i%2]))
		e.seen = failureTags(s.entries)
		s.entries = append(s.entries, e)
	}
	if got := s.compact(time.Now()).histories(); len(got) != 1 || !reflect.DeepEqual(got[0], s.entries[len(s.entries)-2:]) {
		t.Errorf("kept %v", got)
	}
}

// drawPushes draws results of a few keys and places, each pass having seen
// some of the failures before it.
func drawPushes(t *rapid.T, places []check.Place) (segment, []check.Key) {
	keys := []check.Key{storetest.Key("a"), storetest.Key("b"), storetest.Key("c")}
	var s segment
	for i := range rapid.IntRange(0, 30).Draw(t, "results") {
		r := storetest.Result("test", rapid.SampledFrom([]check.Outcome{check.Passed, check.Failed}).Draw(t, "outcome"))
		r.ID, r.Key, r.Place = fmt.Sprint(i), rapid.SampledFrom(keys).Draw(t, "key"), rapid.SampledFrom(places).Draw(t, "place")
		r.At = r.At.Add(-time.Duration(rapid.IntRange(0, 60).Draw(t, "age")) * 24 * time.Hour)
		e, _ := newEntry(r, nil)
		for _, old := range s.entries {
			if !e.failed && old.failed && old.key == e.key && rapid.IntRange(0, 3).Draw(t, "missed") > 0 {
				e.seen = append(e.seen, old.tag[:]...)
			}
		}
		s.entries = append(s.entries, e)
	}
	return s, keys
}

func TestOrderAndPruningNeverMakeASkip(t *testing.T) {
	places := []check.Place{{}, {Provider: "ci", Job: "a"}, {Provider: "ci", Job: "b"}}
	skips := func(s segment, key check.Key, place check.Place) bool {
		var all []check.Result
		for _, e := range slices.Concat(s.histories()...) {
			if r, ok := e.result(key); ok && e.key == shorten(key) {
				all = append(all, r)
			}
		}
		return check.Decide(all, check.Question{Asker: check.Asker{Place: place}, Now: time.Now(), MaxAge: retention - time.Hour}).Skip()
	}
	rapid.Check(t, func(t *rapid.T) {
		s, keys := drawPushes(t, places)
		for _, h := range s.histories() {
			for i, e := range h {
				for unseen := range slices.Chunk(failureTags(h[:i]), tagSize) {
					if !e.failed && !bytes.Contains(e.seen, unseen) {
						t.Fatalf("a pass follows a failure that it hadn't seen: %v", h)
					}
				}
			}
			if again := order(append(slices.Clone(h), h...)); !reflect.DeepEqual(again, h) {
				t.Fatalf("ordering twice gives %v, not %v", again, h)
			}
		}
		p := pruner{histories: s.histories(), passCutoff: cutoff(time.Now()), places: map[string]*check.Place{}}
		squeezed, roomy := p.keep(rapid.IntRange(0, 100).Draw(t, "room")), s.compact(time.Now())
		for _, key := range keys {
			for _, place := range places {
				if want := skips(s, key, place); skips(roomy, key, place) != want || skips(squeezed, key, place) && !want {
					t.Fatalf("pruning changed the verdict for %v", place)
				}
			}
		}
	})
}

func FuzzSegment(f *testing.F) {
	f.Add(segment{horizon: 7, entries: traffic(f, 1, 3, time.Unix(1e9, 0))}.encode())
	f.Add([]byte(segmentMagic + "\x00\x00\x00\x00\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s, again segment
		if s.absorb(data) != nil {
			if len(s.entries) > 0 {
				t.Fatal("a malformed segment left entries")
			}
			return
		}
		if err := again.absorb(s.encode()); err != nil || !reflect.DeepEqual(s, again) {
			t.Fatalf("%v came back as %v: %v", s, again, err)
		}
		for _, e := range slices.Concat(s.histories()...) {
			if r, _ := e.result(check.Key{}); strings.ContainsFunc(fmt.Sprint(r), isControl) {
				t.Fatalf("a result holds a control character: %q", fmt.Sprint(r))
			}
		}
	})
}
