package db

import (
	"context"

	"github.com/hushrun/hushrun/internal/api"
)

// withdraw stops an organization's passes from counting, where condition holds
// with value as $2. Failures stay: taking one away could uncover an older pass.
func (t *tx) withdraw(orgID int64, condition string, value int64) int64 {
	return t.exec(`UPDATE results SET standing = 'withdrawn' WHERE passed AND standing = 'counts' AND `+condition+`
		AND (SELECT org_id FROM repositories r WHERE r.id = repo_id) = $1`, orgID, value)
}

// Withdraw stops one pass from counting.
func (d *DB) Withdraw(ctx context.Context, m Member, seq int64) error {
	return d.administer(ctx, m, func(t *tx) error {
		if t.withdraw(m.OrgID, `id = $2`, seq) == 0 {
			return api.Refuse(api.NotFound, "there is no such pass, or it no longer counts")
		}
		detail, err := one(t, column[string], `SELECT x.name || ' in ' || r.name || ', result ' || x.uid
			FROM results x JOIN repositories r ON r.id = x.repo_id WHERE x.id = $1`, seq)
		t.audit(m, "result.withdraw", "%s", detail)
		return err
	})
}
