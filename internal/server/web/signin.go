package web

import (
	"net/url"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

const ssoCookie = "hushrun_sso"

// local returns next if it is a path on this server, and else the home page.
// The path has no dot segments, which a redirect would clean into another start.
func local(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") ||
		strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || strings.Contains(next, "/.") {
		return "/"
	}
	return next
}

func (s *site) guess(p *page) error { return s.Guesses.Allow(auth.Address(p.Request, s.BehindProxy)) }

func (s *site) signInPage(p *page) error {
	return s.render(p, "signin", struct{ SSO, OpenSignup bool }{s.SSO != nil, s.OpenSignup})
}

func (s *site) signIn(p *page) error {
	user, err := s.DB.UserByEmail(p.Context(), p.PostFormValue("email"))
	if err != nil && !api.Is(err, api.NotFound) {
		return err
	}
	if err := s.checkPassword(p, p.PostFormValue("email"), p.PostFormValue("password"), user.PasswordHash); err != nil {
		return err
	}
	return s.startSession(p, user, p.FormValue("next"))
}

func (s *site) checkPassword(p *page, email, password, hash string) error {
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

func (s *site) startSession(p *page, user state.User, next string) error {
	secret, err := s.DB.StartSession(p.Context(), user)
	if err == nil {
		s.setCookie(p, sessionCookie, secret, state.SessionLife)
	}
	return p.then(local(next), err)
}

func (s *site) signOut(p *page) error {
	s.setCookie(p, sessionCookie, "", -time.Hour)
	return p.then("/signin", s.DB.EndSession(p.Context(), s.cookie(p, sessionCookie)))
}

// invitation returns the invitation that lets someone make an account. With
// open sign-up none is needed.
func (s *site) invitation(p *page, secret string) (state.Invitation, error) {
	switch {
	case secret != "":
		return s.DB.Invitation(p.Context(), secret)
	case !s.OpenSignup:
		return state.Invitation{}, api.Refuse(api.Forbidden, "accounts on this server are by invitation").
			Advise("Ask an admin of your organization for a link")
	}
	return state.Invitation{}, nil
}

func (s *site) joinPage(p *page) error {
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

func (s *site) join(p *page) error {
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

func (s *site) needSSO() error {
	if s.SSO == nil {
		return api.Refuse(api.NotFound, "this server has no single sign-on")
	}
	return nil
}

func (s *site) startSSO(p *page) error {
	if err := s.needSSO(); err != nil {
		return err
	}
	attempt := auth.NewAttempt()
	s.setCookie(p, ssoCookie, url.Values{
		"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier},
		"next": {p.FormValue("next")}, "invitation": {p.FormValue("invitation")},
	}.Encode(), 15*time.Minute)
	return p.then(s.SSO.URL(p.Context(), attempt))
}

// finishSSO goes by the provider's subject alone. Nobody checks the addresses
// of accounts here, so an equal address proves nothing.
func (s *site) finishSSO(p *page) error {
	if err := s.needSSO(); err != nil {
		return err
	}
	kept, _ := url.ParseQuery(s.cookie(p, ssoCookie)) // a damaged cookie has no state
	s.setCookie(p, ssoCookie, "", -time.Hour)
	attempt := auth.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	vouched, err := s.SSO.Finish(p.Context(), attempt, p.FormValue("state"), p.FormValue("code"))
	if err != nil {
		return err
	}
	if p.User.ID != 0 {
		return p.then("/account", s.DB.LinkSubject(p.Context(), p.User, vouched.Subject))
	}
	secret := kept.Get("invitation")
	next := kept.Get("next")
	user, err := s.DB.UserBySubject(p.Context(), vouched.Subject)
	switch {
	case api.Is(err, api.NotFound):
		var invitation state.Invitation
		invitation, err = s.invitation(p, secret)
		if err == nil {
			next = landing(invitation, next)
			user, err = s.DB.CreateUser(p.Context(), vouched, secret)
		}
	case secret != "":
		next = "/join/" + url.PathEscape(secret) // where they can accept it
	}
	if err != nil {
		return err
	}
	return s.startSession(p, user, next)
}
