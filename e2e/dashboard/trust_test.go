//go:build unix

package dashboard

import (
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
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
			m.record(theirs, "test")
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
			m.record(innocent, "lint")
		}
	})
}

func TestALostLaptopsBrowserCanBeSignedOut(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		m.open("/account")
		m.doubleClick("Sign out other browsers", "Other browsers are signed out.")
		m.reload()
		m.sees("owner@example.com")
		if !m.owner.Post("/device", "code", m.startSignIn("").UserCode, "answer", "approve").Refused() {
			t.Error("the other browser signed a machine in")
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
