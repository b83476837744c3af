package state

import (
	"cmp"
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// CreateToken makes token an agent token that belongs to m.
func (d *DB) CreateToken(ctx context.Context, m Member, token string, r api.TokenRequest) (issued api.Issued, err error) {
	c := Caller{Kind: check.Agent, Name: label(r.Name), PublicKey: r.PublicKey, UserID: m.ID, OrgID: m.OrgID, ReadOnly: r.ReadOnly}
	if c.Name == "" {
		return issued, api.Refuse(api.Invalid, "a token needs a name")
	}
	if r.Days < 1 || r.Days > api.MaxTokenDays {
		return issued, api.Refuse(api.Invalid, "a token lasts from 1 to %d days", api.MaxTokenDays)
	}
	err = d.act(ctx, m, func(t *tx, m Member) (err error) {
		var repo Repository
		if r.Repository != "" {
			repo, err = t.repository(m.OrgID, r.Repository)
			if err != nil {
				return err
			}
		}
		c.RepoID = repo.ID
		issued, err = t.issue(token, c, time.Duration(r.Days)*24*time.Hour)
		if err != nil {
			return err
		}
		t.audit(m, "token.create", "%s (%d), for %s, %d days, read-only %t", c.Name, issued.ID, cmp.Or(repo.Name, "all repositories"),
			r.Days, r.ReadOnly)
		return nil
	})
	return issued, err
}

// selectTokens takes the time as $1, and as $2 the organization whose bars count.
const selectTokens = `SELECT c.id, c.name, u.name, coalesce(r.name, ''), c.read_only, c.created_at, c.expires_at, c.recorded_at,
		CASE WHEN EXISTS (SELECT 1 FROM barred_machines b WHERE b.org_id = $2 AND b.credential_id = c.id) THEN 'revoked'
			WHEN c.state = 'active' AND c.expires_at <= $1 THEN 'expired' ELSE c.state END
	FROM credentials c JOIN users u ON u.id = c.user_id LEFT JOIN repositories r ON r.id = c.repo_id `

func tokenFields(i *api.TokenInfo) []any {
	return []any{&i.ID, &i.Name, &i.Owner, &i.Repository, &i.ReadOnly,
		db.Millis(&i.CreatedAt), db.Millis(&i.ExpiresAt), db.Millis(&i.RecordedAt), &i.State}
}

// selectRevocable lists the credentials of the kind $3 that the member $4 may revoke: their own, or with $5 everyone's.
const selectRevocable = selectTokens + `JOIN members m ON m.user_id = c.user_id AND m.org_id = $2
	WHERE c.kind = $3 AND coalesce(c.org_id, $2) = $2 AND (c.user_id = $4 OR $5) `

// Tokens lists the agent tokens, or for check.Person the machines, that m may revoke.
func (d *DB) Tokens(ctx context.Context, m Member, kind check.RunnerKind) ([]api.TokenInfo, error) {
	tokens, err := db.All(d.sql.Read(ctx), tokenFields, selectRevocable+`ORDER BY c.id DESC`,
		d.Now().UnixMilli(), m.OrgID, kind, m.ID, m.Admin())
	return append([]api.TokenInfo{}, tokens...), err
}

// Revoke ends an agent token, or for check.Person a machine's place in this one
// organization, and withdraws its passes there.
func (d *DB) Revoke(ctx context.Context, m Member, kind check.RunnerKind, id int64) (withdrawn int64, err error) {
	err = d.act(ctx, m, func(t *tx, m Member) error {
		found, err := db.One(t, tokenFields, selectRevocable+`AND c.id = $6`, t.now.UnixMilli(), m.OrgID, kind, m.ID, m.Admin(), id)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "%s has no token %d that you may revoke", m.Org, id))
		}
		action := "token.revoke"
		if kind == check.Person {
			action = "machine.revoke"
			t.Exec(`INSERT INTO barred_machines (org_id, credential_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, m.OrgID, id)
		} else {
			t.Exec(`UPDATE credentials SET state = 'revoked' WHERE id = $1`, id)
		}
		withdrawn = t.withdraw(m.OrgID, `credential_id = $2`, id)
		t.audit(m, action, "%s (%d) of %s; passes withdrawn: %d", found.Name, id, found.Owner, withdrawn)
		return nil
	})
	return withdrawn, err
}

// OwnMachines lists the machines that a person signed in from.
func (d *DB) OwnMachines(ctx context.Context, user User) ([]api.TokenInfo, error) {
	return db.All(d.sql.Read(ctx), tokenFields, selectTokens+`WHERE c.kind = 'person' AND c.user_id = $3 ORDER BY c.id DESC`,
		d.Now().UnixMilli(), 0, user.ID)
}

// RevokeOwnMachine ends a machine's token, and withdraws its passes in every organization.
func (d *DB) RevokeOwnMachine(ctx context.Context, user User, id int64) error {
	return d.changeAccess(ctx, func(t *tx) error {
		memberships, err := db.All(t, memberFields, selectMembers+`WHERE u.id = $1 ORDER BY o.id`, user.ID)
		if err != nil {
			return err
		}
		for _, m := range memberships { // before the token's row, as recording locks them
			t.lockOrg(m.OrgID)
		}
		name, err := db.One(t, db.Column[string],
			`UPDATE credentials SET state = 'revoked' WHERE id = $1 AND user_id = $2 AND kind = 'person' RETURNING name`, id, user.ID)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "you have no such machine"))
		}
		for _, m := range memberships {
			withdrawn := t.withdraw(m.OrgID, `credential_id = $2`, id)
			t.audit(m, "machine.revoke", "%s (%d) of %s; passes withdrawn: %d", name, id, user.Name, withdrawn)
		}
		return nil
	})
}
