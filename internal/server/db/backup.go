package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Backup writes one moment of the database to a new SQLite file, while others
// go on using it. The file appears whole or not at all.
func (d *DB) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), ".backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	partial := filepath.Join(dir, "backup.db")
	if d.Postgres {
		err = d.export(ctx, partial)
	} else {
		_, err = d.writer.ExecContext(ctx, `VACUUM INTO $1`, partial)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Chmod(0o600), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func (d *DB) export(ctx context.Context, path string) error {
	snapshot, err := d.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // It only read.
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = file.Write(ctx, func(t *Tx) error { return file.copyTables(t, &Tx{ctx: ctx, sql: snapshot}, t) })
	if err == nil { // leaves one file, with no journal beside it
		_, err = file.writer.ExecContext(ctx, `PRAGMA journal_mode = DELETE`)
	}
	return err
}

// Restore copies a backup into the database at location, which must be new.
// Either may have come from SQLite or PostgreSQL, so it also moves a server
// from one to the other.
func Restore(ctx context.Context, path, location string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	pool, err := openPool("sqlite", sqliteURI(path, "mode=ro"), 1)
	if err != nil {
		return err
	}
	defer pool.Close()
	backup := (&DB{reader: pool}).Read(ctx)
	version, err := schemaVersion(backup)
	if err != nil {
		return fmt.Errorf("%s isn't a backup: %w", path, err)
	}
	if verdict, err := One(backup, Column[string], `PRAGMA integrity_check`); err != nil || verdict != "ok" {
		return errors.Join(fmt.Errorf("%s is damaged: %s", path, verdict), err)
	}
	d, err := connect(location)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Write(ctx, func(t *Tx) error {
		if err := d.migrate(t, version); err != nil {
			return err
		}
		users, err := One(t, Column[int], `SELECT count(*) FROM users`)
		if err != nil {
			return err
		}
		if users > 0 {
			return errors.New("the database is in use. Restore into a new data folder or an empty database")
		}
		if err := d.copyTables(t, backup, backup); err != nil {
			return err
		}
		return d.migrate(t, latestVersion())
	})
}

// copyTables copies every table that the SQLite database catalog has.
func (d *DB) copyTables(to *Tx, from, catalog Querier) error {
	tables, err := All(catalog, Column[string],
		`SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'migrations' AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
	for _, table := range tables {
		if err := d.copyTable(to, from, table); err != nil {
			return fmt.Errorf("copying %s: %w", table, err)
		}
	}
	return err
}

func (d *DB) copyTable(to *Tx, from Querier, table string) error {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	to.Exec(`DELETE FROM ` + quote(table)) // a server that was started here left the first account's link
	rows, err := from.query(`SELECT * FROM ` + quote(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	var names []string
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		names = append(names, quote(c.Name()))
		targets[i] = &values[i]
		if c.DatabaseTypeName() == "BOOLEAN" { // SQLite holds it as a number, which PostgreSQL wouldn't take
			values[i] = new(bool)
			targets[i] = values[i]
		}
	}
	text := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, quote(table), strings.Join(names, ", "), Marks(1, len(names)))
	insert, err := to.sql.PrepareContext(to.ctx, text)
	if err != nil {
		return err
	}
	defer insert.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if _, err := insert.ExecContext(to.ctx, values...); err != nil {
			return err
		}
	}
	if d.Postgres && slices.Contains(names, `"id"`) {
		to.Exec(`SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM `+quote(table), table)
	}
	return rows.Err()
}
