package db

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// A querier is a read outside a transaction, or a transaction.
type querier interface {
	query(text string, args ...any) (*sql.Rows, error)
}

type reading struct {
	ctx context.Context
	d   *DB
}

func (d *DB) read(ctx context.Context) reading {
	if !d.postgres {
		// Watching for cancellation takes goroutines that cost more than a query of a local file.
		ctx = context.WithoutCancel(ctx)
	}
	return reading{ctx, d}
}

func (r reading) query(text string, args ...any) (*sql.Rows, error) {
	statement, err := r.d.reads.prepare(r.ctx, r.d.reader, text)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(r.ctx, args...)
}

// statements keeps a pool's prepared statements by their text. On SQLite, preparing one costs more than running it.
type statements struct{ byText sync.Map }

func (s *statements) find(text string) *sql.Stmt {
	found, _ := s.byText.Load(text)
	statement, _ := found.(*sql.Stmt)
	return statement
}

func (s *statements) prepare(ctx context.Context, pool *sql.DB, text string) (*sql.Stmt, error) {
	if statement := s.find(text); statement != nil {
		return statement, nil
	}
	statement, err := pool.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	if _, lost := s.byText.LoadOrStore(text, statement); lost {
		statement.Close()
	}
	return s.find(text), nil
}

// tx is a transaction. It remembers the first statement that failed and then
// refuses the rest, so a run of exec calls needs no check between them.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	now time.Time
	err error
	// prepared is nil on PostgreSQL, whose driver keeps statements itself. unprepared is what it lacked.
	prepared   *statements
	unprepared []string
}

// write runs change in a transaction, which is on disk when write returns nil.
// It starts a new epoch, so nothing that was remembered outlives the change.
func (d *DB) write(ctx context.Context, change func(*tx) error) error {
	defer d.writes.Add(1)
	return d.writeInEpoch(ctx, func(t *tx) error {
		err := change(t)
		if err == nil { // last, so that this row is the last that any transaction locks
			t.exec(`INSERT INTO epoch (one, n) VALUES (1, 1) ON CONFLICT (one) DO UPDATE SET n = epoch.n + 1`)
		}
		return err
	})
}

// writeInEpoch is write for what alters no existing token, membership or repository.
func (d *DB) writeInEpoch(ctx context.Context, change func(*tx) error) error {
	begun, err := d.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // It has nothing to undo after a commit.
	t := &tx{ctx: ctx, sql: begun, now: d.Now()}
	if !d.postgres {
		t.prepared = &d.changes
	}
	err = change(t)
	switch {
	case t.err != nil: // comes first: change may have mistaken it for a row that wasn't there
		return t.err
	case err != nil:
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for _, text := range t.unprepared { // only now, since it takes the one connection
		_, _ = d.changes.prepare(ctx, d.writer, text) // otherwise it is read again the next time
	}
	return nil
}

// statement returns a prepared statement, or nil. Those without arguments, as in migrations, aren't kept.
func (t *tx) statement(text string, args []any) *sql.Stmt {
	if t.prepared == nil || len(args) == 0 {
		return nil
	}
	if statement := t.prepared.find(text); statement != nil {
		return t.sql.StmtContext(t.ctx, statement)
	}
	t.unprepared = append(t.unprepared, text)
	return nil
}

func (t *tx) query(text string, args ...any) (*sql.Rows, error) {
	if t.err != nil {
		return nil, t.err
	}
	if statement := t.statement(text, args); statement != nil {
		return statement.QueryContext(t.ctx, args...)
	}
	return t.sql.QueryContext(t.ctx, text, args...)
}

// exec returns the number of rows that a statement changed.
func (t *tx) exec(text string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	if statement := t.statement(text, args); statement != nil {
		result, t.err = statement.ExecContext(t.ctx, args...)
	} else {
		result, t.err = t.sql.ExecContext(t.ctx, text, args...)
	}
	if t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}

// lockOrg makes an organization's writes take turns across replicas, as all
// writes do on SQLite.
func (t *tx) lockOrg(id int64) { t.exec(`UPDATE orgs SET created_at = created_at WHERE id = $1`, id) }
