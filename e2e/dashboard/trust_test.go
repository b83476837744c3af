//go:build unix

package dashboard

import (
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

func TestWithdrawingOffersEveryPassOfTheCode(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		laptop := m.cloneOf(m.laptop)
		const force = "hushrun run --force test -- check"
		laptop.says(force+"; "+force+"; "+force, "test passed")
		m.open(m.owner.LatestResult(shop))
		m.press("Withdraw")
		m.sees("This exact code has other passes")
		m.look(screenshots(), "withdraw")
		m.follow("Only this one")
		m.sees("Another pass of this exact code still counts")
		laptop.says(runTest, "test skipped")
		m.follow(st.Repository)
		m.sees("test passed withdrawn")
		if m.count(".last .passed") > 0 {
			m.t.Error("the withdrawn pass is still green")
		}

		m.open(m.owner.LatestResult(shop))
		m.press("Withdraw the others")
		m.follow("Withdraw them all")
		m.lacks("still counts")
		laptop.says(runTest, harness.Marker)
	})
}

func TestRevokingAMachineRevokesItsAgentTokens(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		for _, page := range []string{"/o/acme/tokens", "/account"} {
			stolen := m.owner.Login()
			theirs := stolen.Agent(t, st.Org, api.TokenRequest{})
			innocent := m.laptop.Agent(t, st.Org, api.TokenRequest{})
			m.record(theirs, "test", check.Passed)
			m.open(page)
			m.press("Revoke laptop") // the newest is listed first
			m.sees("and so do the agent tokens that it made")
			m.follow("Revoke")
			m.sees("Revoked, with the 1 agent token that it made, and 1 pass withdrawn.")

			m.cloneOf(theirs).says(runTest, "the token was revoked", harness.Marker)
			_, err := stolen.Lookup(t.Context(), st.Org, api.Lookup{Repository: st.Repository})
			if !api.Is(err, api.BadToken) || strings.Contains(err.Error(), "admin") {
				t.Errorf("the machine is told: %v", err)
			}
			m.record(innocent, "lint", check.Passed)
		}
	})
}

func TestARoleChangeAsksAndKeepsTheInvitationsThatItMay(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		partner := st.Join(t, m.owner.Invitation("owner"), "partner")
		partner.Invitation("owner")
		partner.Invitation("member")
		for _, c := range []struct {
			role, says string
			open       int
		}{
			{"owner", "The role is owner.", 2},
			{"admin", "The role is admin. That cancelled 1 open invitation.", 1},
			{"owner", "The role is owner.", 1},
			{"member", "That cancelled 1 open invitation.", 0},
		} {
			m.open("/o/acme/members")
			m.press("Change the role of partner")
			m.sees("Change the role of partner?", "Open invitations that they made are cancelled")
			m.set("role", c.role)
			m.follow("Confirm role")
			m.sees(c.says)
			if open := m.count("[action$=cancel]"); open != c.open {
				t.Fatalf("as %s, %d invitations are open", c.role, open)
			}
		}
	})
}

func TestTheResultShowsWhatItRestsOnAndAConflict(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.send(m.laptop, storetest.OnNode(storetest.Result("test", check.Passed), "22"))
		m.send(m.laptop, storetest.OnNode(storetest.Result("test", check.Failed), "24"))
		m.open(m.owner.LatestResult(shop))
		m.sees("This run couldn't take the pass by owner", "its pass was on node 22, and this is node 24")
		m.lacks("flaky", "TZ set", "value of TZ")
		m.follow("the pass by owner, just now")
		m.sees("node 22 (it ran on 22.1.0)", "variables set: TZ", ".env.local", "couldn't take this pass")
		m.look(screenshots(), "conditions")
	})
}

func TestPartsSaveTimeAndTheirContradictionsShowUnderTrust(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		whole := m.send(m.laptop, storetest.WithParts(storetest.Result("test", check.Passed), "test"))
		partial := storetest.WithParts(storetest.Result("test", check.Passed), "test")
		partial.Key = storetest.Key("an edit")
		partial.Parts.Reused = 112
		partial.Parts.Saved = 37 * time.Second
		partial.Parts.Sources = []check.Source{{ID: whole.ID, At: whole.At}}
		m.send(m.laptop, partial)
		m.open(m.owner.LatestResult(shop))
		m.sees("3 ran, 112 reused, saving 37s", "Reused parts ran in the run by owner")
		for _, page := range []string{"/o/acme", shop, shop + "/checks/test"} {
			m.open(page)
			m.sees("Time saved 37s")
		}
		m.open("/o/acme/saved")
		m.sees("owner@example.com 37s")
		m.owner.Post(shop + "/results/1/withdraw").OK()
		m.open(m.owner.LatestResult(shop))
		m.sees("It reused parts of a pass that no longer counts")

		failure := storetest.WithParts(storetest.Result("test", check.Failed), "test")
		failure.Key = storetest.Key("another edit")
		failure.Parts.Contradicted = []string{"src/cart.test.ts"}
		m.send(m.laptop, failure)
		m.follow("Trust")
		m.sees("Parts that a whole run contradicted", "src/cart.test.ts failed owner")
		m.look(screenshots(), "trust-parts")
		m.follow("failed")
		m.sees("Failed, though they would have been reused src/cart.test.ts")
	})
}
