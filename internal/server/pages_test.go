package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

func account(name string) []string {
	return []string{"name", name, "email", name + "@example.com", "password", st.Password}
}

func TestLinksWorkOnceAndExpire(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		stranger := st.NewBrowser(t, m.Config.Origin)
		wantStatus(t, stranger.Post(m.FirstLink, account("second")...), http.StatusNotFound)
		used, late := m.owner.Invitation("member"), m.owner.Invitation("member")
		wantStatus(t, stranger.Post(used, account("owner")...), http.StatusConflict) // doesn't use the link up
		admin := st.Join(t, m.owner.Invitation("admin"), "admin")
		theirs := admin.Invitation("admin")
		wantStatus(t, admin.Post("/o/acme/invitations", "role", "owner"), http.StatusForbidden)
		m.owner.Post(memberPath(m.owner, "admin") + "/remove").OK()
		wantStatus(t, admin.Post(theirs), http.StatusNotFound)
		admin.Post(used).OK()
		admin.Get("/o/acme").OK()
		wantStatus(t, stranger.Post(used, account("second")...), http.StatusNotFound)
		m.Advance(8 * 24 * time.Hour)
		wantStatus(t, stranger.Post(late, account("second")...), http.StatusNotFound)
	})
}

func TestAnOrganizationKeepsAnOwner(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		self, admin := memberPath(m.owner, "owner"), st.Join(t, m.owner.Invitation("admin"), "admin")
		wantStatus(t, admin.Post(self+"/remove"), http.StatusForbidden)
		wantStatus(t, m.owner.Post(self+"/remove"), http.StatusConflict)
		wantStatus(t, m.owner.Post(self+"/role", "role", "member"), http.StatusConflict)
		m.owner.Post(memberPath(m.owner, "admin")+"/role", "role", "owner").OK()
		m.owner.Post(self + "/remove").OK()
	})
}

func TestPasswords(t *testing.T) {
	m := newTeam(t, st.SQLite)
	other := st.NewBrowser(t, m.Config.Origin)
	for next, want := range map[string]string{"/device?code=A": "/device?code=A", "//evil.example": "/", `/\evil.example`: "/",
		"https://evil.example": "/", "/\t/evil.example": "/"} {
		if got := other.Post("/signin", "email", " Owner@Example.com", "password", st.Password, "next",
			next).Header.Get("Location"); got != want {
			t.Errorf("next=%q led to %q", next, got)
		}
	}
	wantStatus(t, m.owner.Post("/account/password", "current", st.Password, "password", "short"), http.StatusBadRequest)
	m.owner.Post("/account/password", "current", st.Password, "password", "another long password").OK()
	if m.owner.Get("/account").Refused() || !other.Get("/account").Refused() {
		t.Error("a new password should sign out the other browser, and only that one")
	}
	status := http.StatusUnauthorized
	for tries := 0; status == http.StatusUnauthorized && tries < 100; tries++ {
		status = other.Post("/signin", "email", "owner@example.com", "password", st.Password).Status
	}
	if status != http.StatusTooManyRequests {
		t.Errorf("guessing ended with %d", status)
	}
}

func TestDeviceFlow(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		s := st.Start(t, database, func(s *st.Server) { s.Config.OpenSignup = true })
		client, b := api.Client{Origin: s.Config.Origin}, st.Join(t, s.Config.Origin+"/join", "newcomer")
		start := func() api.DeviceGrant {
			grant, err := client.StartDevice(t.Context(),
				api.DeviceRequest{PublicKey: credential.NewKey().Public, Machine: "laptop", Org: "acme"})
			st.Check(t, err)
			return grant
		}
		poll := func(grant api.DeviceGrant) error {
			_, err := client.PollDevice(t.Context(), grant.DeviceCode)
			return err
		}
		approved, denied, late := start(), start(), start()
		wantRefusal(t, poll(approved), api.Pending)
		b.Get("/device?code=" + strings.ToLower(strings.ReplaceAll(approved.UserCode, "-", "+"))).OK().Find(`name="org" value="acme"`)
		wantStatus(t, b.Post("/device", "code", approved.UserCode, "answer", "approve", "org", "no good"), http.StatusBadRequest)
		wantRefusal(t, poll(approved), api.Pending)
		b.Post("/device", "code", approved.UserCode, "answer", "approve", "org", "acme").OK()
		b.Get("/o/acme").OK()
		st.Check(t, poll(approved))
		wantRefusal(t, poll(approved), api.NotFound)
		b.Post("/device", "code", denied.UserCode, "answer", "deny").OK()
		wantRefusal(t, poll(denied), api.NotFound)
		s.Advance(16 * time.Minute)
		wantStatus(t, b.Post("/device", "code", late.UserCode, "answer", "approve"), http.StatusNotFound)
	})
}

func withSSO(s *st.Server) { s.Config.OIDCIssuer, s.Config.OIDCClientID = s.Issuer.People, "hushrun" }

// throughProvider starts single sign-on at path, and comes back as the person in claims.
func throughProvider(b st.Browser, path string, claims st.Claims) st.Page {
	provider, err := url.Parse(b.Get(path).OK().Header.Get("Location"))
	st.Check(b.T, err)
	asked := provider.Query()
	code := st.Claims{"nonce": asked.Get("nonce"), "challenge": asked.Get("code_challenge"), "state": asked.Get("state")}.With(claims)
	back := url.Values{"state": {code["state"].(string)}, "code": {code.String()}}
	return b.Follow(b.Get(asked.Get("redirect_uri") + "?" + back.Encode()))
}

