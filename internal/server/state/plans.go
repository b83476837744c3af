package state

import (
	"context"
	"fmt"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Usage is an organization's recorded results in this month.
type Usage struct {
	Results int64
	// Limit is nil when there is none.
	Limit *int64
}

// Full reports whether the limit is reached.
func (u Usage) Full() bool { return u.Limit != nil && u.Results >= *u.Limit }

func month(now time.Time) string { return now.UTC().Format("2006-01") }

func usage(q db.Querier, orgID int64, now time.Time) (Usage, error) {
	return db.One(q, func(u *Usage) []any { return []any{&u.Results, &u.Limit} }, `SELECT coalesce(u.results, 0), o.monthly_limit
		FROM orgs o LEFT JOIN monthly_usage u ON u.org_id = o.id AND u.month = $2 WHERE o.id = $1`, orgID, month(now))
}

func (t *tx) withinLimit(orgID int64) error {
	used, err := usage(t, orgID, t.now)
	if used.Full() {
		return api.Refuse(api.OverLimit, "this month's limit of %d recorded results is reached", *used.Limit).
			Advise("Checks still run, and earlier passes still skip. The server's operator can raise the limit")
	}
	return err
}

// Usage returns this month's usage.
func (d *DB) Usage(ctx context.Context, m Member) (Usage, error) {
	return usage(d.sql.Read(ctx), m.OrgID, d.Now())
}

// SetLimit is the operator's act: it sets the results that an organization may
// record in a month. nil removes the limit.
func (d *DB) SetLimit(ctx context.Context, org string, limit *int64) error {
	return d.changeAccess(ctx, func(t *tx) error {
		id, err := db.One(t, db.Column[int64], `UPDATE orgs SET monthly_limit = $1 WHERE name = $2 RETURNING id`, limit, org)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "there is no organization %q", org))
		}
		detail := "no limit"
		if limit != nil {
			detail = fmt.Sprintf("%d results a month", *limit)
		}
		t.audit(Member{OrgID: id, User: User{Email: "the operator"}}, "plan.change", "%s", detail)
		return nil
	})
}
