package web

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

const ssoCookie = "hushrun_sso"

func (s *Site) needSSO() error {
	if s.SSO == nil {
		return api.Refuse(api.NotFound, "this server has no single sign-on")
	}
	return nil
}

// linkProof is in the account page's link to the provider. No other page has it, and no other site can guess it.
func (s *Site) linkProof(p *page) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("link single sign-on "+s.cookie(p, sessionCookie))))
}

// mayLink refuses unless the link was asked for on the account page of the session that the browser has now.
func (s *Site) mayLink(p *page, proof string) error {
	if p.User.ID == 0 || proof != s.linkProof(p) {
		return api.Refuse(api.Forbidden, "nothing was linked").Advise("Start again from your account's page")
	}
	return nil
}

// providerFault logs why the provider couldn't be used, and tells the person that much.
func (s *Site) providerFault(err error) error {
	if _, isRefusal := errors.AsType[*api.Error](err); isRefusal {
		return err
	}
	s.Log.Error("single sign-on failed", "error", err)
	return api.Refuse(api.Unavailable, "the single sign-on provider didn't answer as it should").
		Advise("Try again later, or use a password. The server's log has the cause")
}

func (s *Site) startSSO(p *page) error {
	if err := s.needSSO(); err != nil {
		return err
	}
	link := p.FormValue("link")
	if link != "" {
		if err := s.mayLink(p, link); err != nil {
			return err
		}
	}
	attempt := auth.NewAttempt()
	// A session at the provider may be that of whoever used this browser before.
	address, err := s.SSO.URL(p.Context(), attempt, link != "")
	if err != nil {
		return s.providerFault(err)
	}
	s.setCookie(p, ssoCookie, url.Values{
		"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier},
		"next": {p.FormValue("next")}, "invitation": {p.FormValue("invitation")}, "link": {link},
	}.Encode(), 15*time.Minute)
	return p.redirect(address)
}

// finishSSO goes by the provider's subject alone. Nobody checks the addresses
// of accounts here, so an equal address proves nothing.
func (s *Site) finishSSO(p *page) error {
	if err := s.needSSO(); err != nil {
		return err
	}
	kept, _ := url.ParseQuery(s.cookie(p, ssoCookie)) // a damaged cookie has no state
	s.setCookie(p, ssoCookie, "", -time.Hour)
	attempt := auth.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	vouched, err := s.SSO.Finish(p.Context(), attempt, p.FormValue("state"), p.FormValue("code"))
	switch {
	case err != nil:
		err = s.providerFault(err)
	case kept.Get("link") != "":
		err = s.linkSSO(p, kept.Get("link"), vouched)
	default:
		err = s.signInVouched(p, vouched, kept.Get("invitation"), kept.Get("next"))
	}
	if refusal, isRefusal := errors.AsType[*api.Error](err); isRefusal {
		return s.backToStart(p, kept, refusal)
	}
	return err
}

// backToStart shows a refusal on the page where an attempt began, since the provider's address works only once.
func (s *Site) backToStart(p *page, attempt url.Values, refusal *api.Error) error {
	start := url.URL{Path: "/signin"}
	switch {
	case attempt.Get("link") != "" && p.User.ID != 0:
		start.Path = "/account"
	case attempt.Get("invitation") != "":
		start.Path = "/join/" + attempt.Get("invitation")
	}
	if next := attempt.Get("next"); next != "" {
		start.RawQuery = url.Values{"next": {next}}.Encode()
	}
	s.leaveNotice(p, start.Path, notice{Problem: refusal.Error()})
	return p.redirect(local(start.String()))
}

// signInVouched signs in whom the provider named, whoever was signed in before. A newcomer gets an account.
func (s *Site) signInVouched(p *page, vouched state.User, secret, next string) error {
	user, err := s.DB.UserBySubject(p.Context(), vouched.Subject)
	if api.Is(err, api.NotFound) {
		return s.joinVouched(p, vouched, secret, next)
	}
	if err != nil {
		return err
	}
	if secret != "" {
		next = "/join/" + url.PathEscape(secret) // where they can accept it
	}
	return s.startSession(p, user, next)
}

func (s *Site) joinVouched(p *page, vouched state.User, secret, next string) error {
	if secret == "" && !s.OpenSignup {
		return api.Refuse(api.Forbidden, "no account here is linked to %s", identity(vouched)).
			Advise("If you have an account, sign in with its password, and link single sign-on on its page. " +
				"Otherwise, ask an admin of your organization for an invitation")
	}
	if vouched.Email == "" {
		return api.Refuse(api.Invalid, "the provider gave no email address, and an account needs one")
	}
	invitation, err := s.invitation(p, secret)
	if err != nil {
		return err
	}
	user, err := s.DB.CreateUser(p.Context(), vouched, secret)
	if err != nil {
		return err
	}
	return s.startSession(p, user, landing(invitation, next))
}

func identity(vouched state.User) string {
	return api.Printable(cmp.Or(vouched.Email, "the identity that you chose"), 254)
}

func (s *Site) linkSSO(p *page, proof string, vouched state.User) error {
	if err := s.mayLink(p, proof); err != nil {
		return err
	}
	err := s.DB.LinkSubject(p.Context(), p.User, vouched.Subject)
	return s.done(p, err, "/account", "Single sign-on is linked: %s can now sign in to this account.", identity(vouched))
}

// unlinkSSO asks for the password, so that nobody is left without a way in.
func (s *Site) unlinkSSO(p *page) error {
	if err := s.checkPassword(p, p.User.Email, p.PostFormValue("current"), p.User.PasswordHash); err != nil {
		return err
	}
	if err := s.DB.UnlinkSubject(p.Context(), p.User); err != nil {
		return err
	}
	return s.done(p, s.newSession(p, p.User), p.path, "Single sign-on is unlinked, and other browsers are signed out.")
}
