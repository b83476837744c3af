//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// gated runs until the file "open" appears beside the repository, and exits with the status in it.
const gated = `exec hushrun run gated -- sh -c 'echo started; until [ -s ../open ]; do sleep 0.02; done; exit $(cat ../open)'`

func (m *machine) holderAndWaiter() (holder, waiter *process) {
	m.sh("git worktree add -q ../other")
	holder = m.start(gated)
	holder.prints("started")
	waiter = m.start("cd ../other; " + gated)
	waiter.prints("gated waiting: process")
	return holder, waiter
}

func TestSecondRunTakesTheFirstsPass(t *testing.T) {
	m := newMachine(t)
	holder, waiter := m.holderAndWaiter()
	m.sh("echo 0 >../open")
	holder.exits(0)
	if out := waiter.exits(0); strings.Contains(out, "started") || !strings.Contains(out, "gated skipped") {
		t.Errorf("the second run didn't skip:\n%s", out)
	}
}

func TestSecondRunGoesOnWithoutAPass(t *testing.T) {
	for name, upset := range map[string]func(*machine, *process){
		"the first fails":          func(m *machine, _ *process) { m.sh("echo 1 >../open") },
		"the first is killed":      func(m *machine, holder *process) { m.must(holder.Process.Kill()) },
		"the first is suspended":   func(m *machine, holder *process) { m.must(holder.Process.Signal(syscall.SIGSTOP)) },
		"its own files are edited": func(m *machine, _ *process) { m.sh("echo 2 >../other/a.txt; echo 0 >../open") },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			holder, waiter := m.holderAndWaiter()
			upset(m, holder)
			waiter.prints("started")
		})
	}
}

func TestRunNeverWaitsOnItsAncestor(t *testing.T) {
	m := newMachine(t)
	m.sh(`echo '[ "$DEEP" ] || DEEP=1 env -u HUSHRUN_OUTER hushrun run -- sh again.sh' >again.sh`)
	if out := m.sh("hushrun run -- sh again.sh"); strings.Count(out, "sh passed") != 2 || strings.Contains(out, "waiting") {
		t.Errorf("got:\n%s", out)
	}
}

func TestFiftyRunsLeaveGitAlone(t *testing.T) {
	m := newMachine(t)
	m.sh("echo '* text=auto' >.gitattributes; git add -A; printf 'untracked\\r\\n' >new.txt; echo 2 >a.txt")
	start := func() (all []*process) {
		for n := range 50 {
			all = append(all, m.start(fmt.Sprintf("hushrun run check-%d -- check", n%10)))
		}
		return all
	}
	const state = "find .git -type f -exec cksum {} + | sort; ls -i .git/index"
	before, ran := m.sh(state), 0
	for _, p := range start() {
		ran += strings.Count(p.exits(0), "the check ran")
	}
	if after := m.sh(state); ran != 10 || after != before {
		t.Errorf("ten checks ran %d times, and .git went from\n%s\nto\n%s", ran, before, after)
	}
	all := start()
	m.sh("for i in $(seq 20); do git add -A; git reset -q; done")
	for _, p := range all {
		if out := p.exits(0); strings.Contains(out, "without skipping") {
			t.Error(out)
		}
	}
}
