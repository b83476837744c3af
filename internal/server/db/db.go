// Package db keeps the server's state in SQLite or PostgreSQL, with the same
// SQL for both, and decides who may change it. Replicas agree at once. A refusal
// is an *api.Error; any other error is a fault.
package db

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the pgx driver
	_ "modernc.org/sqlite"             // the sqlite driver
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	// Now is the clock. Tests replace it before the first use.
	Now func() time.Time

	// On SQLite, writer is one connection, so writers queue in Go and never fail
	// on the file's lock. On PostgreSQL it is the same pool as reader.
	reader, writer *sql.DB
	postgres       bool
	statements     sync.Map // a query's text to its *sql.Stmt on reader
	callers        memo[callerKey, Caller]
	repositories   memo[repositoryKey, Repository]
	batches        batches
	writes         atomic.Int64 // how many calls of write have ended
	lastEpoch      atomic.Pointer[epochReading]
}

// Open opens a postgres:// URL or a SQLite file, and brings its schema up to date.
func Open(ctx context.Context, location string) (*DB, error) {
	d, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err := d.migrate(ctx, latestVersion()); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), d.Close())
	}
	return d, nil
}

// IsPostgres reports whether location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func connect(location string) (*DB, error) {
	if IsPostgres(location) {
		pool, err := openPool("pgx", location, 16)
		return &DB{Now: time.Now, reader: pool, writer: pool, postgres: true}, err
	}
	// SQLite would make the file readable by everyone. Its journal takes the file's mode.
	if err := os.MkdirAll(filepath.Dir(location), 0o700); err != nil {
		return nil, err
	}
	if file, err := os.OpenFile(location, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	writer, err := openPool("sqlite", sqliteURI(location, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"), 1)
	if err != nil {
		return nil, err
	}
	// 6 MB a connection holds the inner pages of a million results' trees.
	reader, err := openPool("sqlite", sqliteURI(location, "_pragma=query_only(1)&_pragma=cache_size(-6000)"), 4)
	return &DB{Now: time.Now, reader: reader, writer: writer}, err
}

func sqliteURI(path, options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(10000)&" + options
}

func openPool(driver, source string, size int) (*sql.DB, error) {
	pool, err := sql.Open(driver, source)
	if err == nil {
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
	}
	return pool, err
}

// Close closes the database.
func (d *DB) Close() error { return errors.Join(d.reader.Close(), d.writer.Close()) }

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error {
	_, err := one(d.read(ctx), column[int], `SELECT count(*) FROM migrations`)
	return err
}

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
	statement, ok := r.d.statements.Load(text)
	if !ok {
		prepared, err := r.d.reader.PrepareContext(r.ctx, text)
		if err != nil {
			return nil, err
		}
		if statement, ok = r.d.statements.LoadOrStore(text, prepared); ok {
			prepared.Close()
		}
	}
	return statement.(*sql.Stmt).QueryContext(r.ctx, args...)
}

// tx is a transaction. It remembers the first statement that failed and then
// refuses the rest, so a run of exec calls needs no check between them.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	now time.Time
	err error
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
	err = change(t)
	switch {
	case t.err != nil: // comes first: change may have mistaken it for a row that wasn't there
		return t.err
	case err != nil:
		return err
	}
	return begun.Commit()
}

func (t *tx) query(text string, args ...any) (*sql.Rows, error) {
	if t.err != nil {
		return nil, t.err
	}
	return t.sql.QueryContext(t.ctx, text, args...)
}

// exec returns the number of rows that a statement changed.
func (t *tx) exec(text string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	if result, t.err = t.sql.ExecContext(t.ctx, text, args...); t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}

// lockOrg makes an organization's writes take turns across replicas, as all
// writes do on SQLite.
func (t *tx) lockOrg(id int64) { t.exec(`UPDATE orgs SET created_at = created_at WHERE id = $1`, id) }

// all returns a query's rows. fields gives the destinations of a row's columns.
func all[T any](q querier, fields func(*T) []any, text string, args ...any) ([]T, error) {
	rows, err := q.query(text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		list = append(list, row)
	}
	return list, rows.Err()
}

// one returns a query's first row, or sql.ErrNoRows.
func one[T any](q querier, fields func(*T) []any, text string, args ...any) (row T, err error) {
	list, err := all(q, fields, text, args...)
	switch {
	case err != nil:
		return row, err
	case len(list) == 0:
		return row, sql.ErrNoRows
	}
	return list[0], nil
}

func column[T any](value *T) []any { return []any{value} }

// orElse turns sql.ErrNoRows into refusal.
func orElse(err, refusal error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refusal
	}
	return err
}

// hash is what is kept of a token, link or cookie. Each has 130 random bits,
// so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// optional stores a zero value as NULL.
func optional[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// millis scans Unix milliseconds, or NULL as the zero time.
type millis struct{ *time.Time }

func (m millis) Scan(value any) error {
	if ms, ok := value.(int64); ok {
		*m.Time = time.UnixMilli(ms).UTC()
	}
	return nil
}
