package server_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/release"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/logs"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
)

// recordWithLog turns shared logs on, and records a pass that printed text.
func (m team) recordWithLog(name, text string) check.Result {
	m.t.Helper()
	m.owner.Post(m.repo+"/settings", "share_logs", "on").OK()
	store, r := blob.In(cache.Dir(m.t.TempDir()), check.LogBlob), storetest.Result(name, check.Passed)
	var err error
	r.Log, err = logs.Keep(store, []byte(text))
	st.Check(m.t, err)
	stored, err := store.Read(r.Log)
	st.Check(m.t, err)
	m.putBlob(m.laptop, check.LogBlob, content(stored))
	st.Check(m.t, m.send(m.laptop, r))
	return r
}

func (m team) skip(as st.Holder, pass check.Result) {
	m.t.Helper()
	skip := api.Skip{ID: rand.Text(), Key: pass.Key, Name: pass.Name, Pass: pass.ID, At: m.DB.Now(), Saved: time.Minute}
	st.Check(m.t, as.ReportSkips(m.t.Context(), st.Org, api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}}))
	m.Drain()
}

func TestFlakyChecksAreRankedByTimeWasted(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		ci := m.job(nil)
		run := func(name string, outcome check.Outcome, job string, took time.Duration) {
			r := inJob(name, outcome, job)
			r.Duration = took
			st.Check(t, m.send(ci, r))
			st.Check(t, m.send(ci, r)) // counts once
		}
		run("legs", check.Passed, "linux", time.Hour)
		run("legs", check.Failed, "windows", time.Hour)
		run("broken", check.Failed, "linux", time.Hour)
		run("broken", check.Failed, "linux", time.Hour)
		m.record(m.laptop, "forged", check.Passed)
		m.owner.Post(m.owner.LatestResult(m.repo) + "/withdraw").OK()
		run("forged", check.Failed, "linux", time.Hour)
		m.owner.Get("/o/acme/flaky").Says("No check was flaky")

		run("retried", check.Failed, "linux", time.Minute)
		run("retried", check.Failed, "linux", time.Minute)
		run("retried", check.Passed, "linux", time.Hour)
		run("retried", check.Passed, "linux", time.Hour)
		m.record(m.laptop, "slow", check.Passed)
		run("slow", check.Failed, "linux", 3*time.Minute)
		m.owner.Get("/o/acme/flaky").Says("Last slow " + st.Repository + " 3m 1 50% " + m.DB.Today().Start().Format(time.DateOnly) +
			" retried " + st.Repository + " 2m 2 50%")
		m.owner.Get("/o/acme").Says("5m in 3 flaky failures")
		m.Advance(8 * 24 * time.Hour)
		m.owner.Get("/o/acme/flaky?days=7").Says("No check was flaky")
	})
}

func TestTrustListsEachContradictedPassOnce(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		shadow := func(name string, outcome check.Outcome, pass string) {
			r := storetest.Result(name, outcome)
			r.WouldSkip, r.Duration = pass, time.Minute
			st.Check(t, m.send(m.laptop, r))
		}
		shadow("lint", check.Passed, m.record(m.laptop, "lint", check.Passed).ID)
		m.record(m.laptop, "fixed", check.Failed)
		m.record(m.laptop, "fixed", check.Passed)
		m.owner.Get("/o/acme/trust").Says("100% held 0 of 1 tested skip failed", "No pass was contradicted")
		m.owner.Get("/o/acme").Says("1m without shadow mode", "Would have saved CI 0s People 1m")

		pass := m.record(m.laptop, "test", check.Passed)
		m.skip(m.laptop, pass)
		m.record(m.laptop, "test", check.Failed)
		m.record(m.laptop, "test", check.Failed)
		shadow("types", check.Failed, "never-sent")
		m.owner.Get("/o/acme/trust").Says("50% held 1 of 2 tested skips failed", "Would have saved 2m", "Passes contradicted 2",
			"types "+st.Repository+" a pass that isn't held here failed owner would have skipped 0 skips just now "+
				"test "+st.Repository+" passed owner failed owner 1 skip")
	})
}

func TestHistoryPagesHoldEachEventOnce(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		ci, want := m.job(nil), []string{}
		m.record(m.laptop, "tess", check.Passed)
		m.record(m.laptop, "test-2", check.Passed)
		for i := range 90 {
			by, kind, outcome := m.laptop, check.Person, check.Passed
			if i%2 == 0 {
				by, kind = ci, check.CI
			}
			if i%5 == 0 {
				outcome = check.Failed
			}
			m.Advance(10 * time.Millisecond)
			r := m.record(by, "test", outcome)
			want = append(want, fmt.Sprint(outcome, " ", kind, " ", r.ID))
			if i%3 == 0 {
				m.Advance(10 * time.Millisecond)
				m.skip(by, r)
				want = append(want, fmt.Sprint("skipped ", kind, " ", r.ID))
			}
		}
		slices.Reverse(want)
		for _, show := range []state.Show{"", state.ShowPassed, state.ShowFailed, state.ShowSkipped} {
			for _, by := range []check.RunnerKind{"", check.CI, check.Person, check.Agent} {
				picked := slices.DeleteFunc(slices.Clone(want),
					func(e string) bool { return !strings.Contains(e, fmt.Sprint(show, " ", by)) })
				if got := m.history(state.Filter{Name: "test", Show: show, By: by}); !slices.Equal(got, picked) {
					t.Errorf("%q by %q:\n%q\nwant\n%q", show, by, got, picked)
				}
			}
		}
		second := m.owner.Get(m.owner.Get(m.repo + "/checks/test?show=passed").Find(`href="([^"]+)#list" rel="next"`))
		if rows := strings.Count(second.Body, `class="status passed"`); rows != 72-state.PageSize ||
			strings.Contains(second.Body, "Next page") {
			t.Errorf("the last page has %d passes: %s", rows, second.Text())
		}
	})
}

