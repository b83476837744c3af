package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Role is what a member may do.
type Role string

// The roles. Admins manage settings, members and results; owners also manage owners.
const (
	RoleMember Role = "member"
	RoleAdmin  Role = "admin"
	RoleOwner  Role = "owner"
)

// Roles lists the roles, from the least to the most.
func Roles() []Role { return []Role{RoleMember, RoleAdmin, RoleOwner} }

// rank is 0 for anything that isn't a role.
func (r Role) rank() int { return slices.Index(Roles(), r) + 1 }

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

// Owner reports whether m is an owner.
func (m Member) Owner() bool { return m.Role == RoleOwner }

func (m Member) needOwner() error {
	if !m.Owner() {
		return api.Refuse(api.Forbidden, "only an owner of %s can do that", m.Org)
	}
	return nil
}

const selectMembers = `SELECT ` + userColumns + `, o.id, o.name, m.role
	FROM members m JOIN users u ON u.id = m.user_id JOIN orgs o ON o.id = m.org_id `

func memberFields(m *Member) []any { return append(userFields(&m.User), &m.OrgID, &m.Org, &m.Role) }

// notMember doesn't say whether the organization exists.
func notMember(org string) error {
	return api.Refuse(api.NotFound, "this account isn't a member of %s", label(org)).
		Advise("Check its name, or ask one of its admins for an invitation")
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

// CreateOrg makes an organization that user owns, unless they own one of that name already.
func (d *DB) CreateOrg(ctx context.Context, user User, typed string) (Member, error) {
	name, err := orgName(typed)
	if err != nil {
		return Member{}, err
	}
	m := Member{User: user, Org: name, Role: RoleOwner}
	err = d.changeAccess(ctx, func(t *tx) error {
		own, err := db.All(t, memberFields, selectMembers+`WHERE u.id = $1 AND o.name = $2 AND m.role = 'owner'`, user.ID, name)
		if len(own) > 0 {
			m = own[0]
			return nil
		}
		if err := cmp.Or(err, t.claimOrgName(user, name)); err != nil {
			return err
		}
		m.OrgID, err = db.One(t, db.Column[int64],
			`INSERT INTO orgs (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id`, name, t.now.UnixMilli())
		if err != nil {
			return db.OrElse(err, nameTaken(name))
		}
		t.Exec(`INSERT INTO members (org_id, user_id, role) VALUES ($1, $2, $3)`, m.OrgID, m.ID, m.Role)
		t.audit(m, "organization.create", "%s", name)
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
		_, err = db.One(t, db.Column[int64], `SELECT user_id FROM members WHERE org_id = $1 AND role = 'owner'`, m.OrgID)
		return db.OrElse(err, api.Refuse(api.Conflict, "%s would have no owner", m.Org).Advise("Make someone else an owner first"))
	})
}

// SetRole changes a member's role. It returns how many of their open invitations that cancelled.
func (d *DB) SetRole(ctx context.Context, m Member, userID int64, role Role) (cancelled int64, err error) {
	err = d.changeMember(ctx, m, userID, false, func(t *tx, m, other Member) error {
		before := other.Role
		if !m.Manages(role) {
			return cantGrant(role)
		}
		if role == before {
			return nil
		}
		other.Role = role
		t.Exec(`UPDATE members SET role = $1 WHERE org_id = $2 AND user_id = $3`, role, m.OrgID, userID)
		cancelled = t.cancelInvitationsBeyond(other)
		t.audit(m, "member.role", "%s, from %s to %s; invitations cancelled: %d", other.Email, before, role, cancelled)
		return nil
	})
	return cancelled, err
}

func cantGrant(role Role) error {
	return api.Refuse(api.Forbidden, "your role doesn't let you make someone %q", label(string(role)))
}

// RemoveMember removes a member, revokes their agent tokens, and withdraws the
// passes of both. Anyone may remove themselves.
func (d *DB) RemoveMember(ctx context.Context, m Member, userID int64) error {
	return d.changeMember(ctx, m, userID, true, func(t *tx, m, other Member) error {
		t.Exec(`DELETE FROM members WHERE org_id = $1 AND user_id = $2`, m.OrgID, userID)
		other.Role = ""
		cancelled := t.cancelInvitationsBeyond(other)
		t.Exec(`UPDATE credentials SET state = 'revoked' WHERE org_id = $1 AND user_id = $2`, m.OrgID, userID)
		withdrawn := t.withdraw(m.OrgID, `credential_id IN (SELECT id FROM credentials WHERE user_id = $2)`, userID)
		t.audit(m, "member.remove", "%s; passes withdrawn: %d; invitations cancelled: %d", other.Email, withdrawn, cancelled)
		return nil
	})
}

// lockMemberships locks each organization of a person. It comes before locking a token's row, as in recording.
func (t *tx) lockMemberships(userID int64) ([]Member, error) {
	memberships, err := db.All(t, memberFields, selectMembers+`WHERE u.id = $1 ORDER BY o.id`, userID)
	for _, m := range memberships {
		t.lockOrg(m.OrgID)
	}
	return memberships, err
}
