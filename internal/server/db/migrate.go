package db

import (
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

func schemaVersion(q Querier) (int, error) {
	return One(q, Column[int], `SELECT coalesce(max(version), 0) FROM migrations`)
}

// migrate brings the schema up to a version. Replicas that start together take turns.
func (d *DB) migrate(t *Tx, target int) error {
	types := strings.NewReplacer("SERIAL_ID", "INTEGER PRIMARY KEY AUTOINCREMENT", "BYTES", "BLOB")
	if d.Postgres {
		types = strings.NewReplacer("SERIAL_ID", "BIGSERIAL PRIMARY KEY", "BYTES", "BYTEA")
		t.Exec(`SELECT pg_advisory_xact_lock(hashtext('hushrun migrations'))`)
	}
	t.Exec(`CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)`)
	version, err := schemaVersion(t)
	if err != nil {
		return err
	}
	if newest := max(version, target); newest > latestVersion() {
		return fmt.Errorf("its schema is version %d, and this release knows %d. Use a newer hushrun-server", newest, latestVersion())
	}
	for ; version < target; version++ {
		script, err := migrations.ReadFile(migrationFiles()[version])
		if err != nil {
			return err
		}
		t.Exec(types.Replace(string(script)))
		t.Exec(`INSERT INTO migrations (version) VALUES ($1)`, version+1)
	}
	return nil
}
