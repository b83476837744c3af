// Package storetest is the contract that every store.Store is tested against.
package storetest

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store"
)

// Key returns the key of a check with the given name.
func Key(name string) check.Key { return check.Spec{Name: name}.Key() }

// Result returns a person's new result for the check with the given name.
func Result(name string, outcome check.Outcome) check.Result {
	r := check.Result{
		ID: rand.Text(), Key: Key(name), Name: name, Outcome: outcome,
		At: time.Now().UTC().Truncate(time.Millisecond), Duration: 1500 * time.Millisecond,
		By: check.Runner{Kind: check.Person}, Platform: "linux/amd64",
		Tools: []check.Tool{{Name: "go", Version: "1.25.14"}},
	}
	if outcome == check.Failed {
		r.ExitCode = 3
	}
	return r
}

// OnNode gives a result conditions, among them a release series of Node.js.
func OnNode(r check.Result, series string) check.Result {
	r.Conditions = &check.Conditions{
		Format: check.ConditionsFormat, Salt: "salt", Learned: check.Watched,
		Versions: []check.Version{{Name: "node", Version: series + ".1.0", Series: series}},
		Set:      []check.SetVariable{{Name: "TZ", Digest: "0123456789abcdef"}},
		Unset:    []string{"NODE_ENV", "NODE_OPTIONS"},
		Files:    []check.IgnoredFile{{Path: ".env.local"}},
	}
	return r
}

// Series returns the series of the given name.
func Series(name string) check.Key { return check.Spec{Name: name}.Series() }

// WithParts makes a result a whole run of the series of the given name.
func WithParts(r check.Result, series string) check.Result {
	r.Parts = &check.Parts{Series: Series(series), Ran: 3, WholeAt: r.At, WholeTook: r.Duration}
	return r
}

// Run tests the contract. open returns a new, empty store.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"an unknown key has no results":             unknownKey,
		"a result comes back whole":                 roundTrip,
		"the newest result decides":                 newestDecides,
		"a result recorded twice is one":            recordedTwice,
		"concurrent writers lose nothing":           concurrentWriters,
		"a future pass buries no failure":           futurePass,
		"a busy key keeps each set of conditions":   busyKey,
		"a series has the results of all its keys":  series,
		"a failure without parts ends a key's pass": failureWithoutParts,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func record(t *testing.T, store store.Store, all ...check.Result) {
	t.Helper()
	for _, r := range all {
		if err := store.Record(t.Context(), r); err != nil {
			t.Errorf("recording %s: %v", r.Name, err)
		}
	}
}

func lookup(t *testing.T, store store.Store, keys ...check.Key) store.Histories {
	t.Helper()
	found, err := store.Lookup(t.Context(), keys...)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func skips(t *testing.T, store store.Store, name string) bool {
	t.Helper()
	history := lookup(t, store, Key(name))[Key(name)]
	return check.Decide(history, check.Question{Now: time.Now(), MaxAge: time.Hour}).Skip()
}

func unknownKey(t *testing.T, store store.Store) {
	record(t, store, Result("lint", check.Passed))
	if found := lookup(t, store, Key("test")); len(found) != 0 {
		t.Errorf("found %v", found)
	}
}

func roundTrip(t *testing.T, store store.Store) {
	unconditional := Result("build", check.Passed)
	unconditional.Conditions = &check.Conditions{Format: check.ConditionsFormat}
	all := []check.Result{
		Result("test", check.Passed), Result("lint", check.Failed), unconditional,
		WithParts(OnNode(Result("unit", check.Passed), "22"), "unit"),
	}
	record(t, store, all...)
	found := lookup(t, store, Key("test"), Key("lint"), Key("types"), Key("unit"), Key("build"))
	for _, want := range all {
		if len(found[want.Key]) != 1 {
			t.Fatalf("%s has the results %v", want.Name, found[want.Key])
		}
		got := found[want.Key][0]
		got.By.Name = "" // a server names the runner itself
		got.At = got.At.UTC()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func newestDecides(t *testing.T, store store.Store) {
	for _, outcome := range []check.Outcome{check.Passed, check.Failed, check.Passed, check.Failed} {
		record(t, store, Result("test", outcome))
		if got := skips(t, store, "test"); got != (outcome == check.Passed) {
			t.Fatalf("after the check %s, skip is %t", outcome, got)
		}
	}
}

func recordedTwice(t *testing.T, store store.Store) {
	pass := Result("test", check.Passed)
	record(t, store, pass, Result("test", check.Failed), pass)
	if history := lookup(t, store, pass.Key)[pass.Key]; len(history) > 2 || skips(t, store, "test") {
		t.Errorf("the copy of a pass was added after the failure: %v", history)
	}
}

func concurrentWriters(t *testing.T, store store.Store) {
	const writers = 20
	var group sync.WaitGroup
	for range writers {
		group.Go(func() { record(t, store, Result("test", check.Passed)) })
	}
	group.Wait()
	if got := len(lookup(t, store, Key("test"))[Key("test")]); got != writers {
		t.Errorf("%d writers left %d results", writers, got)
	}
}

func futurePass(t *testing.T, store store.Store) {
	pass := Result("test", check.Passed)
	pass.At = pass.At.Add(2 * time.Minute)
	record(t, store, pass, Result("test", check.Failed))
	if skips(t, store, "test") {
		t.Error("the check skips after a failure")
	}
}

func busyKey(t *testing.T, store store.Store) {
	all := []check.Result{OnNode(Result("test", check.Passed), "20"), OnNode(Result("test", check.Passed), "22")}
	for range 36 {
		all = append(all, OnNode(Result("test", check.Passed), "24"))
	}
	for _, r := range all {
		for i := range 400 {
			r.Conditions.Unset = append(r.Conditions.Unset, fmt.Sprint("VARIABLE_", i))
		}
	}
	record(t, store, all...)
	history := lookup(t, store, Key("test"))[Key("test")]
	for _, want := range all {
		if !slices.ContainsFunc(history, func(r check.Result) bool { return reflect.DeepEqual(r.Conditions, want.Conditions) }) {
			t.Fatalf("no pass is left on %v", want.Conditions.Versions)
		}
	}
}

func wantRecent(t *testing.T, store store.Store, series string, want ...check.Result) {
	t.Helper()
	got, err := store.Recent(t.Context(), Series(series))
	same := func(a, b check.Result) bool {
		return a.ID == b.ID && a.Key == b.Key && a.Outcome == b.Outcome && reflect.DeepEqual(a.Parts, b.Parts)
	}
	if err != nil || !slices.EqualFunc(got, want, same) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func series(t *testing.T, store store.Store) {
	first := WithParts(OnNode(Result("first", check.Passed), "22"), "test")
	failure := WithParts(Result("second", check.Failed), "test")
	failure.Parts.Contradicted = []string{"cart.test.ts"}
	third := WithParts(OnNode(Result("third", check.Passed), "22"), "test")
	third.Parts.Sources = []check.Source{{ID: first.ID, At: first.At}}
	record(t, store, first, WithParts(Result("other", check.Passed), "lint"), failure, Result("plain", check.Passed), third)
	wantRecent(t, store, "test", first, failure, third)
	wantRecent(t, store, "types")
}

func failureWithoutParts(t *testing.T, store store.Store) {
	other := WithParts(Result("other", check.Passed), "test")
	record(t, store, WithParts(Result("first", check.Passed), "test"), other, Result("first", check.Failed))
	wantRecent(t, store, "test", other)
}
