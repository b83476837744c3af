package state

import (
	"context"
	"fmt"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
)

// PageSize is the most rows that a paged list returns.
const PageSize = 50

// Act is an entry of the audit log.
type Act struct {
	ID                    int64
	At                    time.Time
	Actor, Action, Detail string
}

// audit logs an act in the transaction that does it.
func (t *tx) audit(actor Member, action, format string, args ...any) {
	t.Exec(`INSERT INTO audit (org_id, at, actor, action, detail) VALUES ($1, $2, $3, $4, $5)`,
		actor.OrgID, t.now.UnixMilli(), actor.Email, action, fmt.Sprintf(format, args...))
}

// Audit returns a page of the audit log, newest first, of acts with IDs below before.
func (d *DB) Audit(ctx context.Context, m Member, before int64) ([]Act, error) {
	if err := m.needAdmin(); err != nil {
		return nil, err
	}
	return db.All(d.sql.Read(ctx), func(a *Act) []any { return []any{&a.ID, db.Millis(&a.At), &a.Actor, &a.Action, &a.Detail} },
		`SELECT id, at, actor, action, detail FROM audit WHERE org_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`,
		m.OrgID, before, PageSize)
}
