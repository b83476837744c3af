package server_test

import (
	"database/sql"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/server/db"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// The sets of callers that a route may admit. A name that starts with @ is a browser.
const (
	admins    = "@owner @admin "
	members   = admins + "@member "
	accounts  = members + "@rival @removed "
	people    = "owner admin member "
	recorders = people + "agent shop-agent ci "
	readers   = recorders + "read-only fork-ci keyless "
	// blog-ci is admitted to its own repository, whichever one it names.
	signers = recorders + "blog-ci blog-agent read-only fork-ci rival rival-agent removed barred "
	anyone  = "*"
)

// world is acme, whose every object belongs to its owner, and everyone who might come for them.
type world struct {
	team
	browsers map[string]st.Browser
	holders  map[string]st.Holder
	pass     check.Result
	routes   map[string]route
}

// route is a request that would succeed for the callers in allowed. Its body is a form or a value for JSON.
type route struct {
	path    string
	body    any
	allowed string
}

func newWorld(t *testing.T, database st.Database) *world {
	m := newTeam(t, database, withSSO, withRelease(t))
	w := &world{team: m, browsers: map[string]st.Browser{"@owner": m.owner, "@nobody": st.NewBrowser(t, m.Config.Origin)},
		holders: map[string]st.Holder{"owner": m.laptop}}
	for name, role := range map[string]string{"admin": "admin", "member": "member", "rival": "member", "removed": "owner"} {
		w.browsers["@"+name] = st.Join(t, m.owner.Invitation(role), name)
		w.holders[name] = w.browsers["@"+name].Login()
	}
	w.holders["removed-agent"], w.holders["barred"] = w.holders["removed"].Agent(t, st.Org, api.TokenRequest{}), m.owner.Login()
	m.owner.Post(memberPath(m.owner, "removed") + "/remove").OK()
	m.owner.Post(memberPath(m.owner, "rival") + "/remove").OK()
	m.owner.Post(fmt.Sprintf("/o/acme/machines/%d/revoke", w.holders["barred"].ID)).OK()
	w.browsers["@rival"].Post("/orgs", "org", "rival").OK()
	m.owner.Connect("github.com/acme/blog", m.Issuer.GitHub, "2002")
	agent := func(r api.TokenRequest) st.Holder { return m.laptop.Agent(t, st.Org, r) }
	maps.Copy(w.holders, map[string]st.Holder{
		"agent": agent(api.TokenRequest{}), "read-only": agent(api.TokenRequest{ReadOnly: true}), "revoked": agent(api.TokenRequest{}),
		"shop-agent":  agent(api.TokenRequest{Repository: st.Repository}),
		"blog-agent":  agent(api.TokenRequest{Repository: "github.com/acme/blog"}),
		"rival-agent": w.holders["rival"].Agent(t, "rival", api.TokenRequest{}),
		"ci":          m.job(nil), "blog-ci": m.job(st.Claims{"repository_id": "2002"}),
		"fork-ci": m.job(st.Claims{"event_name": "pull_request_target"}),
		"keyless": {Client: api.Client{Token: m.laptop.Token}},
		"made-up": {Client: api.Client{Token: api.NewToken(check.Person, m.Config.Origin), Key: m.laptop.Key}},
	})
	_, err := m.laptop.RevokeToken(t.Context(), st.Org, w.holders["revoked"].ID)
	st.Check(t, err)
	w.pass = m.recordWithLog("private-check", "private-check passed")
	m.record(m.laptop, "private-check", check.Failed)
	m.recordWithLog("private-check", "private-check passed again")
	w.routes = w.pageRoutes()
	maps.Copy(w.routes, w.apiRoutes())
	return w
}

func memberPath(admin st.Browser, name string) string {
	return admin.Get("/o/acme/members").Find(`(?s)<small>` + name + `@example.com.*?action="(/o/acme/members/\d+)`)
}

func (w *world) device() api.DeviceGrant {
	grant, err := api.Client{Origin: w.Config.Origin}.StartDevice(w.t.Context(),
		api.DeviceRequest{PublicKey: credential.NewKey().Public, Machine: "new"})
	st.Check(w.t, err)
	return grant
}

func (w *world) pageRoutes() map[string]route {
	const org, repo = "/o/{org}", "/o/{org}/repositories/{repo}"
	st.Join(w.t, w.owner.Invitation("member"), "target")
	target, link, code := memberPath(w.owner, "target"), w.owner.Invitation("member"), w.device().UserCode
	result := w.owner.LatestResult(w.repo)
	account := []string{"name", "new", "email", "new@example.com", "password", st.Password}
	return map[string]route{
		"GET /healthz":   {"/healthz", nil, anyone},
		"GET /style.css": {"/style.css", nil, anyone},
		"GET /icon.svg":  {"/icon.svg", nil, anyone},
		"GET /download/": {"/download/" + release.Checksums, nil, anyone},

		"GET /docs":          {"/docs", nil, anyone},
		"GET /docs/{page}":   {"/docs/for-agents", nil, anyone},
		"GET /docs.md":       {"/docs.md", nil, anyone},
		"GET /llms.txt":      {"/llms.txt", nil, anyone},
		"GET /llms-full.txt": {"/llms-full.txt", nil, anyone},

		"GET /signin":   {"/signin", nil, anyone},
		"POST /signin":  {"/signin", []string{"email", "owner@example.com", "password", "the wrong password"}, ""},
		"POST /signout": {"/signout", nil, anyone},
		"GET /join":     {"/join", nil, ""},
		"POST /join":    {"/join", account, ""},
		"GET /sso":      {"/sso", nil, anyone},

		"GET /sso/callback":   {"/sso/callback?state=&code=x", nil, ""},
		"GET /join/{secret}":  {link, nil, anyone},
		"POST /join/{secret}": {"/join/guessed", account, ""},

		"GET /{$}":                           {"/", nil, accounts},
		"GET /orgs":                          {"/orgs", nil, accounts},
		"POST /orgs":                         {"/orgs", []string{"org", "third"}, accounts},
		"GET /device":                        {"/device?code=" + code, nil, accounts},
		"POST /device":                       {"/device", []string{"code", code, "answer", "approve"}, accounts},
		"GET /account":                       {"/account", nil, accounts},
		"POST /account/password":             {"/account/password", []string{"current", "the wrong password", "password", st.Password}, ""},
		"POST /account/browsers":             {"/account/browsers", nil, accounts},
		"POST /account/unlink":               {"/account/unlink", []string{"current", "the wrong password"}, ""},
		"POST /account/machines/{id}/revoke": {fmt.Sprintf("/account/machines/%d/revoke", w.laptop.ID), nil, "@owner"},

		"GET " + org:                    {"/o/acme", nil, members},
		"POST " + org + "/repositories": {"/o/acme/repositories", []string{"name", "github.com/acme/new"}, members},
		"GET " + repo:                   {w.repo, nil, members},
		"POST " + repo + "/settings":    {w.repo + "/settings", []string{"ci_only", "on"}, admins},
		"POST " + repo + "/connect": {w.repo + "/connect",
			[]string{"issuer", w.Issuer.GitHub, "id", "666", "confirm", w.Issuer.GitHub + " 666"}, admins},
		"POST " + repo + "/disconnect":             {w.repo + "/disconnect", nil, admins},
		"POST " + repo + "/results/{id}/withdraw":  {result + "/withdraw", nil, admins},
		"GET " + repo + "/settings":                {w.repo + "/settings", nil, members},
		"GET " + repo + "/checks/{name}":           {w.repo + "/checks/private-check", nil, members},
		"GET " + repo + "/results/{id}":            {result, nil, members},
		"GET " + repo + "/results/{id}/log":        {result + "/log", nil, members},
		"POST " + repo + "/rename":                 {w.repo + "/rename", []string{"name", "github.com/acme/store"}, admins},
		"POST " + repo + "/delete":                 {w.repo + "/delete", []string{"typed", st.Repository}, admins},
		"GET " + org + "/settings":                 {"/o/acme/settings", nil, members},
		"POST " + org + "/rename":                  {"/o/acme/rename", []string{"name", "acme-2"}, "@owner"},
		"POST " + org + "/delete":                  {"/o/acme/delete", []string{"typed", "acme"}, "@owner"},
		"GET " + org + "/saved":                    {"/o/acme/saved", nil, members},
		"GET " + org + "/flaky":                    {"/o/acme/flaky", nil, members},
		"GET " + org + "/trust":                    {"/o/acme/trust", nil, members},
		"POST " + org + "/tokens":                  {"/o/acme/tokens", []string{"name", "new", "life", "1"}, members},
		"GET " + org + "/members":                  {"/o/acme/members", nil, members},
		"POST " + org + "/members/{id}/role":       {target + "/role", []string{"role", "owner"}, "@owner"},
		"POST " + org + "/members/{id}/remove":     {target + "/remove", nil, admins},
		"POST " + org + "/invitations":             {"/o/acme/invitations", []string{"role", "member"}, admins},
		"POST " + org + "/invitations/{id}/cancel": {w.owner.Get("/o/acme/members").Find(`action="([^"]+/cancel)"`), nil, admins},
		"GET " + org + "/tokens":                   {"/o/acme/tokens", nil, members},
		"POST " + org + "/tokens/{id}/revoke":      {fmt.Sprintf("/o/acme/tokens/%d/revoke", w.holders["agent"].ID), nil, admins},
		"POST " + org + "/machines/{id}/revoke":    {fmt.Sprintf("/o/acme/machines/%d/revoke", w.laptop.ID), nil, admins},
		"GET " + org + "/audit":                    {"/o/acme/audit", nil, admins},
	}
}

func (w *world) apiRoutes() map[string]route {
	const pattern, path, blobs = "/api/v1/orgs/{org}", "/api/v1/orgs/acme", "/blobs/{repository}/{kind}/{hash}"
	key, approved := credential.NewKey().Public, w.device()
	w.owner.Post("/device", "code", approved.UserCode, "answer", "approve").OK()
	idToken := w.Issuer.Sign(w.Issuer.GitHub, w.Config.Origin+"/o/acme", st.GitHubClaims())
	skip := api.Skip{ID: "skip", Key: w.pass.Key, Name: "test", Pass: w.pass.ID, By: w.pass.By}
	return map[string]route{
		"GET /api/v1/openapi.yaml":  {"/api/v1/openapi.yaml", nil, anyone},
		"POST /api/v1/device":       {"/api/v1/device", api.DeviceRequest{PublicKey: key}, anyone},
		"POST /api/v1/device/token": {"/api/v1/device/token", api.DevicePoll{DeviceCode: approved.DeviceCode}, anyone},
		"GET /api/v1/self":          {"/api/v1/self", nil, signers + "keyless"},
		"DELETE /api/v1/self":       {"/api/v1/self", nil, signers},

		"POST " + pattern + "/ci": {path + "/ci", api.CIExchange{IDToken: idToken, PublicKey: key}, anyone},
		"POST " + pattern + "/lookup": {path + "/lookup", api.Lookup{Repository: st.Repository, Keys: []check.Key{w.pass.Key}},
			readers + "blog-ci"},
		"POST " + pattern + "/skips": {path + "/skips", api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}},
			readers + "blog-ci"},
		"POST " + pattern + "/results": {path + "/results",
			api.Submission{Repository: st.Repository, Result: storetest.Result("test", check.Passed)}, recorders + "blog-ci"},
		"GET " + pattern + "/tokens":         {path + "/tokens", nil, people},
		"POST " + pattern + "/tokens":        {path + "/tokens", api.TokenRequest{Name: "new", Days: 1, PublicKey: key}, people},
		"DELETE " + pattern + "/tokens/{id}": {fmt.Sprintf("%s/tokens/%d", path, w.holders["agent"].ID), nil, "owner admin"},
		"POST " + pattern + "/connections": {path + "/connections",
			api.Connection{Repository: st.Repository, Issuer: w.Issuer.GitHub, ID: "666"}, "owner admin"},

		"GET " + pattern + blobs: {"/api/v1" + w.putBlob(w.laptop, check.OutputsBlob, "private-check").Path(), nil, readers},
		"PUT " + pattern + blobs: {"/api/v1" + addressOf(check.OutputsBlob, "new").Path(), content("new"), recorders + "blog-ci"},
	}
}

