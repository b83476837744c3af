//go:build unix

package server

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/team/api"
)

func TestALaptopPassesThenAnAgentAndCISkip(t *testing.T) {
	t.Parallel()
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database)
		laptop := m.laptop(m.owner)
		laptop.runs()

		secrets := laptop.exits(0, "token", "create", "sandbox")
		agent := m.machine(map[string]string{
			"CI": "true", "HUSHRUN_PROVIDER": "local",
			"HUSHRUN_TOKEN":       find(t, secrets, `HUSHRUN_TOKEN='(hra_\w+)'`),
			"HUSHRUN_MACHINE_KEY": find(t, secrets, `HUSHRUN_MACHINE_KEY='([^']+)'`),
		})
		find(t, agent.skips(), "owner")
		find(t, agent.exits(0, "whoami"),
			`credential +HUSHRUN_TOKEN\nsigned in +the agent token sandbox\nmay +read and record in github.com/acme/shop`)
		m.job(nil).skips()
		m.owner.Get(m.repo).Find(`(1 of 2|2 of 3) checks`) // the job's report is written after its answer

		m.owner.Post(m.repo+"/settings", "ci_only", "on").OK()
		find(t, m.job(nil).runs(), "CI reuses only CI's results")
		m.job(nil).skips()
		agent.skips()
		m.owner.Get(m.repo).Find(`href="[^"]+/acme/shop/actions/runs/41"`)
	})
}

func TestTheRepositorysOwnCIReusesHoldsWithAServer(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	strict := func(c machine) machine {
		st.Check(t, c.command("sh", "-c", "echo 'ci_reuses: ci' >>hushrun.yaml").Run())
		return c
	}
	strict(m.laptop(m.owner)).runs()
	find(t, strict(m.job(nil)).runs(), "its pass comes from outside CI, and hushrun.yaml says ci_reuses: ci")
	strict(m.job(nil)).skips()
}

func TestOneSecretIsEnoughForASandbox(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	laptop := m.laptop(m.owner)
	agent := m.machine(map[string]string{"HUSHRUN_AGENT": find(t, laptop.exits(0, "token", "create"), `HUSHRUN_AGENT=(\S+)`)})
	for _, c := range []machine{agent, laptop} {
		c.write("hushrun.yaml", "version: 1\nrepository: "+st.Repository+"\n")
	}
	laptop = laptop.with("HUSHRUN_BACKEND=" + m.origin + "/o/acme")
	agent.runs()
	laptop.skips()

	id := find(t, laptop.exits(0, "token", "list"), `(?m)^(\d+) +agent +owner .* active$`)
	find(t, agent.exits(1, "token", "revoke", id), "only a person")
	find(t, laptop.exits(0, "token", "revoke", id), "withdrawn: 1")
	laptop.runs()
	find(t, agent.exits(1, "whoami"), "the token was revoked")
	find(t, agent.fails(), "results aren't shared with acme: the token was revoked")
	laptop.skips()
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	m := team{process: serve(t, st.SQLite(t), st.NewIssuer(t))}
	browser, laptop := st.Join(t, m.firstLink, "owner"), m.machine(nil)
	if out := laptop.runs() + laptop.skips(); strings.Contains(out, "shared") {
		t.Errorf("signed out and not at a terminal, it printed:\n%s", out)
	}
	find(t, laptop.exits(1, "whoami"), "credential +no token")
	find(t, laptop.login(browser, "org", "acme"), "signed in to .* as owner@example.com")
	find(t, laptop.exits(0, "whoami", "--format", "json"), `"email": "owner@example.com"`)

	files, _ := filepath.Glob(filepath.Join(laptop.home, ".config/hushrun/credentials/*"))
	if info, err := os.Stat(files[0]); len(files) != 1 || err != nil || info.Mode() != 0o600 {
		t.Fatalf("the credentials are %v, with %v", files, info)
	}
	stored, err := os.ReadFile(files[0])
	st.Check(t, err)
	laptop.skips() // delivers the pass from before
	find(t, laptop.exits(0, "logout"), "signed out")
	find(t, laptop.exits(1, "whoami"), "credential +no token")
	find(t, laptop.with("HUSHRUN_TOKEN="+find(t, string(stored), `hru_\w+`)).exits(1, "whoami"), "the token was signed out")
	m.machine(browser.Login().Env()).skips()
	laptop.exits(2, "login", "http://hushrun.acme.example")
}

