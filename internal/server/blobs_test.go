package server_test

import (
	"context"
	"crypto/sha256"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/objects"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// content is the body of a request that puts a blob.
type content string

func (c content) reader() *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(string(c)), 0, int64(len(c)))
}

func addressOf(kind check.BlobKind, text content) api.BlobAddress {
	return api.BlobAddress{Org: st.Org, Repository: st.Repository, Kind: kind, ID: sha256.Sum256([]byte(text))}
}

func (m team) putBlob(h st.Holder, kind check.BlobKind, text content) api.BlobAddress {
	m.t.Helper()
	st.Check(m.t, h.PutBlob(m.t.Context(), addressOf(kind, text), text.reader()))
	return addressOf(kind, text)
}

// passNaming records a pass that names a blob as its outputs and its log, and returns what the server kept.
func (m team) passNaming(repository string, text content) check.Result {
	r := storetest.Result("test", check.Passed)
	r.Outputs = check.Blob{ID: addressOf("", text).ID, Size: int64(len(text))}
	r.Log = r.Outputs
	st.Check(m.t, m.laptop.Record(m.t.Context(), st.Org, api.Submission{Repository: repository, Result: r}))
	answer, err := m.laptop.Lookup(m.t.Context(), st.Org, api.Lookup{Repository: repository, Keys: []check.Key{r.Key}})
	st.Check(m.t, err)
	return answer.Results[len(answer.Results)-1]
}

func TestBlobsAreVerifiedAndStayInTheirRepository(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m, ctx := newTeam(t, database), t.Context()
		at := addressOf(check.OutputsBlob, "report")
		wantRefusal(t, m.laptop.PutBlob(ctx, at, content("REPORT").reader()), api.Invalid)
		wantRefusal(t, m.laptop.GetBlob(ctx, at, io.Discard), api.NotFound)
		m.putBlob(m.laptop, check.OutputsBlob, "report")
		if r := m.passNaming(st.Repository, "report"); !r.Outputs.Exists() || r.Log.Exists() {
			t.Errorf("the pass has %+v and %+v", r.Outputs, r.Log)
		}
		at.Repository = "github.com/acme/blog"
		if m.passNaming(at.Repository, "report").Outputs.Exists() {
			t.Error("a pass names another repository's outputs")
		}
		wantRefusal(t, m.laptop.GetBlob(ctx, at, io.Discard), api.NotFound)

		log := addressOf(check.LogBlob, "printed")
		wantRefusal(t, m.laptop.PutBlob(ctx, log, content("printed").reader()), api.Forbidden)
		m.owner.Post(m.repo+"/settings", "share_logs", "on").OK()
		m.putBlob(m.laptop, check.LogBlob, "printed")
		st.Check(t, m.laptop.GetBlob(ctx, log, io.Discard))
		m.owner.Post(m.repo + "/settings").OK()
		wantRefusal(t, m.laptop.GetBlob(ctx, log, io.Discard), api.Forbidden)
	})
}

func TestABlobIsStoredOnceAndLastsAsLongAsItsNewestResult(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		const day = 24 * time.Hour
		m := newTeam(t, database)
		wantAfterSweep := func(want int) {
			t.Helper()
			_, err := m.DB.SweepBlobs(t.Context(), 3*day, m.Config.Objects.Delete)
			st.Check(t, err)
			if files, _ := filepath.Glob(string(m.Config.Objects.(objects.Folder)) + "/*/*/*"); len(files) != want {
				t.Fatalf("the objects are %q, want %d", files, want)
			}
		}
		for _, text := range []content{"named", "named", "unnamed"} {
			m.putBlob(m.laptop, check.OutputsBlob, text)
		}
		m.Advance(2 * day)
		m.passNaming(st.Repository, "named")
		wantAfterSweep(2)
		m.Advance(2 * day)
		wantAfterSweep(1)
		m.Advance(2 * day)
		wantAfterSweep(0)
	})
}

func TestADeletedRepositorysBlobsLeaveTheStorage(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		m.putBlob(m.laptop, check.OutputsBlob, "outputs")
		m.owner.Post(m.repo+"/delete", "typed", st.Repository).OK()
		m.putBlob(m.laptop, check.OutputsBlob, "newer outputs")
		m.Advance(2 * time.Hour)
		var removed []string
		for range 2 {
			st.Check(t, m.DB.SweepDiscarded(t.Context(), func(ctx context.Context, object string) error {
				removed = append(removed, object)
				return m.Config.Objects.Delete(ctx, object)
			}))
		}
		if len(removed) != 1 || !strings.HasPrefix(removed[0], "1/outputs/") {
			t.Errorf("removed %q", removed)
		}
	})
}
