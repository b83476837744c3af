//go:build unix

// Package server tests hushrun with hushrun-server, through both built binaries.
package server

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/server/db"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func TestMain(m *testing.M) { harness.Main(m, "hushrun", "hushrun-server") }

// serverProgram is the built server, or the one that HUSHRUN_TEST_SERVER names, such as an earlier release.
func serverProgram() string {
	return cmp.Or(os.Getenv("HUSHRUN_TEST_SERVER"), harness.Binary("hushrun-server"))
}

// process is a running hushrun-server.
type process struct {
	t    testing.TB
	args []string
	cmd  *exec.Cmd
	// log is complete once the process has been stopped.
	log                        bytes.Buffer
	origin, address, firstLink string
}

func storageFlags(location string) []string {
	if db.IsPostgres(location) {
		return []string{"--database", location}
	}
	return []string{"--data", filepath.Dir(location)}
}

// serve starts a server on a free port. It trusts the given issuer, and no other.
func serve(t testing.TB, location string, issuer *st.Issuer, flags ...string) *process {
	p := &process{t: t, address: "127.0.0.1:0",
		args: slices.Concat([]string{"serve", "--ci-issuer", strings.Join(issuer.Trust(), ",")}, storageFlags(location), flags)}
	p.start()
	t.Cleanup(func() { _ = p.stop(syscall.SIGKILL) })
	return p
}

// start returns once the server is listening, on the address that it had before.
func (p *process) start() {
	p.t.Helper()
	p.cmd = exec.Command(serverProgram(), append(p.args, "--listen", p.address)...)
	p.cmd.Env, p.cmd.Stderr = []string{}, &p.log
	stdout, err := p.cmd.StdoutPipe()
	st.Check(p.t, err)
	st.Check(p.t, p.cmd.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "/join/") {
			p.firstLink = strings.TrimSpace(lines.Text())
		}
		if rest, ok := strings.CutPrefix(lines.Text(), "hushrun-server is at "); ok {
			p.origin, p.address, _ = strings.Cut(rest, ", listening on ")
			return
		}
	}
	p.t.Fatalf("the server ended with %v: %s", p.cmd.Wait(), &p.log)
}

func (p *process) stop(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal)
	return p.cmd.Wait()
}

// operate runs one of the operator's commands.
func operate(t testing.TB, location string, args ...string) string {
	t.Helper()
	out, err := exec.Command(serverProgram(), append(args, storageFlags(location)...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// team is acme on a running server, with its repository's CI connected.
type team struct {
	*process
	location string
	issuer   *st.Issuer
	owner    st.Browser
	repo     string
}

func newTeam(t testing.TB, database st.Database, flags ...string) team {
	m := team{location: database(t), issuer: st.NewIssuer(t)}
	m.process = serve(t, m.location, m.issuer, flags...)
	m.owner = st.Found(t, m.firstLink)
	m.repo = m.owner.Connect(st.Repository, m.issuer.GitHub, st.RepositoryID)
	return m
}

// machine is a new home folder with a clone of the team's repository.
type machine struct {
	t         testing.TB
	home, dir string
	env       []string
}

const workflow = `on: [push, pull_request, pull_request_target]
permissions: {contents: read, id-token: write}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: hushrun run test -- check
`

func (m team) machine(env map[string]string) machine {
	home := m.t.TempDir()
	c := machine{m.t, home, filepath.Join(home, "shop"), harness.Env(home)}
	for name, value := range env {
		c.env = append(c.env, name+"="+value)
	}
	c.write(".github/workflows/ci.yml", workflow)
	c.write("hushrun.yaml", "version: 1\nrepository: "+st.Repository+"\nbackend: "+m.origin+"/o/acme\n")
	st.Check(m.t, c.command("sh", "-c", "git init -q && git add -A && git commit -qm start").Run())
	return c
}

// job is a new GitHub Actions runner.
func (m team) job(claims st.Claims) machine {
	return m.machine(m.issuer.ActionsEnv(st.GitHubClaims().With(claims)))
}

// laptop is a machine that signed in with hushrun login, approved in someone's browser.
func (m team) laptop(approver st.Browser) machine {
	c := m.machine(nil)
	c.login(approver)
	return c
}

func (c machine) login(approver st.Browser, form ...string) string {
	c.t.Helper()
	cmd := c.command(harness.Binary("hushrun"), "login", "--no-browser")
	stderr, err := cmd.StderrPipe()
	st.Check(c.t, err)
	st.Check(c.t, cmd.Start())
	c.t.Cleanup(func() { _ = cmd.Process.Kill() })
	lines := bufio.NewReader(stderr)
	first, _ := lines.ReadString('\n')
	code := approver.Get(find(c.t, first, `open (\S+)`)).OK().Find(`name="code" value="([A-Z-]+)"`)
	approver.Post("/device", append(form, "code", code, "answer", "approve")...).OK()
	rest, _ := io.ReadAll(lines)
	st.Check(c.t, cmd.Wait())
	find(c.t, string(rest), code)
	return string(rest)
}

func (c machine) write(name, text string) {
	path := filepath.Join(c.dir, name)
	st.Check(c.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (c machine) with(variables ...string) machine {
	c.env = slices.Concat(c.env, variables)
	return c
}

func (c machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// exits runs hushrun, and returns all that it printed.
func (c machine) exits(status int, args ...string) string {
	c.t.Helper()
	cmd := c.command(harness.Binary("hushrun"), args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		c.t.Fatalf("hushrun %q ended with %v, want %d:\n%s", args, cmd.ProcessState, status, out)
	}
	return string(out)
}

func (c machine) runs() string {
	c.t.Helper()
	out := c.exits(0, "run", "test", "--", "check")
	find(c.t, out, harness.Marker)
	return out
}

func (c machine) skips() string {
	c.t.Helper()
	out := c.exits(0, "run", "test", "--", "check")
	find(c.t, out, "hushrun: test skipped: this exact code passed ")
	return out
}

func (c machine) fails() string {
	c.t.Helper()
	return c.with("CHECK_EXIT=3").exits(3, "run", "--force", "test", "--", "check")
}

// find returns what a pattern's last group matches.
func find(t testing.TB, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no match for %s in:\n%s", pattern, text)
	}
	return match[len(match)-1]
}
