package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// uploadTime is longer than any upload takes. A blob that isn't whole by then never will be.
const uploadTime = time.Hour

// Object is where a blob's bytes are.
type Object struct {
	Name string
	Size int64
}

func sharesKind(repo Repository, kind check.BlobKind) error {
	if kind == check.LogBlob && !repo.Policy.ShareLogs {
		return api.Refuse(api.Forbidden, "this repository doesn't share logs").Advise("An admin can turn that on, in its settings")
	}
	return nil
}

// BeginBlob returns the name to write a blob under, or "" if the repository has it already.
func (d *DB) BeginBlob(ctx context.Context, c Caller, at api.BlobAddress, size int64) (object string, err error) {
	if err := c.mayRecord(); err != nil {
		return "", err
	}
	err = d.write(ctx, func(t *tx) error {
		if err := t.readmit(c); err != nil {
			return err
		}
		repo, err := t.repositoryFor(c, at.Repository)
		if err != nil {
			return err
		}
		if err := cmp.Or(t.withinLimit(c.OrgID), sharesKind(repo, at.Kind)); err != nil {
			return err
		}
		if t.useBlob(repo, at.Kind, check.Blob{ID: at.ID, Size: size}) {
			return nil
		}
		object = fmt.Sprintf("%d/%s/%s", repo.ID, at.Kind, strings.ToLower(rand.Text()))
		t.Exec(`INSERT INTO blobs (object, repo_id, kind, hash, size, whole, used_at) VALUES ($1, $2, $3, $4, $5, FALSE, $6)`,
			object, repo.ID, at.Kind, at.ID[:], size, t.now.UnixMilli())
		return nil
	})
	return object, err
}

// useBlob reports whether a repository has a blob, and starts its retention again.
func (t *tx) useBlob(repo Repository, kind check.BlobKind, b check.Blob) bool {
	return b.Exists() && sharesKind(repo, kind) == nil &&
		t.Exec(`UPDATE blobs SET used_at = $1 WHERE repo_id = $2 AND hash = $3 AND kind = $4 AND size = $5 AND whole`,
			t.now.UnixMilli(), repo.ID, b.ID[:], kind, b.Size) > 0
}

// withKeptBlobs lets a result name only blobs that its own repository has. They then last as long as it does.
func (t *tx) withKeptBlobs(repo Repository, r check.Result) check.Result {
	if !t.useBlob(repo, check.OutputsBlob, r.Outputs) {
		r.Outputs = check.Blob{}
	}
	if !t.useBlob(repo, check.LogBlob, r.Log) {
		r.Log = check.Blob{}
	}
	t.useBlob(repo, check.PartsBlob, r.Manifest()) // one that is missing stays named, which shows that parts ran
	return r
}

// MarkWhole says that an object has been written and verified, or that it has been lost.
func (d *DB) MarkWhole(ctx context.Context, object string, whole bool) error {
	return d.write(ctx, func(t *tx) error {
		t.Exec(`UPDATE blobs SET whole = $1 WHERE object = $2`, whole, object)
		return nil
	})
}

// NoSuchBlob is the refusal of a blob that a repository doesn't have.
func NoSuchBlob() error { return api.Refuse(api.NotFound, "the server no longer has that content") }

// Blob finds a blob that the caller may read.
func (d *DB) Blob(ctx context.Context, c Caller, at api.BlobAddress) (Object, error) {
	repo, err := d.RepositoryOf(ctx, c, at.Repository)
	if err != nil {
		return Object{}, err
	}
	return d.BlobOf(ctx, repo, at.Kind, at.ID)
}

// BlobOf finds a blob of a repository, if it shares that kind.
func (d *DB) BlobOf(ctx context.Context, repo Repository, kind check.BlobKind, id check.BlobID) (Object, error) {
	if err := sharesKind(repo, kind); err != nil {
		return Object{}, err
	}
	object, err := db.One(d.sql.Read(ctx), func(o *Object) []any { return []any{&o.Name, &o.Size} },
		`SELECT object, size FROM blobs WHERE repo_id = $1 AND hash = $2 AND kind = $3 AND whole LIMIT 1`, repo.ID, id[:], kind)
	return object, db.OrElse(err, NoSuchBlob())
}

// SweepBlobs has remove delete the objects that no result within retention
// names, and those of uploads that never ended. It returns how many there were.
func (d *DB) SweepBlobs(ctx context.Context, retention time.Duration, remove func(context.Context, string) error) (int64, error) {
	var deleted int64
	for {
		var objects []string
		err := d.write(ctx, func(t *tx) (err error) {
			// From here on, no result can come to name them.
			t.Exec(`UPDATE blobs SET whole = FALSE WHERE whole AND used_at < $1`, t.now.Add(-retention).UnixMilli())
			objects, err = db.All(t, db.Column[string],
				`SELECT object FROM blobs WHERE NOT whole AND used_at < $1 LIMIT $2`, t.now.Add(-uploadTime).UnixMilli(), sweepBatch)
			return err
		})
		if err != nil || len(objects) == 0 {
			return deleted, err
		}
		for _, object := range objects {
			if err := remove(ctx, object); err != nil {
				return deleted, err
			}
		}
		if err := d.write(ctx, func(t *tx) error {
			for _, object := range objects {
				deleted += t.Exec(`DELETE FROM blobs WHERE object = $1`, object)
			}
			return nil
		}); err != nil {
			return deleted, err
		}
	}
}
