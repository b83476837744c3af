package servertest

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// The names that tests share.
const (
	Org          = "acme"
	Repository   = "github.com/acme/shop"
	RepositoryID = "1001"
	Password     = "a long enough password"
)

// Browser is someone's browser. It keeps cookies and follows no redirect.
type Browser struct {
	T      testing.TB
	Origin string
	Client *http.Client
}

// Page is an answer.
type Page struct {
	Status int
	Header http.Header
	Body   string
	t      testing.TB
}

// NewBrowser returns a browser that nobody is signed in to.
func NewBrowser(t testing.TB, origin string) Browser {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Browser{t, origin, &http.Client{Jar: jar, CheckRedirect: stay}}
}

// Request prepares a request for a path or a link. form is names and values in turn.
func (b Browser) Request(method, path string, form ...string) *http.Request {
	values := url.Values{}
	for i := 0; i < len(form); i += 2 {
		values.Add(form[i], form[i+1])
	}
	req, err := http.NewRequest(method, b.Origin+strings.TrimPrefix(path, b.Origin), strings.NewReader(values.Encode()))
	Check(b.T, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Sec-Fetch-Site", "same-origin")
	return req
}

// Do sends a request.
func (b Browser) Do(req *http.Request) Page {
	b.T.Helper()
	resp, err := b.Client.Do(req)
	Check(b.T, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	Check(b.T, err)
	return Page{resp.StatusCode, resp.Header, string(body), b.T}
}

// Get opens a page.
func (b Browser) Get(path string) Page { return b.Do(b.Request(http.MethodGet, path)) }

// Post sends a form.
func (b Browser) Post(path string, form ...string) Page {
	return b.Do(b.Request(http.MethodPost, path, form...))
}

// Follow opens the page that an answer leads to, if it leads to one.
func (b Browser) Follow(p Page) Page {
	if location := p.Header.Get("Location"); location != "" {
		return b.Get(location)
	}
	return p
}

// Refused reports whether the answer is an error, or a demand to sign in.
func (p Page) Refused() bool {
	return p.Status >= http.StatusBadRequest || strings.HasPrefix(p.Header.Get("Location"), "/signin")
}

// OK ends the test if the request was refused.
func (p Page) OK() Page {
	p.t.Helper()
	if p.Refused() {
		p.t.Fatalf("refused with %d: %s", p.Status, p.Body)
	}
	return p
}

// Find returns what a pattern's last group matches first in the page.
func (p Page) Find(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.Body)
	if match == nil {
		p.t.Fatalf("no match for %s in %s", pattern, p.Body)
	}
	return html.UnescapeString(match[len(match)-1])
}

// Text returns the page's words, with one space between them.
func (p Page) Text() string {
	return html.UnescapeString(strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(p.Body, " ")), " "))
}

// Says checks that the page's words hold each phrase.
func (p Page) Says(phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.Text(), phrase) {
			p.t.Errorf("the page doesn't say %q: %s", phrase, p.Text())
		}
	}
}

// LatestResult returns the path of the newest result of the repository at a path.
func (b Browser) LatestResult(repository string) string {
	b.T.Helper()
	return b.Get(repository).Find(`(?s)Latest results.*?href="([^"]+/results/\d+)"`)
}

// Join makes the account NAME@example.com through a link.
func Join(t testing.TB, link, name string) Browser {
	t.Helper()
	origin, _, _ := strings.Cut(link, "/join")
	b := NewBrowser(t, origin)
	b.Post(link, "name", name, "email", name+"@example.com", "password", Password).OK()
	return b
}

// Found makes the first account, called owner, and the organization acme.
func Found(t testing.TB, firstLink string) Browser {
	t.Helper()
	b := Join(t, firstLink, "owner")
	b.Post("/orgs", "org", Org).OK()
	return b
}

// Invitation returns a new link that joins acme.
func (b Browser) Invitation(role string) string {
	b.T.Helper()
	return b.Follow(b.Post("/o/acme/invitations", "role", role, "note", "a test").OK()).Find(`<pre>(http\S+)</pre>`)
}

// Connect adds a repository to acme, connects it to a CI, and returns its page's path.
func (b Browser) Connect(repository, issuer, id string) string {
	b.T.Helper()
	path := strings.TrimSuffix(b.Post("/o/acme/repositories", "name", repository).OK().Header.Get("Location"), "/settings")
	b.Post(path+"/connect", "issuer", issuer, "id", id, "branch", "main", "confirm", issuer+" "+id).OK()
	return path
}

// Holder holds a token and its key.
type Holder struct {
	api.Client
	ID  int64
	PEM string
}

// Env returns the variables that sign a process in as h.
func (h Holder) Env() map[string]string {
	return map[string]string{"HUSHRUN_TOKEN": h.Token, "HUSHRUN_MACHINE_KEY": h.PEM}
}

// Backend is acme on the server at origin.
func Backend(origin string) config.Backend {
	return config.Backend{Kind: config.ServerBackend, Origin: origin, Org: Org}
}

func hold(t testing.TB, origin string, issue func(publicKey []byte) (api.Issued, error)) Holder {
	t.Helper()
	key := credential.NewKey()
	issued, err := issue(key.Public)
	Check(t, err)
	return Holder{api.Client{Origin: origin, Token: issued.Token, Key: key.Private}, issued.ID, key.PEM}
}

// Login signs a new machine in as the browser's user, by the device flow.
func (b Browser) Login() Holder {
	b.T.Helper()
	client := api.Client{Origin: b.Origin}
	return hold(b.T, b.Origin, func(key []byte) (api.Issued, error) {
		grant, err := client.StartDevice(b.T.Context(), api.DeviceRequest{PublicKey: key, Machine: "laptop"})
		Check(b.T, err)
		b.Post("/device", "code", grant.UserCode, "answer", "approve").OK()
		return client.PollDevice(b.T.Context(), grant.DeviceCode)
	})
}

// Agent makes an agent token in an organization.
func (h Holder) Agent(t testing.TB, org string, request api.TokenRequest) Holder {
	t.Helper()
	return hold(t, h.Origin, func(key []byte) (api.Issued, error) {
		request.Name = "sandbox"
		request.Days = 30
		request.PublicKey = key
		return h.CreateToken(t.Context(), org, request)
	})
}

// Job signs a CI job of acme in with an ID token from issuer.
func (s *Server) Job(t testing.TB, issuer string, claims Claims) Holder {
	t.Helper()
	origin := s.Config.Origin
	return hold(t, origin, func(key []byte) (api.Issued, error) {
		exchange := api.CIExchange{IDToken: s.Issuer.Sign(issuer, Backend(origin).String(), claims), PublicKey: key}
		return api.Client{Origin: origin}.ExchangeCI(t.Context(), Org, exchange)
	})
}