func TestSingleSignOn(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database, withSSO)
		fresh := func() st.Browser { return st.NewBrowser(t, m.Config.Origin) }
		_, secret, _ := strings.Cut(m.owner.Invitation("member"), "/join/")
		invited, colleague := "/sso?invitation="+secret, st.Claims{"sub": "7", "email": "colleague@example.com"}
		throughProvider(fresh(), "/sso", colleague).Says("no account here is linked to colleague@example.com")
		throughProvider(fresh(), invited, colleague.With(st.Claims{"nonce": "another"})).Says("didn't complete", "Join acme")
		throughProvider(fresh(), invited, colleague.With(st.Claims{"state": "another"})).Says("didn't complete")
		throughProvider(fresh(), invited, st.Claims{"sub": "6"}).Says("the provider gave no email address")
		owner := st.Claims{"sub": "8", "email": "owner@example.com"}
		throughProvider(fresh(), invited, owner).Says("has an account already") // an equal address takes over nothing
		throughProvider(fresh(), invited, colleague).Says("Get started")

		again := fresh()
		throughProvider(again, "/sso", colleague).OK()
		again.Get("/o/acme").OK()
		wantStatus(t, again.Post("/signin", "email", "colleague@example.com", "password", ""), http.StatusUnauthorized)

		link := m.owner.Get("/account").Find(`href="(/sso[^"]+)"`)
		wantStatus(t, m.owner.Get("/sso?link=guessed"), http.StatusForbidden)
		wantStatus(t, again.Get(link), http.StatusForbidden)
		throughProvider(m.owner, link, colleague).Says("that identity is linked to another account")
		throughProvider(m.owner, link, owner).Says("Single sign-on is linked")
		throughProvider(m.owner, link, st.Claims{"sub": "9"}).Says("this account is linked to another identity")
		linked := fresh()
		throughProvider(linked, "/sso", owner).OK()
		linked.Get("/o/acme/audit").OK()
	})
}

func TestHostileTextStaysText(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		const hostile = "<script>alert(1)</script>\"\x00\x1b[2J"
		r := inJob("test", check.Passed, hostile)
		r.By, r.Platform = check.Runner{Kind: check.Agent, Name: hostile}, hostile
		r.Tools = []check.Tool{{Name: hostile, Version: hostile}}
		st.Check(t, m.laptop.Record(t.Context(), st.Org,
			api.Submission{Repository: st.Repository, Result: r, Command: hostile, Commit: hostile, RunURL: "javascript:alert(1)"}))
		_, err := m.laptop.CreateToken(t.Context(), st.Org,
			api.TokenRequest{Name: hostile, Repository: "<script>", Days: 1, PublicKey: credential.NewKey().Public})
		st.Check(t, err)
		first := m.owner.LatestResult(m.repo)
		m.record(m.laptop, "test", check.Failed)
		m.recordWithLog("lint", hostile)
		for _, path := range []string{m.repo, m.repo + "/checks/test", first, m.owner.LatestResult(m.repo), "/o/acme/trust", "/o/acme",
			"/o/acme/tokens", "/o/acme/audit"} {
			page := m.owner.Get(path).OK()
			if !strings.Contains(page.Body, "&lt;script&gt;") || strings.Contains(page.Body, "<script") ||
				strings.Contains(page.Body, "javascript:") || strings.Contains(page.Body, "\x1b") {
				t.Errorf("%s shows %s", path, page.Body)
			}
			if !strings.HasPrefix(page.Header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s has no strict policy", path)
			}
		}
	})
}

func TestCopiesOfAFormThatArriveTogetherAreDoneOnce(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		once := m.owner.Get("/o/acme/tokens").Find(`name="once" value="(\w+)"`)
		form := []string{"once", once, "name", "sandbox", "life", "1"}
		cookies := make([]string, 8)
		var copies sync.WaitGroup
		for i := range cookies {
			copies.Go(func() { cookies[i] = m.owner.Post("/o/acme/tokens", form...).Header.Get("Set-Cookie") })
		}
		copies.Wait()
		list, err := m.laptop.Tokens(t.Context(), st.Org)
		st.Check(t, err)
		if len(list.Tokens) != 1 || cookies[0] == "" || len(slices.Compact(cookies)) != 1 {
			t.Errorf("%d tokens were made, with the answers %q", len(list.Tokens), cookies)
		}
		if strings.Contains((&world{team: m}).state(), strings.Trim(fmt.Sprintf("%d", []byte("hushrun_notice")), "[]")) {
			t.Error("the database holds the answer unencrypted")
		}
	})
}

func TestRefusalsBeforeAnyRouteSuitTheirReader(t *testing.T) {
	s := st.Start(t, st.SQLite, func(s *st.Server) { s.Config.RateLimit = 1 })
	b := st.NewBrowser(t, s.Config.Origin)
	b.Get("/api/v1/nothing").Says(`"code":"not_found"`)
	page := b.Get("/signin")
	for page.Status == http.StatusOK {
		page = b.Get("/signin")
	}
	page.Says("too many requests", "Go to the dashboard")
}
