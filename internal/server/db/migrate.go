package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// A migration's version is its position in this folder. Add files; never edit one.
//
//go:embed migrations/*.sql
var migrations embed.FS

func migrationFiles() []string {
	files, _ := fs.Glob(migrations, "migrations/*.sql") // the pattern is well formed
	return files
}

func latestVersion() int { return len(migrationFiles()) }

func schemaVersion(q querier) (int, error) {
	return one(q, column[int], `SELECT coalesce(max(version), 0) FROM migrations`)
}

// migrate brings the schema up to a version, wholly or not at all. Replicas
// that start together take turns.
func (d *DB) migrate(ctx context.Context, target int) error {
	return d.writeInEpoch(ctx, func(t *tx) error { return d.migrateIn(t, target) })
}

func (d *DB) migrateIn(t *tx, target int) error {
	types := strings.NewReplacer("SERIAL_ID", "INTEGER PRIMARY KEY AUTOINCREMENT", "BYTES", "BLOB")
	if d.postgres {
		types = strings.NewReplacer("SERIAL_ID", "BIGSERIAL PRIMARY KEY", "BYTES", "BYTEA")
		t.exec(`SELECT pg_advisory_xact_lock(hashtext('hushrun migrations'))`)
	}
	t.exec(`CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)`)
	version, err := schemaVersion(t)
	if err != nil {
		return err
	}
	if max(version, target) > latestVersion() {
		return fmt.Errorf("its schema is version %d, and this release knows %d. Use a newer hushrun-server", max(version, target), latestVersion())
	}
	for ; version < target; version++ {
		script, err := migrations.ReadFile(migrationFiles()[version])
		if err != nil {
			return err
		}
		t.exec(types.Replace(string(script)))
		t.exec(`INSERT INTO migrations (version) VALUES ($1)`, version+1)
	}
	return nil
}
