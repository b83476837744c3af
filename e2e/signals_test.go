//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestDiesByTheChildsSignal(t *testing.T) {
	m := newMachine(t)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGSEGV, syscall.SIGUSR1, syscall.SIGPIPE} {
		call := fmt.Sprintf(`-- sh -c 'ulimit -c 0; kill -%d $$'`, sig)
		p := m.start("exec hushrun run " + call)
		if status := p.status(); !status.Signaled() || status.Signal() != sig {
			t.Errorf("the child died by %v, and hushrun by %v:\n%s", sig, p.ProcessState, p.out.String())
		}
		m.start("hushrun run --dry-run " + call).exits(10)
	}
}

func TestInterruptedRunLeavesNoPass(t *testing.T) {
	m := newMachine(t)
	const call = `-- sh -c 'trap "echo caught; exit 0" INT TERM HUP; echo started; while :; do sleep 0.05; done'`
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		p := m.start("exec hushrun run " + call)
		p.prints("started")
		m.must(p.Process.Signal(sig))
		m.has(p.exits(0), "caught\nhushrun: sh was interrupted")
		m.wouldRun(call)
	}
}

func TestTermLeavesNoOrphan(t *testing.T) {
	m := newMachine(t)
	p := m.start(`exec hushrun run -- sh -c 'sh -c "echo \$\$ >../pid; echo started; exec sleep 600"; true'`)
	p.prints("started")
	m.must(p.Process.Signal(syscall.SIGTERM))
	if status := p.status(); status.Signal() != syscall.SIGTERM {
		t.Errorf("it ended with %v", p.ProcessState)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(m.sh("cat ../pid")))
	m.must(err)
	m.until(func() bool { return m.sh(fmt.Sprintf("ps -o stat= -p %d | grep -v Z || true", pid)) == "" }, func() string { return "the grandchild lives on" })
}

func TestIgnoredSignalsStayIgnored(t *testing.T) {
	m := newMachine(t)
	m.has(m.sh(`trap '' HUP; hushrun run -- sh -c 'kill -HUP $$; echo survived'`), "survived")
	const breaksAPipe = `hushrun run --force -- sh -c 'kill -PIPE $$; echo survived'; echo "status $?"`
	m.has(m.sh(`trap '' PIPE; `+breaksAPipe), "survived")
	m.has(m.sh("set +e; "+breaksAPipe), "status 141")
}

func TestAnySignalThatEndsTheBareCommandEndsTheRun(t *testing.T) {
	m := newMachine(t)
	const call = `-- sh -c 'ulimit -c 0; echo started; exec sleep 600'`
	signals := []syscall.Signal{syscall.SIGALRM, syscall.SIGABRT, syscall.SIGXCPU, syscall.SIGVTALRM, syscall.SIGSEGV, syscall.SIGSYS}
	for _, sig := range signals {
		p := m.start("exec hushrun run " + call)
		p.prints("started")
		m.must(p.Process.Signal(sig))
		if p.status().Signal() != sig || strings.Contains(p.out.String(), "goroutine") {
			t.Errorf("after %v it ended with %v:\n%s", sig, p.ProcessState, p.out.String())
		}
		m.has(m.start("hushrun run --dry-run "+call).exits(10), "no pass yet")
	}
}

func TestASignalEndsARunThatWaits(t *testing.T) {
	m := newMachine(t)
	const run = `exec hushrun run -- sh -c 'echo started; exec sleep 600'`
	first := m.start(run)
	first.prints("started")
	for _, sig := range []syscall.Signal{syscall.SIGALRM, syscall.SIGABRT} {
		p := m.start(run)
		p.prints("waiting")
		time.Sleep(200 * time.Millisecond) // for its first milliseconds, a Go program has only Go's own handlers
		m.must(p.Process.Signal(sig))
		if p.status().Signal() != sig || strings.Contains(p.out.String(), "goroutine") {
			t.Errorf("after %v it ended with %v:\n%s", sig, p.ProcessState, p.out.String())
		}
	}
	m.must(first.Process.Signal(syscall.SIGTERM))
	first.status()
}

// atTerminal starts a script on a new terminal of 33 rows and 111 columns.
func (m *machine) atTerminal(script string) (*process, *os.File) {
	p := m.command(script)
	p.Stdout, p.Stderr = nil, nil
	terminal, err := pty.StartWithSize(p.Cmd, &pty.Winsize{Rows: 33, Cols: 111})
	m.must(err)
	m.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(&p.out, terminal) }()
	return p, terminal
}

func (m *machine) types(terminal *os.File, keys string) {
	_, err := terminal.WriteString(keys)
	m.must(err)
}

func TestTheCheckHasTheTerminal(t *testing.T) {
	m := newMachine(t)
	p, terminal := m.atTerminal(`hushrun run -- sh -c 'test -t 0 -a -t 1 -a -t 2; stty size; printf "name? "; read name; echo "hello $name"'`)
	p.prints("33 111")
	p.prints("name? ")
	m.types(terminal, "you\n")
	p.prints("hello you")
	p.exits(0)
}

func TestCtrlCReachesTheCheckOnce(t *testing.T) {
	m := newMachine(t)
	const call = `-- sh -c 'trap "echo caught; n=1" INT; echo started; until [ "$n" ]; do sleep 0.05; done; sleep 0.2'`
	p, terminal := m.atTerminal("exec hushrun run " + call)
	p.prints("started")
	m.types(terminal, "\x03")
	p.prints("was interrupted")
	if out := p.exits(0); strings.Count(out, "caught") != 1 {
		t.Errorf("the check didn't get one SIGINT:\n%s", out)
	}
	m.wouldRun(call)
}

func TestCtrlZSuspendsTheJob(t *testing.T) {
	m := newMachine(t)
	p, terminal := m.atTerminal("exec bash --norc -i")
	m.types(terminal, `hushrun run -- sh -c 'echo start$((1))ed; read line; echo "got $line"'`+"\n")
	p.prints("start1ed")
	m.types(terminal, "\x1a")
	p.prints("Stopped")
	m.types(terminal, "fg\nmore\n")
	p.prints("got more")
	p.prints("sh passed in")
}

func TestQuitWatcherLeavesNoPass(t *testing.T) {
	m := newMachine(t)
	const call = `-- sh -c 'stty raw; sleep 0.1; echo watching; head -c 1; stty sane'`
	p, terminal := m.atTerminal("hushrun run " + call)
	p.prints("watching")
	m.types(terminal, "q")
	p.prints("it took over the terminal")
	p.exits(0)
	m.wouldRun(call)
}

func TestMissingChecksShowProgressAndStopOnCtrlC(t *testing.T) {
	m := newMachine(t)
	m.sh(`printf 'one:\n\thushrun run one -- check\ntwo:\n\thushrun run two -- sleep 600\n' >Makefile`)
	p, terminal := m.atTerminal("exec hushrun run --missing -j 2")
	p.prints("1 left; running make two")
	m.types(terminal, "\x03")
	p.exits(130)
	m.wouldRun("two -- sleep 600")
}
