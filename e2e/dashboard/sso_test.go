//go:build unix

package dashboard

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	st "github.com/hushrun/hushrun/internal/server/servertest"
)

// withProvider gives a server single sign-on through the npm package oidc-provider.
func withProvider(t *testing.T, s *st.Server) {
	var folder string
	for _, bin := range filepath.SplitList(os.Getenv("HUSHRUN_TEST_TOOLS")) {
		if _, err := os.Stat(filepath.Join(bin, "..", "oidc-provider")); err == nil {
			folder = filepath.Join(bin, "..", "oidc-provider")
		}
	}
	if folder == "" {
		t.Skip("single sign-on isn't tested with a real provider: .ci/tools installs oidc-provider")
	}
	cmd := exec.CommandContext(t.Context(), "node", "testdata/provider.mjs", folder, s.Config.Origin+"/sso/callback")
	stdout, err := cmd.StdoutPipe()
	st.Check(t, err)
	st.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			s.Config.OIDCIssuer = issuer
			s.Config.OIDCClientID = "hushrun"
			s.Config.OIDCClientSecret = "a test's secret"
			return
		}
	}
	t.Fatal("the provider didn't start")
}

// atProvider signs in at the provider if it asks, and consents if it asks.
func (b tab) atProvider() {
	b.t.Helper()
	if b.count("[name=login]") > 0 {
		b.fill("login", "colleague", "password", "any")
		b.follow("Sign-in")
	}
	for !strings.HasPrefix(evaluate[string](b, "location.href"), b.origin) {
		b.follow("Continue")
	}
}

func TestSingleSignOnLinksOnlyFromTheAccountPage(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.open("/signin")
		m.follow("Use single sign-on")
		m.atProvider()
		m.sees("no account here is linked to colleague@idp.example", "You are signed in as owner@example.com")
		m.reload()
		m.lacks("That didn't work")
		m.open("/account")
		m.sees("owner@example.com · Link single sign-on")

		m.follow("Link single sign-on")
		m.sees("Sign-in") // the provider's session, which is the colleague's, isn't taken for the owner's
		m.atProvider()
		m.sees("colleague@idp.example can now sign in to this account")
		m.follow("Sign out")
		m.follow("Use single sign-on")
		m.open("/account")
		m.sees("owner@example.com · single sign-on is linked")

		evaluate[string](m.tab, fmt.Sprintf(`document.querySelector("[action$=unlink] [name=current]").value = %q`, st.Password))
		m.follow("Unlink")
		m.sees("Single sign-on is unlinked")
		m.open("/signin")
		m.follow("Use single sign-on")
		m.sees("no account here is linked to colleague@idp.example")
	}, withProvider)
}

func TestSingleSignOnAsSomeoneElseSwitchesAccounts(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.open("/account")
		m.follow("Sign out")
		m.open(m.owner.Invitation("member"))
		m.follow("Use single sign-on")
		m.atProvider()
		m.sees("Get started", "colleague")

		m.open("/signin")
		m.signIn("owner")
		m.open("/signin")
		m.sees("You are signed in as owner@example.com")
		m.follow("Use single sign-on")
		m.open("/account")
		m.sees("colleague@idp.example")
		m.owner.Get("/account").Says("Link single sign-on")

		m.open("/signin?next=/account")
		m.signIn("owner")
		m.follow("Link single sign-on")
		m.atProvider()
		m.sees("that identity is linked to another account", "owner@example.com · Link single sign-on")
	}, withProvider)
}

func TestAProviderThatIsDownGetsAPage(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.open("/signin")
		m.follow("Use single sign-on")
		m.sees("the single sign-on provider didn't answer", "Go to the dashboard")
	}, func(t *testing.T, s *st.Server) {
		down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
		t.Cleanup(down.Close)
		s.Config.OIDCIssuer = down.URL
		s.Config.OIDCClientID = "hushrun"
	})
}
