package gitref

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

// recordWithParts records a run of a series on the named code. Its manifest is that name.
func recordWithParts(t *testing.T, s *Store, series, code string, outcome check.Outcome) check.Result {
	r := storetest.WithParts(storetest.OnNode(storetest.Result(code, outcome), "22"), series)
	var err error
	r.Parts.Manifest, err = blob.In(s.blobs, check.PartsBlob).Put(func(w io.Writer) error {
		_, err := io.WriteString(w, code)
		return err
	})
	must(t, err)
	must(t, s.Record(t.Context(), r))
	return r
}

func recent(t *testing.T, s *Store, series string) []check.Result {
	t.Helper()
	results, err := s.Recent(t.Context(), storetest.Series(series))
	must(t, err)
	return results
}

func TestAFreshCloneFindsASeriesAndFetchesItsManifestsTogether(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	laptop := m.laptop()
	var want []check.Result
	for i := range 20 {
		want = append(want, recordWithParts(t, laptop, "test", fmt.Sprint("code", i), []check.Outcome{check.Passed, check.Failed}[i%2]))
	}
	m.refold(synced(t, laptop))
	gone := fmt.Sprintf("%s%x-%x", manifestsPrefix, shorten(storetest.Series("test")), tagOf(want[3].ID))
	gittest.Git(t, m.Dir, "update-ref", "-d", gone)

	job := m.job()
	got := recent(t, job, "test")
	before := m.Requests()
	must(t, job.FetchManifests(t.Context(), got))
	if requests := m.Requests() - before; len(got) != len(want) || requests > 4 {
		t.Fatalf("%d results were found, and their manifests took %d requests", len(got), requests)
	}
	for i, r := range got {
		if r.Key != want[i].Key || !reflect.DeepEqual(r.Parts, want[i].Parts) || !reflect.DeepEqual(r.Conditions, want[i].Conditions) {
			t.Errorf("got  %+v\nwant %+v", r, want[i])
		}
		text, err := blob.In(job.blobs, check.PartsBlob).Read(r.Manifest())
		if (err != nil) != (i == 3) || err == nil && string(text) != r.Name {
			t.Errorf("the manifest of %s is %q: %v", r.Name, text, err)
		}
	}
}

func TestNoPassOfASeriesOutlivesALaterFailure(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	var all segment
	for i, outcome := range []check.Outcome{check.Passed, check.Failed, check.Passed} {
		packed, err := pack(storetest.WithParts(storetest.Result(fmt.Sprint("code", i), outcome), "test"), nil)
		must(t, err)
		if outcome == check.Failed {
			packed.entries = nil // as after pruning
		}
		all.join(packed)
	}
	m.plant(newName(0), all.encode())
	if got := recent(t, m.job(), "test"); len(got) != 1 || got[0].Name != "code2" {
		t.Errorf("the series has %+v", got)
	}
}

func TestOnlyTheNewestResultsKeepTheirManifests(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := m.laptop()
	var old segment
	for i := range mostLinks {
		packed, err := pack(storetest.WithParts(storetest.Result(fmt.Sprint("old", i), check.Passed), "test"), nil)
		must(t, err)
		old.join(packed)
	}
	recordWithParts(t, laptop, "test", "first", check.Passed)
	recordWithParts(t, laptop, "lint", "other", check.Passed)
	synced(t, laptop)
	m.plant(newName(2), old.encode())
	recordWithParts(t, synced(t, laptop), "test", "last", check.Passed)
	synced(t, laptop)

	got := recent(t, m.job(), "test")
	refs := strings.Fields(gittest.Git(t, m.Dir, "for-each-ref", "--format=%(refname)", manifestsPrefix))
	if len(got) != check.RecentResults || got[len(got)-1].Name != "last" || len(refs) != 2 {
		t.Errorf("the series has %d results, and the remote has the manifests %v", len(got), refs)
	}
}

func TestTheRestOfHushrunsRefsIsLeftAlone(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	const binary = "refs/hushrun/bin/1.0.0/linux-amd64"
	gittest.Git(t, m.Dir, "update-ref", binary, "main")
	m.plant(newName(0), segment{}.encode())
	laptop := m.laptop()
	m.refold(laptop)
	kept := gittest.Git(t, m.Dir, "for-each-ref", binary)
	fetched := gittest.Git(t, laptop.dir.Path("sidecar"), "cat-file", "--batch-all-objects", "--batch-check")
	if kept == "" || strings.Contains(fetched, gittest.Git(t, m.Dir, "rev-parse", "main")) {
		t.Errorf("the remote has %q, and the laptop fetched %s", kept, fetched)
	}
}
