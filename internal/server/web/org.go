package web

import (
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/server/db"
)

func (s *site) membersPage(p *page) error { return s.showMembers(p, "") }

// showMembers shows the members, and the link of an invitation that was just made.
func (s *site) showMembers(p *page, link string) error {
	members, membersErr := s.DB.Members(p.Context(), p.Member)
	invitations, invitationsErr := s.DB.Invitations(p.Context(), p.Member)
	if err := errors.Join(membersErr, invitationsErr); err != nil {
		return err
	}
	roles := slices.DeleteFunc([]db.Role{db.RoleMember, db.RoleAdmin, db.RoleOwner}, func(r db.Role) bool { return !p.Member.Manages(r) })
	p.path = p.Org() + "/members"
	members, more := ranked(p, "from", sought(p, members, func(m db.Member) string { return m.Name + " " + m.Email }))
	return s.render(p, "members", struct {
		Members     []db.Member
		Invitations []db.Invitation
		Roles       []db.Role
		Link        string
		Pager       pager
	}{members, invitations, roles, link, more})
}

func (s *site) invite(p *page) error {
	secret, err := s.DB.Invite(p.Context(), p.Member, db.Role(p.PostFormValue("role")), p.PostFormValue("note"))
	if err != nil {
		return err
	}
	return s.showMembers(p, s.Origin+"/join/"+secret)
}

func (s *site) cancelInvitation(p *page) error {
	return p.then(p.Org()+"/members", s.DB.CancelInvitation(p.Context(), p.Member, p.id("id")))
}

func (s *site) setRole(p *page) error {
	return p.then(p.Org()+"/members", s.DB.SetRole(p.Context(), p.Member, p.id("id"), db.Role(p.PostFormValue("role"))))
}

func (s *site) removeMember(p *page) error {
	next := p.Org() + "/members"
	if p.id("id") == p.User.ID {
		next = "/"
	}
	return p.then(next, s.DB.RemoveMember(p.Context(), p.Member, p.id("id")))
}

func (s *site) auditPage(p *page) error {
	acts, err := s.DB.Audit(p.Context(), p.Member, p.below("before"))
	if err != nil {
		return err
	}
	return s.render(p, "audit", struct {
		Acts  []db.Act
		Pager pager
	}{acts, older(p, acts, func(a db.Act) int64 { return a.ID })})
}
