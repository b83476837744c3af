// Package db runs the same SQL on SQLite or PostgreSQL. It opens connections,
// runs transactions, migrates the schema and makes backups. What the rows mean
// is in package state.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "github.com/jackc/pgx/v5/stdlib" // the pgx driver
	_ "modernc.org/sqlite"             // the sqlite driver
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	// Postgres is false for SQLite.
	Postgres bool
	// On SQLite, writer is one connection, so writers queue in Go and never fail
	// on the file's lock. On PostgreSQL it is the same pool as reader.
	reader, writer *sql.DB
	// statements holds reader's prepared statements by their text.
	statements sync.Map
}

// Open opens a postgres:// URL or a SQLite file, and brings its schema up to date.
func Open(ctx context.Context, location string) (*DB, error) {
	d, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err := d.Write(ctx, func(t *Tx) error { return d.migrate(t, latestVersion()) }); err != nil {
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
		return &DB{reader: pool, writer: pool, Postgres: true}, err
	}
	// SQLite would make the file readable by everyone. Its journal takes the file's mode.
	if err := os.MkdirAll(filepath.Dir(location), 0o700); err != nil {
		return nil, err
	}
	if file, err := os.OpenFile(location, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	const durable = "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	writer, err := openPool("sqlite", sqliteURI(location, durable), 1)
	if err != nil {
		return nil, err
	}
	// 6 MB a connection holds the inner pages of a million results' trees.
	reader, err := openPool("sqlite", sqliteURI(location, "_pragma=query_only(1)&_pragma=cache_size(-6000)"), 4)
	return &DB{reader: reader, writer: writer}, err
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
