package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/team/api"
)

const (
	// onceField holds a random value in each form, which tells a second copy from a second wish.
	onceField = "once"
	// copyPatience is how long a second copy waits for the first one's outcome, looking every copyPoll.
	copyPatience = 30 * time.Second
	copyPoll     = 25 * time.Millisecond

	noticeCookie = "hushrun_notice"
)

// form serves an action. One that succeeds redirects, so that reloading doesn't send it again.
type form struct {
	site  *Site
	needs access
	act   handler
	// page is the pattern of the page that holds the form. If the action is refused, show shows that again with the reason.
	page string
	show handler
}

// outcome is the answer to an action that succeeded.
type outcome struct {
	Location string
	Cookies  []string
}

func (f form) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A second click makes the browser drop the first request, which must not stop halfway.
	p := newPage(w, r.WithContext(context.WithoutCancel(r.Context())))
	p.path = f.pagePath(r)
	err := f.site.read(p)
	if err == nil {
		err = f.site.once(p, f.perform)
	}
	f.site.finish(p, err)
}

// pagePath fills the page's pattern from the action's path.
func (f form) pagePath(r *http.Request) string {
	parts := strings.Split(f.page, "/")
	for i, part := range parts {
		if strings.HasPrefix(part, "{") {
			parts[i] = url.PathEscape(r.PathValue(strings.Trim(part, "{}")))
		}
	}
	return strings.Join(parts, "/")
}

func (f form) perform(p *page) error {
	if err := f.site.admit(p, f.needs); err != nil {
		return err
	}
	err := f.act(p)
	if errors.As(err, &p.Problem) {
		return f.show(p)
	}
	return err
}

// once performs a form's first copy, and gives any other the same outcome, on
// any replica. That includes its cookies, which the browser may have dropped.
func (s *Site) once(p *page, perform handler) error {
	if p.PostFormValue(onceField) == "" {
		return perform(p)
	}
	if p.User.ID == 0 { // a stranger could otherwise keep the database writing
		if err := s.guess(p); err != nil {
			return err
		}
	}
	secret := p.URL.Path + "?" + p.PostForm.Encode()
	for range copyPatience / copyPoll {
		first, earlier, err := s.DB.BeginForm(p.Context(), secret)
		switch {
		case err != nil:
			return err
		case first:
			err := perform(p)
			if err := s.DB.EndForm(p.Context(), secret, p.outcome(err)); err != nil {
				s.Log.Error("keeping a form's outcome failed", "route", p.Pattern, "error", err)
			}
			return err
		case earlier != nil:
			return p.repeat(earlier)
		}
		time.Sleep(copyPoll)
	}
	return api.Refuse(api.Unavailable, "this form was sent twice, and the first isn't done").
		Advise("Open its page again to see how it went")
}

// outcome encodes the answer of an action, or returns nil if that didn't succeed.
func (p *page) outcome(err error) []byte {
	header := p.w.Header()
	if err != nil || p.Problem != nil || header.Get("Location") == "" {
		return nil
	}
	text, _ := json.Marshal(outcome{header.Get("Location"), header.Values("Set-Cookie")}) // it holds only strings
	return text
}

func (p *page) repeat(encoded []byte) error {
	var earlier outcome
	if err := json.Unmarshal(encoded, &earlier); err != nil {
		return err
	}
	p.w.Header()["Set-Cookie"] = earlier.Cookies
	return p.redirect(earlier.Location)
}

// notice tells what an action did. The next page shows it once, so no address can claim it.
type notice struct {
	Text string
	// Problem is why it did nothing.
	Problem string
	// Secret is a new link or token.
	Secret string
}

// done goes to a page with a notice, if an action succeeded.
func (s *Site) done(p *page, err error, path, format string, args ...any) error {
	if err == nil {
		s.leaveNotice(p, path, notice{Text: fmt.Sprintf(format, args...)})
	}
	return p.then(path, err)
}

func (s *Site) leaveNotice(p *page, path string, n notice) {
	left := url.Values{"path": {path}, "text": {n.Text}, "problem": {n.Problem}, "secret": {n.Secret}}
	s.setCookie(p, noticeCookie, left.Encode(), time.Minute)
}

// takeNotice returns the notice that was left for this page, if there is one.
func (s *Site) takeNotice(p *page) notice {
	left, _ := url.ParseQuery(s.cookie(p, noticeCookie)) // a damaged cookie is for no page
	if p.Method != http.MethodGet || left.Get("path") != p.URL.Path {
		return notice{}
	}
	s.setCookie(p, noticeCookie, "", -time.Hour)
	return notice{Text: left.Get("text"), Problem: left.Get("problem"), Secret: left.Get("secret")}
}
