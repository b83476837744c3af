//go:build unix

package dashboard

import (
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/team/api"
)

const settings = shop + "/settings"

func (m team) addRepository(name string) {
	m.t.Helper()
	m.open("/o/acme")
	m.set("name", name)
	m.follow("Add")
}

func TestNoButtonLosesASetting(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.addRepository(st.Repository)
		m.tick("ci_only")
		m.set("rerun", "5", "id", st.RepositoryID)
		m.follow("Connect")
		m.sees("Saved.", "CI connected")
		m.holds("ci_only", "on", "rerun", "5", "id", st.RepositoryID, "issuer", m.Issuer.GitHub)
		m.reload()
		m.lacks("Saved.")

		m.set("rerun", "7")
		m.press("Disconnect")
		m.follow("Disconnect and withdraw")
		m.holds("ci_only", "on", "rerun", "7", "id", "")

		m.set("checks", "Not Valid", "id", "2002")
		m.follow("Save settings")
		m.sees("isn't a valid name", "CI not connected")
		m.holds("checks", "Not Valid", "id", "2002")
		m.set("checks", "e2e")
		m.follow("Save settings")
		m.sees("CI connected")
		m.holds("checks", "e2e", "id", "2002")
	})
}

func TestAnOlderTabUndoesNobodysChange(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.addRepository(st.Repository)
		m.owner.Post(settings, "ci_only", "on").OK()
		m.owner.Connect(st.Repository, m.Issuer.GitHub, st.RepositoryID)
		m.set("rerun", "5")
		m.follow("Save settings")
		m.holds("ci_only", "on", "rerun", "5", "id", st.RepositoryID)

		m.owner.Post(settings, "ci_only", "on", "rerun", "9").OK()
		m.set("rerun", "6")
		m.follow("Save settings")
		m.sees("someone else changed the same setting")
		m.owner.Get(shop).Says("re-runs 9%")
		m.follow("Save settings")
		m.holds("ci_only", "on", "rerun", "6")
	})
}

func TestAMemberConnectsCIAndLeavesThePolicy(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		m.addRepository(st.Repository)
		m.owner.Post(settings, "ci_only", "on", "rerun", "9").OK()
		st.Join(t, m.owner.Invitation("member"), "member")
		m.open("/signin?next=" + settings)
		m.signIn("member")
		m.set("id", st.RepositoryID)
		m.follow("Connect")
		m.sees("CI connected")
		m.holds("ci_only", "on", "rerun", "9")
	})
}

func TestCIIsCalledConnectedOnlyIfAJobCouldSignIn(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		m.addRepository(st.Repository)
		for _, c := range []struct{ issuer, id, branch, says string }{
			{m.Issuer.GitHub, "", "main", "the id is a number above 0"},
			{m.Issuer.GitHub, "0", "main", "the id is a number above 0"},
			{m.Issuer.GitHub, "7", "my branch ~^", "git allows no branch called"},
			{m.Issuer.GitLab, "7", "main", "isn't the CI of the host"},
		} {
			m.set("issuer", c.issuer, "id", c.id, "branch", c.branch)
			m.follow("Connect")
			m.sees(c.says, "CI not connected")
		}
		m.set("issuer", m.Issuer.GitHub, "id", " 00"+st.RepositoryID)
		m.follow("Connect")
		pass := m.record(m.Job(t, m.Issuer.GitHub, st.GitHubClaims()), "test")
		isWithdrawn := func() bool {
			answer, err := m.laptop.Lookup(t.Context(), st.Org, api.Lookup{Repository: st.Repository, Keys: []check.Key{pass.Key}})
			st.Check(t, err)
			return len(answer.Withdrawn) > 0
		}

		m.set("id", "2002")
		m.follow("Save connection")
		m.sees("Nothing is saved yet", "every pass that CI has recorded here is withdrawn")
		m.look(screenshots(), "question")
		if isWithdrawn() {
			t.Fatal("CI's pass was withdrawn without asking")
		}
		m.follow("Save anyway")
		m.holds("id", "2002")
		if !isWithdrawn() {
			t.Fatal("CI's pass still counts")
		}

		m.Config.CIIssuers = m.Issuer.Trust()[1:]
		m.Restart(t)
		m.open("/o/acme")
		m.follow("issuer removed")
		m.sees("no job can sign in")
		m.lacks("CI connected")
		m.tick("ci_only")
		m.follow("Save settings")
		m.holds("ci_only", "on", "issuer", m.Issuer.GitHub)
	})
}

func TestAnotherDefaultBranchAsksBeforeAStageLosesItsPasses(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		m.addRepository(st.Repository)
		m.set("stages", "production", "id", st.RepositoryID)
		m.follow("Connect")
		m.set("branch", "trunk")
		m.follow("Save connection")
		m.sees("Nothing is saved yet", "The CI-only stages lose every pass from main")
		m.follow("Save anyway")
		m.sees("Saved.")
		m.holds("branch", "trunk")
	})
}

func TestRepositoriesAreNamedAsHushrunNamesThem(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		for _, name := range []string{"acme/web", "hello world", "github.com/acme"} {
			m.addRepository(name)
			m.sees("a repository's name is its host and its path")
		}
		for _, name := range []string{"https://GitHub.com/Acme/shop.git", "git@github.com:acme/shop.git"} {
			m.addRepository(name)
			m.sees(st.Repository + " Settings")
		}
	})
}

func TestRenamingAndDeleting(t *testing.T) {
	eachSetting(t, func(t *testing.T, m team) {
		m.skip(m.laptop, m.record(m.laptop, "test"), time.Minute)
		m.open(settings)
		m.press("Rename")
		m.set("name", "https://github.com/acme/store")
		m.follow("Rename repository")
		m.follow("github.com/acme/store")
		m.sees("Time saved 1m")

		m.skip(m.laptop, m.record(m.laptop, "test"), time.Second) // under the old name
		m.open(settings)
		for _, c := range [][2]string{{"store", "nothing was deleted"}, {"github.com/acme/store", "github.com/acme/store is deleted."}} {
			m.press("Delete")
			m.set("typed", c[0])
			m.follow("Delete repository")
			m.sees(c[1])
		}
		m.sees("Time saved 1s")

		m.follow("Settings")
		m.set("name", " Acme-Labs ")
		m.follow("Rename organization")
		m.sees("The backend is now " + m.Config.Origin + "/o/acme-labs.")
		member := st.Join(t, m.owner.Follow(m.owner.Post("/o/acme-labs/invitations", "role", "member")).Find(`<pre>(\S+)</pre>`), "member")
		member.Post("/orgs", "org", "acme").Says("the name acme is taken") // jobs may still name it

		m.set("typed", "acme-labs")
		m.follow("Delete organization")
		m.sees("acme-labs is deleted.", "You aren't in an organization yet")
		m.set("org", "acme")
		m.follow("Create organization")
		m.sees("Nothing is recorded in acme yet")
	})
}
