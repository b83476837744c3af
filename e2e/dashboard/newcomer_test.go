//go:build unix

package dashboard

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

// clone is the team's repository in a new home folder.
type clone struct {
	t   *testing.T
	dir string
	env []string
}

func newClone(t *testing.T, s *st.Server, variables ...string) clone {
	home := t.TempDir()
	c := clone{t, filepath.Join(home, "shop"), append(harness.Env(home), variables...)}
	c.env = append(c.env, trustingVariable(t))
	st.Check(t, os.MkdirAll(filepath.Join(c.dir, ".github", "workflows"), 0o755))
	for name, text := range map[string]string{
		"hushrun.yaml": "version: 1\nrepository: " + st.Repository + "\nbackend: " + s.Config.Origin + "/o/acme\n",
		".github/workflows/ci.yml": "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n" +
			"    steps:\n      - run: hushrun run test -- check\n",
	} {
		st.Check(t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644))
	}
	st.Check(t, c.command("sh", "-c", "git init -q && git add -A && git commit -qm start").Run())
	return c
}

// newJob is a clone in a new run of a GitHub Actions job.
func newJob(t *testing.T, s *st.Server, variables ...string) clone {
	for name, value := range s.Issuer.ActionsEnv(st.GitHubClaims()) {
		variables = append(variables, name+"="+value)
	}
	return newClone(t, s, variables...)
}

func (c clone) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// says runs a shell command, and checks that it prints each phrase.
func (c clone) says(script string, phrases ...string) {
	c.t.Helper()
	out, _ := c.command("sh", "-c", script).CombinedOutput()
	if slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(string(out), phrase) }) {
		c.t.Fatalf("%s doesn't say all of %q:\n%s", script, phrases, out)
	}
}

const runTest = "hushrun run test -- check"

// login runs the command that the page offers, and approves it in the browser.
func (c clone) login(b tab) {
	words := strings.Fields(evaluate[string](b, `document.querySelector("[aria-current=step] pre").innerText`))
	cmd := c.command(harness.Binary(words[0]), append(words[1:], "--no-browser")...)
	stderr, err := cmd.StderrPipe()
	st.Check(c.t, err)
	st.Check(c.t, cmd.Start())
	c.t.Cleanup(func() { _ = cmd.Process.Kill() })
	lines := bufio.NewReader(stderr)
	first, _ := lines.ReadString('\n')
	b.open(regexp.MustCompile(`http\S+`).FindString(first))
	b.follow("Approve")
	b.awaits("is signed in")
	_, _ = io.Copy(io.Discard, lines)
	st.Check(c.t, cmd.Wait())
}

func TestANewcomersFirstHour(t *testing.T) {
	s := st.Start(t, st.SQLite)
	b, laptop := newTab(t, s.Config.Origin), newClone(t, s)
	b.open(s.FirstLink)
	b.fill("name", "owner", "email", "owner@example.com", "password", st.Password)
	b.follow("Create account")
	b.fill("org", st.Org)
	b.load(chromedp.KeyEvent(kb.Enter))
	laptop.login(b)
	b.follow("Go to the dashboard")
	b.sees("Sign in from your machine done", "hushrun init --backend "+s.Config.Origin+"/o/acme")

	laptop.says(runTest, "test passed")
	laptop.says(runTest+" && hushrun sync", "test skipped")
	s.Drain()
	b.follow("Overview")
	b.sees("Skipped 50% 1 of 2 checks")
	b.follow(st.Repository)
	b.follow("test")
	b.sees("skipped owner on the pass by owner", "no flaky failure")

	laptop.says("CHECK_EXIT=1 hushrun run --force test -- check", "test failed")
	laptop.says(runTest, "test passed")
	b.follow("Overview")
	b.follow(st.Repository)
	b.sees("test flaky", "in 1 flaky failure")

	b.follow("Settings")
	b.fill("id", st.RepositoryID)
	b.follow("Connect")
	newJob(t, s).says(runTest, "test skipped")
	b.do(chromedp.Click(chromedp.CSS("[name=ci_only]")))
	b.follow("Save settings")
	newJob(t, s).says(runTest, harness.Marker, "test passed")

	b.follow("Tokens")
	b.fill("name", "sandbox")
	b.follow("Create token")
	secret := evaluate[string](b, `document.getElementById("agent").value`)
	two := evaluate[string](b, `document.querySelector("details textarea").value`)
	sandbox := newClone(t, s, secret)
	sandbox.says(runTest, "test skipped")
	newClone(t, s).says("set -a\n"+two+"\nhushrun run other -- check && hushrun whoami", "other passed", "the agent token sandbox")
	b.follow("Tokens")
	if strings.Contains(evaluate[string](b, "document.body.innerHTML"), "HUSHRUN_AGENT") {
		t.Error("the token is shown again")
	}
	b.do(chromedp.Click(chromedp.CSS(`[aria-label="Revoke sandbox"]`)))
	b.load(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.sees("revoked")
	sandbox.says("hushrun whoami", "the token was revoked")
	b.follow("Audit")
	b.sees("token.revoke sandbox", "passes withdrawn: 1", "CI-only true")
}

func TestCIRerunsItsShareOfSkips(t *testing.T) {
	s := st.Start(t, st.SQLite)
	owner := st.Found(t, s.FirstLink)
	repo := owner.Connect(st.Repository, s.Issuer.GitHub, st.RepositoryID)
	signedIn := owner.Login().Env()
	laptop := newClone(t, s, "HUSHRUN_TOKEN="+signedIn["HUSHRUN_TOKEN"], "HUSHRUN_MACHINE_KEY="+signedIn["HUSHRUN_MACHINE_KEY"])
	laptop.says(runTest, "test passed")

	owner.Post(repo+"/settings", "rerun", "50").OK()
	job, picked := newJob(t, s), 0
	for run := range 40 { // all alike would have a chance of 1 in 2^39
		const dryRun = "hushrun run --dry-run test -- check"
		ask := job.command("sh", "-c", dryRun+"; first=$?; "+dryRun+"; exit $((first + $?))")
		ask.Env = append(slices.Clone(ask.Env), "GITHUB_RUN_ID="+strings.Repeat("1", run+1))
		out, _ := ask.CombinedOutput()
		if code := ask.ProcessState.ExitCode(); code == 20 {
			picked++
		} else if code != 0 {
			t.Fatalf("one run of a job got two answers:\n%s", out)
		}
	}
	if picked == 0 || picked == 40 {
		t.Errorf("at 50%%, %d of 40 runs were picked", picked)
	}

	owner.Post(repo+"/settings", "rerun", "100").OK()
	newJob(t, s).says("hushrun ready --job; echo status $?", "picked this one", "status 10")
	laptop.says(runTest, "test skipped")
	newJob(t, s).says(runTest, "CI re-runs 100% of its skips and picked this one, or it would skip: this exact code passed", harness.Marker)
	owner.Get("/o/acme/trust").Says("100% held 0 of 1 tested skip failed", "No pass was contradicted")
	newJob(t, s, "CHECK_EXIT=3").says(runTest+"; echo status $?", "picked this one", "status 3")
	owner.Get("/o/acme/trust").Says("50% held 1 of 2 tested skips failed", "failed GitHub Actions would have skipped")
	laptop.says(runTest, "it failed on this exact code last time")

	const nested = "hushrun run outer -- hushrun run inner -- check"
	laptop.says(nested, "outer passed")
	laptop.says("HUSHRUN_PROVIDER=ci "+nested, "outer running: CI re-runs", "inner running: it is inside a forced run")
}
