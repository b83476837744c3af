package state

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const invitationLife = 7 * 24 * time.Hour

// Invitation is a link that works once, for whoever holds it.
type Invitation struct {
	ID, OrgID int64
	// Org is empty in the link that makes the server's first account.
	Org       string
	Role      Role
	Note      string
	ExpiresAt time.Time
}

const selectInvitations = `SELECT i.id, coalesce(o.id, 0), coalesce(o.name, ''), i.role, i.note, i.expires_at
	FROM invitations i LEFT JOIN orgs o ON o.id = i.org_id WHERE i.expires_at > $1 `

func invitationFields(i *Invitation) []any {
	return []any{&i.ID, &i.OrgID, &i.Org, &i.Role, &i.Note, db.Millis(&i.ExpiresAt)}
}

func (t *tx) invite(orgID, userID int64, role Role, note string) string {
	secret := rand.Text()
	t.Exec(`INSERT INTO invitations (hash, org_id, role, note, created_by, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		hash(secret), db.Optional(orgID), role, note, db.Optional(userID), t.now.Add(invitationLife).UnixMilli())
	return secret
}

// InviteFirstUser returns the secret of a link that makes the first account,
// or "" if there is one. That account ends all such links.
func (d *DB) InviteFirstUser(ctx context.Context) (secret string, err error) {
	err = d.changeAccess(ctx, func(t *tx) error {
		users, err := db.All(t, db.Column[int64], `SELECT id FROM users LIMIT 1`)
		if len(users) == 0 {
			secret = t.invite(0, 0, RoleOwner, "")
		}
		return err
	})
	return secret, err
}

// Invite returns the secret of a new invitation. note says whom it is for.
func (d *DB) Invite(ctx context.Context, m Member, role Role, note string) (secret string, err error) {
	err = d.act(ctx, m, func(t *tx, m Member) error {
		if !m.Manages(role) {
			return cantGrant(role)
		}
		secret = t.invite(m.OrgID, m.ID, role, label(note))
		t.audit(m, "invitation.create", "%s, as %s", label(note), role)
		return nil
	})
	return secret, err
}

func spentInvitation() error {
	return api.Refuse(api.NotFound, "this link was used, was cancelled or has expired").Advise("Ask for a new one")
}

func invitationBySecret(q db.Querier, secret string, now time.Time) (Invitation, error) {
	i, err := db.One(q, invitationFields, selectInvitations+`AND i.hash = $2`, now.UnixMilli(), hash(secret))
	return i, db.OrElse(err, spentInvitation())
}

// Invitation finds an open invitation.
func (d *DB) Invitation(ctx context.Context, secret string) (Invitation, error) {
	return invitationBySecret(d.sql.Read(ctx), secret, d.Now())
}

// Invitations lists the open invitations, for admins.
func (d *DB) Invitations(ctx context.Context, m Member) ([]Invitation, error) {
	if !m.Admin() {
		return nil, nil
	}
	return db.All(d.sql.Read(ctx), invitationFields, selectInvitations+`AND o.id = $2 ORDER BY i.id`, d.Now().UnixMilli(), m.OrgID)
}

// CancelInvitation ends an invitation.
func (d *DB) CancelInvitation(ctx context.Context, m Member, id int64) error {
	return d.administer(ctx, m, func(t *tx) error {
		note, err := db.One(t, db.Column[string], `DELETE FROM invitations WHERE org_id = $1 AND id = $2 RETURNING note`, m.OrgID, id)
		if err != nil {
			return db.OrElse(err, spentInvitation())
		}
		t.audit(m, "invitation.cancel", "%s", note)
		return nil
	})
}

// Accept adds someone who has an account to the invitation's organization.
func (d *DB) Accept(ctx context.Context, user User, secret string) error {
	return d.changeAccess(ctx, func(t *tx) error { return t.accept(user, secret) })
}

func (t *tx) accept(user User, secret string) error {
	i, err := invitationBySecret(t, secret, t.now)
	if err != nil {
		return err
	}
	t.lockOrg(i.OrgID)
	if t.Exec(`DELETE FROM invitations WHERE id = $1`, i.ID) == 0 {
		return spentInvitation()
	}
	if i.OrgID == 0 {
		return nil
	}
	if t.Exec(`INSERT INTO members (org_id, user_id, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, i.OrgID, user.ID, i.Role) == 0 {
		return api.Refuse(api.Conflict, "you are a member of %s already", i.Org).Advise("The link still works for someone else")
	}
	t.audit(Member{User: user, OrgID: i.OrgID}, "member.join", "as %s, by the invitation for %s", i.Role, i.Note)
	return nil
}

// cancelInvitationsBeyond ends the open invitations that m made and could no longer make.
// They would be a way back to the role that m had.
func (t *tx) cancelInvitationsBeyond(m Member) (cancelled int64) {
	for _, role := range Roles() {
		if !m.Manages(role) {
			cancelled += t.Exec(`DELETE FROM invitations WHERE org_id = $1 AND created_by = $2 AND role = $3 AND expires_at > $4`,
				m.OrgID, m.ID, role, t.now.UnixMilli())
		}
	}
	return cancelled
}
