//go:build unix

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/e2e/harness"
)

// machine is a user with a repository, for the tests that a script can't express.
type machine struct {
	*testing.T
	base, repo string
	env        []string
	user       *syscall.Credential
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	base := t.TempDir()
	m := &machine{T: t, base: base, repo: filepath.Join(base, "repo"), env: harness.Env(filepath.Join(base, "home"))}
	m.must(os.Mkdir(m.repo, 0o755))
	m.sh("git init -q; echo 1 >a.txt; git add -A; git commit -qm first")
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// output is what a process has printed so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a shell script in the repository, in a session of its own.
type process struct {
	*exec.Cmd
	m   *machine
	out output
}

func (m *machine) command(script string) *process {
	p := &process{Cmd: exec.Command("sh", "-ec", script), m: m}
	p.Dir, p.Env, p.Stdout, p.Stderr, p.WaitDelay = m.repo, m.env, &p.out, &p.out, time.Second
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: m.user}
	m.Cleanup(func() {
		if p.Process != nil {
			_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
		}
	})
	return p
}

func (m *machine) start(script string) *process {
	m.Helper()
	p := m.command(script)
	m.must(p.Start())
	return p
}

// sh runs a script that must succeed, and returns what it printed.
func (m *machine) sh(script string) string {
	m.Helper()
	return m.start(script).exits(0)
}

// until waits for a condition that another process brings about.
func (m *machine) until(met func() bool, describe func() string) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal(describe())
		}
	}
}

func (p *process) prints(text string) {
	p.m.Helper()
	p.m.until(func() bool { return strings.Contains(p.out.String(), text) }, func() string { return "no " + text + " in:\n" + p.out.String() })
}

func (p *process) status() syscall.WaitStatus {
	_ = p.Wait()
	return p.ProcessState.Sys().(syscall.WaitStatus)
}

func (p *process) exits(code int) string {
	p.m.Helper()
	if status := p.status(); status.ExitStatus() != code {
		p.m.Fatalf("%q ended with %v, not %d:\n%s", p.Args[2], p.ProcessState, code, p.out.String())
	}
	return p.out.String()
}

func (m *machine) has(text, want string) {
	m.Helper()
	if !strings.Contains(text, want) {
		m.Fatalf("no %q in:\n%s", want, text)
	}
}

// wouldRun asserts that the call, given as the words after `run`, has left no pass.
func (m *machine) wouldRun(call string) {
	m.Helper()
	m.has(m.start("hushrun run --dry-run "+call).exits(10), "no pass yet")
}

// dropRoot makes the machine's files and processes an ordinary user's, to whom permissions apply.
func (m *machine) dropRoot() {
	if os.Geteuid() == 0 {
		m.must(os.Chmod(filepath.Dir(m.base), 0o755))
		m.sh("chown -R 65534:65534 ..")
		m.user = &syscall.Credential{Uid: 65534, Gid: 65534}
		m.env = append(m.env, "PATH="+harness.Binary("")+":/usr/local/bin:/usr/bin:/bin")
	}
}