// try sends a route's request as a caller.
func (w *world) try(caller, pattern string, r route) st.Page {
	method, _, _ := strings.Cut(pattern, " ")
	b, isBrowser := w.browsers[caller]
	if !isBrowser {
		b = st.NewBrowser(w.t, w.Config.Origin)
	}
	form, _ := r.body.([]string)
	req := b.Request(method, r.path, form...)
	if text, isBlob := r.body.(content); isBlob {
		req = signed(b, w.holders[caller], method, r.path, nil)
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(string(text))), int64(len(text))
	} else if strings.HasPrefix(r.path, "/api/") {
		req = signed(b, w.holders[caller], method, r.path, toJSON(w.t, r.body))
	} else if !isBrowser {
		req.Header.Set("Authorization", "Bearer "+w.holders[caller].Token)
	}
	// The cookies are copied, so that signing out doesn't change later tries.
	for _, cookie := range b.Client.Jar.Cookies(req.URL) {
		req.AddCookie(cookie)
	}
	page := st.NewBrowser(w.t, w.Config.Origin).Do(req)
	shown := strings.ReplaceAll(page.Body, url.QueryEscape(r.path), "") // the way to sign in repeats what was asked for
	if !slices.Contains(strings.Fields(members+readers), caller) &&
		(strings.Contains(shown, "private-check") || strings.Contains(shown, w.pass.ID)) {
		w.t.Errorf("%s showed %s a result of another repository", pattern, caller)
	}
	return page
}

