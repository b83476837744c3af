package web

import (
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/server/state"
)

func (s *site) membersPage(p *page) error { return s.showMembers(p, "") }

// showMembers shows the members, and the link of an invitation that was just made.
func (s *site) showMembers(p *page, link string) error {
	members, membersErr := s.DB.Members(p.Context(), p.Member)
	invitations, invitationsErr := s.DB.Invitations(p.Context(), p.Member)
	if err := errors.Join(membersErr, invitationsErr); err != nil {
		return err
	}
	roles := []state.Role{state.RoleMember, state.RoleAdmin, state.RoleOwner}
	roles = slices.DeleteFunc(roles, func(r state.Role) bool { return !p.Member.Manages(r) })
	p.path = p.Org() + "/members"
	members, more := ranked(p, "from", sought(p, members, func(m state.Member) string { return m.Name + " " + m.Email }))
	return s.render(p, "members", struct {
		Members     []state.Member
		Invitations []state.Invitation
		Roles       []state.Role
		Link        string
		Pager       pager
	}{members, invitations, roles, link, more})
}

func (s *site) invite(p *page) error {
	secret, err := s.DB.Invite(p.Context(), p.Member, state.Role(p.PostFormValue("role")), p.PostFormValue("note"))
	if err != nil {
		return err
	}
	return s.showMembers(p, s.Origin+"/join/"+secret)
}

func (s *site) cancelInvitation(p *page) error {
	return p.then(p.Org()+"/members", s.DB.CancelInvitation(p.Context(), p.Member, p.id("id")))
}

func (s *site) setRole(p *page) error {
	return p.then(p.Org()+"/members", s.DB.SetRole(p.Context(), p.Member, p.id("id"), state.Role(p.PostFormValue("role"))))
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
		Acts  []state.Act
		Pager pager
	}{acts, older(p, acts, func(a state.Act) int64 { return a.ID })})
}
