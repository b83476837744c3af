//go:build unix

package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// flaws lists what makes a page hard to use: it or a table scrolls sideways, a control has no name, or a form isn't safe to send twice.
const flaws = `[
  ...[document.documentElement, ...document.querySelectorAll(".table")].filter(e => e.scrollWidth > e.clientWidth + 1),
  ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter(e => !e.labels.length && !e.ariaLabel),
  ...[...document.querySelectorAll("form[method=post]:not([action^='/sign'])")].filter(e => !e.elements.once),
].map(e => e.outerHTML.slice(0, 100))`

// look checks the open page, wide and narrow. With dir, it saves screenshots there, light and dark.
func (b tab) look(dir, name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1280} {
		b.do(chromedp.EmulateViewport(width, 760))
		if found := evaluate[[]string](b, flaws); len(found) > 0 {
			b.t.Errorf("%s, %d wide: %q", name, width, found)
		}
		for _, scheme := range []string{"light", "dark"} {
			if dir == "" {
				break
			}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			st.Check(b.t, err)
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			st.Check(b.t, err)
			st.Check(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), image, 0o644))
		}
	}
}

// screenshots is the folder to save screenshots in, or empty.
func screenshots() string { return os.Getenv("HUSHRUN_TEST_SCREENSHOTS") }

// TestEveryPageFits shows a busier team where it saves screenshots.
func TestEveryPageFits(t *testing.T) {
	s, dir, perDay := st.Start(t, st.SQLite), screenshots(), 1
	if dir != "" {
		perDay = 14
	}
	b := newTab(t, s.Config.Origin)
	visit := func(name, path string) { b.open(path); b.look(dir, name) }
	visit("join", s.FirstLink)
	owner := st.Found(t, s.FirstLink)
	visit("signin", "/signin")
	b.fill("email", "owner@example.com", "password", st.Password)
	b.load(chromedp.Click(chromedp.CSS("button")))
	b.look(dir, "start")

	seed(t, s, owner, perDay)
	limit := int64(5000)
	st.Check(t, s.DB.SetLimit(t.Context(), st.Org, &limit))
	const repo = "/o/acme/repositories/1"
	laptop := newClone(t, s)
	for name, value := range owner.Login().Env() {
		laptop.env = append(laptop.env, name+"="+value)
	}
	laptop.says(`hushrun run format -- sh -c 'ls -l .git; printf "\033[32mAll files are formatted.\033[0m\n"'`, "format passed")
	grant, err := api.Client{Origin: s.Config.Origin}.StartDevice(t.Context(),
		api.DeviceRequest{PublicKey: credential.NewKey().Public, Machine: "laptop"})
	st.Check(t, err)
	owner.Invitation("admin")
	for _, page := range [][2]string{
		{"overview", "/o/acme"}, {"overview-90", "/o/acme?days=90"}, {"flaky", "/o/acme/flaky"}, {"trust", "/o/acme/trust"},
		{"repository", repo}, {"settings", repo + "/settings"}, {"check", repo + "/checks/e2e?days=7"}, {"pass", owner.LatestResult(repo)},
		{"failure", owner.Get("/o/acme/trust").Find(`class="status failed" href="([^"]+)"`)},
		{"members", "/o/acme/members"}, {"audit", "/o/acme/audit"}, {"account", "/account"}, {"orgs", "/orgs"},
		{"device", "/device?code=" + grant.UserCode},
		{"saved", "/o/acme/saved"}, {"org-settings", "/o/acme/settings"}, {"not-found", "/nothing"}, {"contents", "/docs"},
		{"manual", "/docs/self-hosting"},
	} {
		visit(page[0], page[1])
	}
	recordLongNames(t, owner.Login())
	visit("long-result", owner.LatestResult("/o/acme/repositories/4"))
	for name, path := range map[string]string{"overview": "", "flaky": "/flaky", "trust": "/trust", "repository": "/repositories/4",
		"check": "/repositories/4/checks/" + strings.Repeat("w", 63)} {
		visit("long-"+name, "/o/acme"+path)
	}
	joinWithALongAddress(t, owner)
	s.Drain()
	for _, name := range []string{"members", "audit", "tokens", "saved"} {
		visit("long-"+name, "/o/acme/"+name)
	}
	b.open("/o/acme/members")
	b.press("Change the role of web-developer")
	b.look(dir, "role")
	b.open("/o/acme/tokens")
	b.fill("name", "reviewer")
	b.follow("Create token")
	b.look(dir, "tokens")
	b.do(chromedp.Click(chromedp.CSS(`[aria-label="Revoke reviewer"]`)))
	b.look(dir, "revoke")
}

// joinWithALongAddress adds an admin whose name and address are long and unbroken, and who appears in every list of people.
func joinWithALongAddress(t *testing.T, owner st.Browser) {
	admin := st.Join(t, owner.Invitation("admin"), strings.Repeat("w", 240))
	admin.Invitation("member")
	laptop := admin.Login()
	laptop.Agent(t, st.Org, api.TokenRequest{})
	skip := api.Skip{ID: "long", Name: "test", Pass: "long", Saved: time.Hour}
	st.Check(t, laptop.ReportSkips(t.Context(), st.Org, api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}}))
}

// recordLongNames records a flaky check, in a new repository, with every name long and unbroken.
func recordLongNames(t *testing.T, laptop st.Holder) {
	long := strings.Repeat("w", 63)
	for _, outcome := range []check.Outcome{check.Passed, check.Failed} {
		r := storetest.Result(long, outcome)
		r.By, r.Platform, r.WouldSkip = check.Runner{Kind: check.Agent, Name: long}, long+long, "elsewhere"
		st.Check(t, laptop.Record(t.Context(), st.Org,
			api.Submission{Repository: "example.com/" + long + long, Result: r, Command: strings.Repeat(long, 30)}))
	}
}