// state returns every row of the database, but for used nonces.
func (w *world) state() string {
	file := filepath.Join(w.t.TempDir(), "state.db")
	st.Check(w.t, w.SQL.Backup(w.t.Context(), file))
	pool, err := sql.Open("sqlite", file)
	st.Check(w.t, err)
	defer pool.Close()
	var state []string
	for _, table := range rowsOf(w.t, pool, `SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'nonces'`) {
		state = append(state, rowsOf(w.t, pool, "SELECT * FROM "+table)...)
	}
	slices.Sort(state)
	return strings.Join(state, "")
}

func rowsOf(t *testing.T, pool *sql.DB, query string) (list []string) {
	rows, err := pool.Query(query)
	st.Check(t, err)
	defer rows.Close()
	columns, _ := rows.Columns()
	for rows.Next() {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		st.Check(t, rows.Scan(targets...))
		list = append(list, fmt.Sprintln(values...))
	}
	st.Check(t, rows.Err())
	return list
}

func (w *world) callers() []string {
	return slices.Concat(slices.Sorted(maps.Keys(w.browsers)), slices.Sorted(maps.Keys(w.holders)))
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		w := newWorld(t, database)
		tried := slices.Sorted(maps.Keys(w.routes))
		all := slices.Sorted(slices.Values(w.Handler().Patterns()))
		if !slices.Equal(tried, all) {
			t.Fatalf("the test tries %q, but the server has %q", tried, all)
		}
		before, backup := w.state(), filepath.Join(t.TempDir(), "backup.db")
		st.Check(t, w.SQL.Backup(t.Context(), backup))
		for pattern, r := range w.routes {
			w.refusesOthers(pattern, r)
		}
		if w.state() != before {
			t.Fatal("a refused request changed the database")
		}
		description, changed := loadDescription(t), false
		for _, pattern := range slices.Sorted(maps.Keys(w.routes)) {
			r := w.routes[pattern]
			callers := strings.Fields(strings.Replace(r.allowed, anyone, "@nobody", 1))
			writes := !strings.HasPrefix(pattern, "GET") && !strings.HasSuffix(pattern, "/lookup") && !strings.HasSuffix(pattern, "/skips")
			if writes && strings.HasSuffix(t.Name(), "postgres") { // where a new copy of the world is slow to make
				callers = callers[:min(len(callers), 1)]
			}
			for _, caller := range callers {
				if changed {
					w.Drain()
					w.SQL.Close()
					location := database(t)
					st.Check(t, db.Restore(t.Context(), backup, location))
					w.Use(t, location)
				}
				page := w.try(caller, pattern, r)
				if changed = writes; page.Refused() && pattern != "POST /signout" {
					t.Errorf("%s as %s: refused with %d: %s", pattern, caller, page.Status, page.Body)
				}
				description.checkTraffic(t, pattern, r.body, page)
			}
		}
	})
}

