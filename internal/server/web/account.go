package web

import (
	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/team/api"
)

// homePage takes someone who has one organization straight to it.
func (s *Site) homePage(p *page) error {
	memberships, err := s.DB.Memberships(p.Context(), p.User.ID)
	if len(memberships) == 1 {
		return p.then("/o/"+memberships[0].Org, err)
	}
	return p.then("/orgs", err)
}

func (s *Site) orgsPage(p *page) error {
	memberships, err := s.DB.Memberships(p.Context(), p.User.ID)
	if err != nil {
		return err
	}
	return s.render(p, "orgs", memberships)
}

func (s *Site) createOrg(p *page) error {
	if err := s.guess(p); err != nil {
		return err
	}
	m, err := s.DB.CreateOrg(p.Context(), p.User, p.PostFormValue("org"))
	return p.then("/o/"+m.Org, err)
}

func (s *Site) accountPage(p *page) error {
	machines, err := s.DB.OwnMachines(p.Context(), p.User)
	if err != nil {
		return err
	}
	return s.render(p, "account", struct {
		Machines    []api.TokenInfo
		SSO         bool
		LinkProof   string
		MinPassword int
	}{machines, s.SSO != nil, s.linkProof(p), auth.MinPassword})
}

// changePassword can't give a password to an account of single sign-on, which
// would keep it open after the provider has closed it.
func (s *Site) changePassword(p *page) error {
	if err := s.checkPassword(p, p.User.Email, p.PostFormValue("current"), p.User.PasswordHash); err != nil {
		return err
	}
	hash, err := s.passwords.Hash(p.PostFormValue("password"))
	if err != nil {
		return err
	}
	if err := s.DB.SetPassword(p.Context(), p.User, hash); err != nil {
		return err
	}
	return s.done(p, s.newSession(p, p.User), p.path, "Your password is changed, and other browsers are signed out.")
}

func (s *Site) signOutOtherBrowsers(p *page) error {
	if err := s.DB.EndSessions(p.Context(), p.User); err != nil {
		return err
	}
	return s.done(p, s.newSession(p, p.User), p.path, "Other browsers are signed out.")
}

func (s *Site) revokeOwnMachine(p *page) error {
	revoked, err := s.DB.RevokeOwnMachine(p.Context(), p.User, p.id("id"))
	return s.revoked(p, revoked, err)
}
