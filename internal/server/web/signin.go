package web

import (
	"net/url"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// local returns next if it is a path on this server, and else the home page.
// The path has no dot segments, which a redirect would clean into another start.
func local(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") ||
		strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || strings.Contains(next, "/.") {
		return "/"
	}
	return next
}

func (s *Site) guess(p *page) error { return s.Guesses.Allow(auth.Address(p.Request, s.BehindProxy)) }

func (s *Site) signInPage(p *page) error {
	return s.render(p, "signin", struct{ SSO, OpenSignup bool }{s.SSO != nil, s.OpenSignup})
}

func (s *Site) signIn(p *page) error {
	user, err := s.DB.UserByEmail(p.Context(), p.PostFormValue("email"))
	if err != nil && !api.Is(err, api.NotFound) {
		return err
	}
	if err := s.checkPassword(p, p.PostFormValue("email"), p.PostFormValue("password"), user.PasswordHash); err != nil {
		return err
	}
	return s.startSession(p, user, p.FormValue("next"))
}

func (s *Site) checkPassword(p *page, email, password, hash string) error {
	if err := s.guess(p); err != nil {
		return err
	}
	if err := s.Guesses.Allow("account " + api.Printable(state.NormalEmail(email), 254)); err != nil {
		return err
	}
	if !s.passwords.Match(password, hash) {
		return api.Refuse(api.BadToken, "the email address or the password is wrong")
	}
	return nil
}

func (s *Site) startSession(p *page, user state.User, next string) error {
	return p.then(local(next), s.newSession(p, user))
}

// newSession signs the browser in, and ends the session that it had.
func (s *Site) newSession(p *page, user state.User) error {
	if p.User.ID != 0 {
		if err := s.DB.EndSession(p.Context(), s.cookie(p, sessionCookie)); err != nil {
			return err
		}
	}
	secret, err := s.DB.StartSession(p.Context(), user)
	if err == nil {
		s.setCookie(p, sessionCookie, secret, state.SessionLife)
	}
	return err
}

func (s *Site) signOut(p *page) error {
	s.setCookie(p, sessionCookie, "", -time.Hour)
	return p.then("/signin", s.DB.EndSession(p.Context(), s.cookie(p, sessionCookie)))
}

// invitation returns the invitation that lets someone make an account. With
// open sign-up none is needed.
func (s *Site) invitation(p *page, secret string) (state.Invitation, error) {
	switch {
	case secret != "":
		return s.DB.Invitation(p.Context(), secret)
	case !s.OpenSignup:
		return state.Invitation{}, api.Refuse(api.Forbidden, "accounts on this server are by invitation").
			Advise("Ask an admin of your organization for a link")
	}
	return state.Invitation{}, nil
}

func (s *Site) joinPage(p *page) error {
	invitation, err := s.invitation(p, p.PathValue("secret"))
	if err != nil {
		return err
	}
	if p.User.ID != 0 && invitation.Org == "" {
		return p.redirect("/")
	}
	return s.render(p, "join", struct {
		state.Invitation
		SSO         bool
		MinPassword int
	}{invitation, s.SSO != nil, auth.MinPassword})
}

func (s *Site) join(p *page) error {
	secret := p.PathValue("secret")
	invitation, err := s.invitation(p, secret)
	if err != nil {
		return err
	}
	next := landing(invitation, p.FormValue("next"))
	if p.User.ID != 0 {
		return p.then(local(next), s.DB.Accept(p.Context(), p.User, secret))
	}
	if err := s.guess(p); err != nil {
		return err
	}
	user := state.User{Email: p.PostFormValue("email"), Name: p.PostFormValue("name")}
	user.PasswordHash, err = s.passwords.Hash(p.PostFormValue("password"))
	if err != nil {
		return err
	}
	user, err = s.DB.CreateUser(p.Context(), user, secret)
	if err != nil {
		return err
	}
	return s.startSession(p, user, next)
}

func landing(invitation state.Invitation, next string) string {
	if invitation.Org != "" {
		return "/o/" + invitation.Org
	}
	return next
}
