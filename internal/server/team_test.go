package server_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// team is acme with its owner, the owner's laptop, and a repository whose CI is connected.
type team struct {
	*st.Server
	t      *testing.T
	owner  st.Browser
	laptop st.Holder
	repo   string
}

func newTeam(t *testing.T, database st.Database, adjust ...func(*st.Server)) team {
	s := st.Start(t, database, adjust...)
	owner := st.Found(t, s.FirstLink)
	return team{s, t, owner, owner.Login(), owner.Connect(st.Repository, s.Issuer.GitHub, st.RepositoryID)}
}

func eachTeam(t *testing.T, test func(*testing.T, team)) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) { test(t, newTeam(t, database)) })
}

func (m team) job(claims st.Claims) st.Holder {
	m.t.Helper()
	return m.Job(m.t, m.Issuer.GitHub, st.GitHubClaims().With(claims))
}

func pushToMain() st.Claims { return st.Claims{"event_name": "push", "ref": "refs/heads/main"} }

func (m team) send(as st.Holder, r check.Result) error {
	return as.Record(m.t.Context(), st.Org, api.Submission{Repository: st.Repository, Result: r})
}

func (m team) record(as st.Holder, name string, outcome check.Outcome) check.Result {
	m.t.Helper()
	r := storetest.Result(name, outcome)
	st.Check(m.t, m.send(as, r))
	return r
}

func (m team) lookup(as st.Holder, name string) api.Answer {
	m.t.Helper()
	key := storetest.Key(name)
	answer, err := as.Lookup(m.t.Context(), st.Org,
		api.Lookup{Repository: st.Repository, Keys: []check.Key{key}, Names: map[check.Key]string{key: name}})
	st.Check(m.t, err)
	return answer
}

// sees checks exactly which results of a check a caller is given.
func (m team) sees(as st.Holder, name string, want ...check.Result) {
	m.t.Helper()
	if got := m.lookup(as, name).Results; !slices.EqualFunc(got, want, func(a, b check.Result) bool { return a.ID == b.ID }) {
		m.t.Errorf("the results of %s are\n%+v\nwant\n%+v", name, got, want)
	}
}

func wantRefusal(t *testing.T, err error, code api.Code) {
	t.Helper()
	if !api.Is(err, code) {
		t.Errorf("got the error %v, want %s", err, code)
	}
}

func wantStatus(t *testing.T, page st.Page, status int) {
	t.Helper()
	if page.Status != status {
		t.Errorf("got HTTP %d, want %d: %s", page.Status, status, page.Body)
	}
}

// signed prepares a request of the API as its holder would send it.
func signed(b st.Browser, as st.Holder, method, path string, body []byte) *http.Request {
	req := rawRequest(b, method, path, body)
	req.Header.Set("Authorization", "Bearer "+as.Token)
	if as.Key != nil {
		req.Header.Set(api.SignatureHeader, api.Signed{Method: method, Path: path, Token: as.Token, Body: body}.Sign(as.Key, time.Now()))
	}
	return req
}

func rawRequest(b st.Browser, method, path string, body []byte) *http.Request {
	req, err := http.NewRequest(method, b.Origin+path, bytes.NewReader(body))
	st.Check(b.T, err)
	return req
}

func toJSON(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	st.Check(t, err)
	return text
}
