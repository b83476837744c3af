//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/git/gittest"
)

// sharingTeam is a machine without the hook, whose commit is on a remote that counts the pushes of results.
type sharingTeam struct {
	*machine
	remote *gittest.Remote
}

func newSharingTeam(t *testing.T, steps ...string) sharingTeam {
	m := sharingTeam{newMachine(t), gittest.NewRemote(t)}
	// With a path of its own for hushrun, a test can tell its processes from those of other tests.
	m.sh("mkdir ../bin; ln " + harness.Binary("hushrun") + " ../bin")
	m.env = append(m.env, "PATH="+strings.TrimSpace(m.sh("echo "+m.base+"/bin:$PATH")))
	t.Cleanup(m.awaitBackground)
	m.shareThrough(m.remote.Dir)
	if steps != nil {
		before, _, _ := strings.Cut(sharedWorkflow, "      - run:")
		workflow := before + "      - " + strings.Join(steps, "\n      - ") + "\n"
		m.must(os.WriteFile(filepath.Join(m.repo, ".github/workflows/ci.yml"), []byte(workflow), 0o644))
	}
	m.sh("hushrun hook uninstall; git commit -qa --allow-empty -m steps; git push -q origin main")
	m.onPush("if grep -q refs/hushrun; then echo >>pushes; fi")
	return m
}

