package state

import (
	"context"
	"strings"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const maxOrgName = 40

// Role is what a member may do.
type Role string

// The roles. Admins manage settings, members and results; owners also manage owners.
const (
	RoleMember Role = "member"
	RoleAdmin  Role = "admin"
	RoleOwner  Role = "owner"
)

// rank is 0 for anything that isn't a role.
func (r Role) rank() int {
	return map[Role]int{RoleMember: 1, RoleAdmin: 2, RoleOwner: 3}[r]
}

// Member is a person in one organization. Methods that take one reach nothing
// outside that organization.
type Member struct {
	User
	OrgID int64
	Org   string
	Role  Role
}

// Admin reports whether m is an admin or an owner.
func (m Member) Admin() bool { return m.Role.rank() >= RoleAdmin.rank() }

// Manages reports whether m may grant a role, and change those who hold it.
func (m Member) Manages(role Role) bool {
	return m.Admin() && role.rank() > 0 && role.rank() <= m.Role.rank()
}

func (m Member) needAdmin() error {
	if !m.Admin() {
		return api.Refuse(api.Forbidden, "only an admin of %s can do that", m.Org)
	}
	return nil
}

const selectMembers = `SELECT ` + userColumns + `, o.id, o.name, m.role
	FROM members m JOIN users u ON u.id = m.user_id JOIN orgs o ON o.id = m.org_id `

func memberFields(m *Member) []any { return append(userFields(&m.User), &m.OrgID, &m.Org, &m.Role) }

// notMember doesn't say whether the organization exists.
func notMember(org string) error {
	return api.Refuse(api.NotFound, "this account isn't a member of %s", label(org)).Advise("Ask one of its admins for an invitation")
}

// Member returns a user's place in an organization.
func (d *DB) Member(ctx context.Context, userID int64, org string) (Member, error) {
	m, err := db.One(d.sql.Read(ctx), memberFields, selectMembers+`WHERE u.id = $1 AND o.name = $2`, userID, org)
	return m, db.OrElse(err, notMember(org))
}

// Memberships lists a user's organizations.
func (d *DB) Memberships(ctx context.Context, userID int64) ([]Member, error) {
	return db.All(d.sql.Read(ctx), memberFields, selectMembers+`WHERE u.id = $1 ORDER BY o.name`, userID)
}

// Members lists everyone in m's organization.
func (d *DB) Members(ctx context.Context, m Member) ([]Member, error) {
	return db.All(d.sql.Read(ctx), memberFields, selectMembers+`WHERE o.id = $1 ORDER BY u.name, u.id`, m.OrgID)
}

// act runs change with m's organization locked. It gives change the member as
// they are under the lock, so that a role that was just lost can't be used.
func (d *DB) act(ctx context.Context, m Member, change func(*tx, Member) error) error {
	return d.changeAccess(ctx, func(t *tx) error {
		t.lockOrg(m.OrgID)
		current, err := t.member(m.OrgID, m.ID)
		if err != nil {
			return db.OrElse(err, notMember(m.Org))
		}
		return change(t, current)
	})
}

// administer is act for what only admins may do.
func (d *DB) administer(ctx context.Context, m Member, change func(*tx) error) error {
	return d.act(ctx, m, func(t *tx, m Member) error {
		if err := m.needAdmin(); err != nil {
			return err
		}
		return change(t)
	})
}

func (t *tx) member(orgID, userID int64) (Member, error) {
	return db.One(t, memberFields, selectMembers+`WHERE o.id = $1 AND u.id = $2`, orgID, userID)
}

// CreateOrg makes an organization that user owns.
func (d *DB) CreateOrg(ctx context.Context, user User, name string) (Member, error) {
	m := Member{User: user, Org: strings.ToLower(strings.TrimSpace(name)), Role: RoleOwner}
	if m.Org == "" || len(m.Org) > maxOrgName || strings.Trim(m.Org, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return m, api.Refuse(api.Invalid, "an organization's name is up to %d of a-z, 0-9, _ and -", maxOrgName)
	}
	err := d.changeAccess(ctx, func(t *tx) (err error) {
		m.OrgID, err = db.One(t, db.Column[int64],
			`INSERT INTO orgs (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id`, m.Org, t.now.UnixMilli())
		if err != nil {
			return db.OrElse(err, api.Refuse(api.Conflict, "the name %s is taken", m.Org).
				Advise("If that is your team, ask one of its admins for an invitation"))
		}
		t.Exec(`INSERT INTO members (org_id, user_id, role) VALUES ($1, $2, $3)`, m.OrgID, m.ID, m.Role)
		t.audit(m, "organization.create", "%s", m.Org)
		return nil
	})
	return m, err
}

// changeMember runs change on a member whom m manages, or on m if mayBeSelf,
// and refuses if the organization is left without an owner.
func (d *DB) changeMember(ctx context.Context, m Member, userID int64, mayBeSelf bool, change func(*tx, Member, Member) error) error {
	return d.act(ctx, m, func(t *tx, m Member) error {
		other, err := t.member(m.OrgID, userID)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "%s has no such member", m.Org))
		}
		if !m.Manages(other.Role) && (!mayBeSelf || other.ID != m.ID) {
			return api.Refuse(api.Forbidden, "your role doesn't let you change %s's membership", other.Name)
		}
		if err := change(t, m, other); err != nil {
			return err
		}
		// Their open invitations would be a way back to the role that they had.
		t.Exec(`DELETE FROM invitations WHERE org_id = $1 AND created_by = $2`, m.OrgID, userID)
		_, err = db.One(t, db.Column[int64], `SELECT user_id FROM members WHERE org_id = $1 AND role = 'owner'`, m.OrgID)
		return db.OrElse(err, api.Refuse(api.Conflict, "%s would have no owner", m.Org).Advise("Make someone else an owner first"))
	})
}

// SetRole changes a member's role.
func (d *DB) SetRole(ctx context.Context, m Member, userID int64, role Role) error {
	return d.changeMember(ctx, m, userID, false, func(t *tx, m, other Member) error {
		if !m.Manages(role) {
			return cantGrant(role)
		}
		t.Exec(`UPDATE members SET role = $1 WHERE org_id = $2 AND user_id = $3`, role, m.OrgID, userID)
		t.audit(m, "member.role", "%s, from %s to %s", other.Email, other.Role, role)
		return nil
	})
}

func cantGrant(role Role) error {
	return api.Refuse(api.Forbidden, "your role doesn't let you make someone %q", label(string(role)))
}

// RemoveMember removes a member, revokes their agent tokens, and withdraws the
// passes of both. Anyone may remove themselves.
func (d *DB) RemoveMember(ctx context.Context, m Member, userID int64) error {
	return d.changeMember(ctx, m, userID, true, func(t *tx, m, other Member) error {
		t.Exec(`DELETE FROM members WHERE org_id = $1 AND user_id = $2`, m.OrgID, userID)
		t.Exec(`UPDATE credentials SET state = 'revoked' WHERE org_id = $1 AND user_id = $2`, m.OrgID, userID)
		withdrawn := t.withdraw(m.OrgID, `credential_id IN (SELECT id FROM credentials WHERE user_id = $2)`, userID)
		t.audit(m, "member.remove", "%s; passes withdrawn: %d", other.Email, withdrawn)
		return nil
	})
}
