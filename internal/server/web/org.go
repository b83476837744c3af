package web

import (
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/server/state"
)

func (s *Site) membersPage(p *page) error {
	members, membersErr := s.DB.Members(p.Context(), p.Member)
	invitations, invitationsErr := s.DB.Invitations(p.Context(), p.Member)
	if err := errors.Join(membersErr, invitationsErr); err != nil {
		return err
	}
	roles := slices.DeleteFunc(state.Roles(), func(r state.Role) bool { return !p.Member.Manages(r) })
	members, more := ranked(p, "from", sought(p, members, func(m state.Member) string { return m.Name + " " + m.Email }))
	return s.render(p, "members", struct {
		Members     []state.Member
		Invitations []state.Invitation
		Roles       []state.Role
		Pager       pager
	}{members, invitations, roles, more})
}

func (s *Site) invite(p *page) error {
	secret, err := s.DB.Invite(p.Context(), p.Member, state.Role(p.PostFormValue("role")), p.PostFormValue("note"))
	if err == nil {
		s.leaveNotice(p, p.path, notice{Secret: s.Origin + "/join/" + secret})
	}
	return p.then(p.path, err)
}

func (s *Site) cancelInvitation(p *page) error {
	return s.done(p, s.DB.CancelInvitation(p.Context(), p.Member, p.id("id")), p.path, "The invitation is cancelled.")
}

func (s *Site) setRole(p *page) error {
	role := state.Role(p.PostFormValue("role"))
	cancelled, err := s.DB.SetRole(p.Context(), p.Member, p.id("id"), role)
	if cancelled == 0 {
		return s.done(p, err, p.path, "The role is %s.", role)
	}
	return s.done(p, err, p.path, "The role is %s. That cancelled %s.", role, count(cancelled, "open invitation", "open invitations"))
}

func (s *Site) removeMember(p *page) error {
	err := s.DB.RemoveMember(p.Context(), p.Member, p.id("id"))
	if p.id("id") == p.User.ID {
		return s.done(p, err, "/orgs", "You have left %s.", p.Member.Org)
	}
	return s.done(p, err, p.path, "The member is removed.")
}

func (s *Site) orgSettingsPage(p *page) error { return s.render(p, "org-settings", s.Origin) }

func (s *Site) renameOrg(p *page) error {
	name, err := s.DB.RenameOrg(p.Context(), p.Member, p.PostFormValue("name"))
	return s.done(p, err, "/o/"+name+"/settings", "The backend is now %s/o/%s.", s.Origin, name)
}

func (s *Site) deleteOrg(p *page) error {
	return s.done(p, s.DB.DeleteOrg(p.Context(), p.Member, p.PostFormValue("typed")), "/orgs", "%s is deleted.", p.Member.Org)
}

func (s *Site) auditPage(p *page) error {
	acts, err := s.DB.Audit(p.Context(), p.Member, p.below("before"))
	if err != nil {
		return err
	}
	return s.render(p, "audit", struct {
		Acts  []state.Act
		Pager pager
	}{acts, older(p, "before", acts, func(a state.Act) int64 { return a.ID })})
}