func (m sharingTeam) onPush(script string) {
	m.must(os.MkdirAll(filepath.Join(m.remote.Dir, "hooks"), 0o755))
	m.must(os.WriteFile(filepath.Join(m.remote.Dir, "hooks/pre-receive"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func (m sharingTeam) pushes() int {
	lines, _ := os.ReadFile(filepath.Join(m.remote.Dir, "pushes"))
	return len(lines)
}

// teammate runs a script on another laptop, which keeps its clone and its cache from call to call.
func (m sharingTeam) teammate(script string) *process {
	m.Helper()
	return m.start("cd ..; test -d other || git clone -q " + m.remote.Dir + " other; cd other; " +
		"export HUSHRUN_CACHE_DIR=$PWD/../other-cache HUSHRUN_AUTO_SYNC=1; " + script)
}

func (m sharingTeam) job(script string) string {
	m.Helper()
	return m.sh(inJob("file://"+m.remote.Dir, script))
}

// awaitBackground waits until every process that a run has started in the background is gone.
func (m sharingTeam) awaitBackground() {
	m.Helper()
	gone := func() bool { return m.start("pgrep -f '^"+m.base+"/bin/hushrun sync'").status().ExitStatus() == 1 }
	m.until(gone, func() string { return "a push in the background doesn't end" })
}

func (m sharingTeam) hasResults() bool {
	return gittest.Git(m, m.remote.Dir, "for-each-ref", "refs/hushrun/v1") != ""
}

func TestAFreshCloneAndAStaleCopyFetchBeforeTheyRun(t *testing.T) {
	m := newSharingTeam(t)
	m.sh("hushrun run test -- check; hushrun sync")
	m.has(m.teammate("hushrun run test -- check").exits(0), "test skipped")

	m.sh("echo 2 >a.txt; git commit -qam second; git push -q origin main; hushrun run test -- check; hushrun sync")
	m.has(m.teammate("git pull -q; hushrun run test -- check").exits(0), "test skipped")

	// Nobody else can have passed code that only this machine has, so it isn't worth a wait.
	m.teammate("git config remote.origin.uploadpack 'touch ../asked; git upload-pack'; touch -t 202001010000 .git/FETCH_HEAD").exits(0)
	m.teammate("echo 3 >a.txt; hushrun run --dry-run test -- check").exits(10)
	m.teammate("git commit -qam third; hushrun run --dry-run test -- check").exits(10)
	m.sh("test ! -e ../asked")
}

func TestARemoteThatHangsCostsOneShortWait(t *testing.T) {
	m := newSharingTeam(t)
	m.teammate("git config remote.origin.uploadpack 'echo >>../asked; sleep 60; :'").exits(0)
	for _, name := range []string{"test", "lint", "types"} {
		m.has(m.teammate("hushrun run --dry-run "+name+" -- check").exits(10), "no pass yet")
	}
	if asked := m.sh("cat ../asked"); asked != "\n" {
		t.Errorf("the remote was asked %d times", len(asked))
	}
}

func TestPassesGoOutWithoutTheHookAndHoldNoRunUp(t *testing.T) {
	m := newSharingTeam(t)
	m.onPush("touch pushing; until test -e release; do sleep 0.05; done")
	// Whoever reads the run's output, on any descriptor, comes to its end while the push is still held.
	out := m.sh("HUSHRUN_AUTO_SYNC=1 hushrun run test -- check 3>&1 2>&1 | cat")
	if m.hasResults() || strings.Contains(out, "shared") {
		t.Fatal(out)
	}
	m.sh("touch " + m.remote.Dir + "/release")
	m.awaitBackground()
	m.has(m.job("hushrun run test -- check"), "test skipped")
}

func TestPassesThatFollowEachOtherAllGoOut(t *testing.T) {
	m := newSharingTeam(t)
	m.sh("for name in a b c; do HUSHRUN_AUTO_SYNC=1 hushrun run $name -- check; done")
	m.awaitBackground()
	m.teammate("for name in a b c; do hushrun run --dry-run $name -- check; done").exits(0)
}

func TestAPushThatFailedInTheBackgroundIsToldOnce(t *testing.T) {
	m := newSharingTeam(t)
	m.onPush("exit 1")
	m.sh("HUSHRUN_AUTO_SYNC=1 hushrun run test -- check")
	m.awaitBackground()
	out := m.sh("export HUSHRUN_AUTO_SYNC=1; hushrun run lint -- check; hushrun run types -- check")
	if strings.Count(out, "results aren't shared with origin: git says") != 1 {
		t.Error(out)
	}
}

func TestAJobPushesItsResultsTogether(t *testing.T) {
	const a, b, c = "hushrun run a -- check", "hushrun run b -- check", "hushrun run c -- check"
	for name, test := range map[string]struct {
		steps   []string
		script  string
		pushes  int
		reached []string
	}{
		"at its last check":             {[]string{"run: " + a, "run: " + b + " && " + c}, a + ";" + b + ";" + c, 1, []string{"a", "b", "c"}},
		"if that comes first":           {[]string{"run: " + a, "run: " + b}, b + ";" + a, 2, []string{"a", "b"}},
		"with a failure":                {[]string{"run: " + a, "run: " + b, "run: " + c}, a + "; ! CHECK_EXIT=1 " + b, 1, []string{"a"}},
		"with an unrecorded failure":    {[]string{"run: " + a, "run: " + b, "run: " + c}, a + "; ! CHECK_EXIT=127 " + b, 1, []string{"a"}},
		"before a step that may not be": {[]string{"run: " + a, "{if: env.X == vars.Y, run: " + b + "}"}, a, 1, []string{"a"}},
		"at a sync":                     {[]string{"run: ./all-checks", "run: hushrun sync"}, a + ";" + b + "; hushrun sync", 1, []string{"a", "b"}},
		"around nested checks":          {[]string{"run: ./all-checks"}, "hushrun run all -- sh -c '" + a + ";" + b + "'", 1, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newSharingTeam(t, test.steps...)
			if out := m.job(test.script); m.pushes() != test.pushes {
				t.Errorf("the job pushed %d times:\n%s", m.pushes(), out)
			}
			for _, name := range test.reached {
				m.sh("hushrun sync; hushrun run --dry-run " + name + " -- check")
			}
		})
	}
}

func TestAJobsLastCheckPushesThoughItSkips(t *testing.T) {
	m := newSharingTeam(t)
	m.sh("hushrun run lint -- check; hushrun sync")
	m.has(m.job("hushrun run test -- check; hushrun run lint -- check"), "lint skipped")
	m.has(m.job("hushrun run test -- check"), "test skipped")
}

// gitCache is this machine's folder for the remote.
const gitCache = `$(echo $(find $HOME -type d -path '*/hushrun/v1/git/*' -prune))`

// Each script fails the check that has passed, and hinders that failure on its way to the remote.
func TestAFailureReachesOriginWhateverIsInItsWay(t *testing.T) {
	const fail = "CHECK_EXIT=1 hushrun run --force test -- check && exit 9; "
	const offline, online = "git config remote.origin.uploadpack false; ", "git config --unset remote.origin.uploadpack; "
	for name, script := range map[string]string{
		"a full disk":            "(ulimit -f 0; " + fail + "true) | cat",
		"no room for a run":      "rm -r " + gitCache + "/../../running; touch " + gitCache + "/../../running; " + fail,
		"a folder for the copy":  "cd " + gitCache + "; rm copy lock; mkdir -p copy/x lock/x; cd -; " + fail,
		"files for the folders":  "cd " + gitCache + "; rm -rf outbox sent sidecar; touch outbox sent sidecar; cd -; " + fail,
		"a damaged letter":       offline + fail + online + "for f in " + gitCache + "/outbox/*; do echo '{' >$f; done",
		"no cache":               "HUSHRUN_CACHE_DIR= " + fail,
		"a cache that is barred": offline + "cd " + gitCache + "/../..; rm .gitignore; mkdir .gitignore; cd -; " + fail + online + "rmdir " + gitCache + "/../../.gitignore",
	} {
		t.Run(name, func(t *testing.T) {
			m := newSharingTeam(t)
			m.sh("hushrun run test -- check; hushrun sync")
			m.sh(script + "\nhushrun sync")
			m.has(m.start("hushrun run --dry-run test -- check").exits(10), "it failed on this exact code")
			m.has(m.job("hushrun run test -- check"), harness.Marker)
		})
	}
}

func TestAJobThatCouldNotFetchStillPushesItsFailure(t *testing.T) {
	m := newSharingTeam(t)
	m.sh("hushrun run test -- check; hushrun sync")
	m.job("git config remote.origin.uploadpack false; ! CHECK_EXIT=1 hushrun run test -- check")
	m.has(m.job("hushrun run test -- check"), "running: it failed on this exact code")
}

func TestAJobTriesAgainToPushAFailure(t *testing.T) {
	m := newSharingTeam(t)
	m.sh("hushrun run test -- check; hushrun sync")
	m.onPush("test -e refused || { touch refused; exit 1; }")
	m.job("! CHECK_EXIT=1 hushrun run --force test -- check")
	m.has(m.job("hushrun run test -- check"), "running: it failed on this exact code")
}

func TestAFailureCountsInBothLocationsOfTheCache(t *testing.T) {
	m := newMachine(t)
	const marker = "$(dirname $(find $HOME -type d -path '*/hushrun/v1/results'))/.gitignore"
	const bar, free = "rm " + marker + "; mkdir " + marker + "; ", "rmdir " + marker + "; "
	const fail = "! CHECK_EXIT=1 hushrun run --force test -- check; "
	m.sh("hushrun run test -- check; " + bar + fail + free)
	m.has(m.sh("hushrun run test -- check"), "running: it failed on this exact code")
	m.has(m.sh("hushrun run test -- check"), "test skipped")

	m.sh(bar + "hushrun run test -- check; " + free + fail + bar)
	m.has(m.sh("hushrun run test -- check"), "running: it failed on this exact code")
}
