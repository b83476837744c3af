package web

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

const (
	maxForm       = 64 << 10
	sessionCookie = "hushrun_session"
	policy        = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)

// access is who may open a page. What a member's role allows is for db to say.
type access int

const (
	anyone access = iota
	signedIn
	member // of the organization in the path
)

// page is one request. Templates see its exported fields.
type page struct {
	*http.Request
	w http.ResponseWriter
	// User has the ID 0 when nobody is signed in.
	User   state.User
	Member state.Member
	// Repo is the repository in the path, if there is one.
	Repo state.Repository
	// path is the page's own, which isn't the request's when a form is shown again.
	path string
	// answer is written last, so that a slow browser holds up nobody's turn.
	answer []byte
	// Problem is why the form that was just sent was refused.
	Problem *api.Error
}

type handler func(*page) error

// view serves a page.
func (s *site) view(needs access, show handler) http.Handler { return s.form(needs, show, nil) }

// form serves an action. If it is refused, retry shows the form again with the reason.
func (s *site) form(needs access, act, retry handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		p := &page{Request: r, w: w, path: r.URL.Path}
		err := s.admit(p, needs)
		if err == nil {
			err = act(p)
			if retry != nil && errors.As(err, &p.Problem) {
				err = retry(p)
			}
		}
		s.fail(p, err)
		_, _ = w.Write(p.answer) // nobody is left to tell
	})
}

// report serves a page that adds up an organization's results. Few are made at
// once, so that they leave lookups half of the cores and of the connections.
func (s *site) report(show handler) http.Handler {
	return s.view(member, func(p *page) error {
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
		if p.Context().Err() != nil {
			return nil //nolint:nilerr // The browser left while it waited.
		}
		return show(p)
	})
}

var errSignIn = errors.New("nobody is signed in")

func (s *site) admit(p *page, needs access) (err error) {
	if s.crossOrigin.Check(p.Request) != nil {
		return api.Refuse(api.Forbidden, "this form was sent from another site")
	}
	p.Body = http.MaxBytesReader(p.w, p.Body, maxForm)
	if err := p.ParseForm(); err != nil {
		return api.Refuse(api.Invalid, "the form can't be read, or is over %d KiB", maxForm>>10)
	}
	for _, values := range p.Form {
		if text := strings.Join(values, " "); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return api.Refuse(api.Invalid, "the form holds something that isn't text")
		}
	}
	if secret := s.cookie(p, sessionCookie); secret != "" {
		p.User, err = s.DB.UserBySession(p.Context(), secret)
		if err != nil && !api.Is(err, api.NotFound) {
			return err
		}
	}
	switch {
	case needs != anyone && p.User.ID == 0:
		return errSignIn
	case needs == member:
		p.Member, err = s.DB.Member(p.Context(), p.User.ID, p.PathValue("org"))
		if err == nil && p.PathValue("repo") != "" {
			p.Repo, err = s.DB.Repository(p.Context(), p.Member, p.id("repo"))
		}
		return err
	}
	return nil
}

// fail ends a request that err stopped. A fault is logged, and not shown.
func (s *site) fail(p *page, err error) {
	switch {
	case err == nil:
		return
	case errors.Is(err, errSignIn) && p.Method == http.MethodPost:
		err = p.redirect("/signin")
	case errors.Is(err, errSignIn):
		err = p.redirect("/signin?next=" + url.QueryEscape(p.URL.RequestURI()))
	case errors.As(err, &p.Problem):
		err = s.render(p, "message", notice{Title: http.StatusText(p.Problem.Code.Status())})
	}
	if err != nil {
		s.Log.Error("request failed", "route", p.Pattern, "error", err)
		http.Error(p.w, "The server has a fault, which is in its log.", http.StatusServiceUnavailable)
	}
}

type notice struct{ Title, Text string }

func (p *page) redirect(to string) error {
	http.Redirect(p.w, p.Request, to, http.StatusSeeOther)
	return nil
}

// then redirects if an action succeeded.
func (p *page) then(to string, err error) error {
	if err != nil {
		return err
	}
	return p.redirect(to)
}

// id reads a number in the path. Nothing has the ID 0.
func (p *page) id(name string) int64 {
	id, _ := strconv.ParseInt(p.PathValue(name), 10, 64)
	return id
}

// cookieName takes, over HTTPS, the prefix that keeps sibling hosts from setting it.
func (s *site) cookieName(name string) string {
	if strings.HasPrefix(s.Origin, "https:") {
		return "__Host-" + name
	}
	return name
}

func (s *site) cookie(p *page, name string) string {
	cookie, err := p.Cookie(s.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie sets a cookie, or with a negative life deletes it.
func (s *site) setCookie(p *page, name, value string, life time.Duration) {
	http.SetCookie(p.w, &http.Cookie{
		Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		Secure: s.cookieName(name) != name, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