// refusesOthers tries a route as each caller that it shouldn't admit, from
// another site, and with acme's IDs under the path of the rival's own organization.
func (w *world) refusesOthers(pattern string, r route) {
	refused := func(caller string, r route) {
		if page := w.try(caller, pattern, r); !page.Refused() || page.Status >= http.StatusInternalServerError {
			w.t.Errorf("%s %s as %s: HTTP %d", pattern, r.path, caller, page.Status)
		}
	}
	for _, caller := range w.callers() {
		if r.allowed != anyone && !slices.Contains(strings.Fields(r.allowed), caller) {
			refused(caller, r)
		}
	}
	crossed := route{strings.Replace(r.path, "/acme/", "/rival/", 1), r.body, ""}
	for _, caller := range []string{"@rival", "rival", "rival-agent"} {
		switch {
		case strings.Contains(pattern, "{id}"), strings.Contains(pattern, "{repo}"), strings.HasSuffix(pattern, "/ci"),
			strings.HasPrefix(pattern, "GET") && strings.Contains(pattern, "/blobs/"):
			refused(caller, crossed)
		case strings.HasSuffix(pattern, "/lookup"):
			w.try(caller, pattern, crossed)
		}
	}
	if form, _ := r.body.([]string); strings.HasPrefix(pattern, "POST") && !strings.Contains(pattern, "/api/") {
		req := w.owner.Request(http.MethodPost, r.path, form...)
		req.Header.Set("Sec-Fetch-Site", "cross-site")
		wantStatus(w.t, w.owner.Do(req), http.StatusForbidden)
	}
}
