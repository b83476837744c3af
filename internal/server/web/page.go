package web

import (
	"cmp"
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

// access is who may open a page. What a member's role allows is for package state to say.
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
	// status, if set, takes the place of Problem's or of 200.
	status int
	// Notice is what the form that led here did.
	Notice notice
}

type handler func(*page) error

// view serves a page.
func (s *Site) view(needs access, show handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := newPage(w, r)
		err := s.read(p)
		if err == nil {
			err = s.admit(p, needs)
		}
		if err == nil {
			err = show(p)
		}
		s.finish(p, err)
	})
}

// Refuse answers a request with a page that says why it wasn't served.
func (s *Site) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	s.finish(newPage(w, r), err)
}

func newPage(w http.ResponseWriter, r *http.Request) *page {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	return &page{Request: r, w: w, path: r.URL.EscapedPath()}
}

// inTurn is for a page that adds up an organization's results. Few are made at
// once, so that they leave lookups half of the cores and of the connections.
func (s *Site) inTurn(show handler) handler {
	return func(p *page) error {
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
		if p.Context().Err() != nil {
			return nil //nolint:nilerr // The browser left while it waited.
		}
		return show(p)
	}
}

var errSignIn = errors.New("nobody is signed in")

// read reads a request's form, and finds who is signed in.
func (s *Site) read(p *page) (err error) {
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
	}
	if api.Is(err, api.NotFound) { // the session has ended
		return nil
	}
	return err
}

// admit checks access, and finds the organization and the repository in the path.
func (s *Site) admit(p *page, needs access) (err error) {
	switch {
	case needs != anyone && p.User.ID == 0:
		return errSignIn
	case needs == member:
		p.Member, err = s.DB.Member(p.Context(), p.User.ID, p.PathValue("org"))
		if err == nil && p.PathValue("repo") != "" {
			p.Repo, err = s.DB.Repository(p.Context(), p.Member, p.id("repo"))
		}
	}
	return err
}

// finish writes a request's answer, or else what stopped it. A fault is logged, and not shown.
func (s *Site) finish(p *page, err error) {
	switch {
	case err == nil:
	case errors.Is(err, errSignIn) && p.Method == http.MethodPost:
		s.leaveNotice(p, "/signin", notice{Problem: "your session had ended, so nothing was done. Sign in, and try again"})
		_ = p.redirect("/signin?next=" + url.QueryEscape(p.with()))
	case errors.Is(err, errSignIn):
		_ = p.redirect("/signin?next=" + url.QueryEscape(p.URL.RequestURI()))
	default:
		if !errors.As(err, &p.Problem) {
			s.Log.Error("request failed", "route", p.Pattern, "error", err)
			p.Problem = api.Refuse(api.Unavailable, "the server has a fault, which is in its log")
		}
		if err := s.render(p, "message", http.StatusText(p.statusCode())); err != nil {
			s.Log.Error("showing a refusal failed", "error", err)
			p.w.WriteHeader(p.statusCode())
		}
	}
	_, _ = p.w.Write(p.answer) // nobody is left to tell
}

func (p *page) statusCode() int {
	if p.status == 0 && p.Problem != nil {
		return p.Problem.Code.Status()
	}
	return cmp.Or(p.status, http.StatusOK)
}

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
func (s *Site) cookieName(name string) string {
	if strings.HasPrefix(s.Origin, "https:") {
		return "__Host-" + name
	}
	return name
}

func (s *Site) cookie(p *page, name string) string {
	cookie, err := p.Cookie(s.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie sets a cookie, or with a negative life deletes it.
func (s *Site) setCookie(p *page, name, value string, life time.Duration) {
	http.SetCookie(p.w, &http.Cookie{
		Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		Secure: s.cookieName(name) != name, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