func TestAFailureElsewhereOutranksALocalPass(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
	a.runs()
	b.skips()
	b.fails()
	a.runs()
	b.skips()
}

func TestAPassSentLateBuriesNoFailure(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
	st.Check(t, m.stop(syscall.SIGTERM))
	find(t, a.runs(), "results aren't shared with acme: .* didn't answer")
	find(t, a.skips(), "Only this machine's passes count")
	m.start()
	b.fails()
	a.exits(10, "run", "--dry-run", "test", "--", "check") // delivers the pass
	m.owner.Get(m.repo).Find("overtaken")
	m.job(nil).runs()
}

func TestAWithdrawnPassStopsSkippingWhereItRan(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	laptop := m.machine(m.owner.Login().Env())
	laptop.runs()
	m.owner.Post(m.owner.LatestResult(m.repo) + "/withdraw").OK()
	laptop.exits(10, "run", "--dry-run", "test", "--", "check")
	st.Check(t, m.stop(syscall.SIGTERM))
	laptop.runs()
}

func TestAMachineThatIsShutOutKeepsNoPassThatItShared(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	holder := m.owner.Login()
	revoked, signedOut := m.machine(holder.Env()), m.laptop(m.owner)
	revoked.runs()
	revoked.exits(0, "run", "lint", "--", "check")
	m.owner.Post(fmt.Sprintf("/o/acme/machines/%d/revoke", holder.ID)).OK()
	find(t, revoked.runs(), "this machine was revoked")
	revoked.skips() // on the pass that it has just made, and shared with nobody

	signedOut.runs()
	signedOut.exits(0, "logout")
	signedOut.runs()
	signedOut.skips()

	st.Check(t, m.stop(syscall.SIGTERM))
	revoked.exits(10, "run", "--dry-run", "lint", "--", "check")
	revoked.skips()
}

func TestJobsThatMayRunAStrangersCodeRecordNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	find(t, m.job(st.Claims{"event_name": "pull_request_target", "ref": "refs/heads/main"}).runs(), "pull_request_target")
	find(t, m.job(nil).with("ACTIONS_ID_TOKEN_REQUEST_URL=").runs(), "id-token: write")
	find(t, m.job(st.Claims{"repository_id": "666"}).runs(), "isn't connected .* with the id 666")
	m.machine(m.owner.Login().Env()).runs()
}

func TestGitLab(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	m.owner.Connect(st.Repository, m.issuer.GitLab, st.RepositoryID)
	job := func(id string) machine {
		c := m.machine(map[string]string{
			"GITLAB_CI": "true", "CI_JOB_NAME": "test", "CI_JOB_ID": id, "CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main",
			"CI_DEFAULT_BRANCH": "main",
			"HUSHRUN_ID_TOKEN":  m.issuer.Sign(m.issuer.GitLab, m.origin+"/o/acme", st.GitLabClaims()),
		})
		c.write(".gitlab-ci.yml", "test:\n  script: hushrun run test -- check\n")
		return c
	}
	job("1").runs()
	find(t, job("2").skips(), "job test of .gitlab-ci.yml")
}

