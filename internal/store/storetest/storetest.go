// Package storetest is the contract that every store.Store is tested against.
package storetest

import (
	"crypto/rand"
	"reflect"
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

// Run tests the contract. open returns a new, empty store.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"an unknown key has no results":   unknownKey,
		"a result comes back whole":       roundTrip,
		"the newest result decides":       newestDecides,
		"a result recorded twice is one":  recordedTwice,
		"concurrent writers lose nothing": concurrentWriters,
		"a future pass buries no failure": futurePass,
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
	all := []check.Result{Result("test", check.Passed), Result("lint", check.Failed)}
	record(t, store, all...)
	found := lookup(t, store, Key("test"), Key("lint"), Key("types"))
	for _, want := range all {
		if len(found[want.Key]) != 1 {
			t.Fatalf("%s has the results %v", want.Name, found[want.Key])
		}
		got := found[want.Key][0]
		got.By.Name, got.At = "", got.At.UTC() // a server names the runner itself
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
