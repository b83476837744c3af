//go:build unix

package dashboard

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// doubleClick clicks a button until the page changes. The server handles the
// first request, but the browser has dropped it by the time of the answer.
func (m team) doubleClick(text, thenShows string) {
	m.t.Helper()
	var once sync.Once
	hold := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isFirst := false
		if r.Method == http.MethodPost {
			once.Do(func() { isFirst = true })
		}
		if !isFirst {
			m.Handler().ServeHTTP(w, r)
			return
		}
		m.Handler().ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	m.Intercept.Store(&hold)
	defer m.Intercept.Store(nil)
	evaluate[bool](m.tab, fmt.Sprintf(`{
		const button = document.querySelector(%q)
		const click = wait => { button.click(); setTimeout(click, wait, 4 * wait) }
		setTimeout(click, 0, 200)
		true
	}`, m.mark(text)))
	m.awaits(thenShows)
	m.lacks("That didn't work")
}

func TestEveryFormIsSafeToSendTwice(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		m.open("/o/acme/tokens")
		m.fill("name", "sandbox")
		m.doubleClick("Create token", "Copy this now")
		agent, err := credential.ParseAgent(strings.TrimPrefix(evaluate[string](m.tab, `agent.value`), "HUSHRUN_AGENT="))
		st.Check(t, err)
		_, err = api.Client{Origin: m.Config.Origin, Token: agent.Token}.Whoami(t.Context())
		st.Check(t, err)
		m.reload()
		m.lacks("Copy this now")
		if made := m.count(`[aria-label="Revoke sandbox"]`); made != 1 {
			t.Errorf("%d tokens were made", made)
		}

		m.open("/o/acme/members")
		m.fill("note", "a newcomer")
		m.doubleClick("Create invitation", "Send this link")
		link := evaluate[string](m.tab, `document.querySelector(".notice pre").innerText`)
		m.reload()
		if made := m.count(`[action$=cancel]`); made != 1 {
			t.Errorf("%d invitations were made", made)
		}

		m.open("/account")
		m.follow("Sign out")
		m.open(link)
		m.fill("name", "newcomer", "email", "newcomer@example.com", "password", st.Password)
		m.doubleClick("Create account", "Get started")

		m.open("/orgs")
		m.fill("org", "second")
		m.doubleClick("Create organization", "Nothing is recorded in second")

		m.open("/account?changed=1")
		m.lacks("is changed")
		m.fill("current", st.Password, "password", "another long password")
		m.doubleClick("Change password", "Your password is changed")
		m.reload()
		m.sees("newcomer@example.com")
		m.lacks("is changed")

		m.open("/device?code=" + m.startSignIn("").UserCode)
		m.doubleClick("Approve", "Go to the dashboard")
		m.open("/device?code=" + m.startSignIn("").UserCode)
		m.doubleClick("Deny", "Sign-in denied")

		m.open("/o/second/members")
		m.press("Leave")
		m.follow("Leave")
		m.sees("second would have no owner")
		m.open(evaluate[string](m.tab, "location.href")) // the refused form's own address
		m.sees("Members", "Invite someone")
		m.open("/o/second/settings")
		m.fill("typed", "second")
		m.doubleClick("Delete organization", "second is deleted")
	})
}

func TestSigningInAMachine(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		grant := m.startSignIn("acmee")
		m.open("/device")
		m.fill("code", "BBBB-BBBB")
		m.follow("Continue")
		m.sees("no sign-in is waiting with that code")
		m.set("code", strings.ToLower(grant.UserCode))
		m.follow("Continue")
		m.sees("It wants the organization acmee, which you aren't in. You are in acme.")
		m.look(screenshots(), "device-stranger")

		m.owner.Post("/account/password", "current", st.Password, "password", st.Password).OK() // ends the tab's session
		m.follow("Approve")
		m.sees("your session had ended")
		m.signIn("owner")
		m.sees(grant.UserCode)
		m.follow("Approve")
		m.awaits("Waiting for desktop")
		m.Advance(time.Minute)
		m.awaits("desktop hasn't come for its token")
		m.lacks("is signed in", "Signed in")
		_, err := api.Client{Origin: m.Config.Origin}.PollDevice(t.Context(), grant.DeviceCode)
		st.Check(t, err)
		m.reload()
		m.sees("desktop is signed in")
		m.open("/orgs")
		m.lacks("acmee")
		m.open("/o/acme/audit")
		m.sees("machine.signin desktop")

		m.open("/device?code=" + m.startSignIn("labs").UserCode)
		m.tick("org")
		m.follow("Approve")
		m.owner.Get("/orgs").Says("labs owner")
	})
}

func TestAnInterruptedLoginSaysSoAndLeavesNothing(t *testing.T) {
	c := newClone(t, st.Start(t, st.SQLite))
	cmd := c.command(harness.Binary("hushrun"), "login", "--no-browser")
	stderr, err := cmd.StderrPipe()
	st.Check(t, err)
	st.Check(t, cmd.Start())
	lines := bufio.NewReader(stderr)
	_, _ = lines.ReadString('\n')
	st.Check(t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(lines)
	if cmd.Wait() == nil || !strings.Contains(string(rest), "the sign-in was interrupted") {
		t.Errorf("it ended with %v: %s", cmd.ProcessState, rest)
	}
	c.says(`echo "left: $(find "$HOME" -path '*/credentials/*')."`, "left: .")
}

func TestEveryAddressGetsAPage(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		for path, phrase := range map[string]string{
			"/nothing":                  "there is no page at this address",
			"/o/acme/nothing/here":      "there is no page at this address",
			"/docs/nothing.png":         "the manual has no such page",
			"/o/acme/members/?find=own": "owner@example.com",
			"/download/nothing":         "offers no such download",
			"/docs/":                    "llms.txt",
			"/account/password":         "Your machines",
		} {
			m.open(path)
			m.sees("hushrun", "Manual", phrase)
		}
		m.open("/orgs")
		evaluate[string](m.tab, `document.forms[0].action = "/o/acme/audit"`)
		m.fill("org", "any")
		m.follow("Create organization")
		m.sees("Method Not Allowed", "Go to the dashboard")
	})
}