func TestAStrangersBackendGetsNoToken(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	received := make(chan []byte, 100)
	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- body
	}))
	defer stranger.Close()
	redirect := func(c machine) {
		c.write("hushrun.yaml", "version: 1\nbackend: "+stranger.URL+"/o/acme\n")
		c.runs()
	}
	redirect(m.laptop(m.owner))
	redirect(m.machine(m.owner.Login().Env()))
	redirect(m.machine(map[string]string{"GITLAB_CI": "true",
		"HUSHRUN_ID_TOKEN": m.issuer.Sign(m.issuer.GitLab, m.origin+"/o/acme", st.GitLabClaims())}))
	if len(received) > 0 {
		t.Fatalf("the stranger received %s", <-received)
	}
	// GitHub makes a token for the stranger, which is of no use at the team's server.
	redirect(m.job(nil))
	replay, err := http.NewRequest(http.MethodPost, m.origin+"/api/v1/orgs/acme/ci", bytes.NewReader(<-received))
	st.Check(t, err)
	find(t, m.owner.Do(replay).Body, "audience isn't")
}

func TestASilentServerCostsOneWait(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	m := team{process: &process{t: t, origin: silent.URL}, issuer: st.NewIssuer(t)}
	laptop := m.machine(map[string]string{"HUSHRUN_TOKEN": api.NewToken("agent", silent.URL)})
	find(t, laptop.runs(), "didn't answer in time")
	for range 40 {
		find(t, laptop.skips(), "results aren't shared with acme")
	}
	for range 2 { // a runner that is kept has its own earlier pass, and the laptop's
		m.job(nil).with("HOME=" + laptop.home).runs()
	}
	if requests.Load() != 1 {
		t.Errorf("43 runs made %d requests", requests.Load())
	}
}

func TestPastTheLimitChecksStillRun(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
	operate(t, m.location, "plan", "acme", "1")
	a.runs()
	b.skips()
	if out := b.exits(0, "run", "lint", "--", "check"); strings.Count(out, "limit of 1 recorded results is reached") != 1 {
		t.Errorf("past the limit it printed:\n%s", out)
	}
	b.fails()
	operate(t, m.location, "plan", "acme", "none")
	a.runs()
	b.skips()
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite, "--log-level", "debug")
	holder, invitation := m.owner.Login(), m.owner.Invitation("member")
	st.Join(t, invitation, "colleague")
	laptop := m.machine(holder.Env()).with("SCAN_TOKEN=from-a-variable")
	laptop.exits(0, "run", "scan", "--", "check", "--password", "from-a-flag", "from-a-variable", "https://me:from-a-url@example.com",
		"-pa-bare-word", "hushrun.yaml")
	m.owner.Get(m.repo).Find(`check --password \*\*\* \*\*\* \*\*\* \*\*\* hushrun.yaml`)
	st.Check(t, m.stop(syscall.SIGTERM))
	laptop.exits(0, "run", "offline", "--", "check", "--password", "from-a-flag")

	kept := bytes.Clone(m.log.Bytes())
	for _, dir := range []string{filepath.Dir(m.location), laptop.home} {
		st.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path)
			kept = append(kept, text...)
			return err
		}))
	}
	find(t, string(kept), `"route":"POST /join/{secret}"`)
	for _, secret := range []string{"from-a-flag", "from-a-variable", "from-a-url", "a-bare-word", holder.Token, st.Password,
		filepath.Base(invitation), filepath.Base(m.firstLink)} {
		if bytes.Contains(kept, []byte(secret)) {
			t.Errorf("%s is kept", secret)
		}
	}
}

func TestReadySaysThatNoCIIsConnected(t *testing.T) {
	t.Parallel()
	m := team{location: st.SQLite(t), issuer: st.NewIssuer(t)}
	m.process = serve(t, m.location, m.issuer)
	m.owner = st.Found(t, m.firstLink)
	laptop := m.laptop(m.owner)
	laptop.runs()
	find(t, laptop.exits(0, "ready"), "Note: no CI is connected")
	m.owner.Connect(st.Repository, m.issuer.GitHub, st.RepositoryID)
	if said := laptop.exits(0, "ready"); strings.Contains(said, "Note") {
		t.Error(said)
	}
}