// history reads every page of the first repository's events.
func (m team) history(filter state.Filter) (list []string) {
	for from := (state.Cursor{Result: math.MaxInt64, Skip: math.MaxInt64}); from != (state.Cursor{}); {
		events, next, err := m.DB.History(m.t.Context(), state.Repository{ID: 1}, filter, from)
		st.Check(m.t, err)
		for _, e := range events {
			if e.Skip != nil {
				list = append(list, fmt.Sprint("skipped ", e.Skip.By.Kind, " ", e.Skip.Pass.ID))
			} else {
				list = append(list, fmt.Sprint(e.Result.Outcome, " ", e.Result.By.Kind, " ", e.Result.ID))
			}
		}
		from = next
	}
	return list
}

func TestTotalsCoverExactlyTheirDays(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		const days = 17
		for range days {
			m.Advance(24 * time.Hour)
			m.record(m.laptop, "test", check.Passed)
		}
		member, repo := state.Member{OrgID: 1}, state.Repository{ID: 1}
		for want := int64(1); want <= days; want++ { // they start on each day of the week
			since := m.DB.Today() - state.Day(want) + 1
			repositories, reposErr := m.DB.RepositoryTotals(t.Context(), member, since)
			checks, checksErr := m.DB.Checks(t.Context(), repo, since)
			each, err := m.DB.OrgDays(t.Context(), member, since)
			st.Check(t, errors.Join(reposErr, checksErr, err))
			if repositories[1].Passes != want || checks[0].Passes != want || int64(len(each)) != want {
				t.Errorf("%d days have %+v, %+v and %+v", want, repositories, checks, each)
			}
		}
	})
}

func TestLongListsOfPeopleAndTokensComeInPagesAndCanBeSearched(t *testing.T) {
	m := newTeam(t, st.SQLite)
	member, err := m.DB.Member(t.Context(), 1, st.Org)
	st.Check(t, err)
	for i := range state.PageSize + 1 {
		secret, inviteErr := m.DB.Invite(t.Context(), member, state.RoleMember, "")
		_, userErr := m.DB.CreateUser(t.Context(), state.User{Email: fmt.Sprint(i, "@example.com"), Name: fmt.Sprintf("Élève-%02d", i)},
			secret)
		_, err := m.DB.CreateToken(t.Context(), member, state.Caller{}, rand.Text(),
			api.TokenRequest{Name: fmt.Sprintf("Élève-%02d", state.PageSize-i), Days: 1, PublicKey: make([]byte, 32)})
		st.Check(t, errors.Join(inviteErr, userErr, err))
	}
	for _, path := range []string{"/o/acme/members", "/o/acme/tokens"} {
		first := m.owner.Get(path)
		m.owner.Get(first.Find(`href="([^"]+)#list" rel="next"`)).Says("Élève-50")
		found := m.owner.Get(first.Find(`role="search" action="([^"]+)"`) + "?find=" + url.QueryEscape("éLÈVE-5"))
		if found.Says("Élève-50"); strings.Contains(first.Body, "Élève-50") || strings.Contains(found.Body, "Élève-0") {
			t.Errorf("%s shows too much", path)
		}
	}
}

func TestALogShowsWhileLogsAreShared(t *testing.T) {
	m := newTeam(t, st.SQLite)
	m.recordWithLog("test", "the start\n"+strings.Repeat("more\n", 10_000)+"\x1b[32mthe end\x1b[0m\n")
	path := m.owner.LatestResult(m.repo)
	m.owner.Get(path).Says("Open the whole log more", "more the end")
	if whole := m.owner.Get(path + "/log"); !strings.HasPrefix(whole.Body, "the start\n") ||
		!strings.HasPrefix(whole.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("the whole log is %s: %.40q", whole.Header.Get("Content-Type"), whole.Body)
	}
	garbled := storetest.Result("test", check.Passed)
	garbled.Log = check.Blob{ID: m.putBlob(m.laptop, check.LogBlob, "garbled").ID, Size: int64(len("garbled"))}
	st.Check(t, m.send(m.laptop, garbled))
	m.owner.Get(m.owner.LatestResult(m.repo)).Says("can't be read as a log")
	m.owner.Post(m.repo + "/settings").OK()
	m.owner.Get(path).Says("There is no log: this repository doesn't share logs")
	wantStatus(t, m.owner.Get(path+"/log"), http.StatusForbidden)
}

