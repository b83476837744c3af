package gitref

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

// listing returns the id of each ref that holds a segment.
func (m team) listing() map[string]string {
	ids := map[string]string{}
	for line := range strings.Lines(gittest.Git(m.t, m.Dir, "for-each-ref", "--format=%(refname) %(objectname)", refPrefix)) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids[name] = id
	}
	return ids
}

// show makes the remote list exactly these refs.
func (m team) show(ids map[string]string) {
	for name := range m.listing() {
		if ids[name] == "" {
			gittest.Git(m.t, m.Dir, "update-ref", "-d", name)
		}
	}
	for name, id := range ids {
		gittest.Git(m.t, m.Dir, "update-ref", name, id)
	}
}

// A torn listing has the names from before a fold, and values from either side of it.
func TestAListingThatOverlapsAFoldMissesNoFailure(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	writer, reader := m.laptop(), m.laptop()
	writer.span = 0
	record(t, writer, "test", check.Passed)
	synced(t, writer)
	random, folds := rand.New(rand.NewPCG(1, 2)), 0
	for i := 0; folds < 2; i++ {
		if i == 3 {
			record(t, writer, "test", check.Failed)
		}
		record(t, writer, fmt.Sprint("check", i), check.Passed)
		before := m.listing()
		synced(t, writer)
		if len(m.segments()) > 1 {
			continue
		}
		folds++
		after := m.listing()
		if len(after) > foldAt+1 {
			t.Fatalf("%d refs are left after a fold", len(after))
		}
		for _, early := range []float64{0, 0.2, 0.7} {
			torn := map[string]string{}
			for n, name := range slices.Sorted(maps.Keys(before)) {
				if n == 0 || random.Float64() < early {
					torn[name] = before[name]
				} else if after[name] != "" {
					torn[name] = after[name]
				}
			}
			m.show(torn)
			wantReason(t, synced(t, reader), "test", check.LastFailed)
		}
		m.show(after)
	}
}

// refold makes the writer's next sync fold, by adding a second base.
func (m team) refold(writer *Store) {
	m.plant("000000-"+strings.Repeat("z", len(m.listing())+16), segment{}.encode())
	record(m.t, writer, "lint", check.Passed)
	synced(m.t, writer)
}

func TestOnlyAWriterThatKnowsAnAliasToBeOldDeletesIt(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	m.plant(newName(0), segment{}.encode())
	writer := m.laptop()
	writer.span = time.Hour
	m.refold(writer)
	first := m.listing()
	left := func() (n int) {
		for name := range m.listing() {
			if first[name] != "" {
				n++
			}
		}
		return n
	}
	if m.refold(writer); left() != len(first) || len(m.segments()) != 1 {
		t.Fatalf("a fold soon after %v leaves %v", first, m.listing())
	}
	must(t, os.Chtimes(writer.copyPath(), time.Time{}, time.Now().Add(-2*time.Hour)))
	if m.refold(writer); left() != 1 {
		t.Fatalf("a fold long after %v leaves %v", first, m.listing())
	}
}

func TestAliasesStayFewWhereEveryWriterIsNew(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	m.plant(newName(0), segment{}.encode())
	for range maxAliases {
		gittest.Git(t, m.Dir, "update-ref", refPrefix+newName(1), m.segments()[0])
	}
	writer := m.laptop()
	writer.span = time.Millisecond
	if m.refold(writer); len(m.listing()) > 4 {
		t.Errorf("%d refs are left", len(m.listing()))
	}
}

func recordWithOutputs(t *testing.T, s *Store, name string, content []byte) check.Blob {
	r := storetest.Result(name, check.Passed)
	var err error
	r.Outputs, err = blob.In(s.blobs, check.OutputsBlob).Put(func(w io.Writer) error { _, err := w.Write(content); return err })
	must(t, err)
	must(t, s.Record(t.Context(), r))
	return r.Outputs
}

func TestOutputsCostALookupNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	laptop, content := m.laptop(), make([]byte, maxOutputs+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	recordWithOutputs(t, laptop, "large", content)
	var small check.Blob
	for i := range 6 { // more than one push takes
		small = recordWithOutputs(t, laptop, fmt.Sprint("small", i), content[i+1:])
	}
	synced(t, laptop)

	job, before := m.job(), m.BytesSent()
	if got := history(t, job, "large"); len(got) != 1 || got[0].Outputs.Exists() {
		t.Errorf("outputs over the limit came back as %+v", got)
	}
	if got := history(t, job, "small5"); got[0].Outputs != small || m.BytesSent()-before > 4000 {
		t.Errorf("%d bytes gave %+v", m.BytesSent()-before, got)
	}
	var got bytes.Buffer
	must(t, job.Fetch(t.Context(), storetest.Key("small5"), check.OutputsBlob, small, &got))
	if !bytes.Equal(got.Bytes(), content[6:]) {
		t.Error("other bytes came back")
	}
}

func TestOnlyTheNewestPassesKeepTheirOutputs(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := m.laptop()
	for i := range mostOutputs + 1 {
		recordWithOutputs(t, laptop, fmt.Sprint("check", i), fmt.Append(nil, i))
	}
	synced(t, laptop)
	if refs := strings.Fields(gittest.Git(t, m.Dir, "for-each-ref", "--format=%(refname)", outputsPrefix)); len(refs) != keptOutputs {
		t.Errorf("the remote has %d outputs", len(refs))
	}
	for _, s := range []*Store{laptop, m.job()} {
		if history(t, s, "check0")[0].Outputs.Exists() || !history(t, s, fmt.Sprint("check", mostOutputs))[0].Outputs.Exists() {
			t.Error("a lookup disagrees with the remote's refs")
		}
	}
}

// Where few push, every fold comes early, because a key has expired.
func TestEarlyFoldsLeaveFewRefs(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	writer := m.laptop()
	writer.span = 0
	for i := range foldAt + 4 {
		day := time.Now().AddDate(0, 0, 40*i)
		writer.now = func() time.Time { return day }
		result := storetest.Result(fmt.Sprint("check", i), check.Passed)
		result.At = day
		must(t, writer.Record(t.Context(), result))
		synced(t, writer)
	}
	if refs := len(m.listing()); refs > 4 {
		t.Errorf("%d refs are left", refs)
	}
}
