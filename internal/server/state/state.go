// Package state is what the server knows: accounts, tokens, results and their
// totals. It decides who may read or change each. A refusal is an *api.Error;
// any other error is a fault.
package state

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// DB is the server's state in an open database. It is safe for concurrent use, also by several replicas.
type DB struct {
	// Now is the clock. Tests replace it before the first use.
	Now func() time.Time

	sql          *db.DB
	callers      cache[callerKey, Caller]
	repositories cache[repositoryKey, Repository]
	// accessChanges counts the calls of changeAccess that have ended in this process.
	accessChanges atomic.Int64
	lastEpoch     atomic.Pointer[epochReading]
}

// New returns the state that a database holds.
func New(database *db.DB) *DB { return &DB{Now: time.Now, sql: database} }

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error {
	_, err := db.One(d.sql.Read(ctx), db.Column[int], `SELECT count(*) FROM migrations`)
	return err
}

// tx is a transaction, and the time at which it began.
type tx struct {
	*db.Tx
	now time.Time
}

// write is for changes that alter no existing token, membership or repository.
func (d *DB) write(ctx context.Context, change func(*tx) error) error {
	return d.sql.Write(ctx, func(t *db.Tx) error { return change(&tx{t, d.Now()}) })
}

// changeAccess is for all other changes. It starts a new epoch, which empties the caches of every replica.
func (d *DB) changeAccess(ctx context.Context, change func(*tx) error) error {
	defer d.accessChanges.Add(1)
	return d.write(ctx, func(t *tx) error {
		err := change(t)
		if err == nil { // last, so that this row is the last that any transaction locks
			t.Exec(`INSERT INTO epoch (one, n) VALUES (1, 1) ON CONFLICT (one) DO UPDATE SET n = epoch.n + 1`)
		}
		return err
	})
}

// lockOrg makes an organization's writes take turns across replicas, as all writes do on SQLite.
func (t *tx) lockOrg(id int64) { t.Exec(`UPDATE orgs SET created_at = created_at WHERE id = $1`, id) }

// hash is what is kept of a token, link or cookie. Each has 130 random bits, so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func toJSON[T api.Policy | Job | check.Result | *check.Parts](value T) string {
	text, _ := json.Marshal(value) // these types hold nothing that can't be marshalled
	return string(text)
}