func TestOddAddressesAndFormsGetAnAnswer(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		m.record(m.laptop, "test", check.Passed)
		for _, path := range []string{"/o/acme", "/o/acme/flaky", "/o/acme/trust", "/o/acme/audit", m.repo, m.repo + "/checks/test"} {
			for _, value := range []string{"-1", "99999999999", "9999999999999999999999", "'"} {
				wantStatus(t, m.owner.Get(path+strings.ReplaceAll("?days=X&from=X&before=X&results=X&skips=X&show=X&by=X", "X", value)),
					http.StatusOK)
			}
		}
		for _, path := range []string{m.repo + "/checks/Not%20A%20Name", m.repo + "/results/99", "/docs/nothing", "/docs/nothing.png",
			"/docs/embed.go"} {
			wantStatus(t, m.owner.Get(path), http.StatusNotFound)
		}
		for _, percent := range []string{"101", "-1", "2.5"} {
			page := m.owner.Post(m.repo+"/settings", "rerun", percent, "checks", "kept")
			page.Says("a whole number from 0 to 100")
			page.Find(`value="kept"`)
		}
		m.owner.Post("/o/acme/tokens", "name", "sandbox", "life", "soon").Says("a token lasts from 1 to 366 days")
	})
}

func TestTheManualIsHTMLAndMarkdown(t *testing.T) {
	s := st.Start(t, st.SQLite)
	b := st.NewBrowser(t, s.Config.Origin)
	source, err := os.ReadFile("../../docs/for-agents.md")
	st.Check(t, err)
	for accept, markdown := range map[string]bool{"text/markdown": true, "text/markdown, text/html;q=0.9": true,
		"text/html, text/markdown;q=0.5": false, "*/*": false, "": false} {
		req := b.Request(http.MethodGet, "/docs/for-agents")
		req.Header.Set("Accept", accept)
		if page := b.Do(req).OK(); (page.Body == string(source)) != markdown || page.Header.Get("Vary") != "Accept" {
			t.Errorf("Accept: %s gives %s, varying by %q", accept, page.Header.Get("Content-Type"), page.Header.Get("Vary"))
		}
	}
	listed := b.Get(b.Get("/llms.txt").Find(`\[For coding agents]\((\S+)\)`))
	if listed.Body != string(source) || !strings.Contains(b.Get("/llms-full.txt").Body, string(source)) {
		t.Error("llms.txt should link to the page's Markdown, and llms-full.txt hold it")
	}
	for _, index := range []string{"/docs.md", "/docs/index.md"} {
		b.Get(b.Get(index).Find(`\((\S+/docs/in-ci\.md)\)`)).OK()
	}
	b.Get("/docs/" + b.Get("/docs/self-hosting").Find(`<img src="(\w+\.png)"`)).OK()
}

func withRelease(t *testing.T) func(*st.Server) {
	return func(s *st.Server) {
		s.Config.Release = t.TempDir()
		st.Check(t, os.WriteFile(filepath.Join(s.Config.Release, release.Checksums), nil, 0o644))
	}
}

func TestEachPersonsSavingsAddUpFromAnyDayAndGoWithTheirRepository(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		const days = 16
		const blog = "github.com/acme/blog"
		blogPage := m.owner.Connect(blog, m.Issuer.GitHub, "2002")
		laptop, err := m.DB.Authenticate(t.Context(), m.laptop.Token, st.Org)
		st.Check(t, err)
		m.Advance(-days * 24 * time.Hour)
		for range days {
			m.Advance(24 * time.Hour)
			for _, repository := range []string{st.Repository, blog} {
				skip := api.Skip{ID: rand.Text(), Name: "test", Pass: "any", At: m.DB.Now(), Saved: time.Second}
				st.Check(t, m.DB.RecordSkips(t.Context(), laptop, api.SkipReport{Repository: repository, Skips: []api.Skip{skip}}))
			}
		}
		owner, err := m.DB.Member(t.Context(), laptop.UserID, st.Org)
		st.Check(t, err)
		today := m.DB.Today()
		wantEachDay := func(skips int64) {
			for back := range int64(days) {
				runners, err := m.DB.Runners(t.Context(), owner, today-state.Day(back))
				st.Check(t, err)
				want := skips * (back + 1)
				if len(runners) != 1 || runners[0].Skips != want || runners[0].SavedMS != 1000*want {
					t.Errorf("from %d days back: %+v, want %d skips", back, runners, want)
				}
			}
		}
		wantEachDay(2)
		m.owner.Post(blogPage+"/delete", "typed", blog).OK()
		wantEachDay(1)
		m.owner.Post(m.repo+"/delete", "typed", st.Repository).OK()
		m.owner.Get("/o/acme/saved").Says("Nobody saved time")
	})
}
