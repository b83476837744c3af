package gitref

import (
	"bytes"
	"fmt"
	"maps"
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
	if size := wireSize(base.encode()); size > baseBudget || len(base.entries) < maxKept {
		t.Errorf("the base takes %d bytes for %d results", size, len(base.entries))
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
		packed, _ := pack(r, nil)
		e := packed.entries[0]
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
			if r, ok := s.result(e, key); ok && e.key == shorten(key) {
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
		p := pruner{histories: s.histories(), passCutoff: cutoff(time.Now())}
		squeezed, roomy := p.keep(rapid.IntRange(0, 100).Draw(t, "room"), rapid.IntRange(0, 25).Draw(t, "room for failures")), s.compact(time.Now())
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
	packed, _ := pack(storetest.WithParts(storetest.OnNode(storetest.Result("test", check.Passed), "22"), "a"), nil)
	f.Add(packed.encode())
	packed, _ = pack(storetest.WithParts(storetest.OnNode(storetest.Result("test", check.Failed), "22"), "a"), nil)
	f.Add(packed.encode())
	f.Add([]byte(segmentMagic + "\x00\x00\x00\x00\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := decode(data, nil)
		if err != nil {
			return
		}
		again, err := decode(s.encode(), nil)
		if err != nil || !reflect.DeepEqual(s.entries, again.entries) || !reflect.DeepEqual(s.links, again.links) {
			t.Fatalf("%v came back as %v: %v", s, again, err)
		}
		s.attachedRefs()
		for _, link := range s.links {
			if d, err := s.details(link.afterLink()); err == nil && d.Conditions.Validate() != nil {
				t.Fatalf("a link has the conditions %+v", d.Conditions)
			}
		}
		for _, e := range slices.Concat(s.histories()...) {
			if r, _ := s.result(e, check.Key{}); strings.ContainsFunc(fmt.Sprint(r, r.Conditions, r.Parts), check.IsControl) {
				t.Fatalf("a result holds a control character: %q", fmt.Sprint(r))
			}
		}
	})
}

// busyTeam makes up results as large as real ones get: 300 unset variables for each
// check, ignored files that change with one commit in three, 30 machines, and parts for half of the checks.
// They are numbered from first, and the last is dated now.
func busyTeam(t testing.TB, first, n int, now time.Time) (all segment) {
	random := rand.New(rand.NewPCG(uint64(first), 0))
	for i := first; i < first+n; i++ {
		number := random.IntN(8)
		r := storetest.OnNode(storetest.Result(fmt.Sprint("check", number), check.Passed), "22")
		r.Key = storetest.Key(fmt.Sprint(i))
		r.At = now.Add(time.Duration(i-first-n) * time.Minute)
		r.By.Name = fmt.Sprint("developer ", random.IntN(30))
		r.Conditions.Machine = check.Digest(r.By.Name)[:16]
		for _, program := range []string{"node", "npm", "sh", "~/.npmrc"} {
			stamp := check.Stamp{Kind: check.Program, Name: program, Digest: check.Digest(r.By.Name + program)[:16]}
			r.Conditions.Stamps = append(r.Conditions.Stamps, stamp)
		}
		install := check.Packages{Language: check.JavaScript, Dir: ".", Digest: check.Digest(fmt.Sprint(i / 500))[:16], Count: 1500}
		r.Conditions.Packages = []check.Packages{install}
		for v := range 300 {
			r.Conditions.Unset = append(r.Conditions.Unset, "VARIABLE_"+check.Digest(fmt.Sprint(number, v))[:8])
		}
		for f := range 20 {
			file := check.IgnoredFile{Path: fmt.Sprintf("dist/chunk-%d.js", f), Digest: check.Digest(fmt.Sprint(i/24, f))[:16]}
			r.Conditions.Files = append(r.Conditions.Files, file)
		}
		if number%2 == 0 {
			r = storetest.WithParts(r, r.Name)
			r.Parts.Manifest = check.Blob{ID: check.BlobID(r.Key), Size: 5000}
		}
		if random.IntN(10) == 0 {
			r.Outcome = check.Failed
		}
		packed, err := pack(r, nil)
		must(t, err)
		all.join(packed)
	}
	return all
}

func TestLargeConditionsPushOutNoFailure(t *testing.T) {
	t.Parallel()
	now := time.Now()
	all := busyTeam(t, 0, 4000, now)
	data := all.compact(now).encode()
	base, err := decode(data, nil)
	must(t, err)
	t.Logf("%d results and %d links take %d bytes, and %d compressed", len(base.entries), len(base.links), len(data), wireSize(data))
	if wireSize(data) > baseBudget || len(data) > maxSegment || len(base.entries) < 3500 || len(base.links) != keptLinks {
		t.Error("the base is too large, or holds too little")
	}
	if !bytes.Equal(failureTags(base.entries), failureTags(all.entries)) {
		t.Error("a failure is gone")
	}
	for _, e := range base.entries {
		if r, ok := base.result(e, check.Key{}); !ok || !e.failed && len(r.Conditions.Unset) < 300 {
			t.Fatalf("a result came back as %+v", r)
		}
	}
}

func TestAPassThatLacksAPieceIsIgnored(t *testing.T) {
	packed, err := pack(storetest.OnNode(storetest.Result("test", check.Passed), "22"), nil)
	must(t, err)
	for key := range packed.pieces {
		damaged := packed
		damaged.pieces = maps.Clone(packed.pieces)
		delete(damaged.pieces, key)
		if r, ok := damaged.result(packed.entries[0], storetest.Key("test")); ok {
			t.Errorf("it came back as %+v", r)
		}
	}
}
