//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/git/gittest"
)

func TestOutputs(t *testing.T) {
	// With an empty build cache, go test would compile the standard library first.
	harness.Scripts(t, "testdata/outputs", shareBuildCache(t))
}

func TestOutputIsPassedOnAsItComes(t *testing.T) {
	m := newMachine(t)
	m.sh("mkfifo ../go")
	p := m.start(`hushrun run -- sh -c 'printf "half a line"; read line <../go'`)
	p.prints("half a line")
	m.sh("echo >../go")
	p.exits(0)
}

func TestABackgroundProcessKeepsItsOutput(t *testing.T) {
	m := newMachine(t)
	m.sh("mkfifo ../go")
	p := m.start(`{ hushrun run -- sh -c '(read line <../go; echo later; echo still here >&2) & echo now'; echo returned; } 2>&1 | cat`)
	p.prints("returned")
	m.sh("echo >../go")
	m.has(p.exits(0), "returned\nlater\nstill here\n")
	m.has(m.sh("hushrun log 2>/dev/null"), "now\n")
}

func TestABackgroundProcessThatNeverStopsPrintingHoldsNothingUp(t *testing.T) {
	m := newMachine(t)
	m.has(m.sh(`hushrun run -- sh -c 'yes & echo $! >../pid; sleep 0.1' >/dev/null; kill $(cat ../pid)`), "sh passed")
}

func TestLogSaysThatATerminalKeptTheOutput(t *testing.T) {
	m := newMachine(t)
	p, _ := m.atTerminal("hushrun run -- check")
	p.prints("check passed")
	p.exits(0)
	m.has(m.start("hushrun run -- check; hushrun log").exits(1), "that run was at a terminal")
}

func TestLogCannotSteerATerminal(t *testing.T) {
	m := newMachine(t)
	m.sh(`hushrun run -- printf '\033[31mred\033]0;title\007\tend\n'`)
	p, _ := m.atTerminal("hushrun log")
	p.prints("\x1b[31mred\\x1b]0;title\\a\tend")
	p.exits(0)
}

const reportScript = `check; mkdir -p out; head -c ${SIZE:-5000} /dev/urandom >out/report`

// reportThrough makes the jobs' check test one that has outputs.
func (m *machine) reportThrough(remote *gittest.Remote) {
	m.shareThrough(remote.URLWithPassword())
	m.sh("echo '" + reportScript + "' >report.sh; echo out/ >.gitignore; echo 'checks: {test: {outputs: [out]}}' >>hushrun.yaml\n" +
		"sed '/run lint/d; s/-- check/-- sh report.sh/' .github/workflows/ci.yml >../ci; cp ../ci .github/workflows/ci.yml; git add -A; git commit -qm report")
}

const runReport = "hushrun run test -- sh report.sh"

func TestSmallOutputsTravelThroughOrigin(t *testing.T) {
	m, remote := newMachine(t), gittest.NewRemote(t)
	m.reportThrough(remote)
	m.has(m.sh(runReport+"; hushrun ready; git push -q origin main"), "is ready")
	m.has(m.sh(inJob(remote.URL, runReport+"; cmp out/report "+m.repo+"/out/report")), "put back 1 file")
	m.has(m.start(inJob(remote.URL, "hushrun ready --job")).exits(10), "only its own step can put its outputs back")
	m.has(m.start(inJob(remote.URL, runReport+"; hushrun log")).exits(1), "logs stay on the machine")

	// Without the ref that holds them the job runs, and its own then serve the next job.
	gittest.Git(t, remote.Dir, "update-ref", "-d", gittest.Git(t, remote.Dir, "for-each-ref", "--format=%(refname)", "refs/hushrun/outputs"))
	m.has(m.sh(inJob(remote.URL, runReport)), "running: the outputs of its pass can't be put back: the content is no longer kept")
	m.has(m.sh(inJob(remote.URL, runReport)), "put back 1 file")
}

func TestLargeOutputsStayHereAndReadyAgrees(t *testing.T) {
	m, remote := newMachine(t), gittest.NewRemote(t)
	m.reportThrough(remote)
	m.env = append(m.env, "SIZE=600000")
	m.has(m.sh(runReport), "only this machine can skip on this pass")
	m.has(m.sh("hushrun ready --format json"), `"state": "ci"`)
	m.has(m.sh("hushrun ready; git push -q origin main"), "the outputs of its pass aren't shared")
	m.has(m.sh("rm -r out; "+runReport), "put back 1 file")
	m.has(m.sh(inJob(remote.URL, runReport)), "running: its pass came without its outputs")
}

func TestASignalEndsTheStoresGit(t *testing.T) {
	m := newMachine(t)
	m.shareThrough(gittest.NewRemote(t).Dir)
	// The remote's side of a fetch, which never answers.
	m.sh(`git config remote.origin.uploadpack 'echo $$ >>../pids; exec sleep 600 #'; : >../pids`)
	for n, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := m.start("exec hushrun sync")
		var pids []string
		m.until(func() bool { pids = strings.Fields(m.sh("cat ../pids")); return len(pids) > n }, p.out.String)
		m.must(p.Process.Signal(sig))
		if status := p.status(); status.Signal() != sig {
			t.Errorf("it ended with %v", p.ProcessState)
		}
		m.until(func() bool { return m.sh("ps -o stat= -p "+pids[n]+" | grep -v Z || true") == "" }, func() string { return "git's helper lives on" })
	}
}
