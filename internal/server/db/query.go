package db

import (
	"context"
	"database/sql"
)

// A Querier is a read outside a transaction, or a transaction.
type Querier interface {
	query(text string, args ...any) (*sql.Rows, error)
}

// reading is a Querier outside a transaction.
type reading struct {
	ctx context.Context
	d   *DB
}

// Read returns a Querier for reads outside a transaction.
func (d *DB) Read(ctx context.Context) Querier {
	if !d.Postgres {
		// Watching for cancellation takes goroutines that cost more than a query of a local file.
		ctx = context.WithoutCancel(ctx)
	}
	return reading{ctx, d}
}

// query prepares each statement once. On SQLite, preparing one costs more than running it.
func (r reading) query(text string, args ...any) (*sql.Rows, error) {
	statement, found := r.d.statements.Load(text)
	if !found {
		prepared, err := r.d.reader.PrepareContext(r.ctx, text)
		if err != nil {
			return nil, err
		}
		statement, found = r.d.statements.LoadOrStore(text, prepared)
		if found { // another request was quicker
			prepared.Close()
		}
	}
	return statement.(*sql.Stmt).QueryContext(r.ctx, args...)
}

// Tx is a transaction. It remembers the first statement that failed and then
// refuses the rest, so a run of Exec calls needs no check between them.
type Tx struct {
	ctx context.Context
	sql *sql.Tx
	err error
}

// Write runs change in a transaction, which is on disk when Write returns nil.
func (d *DB) Write(ctx context.Context, change func(*Tx) error) error {
	begun, err := d.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // It has nothing to undo after a commit.
	t := &Tx{ctx: ctx, sql: begun}
	err = change(t)
	switch {
	case t.err != nil: // comes first: change may have mistaken it for a row that wasn't there
		return t.err
	case err != nil:
		return err
	}
	return begun.Commit()
}

func (t *Tx) query(text string, args ...any) (*sql.Rows, error) {
	if t.err != nil {
		return nil, t.err
	}
	return t.sql.QueryContext(t.ctx, text, args...)
}

// Exec returns the number of rows that a statement changed.
func (t *Tx) Exec(text string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	result, t.err = t.sql.ExecContext(t.ctx, text, args...)
	if t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}
