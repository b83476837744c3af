package state

import (
	"cmp"
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// CreateToken makes token an agent token that belongs to m. machine is where it is made, or zero for the Tokens page.
func (d *DB) CreateToken(ctx context.Context, m Member, machine Caller, token string, r api.TokenRequest) (issued api.Issued, err error) {
	c := Caller{Kind: check.Agent, Name: label(r.Name), PublicKey: r.PublicKey, UserID: m.ID, OrgID: m.OrgID, ReadOnly: r.ReadOnly}
	if c.Name == "" {
		return issued, api.Refuse(api.Invalid, "a token needs a name")
	}
	if r.Days < 1 || r.Days > api.MaxTokenDays {
		return issued, api.Refuse(api.Invalid, "a token lasts from 1 to %d days", api.MaxTokenDays)
	}
	err = d.act(ctx, m, func(t *tx, m Member) (err error) {
		if machine.ID != 0 { // it may have been revoked while it waited for the lock
			if err := t.stillAdmitted(machine); err != nil {
				return err
			}
		}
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
		t.Exec(`UPDATE credentials SET made_on = $1 WHERE id = $2`, machine.ID, issued.ID)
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

// Revoked says what revoking did besides.
type Revoked struct {
	// Tokens counts the agent tokens that went with a machine, and Passes the passes withdrawn.
	Tokens, Passes int64
}

// Revoke ends an agent token, or for check.Person a machine's place in this one
// organization, and withdraws its passes there.
func (d *DB) Revoke(ctx context.Context, m Member, kind check.RunnerKind, id int64) (revoked Revoked, err error) {
	err = d.act(ctx, m, func(t *tx, m Member) error {
		found, err := db.One(t, tokenFields, selectRevocable+`AND c.id = $6`, t.now.UnixMilli(), m.OrgID, kind, m.ID, m.Admin(), id)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "%s has no token %d that you may revoke", m.Org, id))
		}
		if kind == check.Person {
			t.Exec(`INSERT INTO barred_machines (org_id, credential_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, m.OrgID, id)
			revoked = t.cutOffMachine(m, id, found.Name, found.Owner)
			return nil
		}
		t.Exec(`UPDATE credentials SET state = 'revoked' WHERE id = $1`, id)
		revoked.Passes = t.withdraw(m.OrgID, `credential_id = $2`, id)
		t.audit(m, "token.revoke", "%s (%d) of %s; passes withdrawn: %d", found.Name, id, found.Owner, revoked.Passes)
		return nil
	})
	return revoked, err
}

// madeOnMachine selects the agent tokens of the organization $1 that the machine $2 made. Where
// a token's machine wasn't kept, it may have been any that its owner had signed in by then.
const madeOnMachine = `SELECT a.id FROM credentials a JOIN credentials machine ON machine.id = $2 AND machine.user_id = a.user_id
	WHERE a.org_id = $1 AND a.kind = 'agent' AND (a.made_on = machine.id OR a.made_on IS NULL AND a.id > machine.id)`

// cutOffMachine revokes the agent tokens that a machine made in m's organization, and withdraws their passes and its own.
func (t *tx) cutOffMachine(m Member, id int64, name, owner string) (revoked Revoked) {
	revoked.Tokens = t.Exec(`UPDATE credentials SET state = 'revoked' WHERE state <> 'revoked' AND id IN (`+madeOnMachine+`)`, m.OrgID, id)
	revoked.Passes = t.withdraw(m.OrgID, `credential_id IN (SELECT CAST($2 AS BIGINT) UNION `+madeOnMachine+`)`, id)
	t.audit(m, "machine.revoke", "%s (%d) of %s; agent tokens revoked: %d; passes withdrawn: %d",
		name, id, owner, revoked.Tokens, revoked.Passes)
	return revoked
}

// OwnMachines lists the machines that a person signed in from.
func (d *DB) OwnMachines(ctx context.Context, user User) ([]api.TokenInfo, error) {
	return db.All(d.sql.Read(ctx), tokenFields, selectTokens+`WHERE c.kind = 'person' AND c.user_id = $3 ORDER BY c.id DESC`,
		d.Now().UnixMilli(), 0, user.ID)
}

// RevokeOwnMachine ends a machine's token, and cuts it off in every organization.
func (d *DB) RevokeOwnMachine(ctx context.Context, user User, id int64) (revoked Revoked, err error) {
	err = d.changeAccess(ctx, func(t *tx) error {
		memberships, err := t.lockMemberships(user.ID)
		if err != nil {
			return err
		}
		name, err := db.One(t, db.Column[string],
			`UPDATE credentials SET state = 'revoked' WHERE id = $1 AND user_id = $2 AND kind = 'person' RETURNING name`, id, user.ID)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "you have no such machine"))
		}
		for _, m := range memberships {
			here := t.cutOffMachine(m, id, name, user.Name)
			revoked.Tokens += here.Tokens
			revoked.Passes += here.Passes
		}
		return nil
	})
	return revoked, err
}
