//go:build unix

package dashboard

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/stats"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

func (c clone) head() string {
	out, err := c.command("git", "rev-parse", "HEAD").Output()
	st.Check(c.t, err)
	return string(out[:7])
}

func TestAPassOnUncommittedChangesIsNotShownAsItsCommits(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		laptop := m.cloneOf(m.laptop)
		before := laptop.head()
		laptop.says("echo fixed > cart.txt; "+runTest+"; "+runTest+"; hushrun sync", "test passed", "test skipped")
		m.Drain()
		m.open(m.owner.LatestResult(shop))
		m.sees("Commit "+before+" with uncommitted changes", "owner "+before+" with uncommitted changes")
		m.lacks("later matched")

		laptop.says("git add -A; git commit -qm fix; "+runTest+"; hushrun sync", "test skipped")
		m.Drain()
		m.reload()
		m.sees("with uncommitted changes, later matched by "+laptop.head(), "owner "+laptop.head()+" just now")
		m.follow("test")
		m.look(screenshots(), "uncommitted")

		laptop.says("hushrun run lint -- check", "lint passed")
		m.open(m.owner.LatestResult(shop))
		m.sees("Commit " + laptop.head())
		m.lacks("uncommitted")
	})
}

func TestNestedChecksCountTheirTimeOnce(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		laptop := m.cloneOf(m.laptop)
		const nested = `hushrun run all -- sh -c 'hushrun run unit -- check && hushrun run lint -- check'`
		laptop.says("echo 'shadow: true' >> hushrun.yaml; "+nested+"; "+nested, "all passed")
		text, err := laptop.command(harness.Binary("hushrun"), "stats", "--format", "json").Output()
		st.Check(t, err)
		var report stats.Report
		st.Check(t, json.Unmarshal(text, &report))
		outer := report.Checks[slices.IndexFunc(report.Checks, func(f stats.Figures) bool { return f.Check == "all" })]
		if report.Total.WouldSkip != 3 || report.Total.WouldSaveMS != outer.WouldSaveMS {
			t.Errorf("stats says %s", text)
		}

		figure := func(page string) string {
			m.open(page)
			return evaluate[string](m.tab, `document.querySelector(".figures dd").innerText`)
		}
		want := figure(shop + "/checks/all")
		if !strings.Contains(want, "without shadow mode") || figure("/o/acme") != want || figure(shop) != want {
			t.Errorf("the outer check has %q, and the organization %q", want, figure("/o/acme"))
		}
	})
}

func TestALiveSystemsFailureIsNeitherFlakyNorAContradiction(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		laptop := m.cloneOf(m.laptop)
		laptop.says("echo 'checks: {test: {kind: deployment}}' >> hushrun.yaml; "+runTest+"; CHECK_EXIT=1 "+runTest+"; "+runTest,
			"test failed")
		laptop.says("hushrun stats | grep -c flaky", "0")
		m.open(shop)
		m.sees("1 of 3 runs", "in 0 flaky failures")
		m.follow("Trust")
		m.sees("Passes contradicted 0")
	})
}

func TestAPassThatTwoMachinesContradictCountsOnce(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		pass := m.record(m.laptop, "test")
		for _, machine := range []st.Holder{m.laptop, m.owner.Login()} {
			failure := storetest.Result("test", check.Failed)
			failure.WouldSkip = pass.ID
			m.send(machine, failure)
		}
		m.open("/o/acme/trust")
		m.sees("Passes contradicted 1", "2 of 2 tested skips failed")
		if rows := m.count("a.status.failed"); rows != 1 {
			m.t.Errorf("the pass is listed %d times", rows)
		}
		m.open(m.owner.LatestResult(shop))
		m.sees("Contradicts the pass by owner")
	})
}

func TestTimeSavedForEachPersonAndAgent(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		pass := m.record(m.laptop, "test")
		m.skip(m.laptop, pass, time.Minute)
		m.skip(m.owner.Login(), pass, time.Minute)
		m.skip(m.laptop.Agent(t, st.Org, api.TokenRequest{}), pass, 5*time.Minute)
		m.skip(st.Join(t, m.owner.Invitation("member"), "member").Login(), pass, 3*time.Minute)
		m.open("/o/acme")
		m.follow("Time saved for each person and agent")
		m.sees("sandbox an agent of owner@example.com 5m", "member member@example.com 3m", "owner owner@example.com 2m")
		m.Advance(8 * 24 * time.Hour)
		m.follow("7 days")
		m.sees("Nobody saved time")
	})
}

func TestShortListsLeadToTheRest(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		const results, skips = 64, 12 // the first is more than lookups return
		var pass check.Result
		for range results {
			pass = m.record(m.laptop, "test")
		}
		for range skips {
			m.skip(m.laptop, pass, time.Second)
		}
		result := m.owner.LatestResult(shop)
		for _, list := range []struct {
			page, id string
			want     int
		}{{shop, "latest", results}, {result, "runs", results}, {result, "skips", skips}} {
			m.open(list.page)
			next := "#" + list.id + " + .table + .pager [rel=next]"
			rows := "#" + list.id + " + .table tr + tr"
			seen := m.count(rows)
			for m.count(next) > 0 {
				m.load(chromedp.Click(chromedp.CSS(next)))
				seen += m.count(rows)
			}
			if seen != list.want {
				t.Errorf("%s has %d of %d rows", list.id, seen, list.want)
			}
		}
	})
}

func TestTheManualCanBeSearchedAndItsContentsAreAtHandOnAPhone(t *testing.T) {
	b := newTab(t, st.Start(t, st.SQLite).Config.Origin)
	b.do(chromedp.EmulateViewport(375, 760))
	b.open("/docs/self-hosting")
	if !evaluate[bool](b, `["summary", "[name=find]"].every(s => document.querySelector(s).getBoundingClientRect().bottom < 300)`) {
		t.Error("the contents or the search aren't on the first screen")
	}
	b.press("Contents")
	b.follow("Security")
	b.fill("find", "<b> nowhere")
	b.follow("Search")
	b.sees("No page has all of those words")
	b.set("find", "RESET-password")
	b.follow("Search")
	b.look(screenshots(), "search")
	b.load(chromedp.Click(chromedp.CSS(".matches a:has(mark)")))
	if b.count(":target") != 1 {
		t.Error("the match doesn't lead to its heading")
	}
	b.sees("reset-password")
}
