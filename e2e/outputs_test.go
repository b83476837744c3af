//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hushrun/hushrun/e2e/harness"
)

func TestOutputs(t *testing.T) {
	// With an empty build cache, go test would compile the standard library first.
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	harness.Scripts(t, "testdata/outputs", func(env *testscript.Env) error {
		env.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
		return nil
	})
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
