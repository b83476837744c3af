//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/git/gittest"
)

const sharedWorkflow = `on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: hushrun run test -- check
      - run: hushrun run lint -- check
`

// shareThrough commits a workflow and backend: git, and installs the hook.
func (m *machine) shareThrough(url string) {
	m.sh("mkdir -p .github/workflows; echo '" + sharedWorkflow + "' >.github/workflows/ci.yml; echo 'backend: git' >hushrun.yaml\n" +
		"git branch -M main; git add -A; git commit -qm share; git remote add origin " + url + "; hushrun hook install")
}

// inJob returns a script that runs steps as a CI job does: with a new cache, in
// a clone of depth 1 whose config holds the credential.
func inJob(url, steps string) string {
	return fmt.Sprintf("cd $(mktemp -d); git clone -q --depth 1 -c 'http.extraheader=%s' %s job; cd job; export HUSHRUN_CACHE_DIR=$PWD/../cache %s\n%s",
		gittest.Header(), url, strings.Join(harness.GitHubEnv("test", "push"), " "), steps)
}

func TestResultsTravelThroughOrigin(t *testing.T) {
	for _, kind := range []string{"http", "file"} {
		t.Run(kind, func(t *testing.T) {
			m, remote := newMachine(t), gittest.NewRemote(t)
			own, url := remote.URLWithPassword(), remote.URL
			if kind == "file" {
				own, url = remote.Dir, "file://"+remote.Dir
			}
			m.shareThrough(own)
			m.sh("hushrun run test -- check; hushrun run lint -- check")
			if remote.Requests() != 0 {
				t.Error("a laptop's run used the network")
			}
			const objects = "git for-each-ref refs/heads refs/tags refs/hushrun; git count-objects -v"
			before := m.sh(objects)
			if out := m.sh("git push -q origin main"); out != "" || m.sh(objects) != before {
				t.Errorf("the push printed %q, or added to the repository", out)
			}
			m.has(m.sh(inJob(url, "hushrun run test -- check; hushrun run lint -- check")), "lint skipped: this exact code passed")
			if out := m.sh(inJob(url, "git fetch -q --unshallow --tags; git for-each-ref; git cat-file --batch-all-objects --batch-check | grep -c commit")); strings.Contains(out, "hushrun") || !strings.HasSuffix(out, "\n2\n") {
				t.Errorf("an ordinary clone got more than the two commits:\n%s", out)
			}

			m.start(inJob(url, "CHECK_EXIT=1 hushrun run --force test -- check")).exits(1)
			m.has(m.start("hushrun ready").exits(10), "missing test  it failed on this exact code last time, in CI")
			m.has(m.sh("hushrun run test -- check; hushrun sync; hushrun ready"), "which only its own pass clears")
			m.has(m.sh(inJob(url, "hushrun run test -- check")), "test passed")
			m.has(m.sh("hushrun ready --strict"), "recorded by CI")
		})
	}
}

func TestReadOnlyJobSkipsAndSaysOnceThatItCannotRecord(t *testing.T) {
	m, remote := newMachine(t), gittest.NewRemote(t)
	m.shareThrough(remote.URLWithPassword())
	m.sh("hushrun run test -- check; git push -q origin main")
	remote.SetMode(gittest.ReadOnly)
	out := m.sh(inJob(remote.URL, "hushrun run test -- check; hushrun run lint -- check; hushrun run types -- check"))
	if m.has(out, "test skipped"); strings.Count(out, "results aren't shared") != 1 || strings.Count(out, "the check ran") != 2 {
		t.Error(out)
	}
}

func TestResultsWaitOutARemoteInTrouble(t *testing.T) {
	for name, mode := range map[string]gittest.Mode{"refuses": gittest.RefusesRefs, "hangs": gittest.Hangs} {
		t.Run(name, func(t *testing.T) {
			m, remote := newMachine(t), gittest.NewRemote(t)
			m.shareThrough(remote.URLWithPassword())
			remote.SetMode(mode)
			// The branch goes by the remote's path, which works whatever its server does.
			out := m.sh("hushrun run test -- check; hushrun run lint -- check; git push -q " + remote.Dir + " main main:other")
			if strings.Count(out, "results aren't shared with origin") != 1 || strings.Contains(out, gittest.Password) {
				t.Error(out)
			}
			remote.SetMode(gittest.Working)
			m.has(m.sh("hushrun sync; "+inJob(remote.URL, "hushrun run test -- check")), "test skipped")
			remote.Stop()
			m.has(m.start("hushrun sync").exits(1), "results aren't shared with origin")
			m.has(m.sh("hushrun run test -- check"), "test skipped")
		})
	}
}

func TestTwentyJobsRecordAtOnce(t *testing.T) {
	m, remote := newMachine(t), gittest.NewRemote(t)
	m.shareThrough(remote.URLWithPassword())
	m.sh("git push -q origin main")
	var jobs []*process
	for n := range 20 {
		jobs = append(jobs, m.start(inJob(remote.URL, fmt.Sprintf("hushrun run check-%d -- check", n))))
	}
	for _, job := range jobs {
		job.exits(0)
	}
	m.sh("hushrun sync; for n in $(seq 0 19); do hushrun run --dry-run check-$n -- check; done")
}

func TestAFailureOnPassedCodeIsSharedAtOnce(t *testing.T) {
	m, remote := newMachine(t), gittest.NewRemote(t)
	m.shareThrough(remote.Dir)
	m.sh("hushrun run test -- check; git push -q origin main")
	m.start("CHECK_EXIT=1 hushrun run --force test -- check").exits(1)
	m.has(m.sh(inJob("file://"+remote.Dir, "hushrun run test -- check")), "running: it failed on this exact code last time")
}
