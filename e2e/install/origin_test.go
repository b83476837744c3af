//go:build unix

package install

// The repository's own remote carries the binary.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/release"
)

const shellWorkflow = `on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pytest
`

// newOrigin returns a bare repository. One that is shared by parallel tests has the binary already.
func newOrigin(t *testing.T, withBinary bool) string {
	m := newMachine(t)
	origin := filepath.Join(m.home, "origin.git")
	m.ok(`git init -q --bare -b main "$1"`, origin)
	if withBinary {
		m.write(".github/workflows/ci.yml", shellWorkflow)
		m.ok(`git remote add origin "$1"`, origin)
		m.init("--platform", release.Platform)
	}
	return origin
}

// init runs the release's hushrun init, which is on no PATH.
func (m *machine) init(args ...string) string {
	m.Helper()
	return m.ok(`"$@"`, append([]string{shared("bin", "hushrun"), "init", "--yes"}, args...)...)
}

// clone returns another machine with this one's last commit, and the given origin.
func (m *machine) clone(origin string) *machine {
	other := newMachine(m.T)
	other.ok(`rm .gitignore; git fetch -q --depth 1 "file://$1"; git checkout -q FETCH_HEAD; git remote add origin "$2"`, m.repo, origin)
	return other
}

func (m *machine) isClean() {
	m.Helper()
	if changes := m.ok("git status --porcelain; git for-each-ref refs/hushrun"); changes != "" {
		m.Errorf("the checkout has changed:\n%s", changes)
	}
}

// setUp returns a machine on which init has pinned its own binary, and that machine's origin.
func setUp(t *testing.T) (*machine, string) {
	origin, m := newOrigin(t, false), newMachine(t)
	m.write(".github/workflows/ci.yml", shellWorkflow)
	m.ok(`git remote add origin "$1"`, origin)
	m.says(m.init("--dry-run"), "is pushed to origin, under refs/hushrun/bin/")
	if refs := m.ok("git ls-remote origin"); refs != "" {
		t.Fatalf("a dry run pushed %s", refs)
	}
	m.init("--platform", release.Platform)
	m.ok("git add -A; git commit -qm init")
	return m, origin
}

func TestJobsGetTheBinaryFromOrigin(t *testing.T) {
	t.Parallel()
	laptop, origin := setUp(t)
	source := laptop.open("origin")
	for provider, step := range providers() {
		t.Run(provider, func(t *testing.T) {
			job := laptop.inTest(t).clone(origin)
			step(job, source)
			job.ok(`cmp "$(command -v hushrun)" "$1"`, shared("bin", "hushrun"))
			job.passesThenSkips(wrapped)
			job.isClean()
		})
		t.Run(provider+"/in a fork", func(t *testing.T) {
			job := laptop.inTest(t).clone(newOrigin(t, false))
			job.set("CI_MERGE_REQUEST_PROJECT_URL=" + origin)
			step(job, source)
			job.passesThenSkips(wrapped)
		})
		t.Run(provider+"/origin is gone", func(t *testing.T) {
			job := laptop.inTest(t).clone(origin + "-gone")
			step(job, source)
			job.runsBare("hushrun")
		})
		t.Run(provider+"/before the checkout", func(t *testing.T) {
			job := newMachine(t)
			step(job, source)
			job.runsBare("hushrun")
		})
	}
	t.Run("BusyBox alone", func(t *testing.T) {
		job := laptop.inTest(t).clone(origin)
		job.ok(`"$1" --install -s "$2"`, tool(t, "busybox"), job.only("git"))
		job.gitLabStep(source.GitLabScript())
		job.passesThenSkips(wrapped)
	})
}

func (m *machine) inTest(t *testing.T) *machine {
	same := *m
	same.T = t
	return &same
}

func TestAReplacedBinaryIsNeverStarted(t *testing.T) {
	t.Parallel()
	laptop, origin := setUp(t)
	attacker := newMachine(t)
	attacker.write("data", "#!/bin/sh\n: >\"$HOME/started\"\n")
	attacker.ok(`git add data; git commit -qm other; git push -qf "$1" "HEAD:$(git ls-remote "$1" 'refs/hushrun/bin/*' | head -n 1 | cut -f2)"`, origin)
	job := laptop.clone(origin)
	job.gitHubStep(job.open("origin").GitHubScript())
	job.runsBare("hushrun")
	job.ok(`test ! -e "$HOME/started"`)
}

func TestInitPushesAgainWhatOriginLacks(t *testing.T) {
	t.Parallel()
	m, origin := newMachine(t), newOrigin(t, false)
	m.write(".github/workflows/ci.yml", shellWorkflow)
	m.ok(`git remote add origin "$1-gone"`, origin)
	m.says(m.init(), "hushrun wasn't pushed to origin")
	m.ok(`git add -A; git commit -qm init; git remote set-url origin "$1"`, origin)
	m.init()
	m.isClean()
	m.says(m.ok("git ls-remote origin"), release.RefPrefix)
	m.says(m.init(), "nothing to change")
}

func TestAStandInGivesWayOnceThereIsAnOrigin(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(".github/workflows/ci.yml", shellWorkflow)
	m.says(m.init(), "CI has nowhere to get hushrun from")
	m.ok(`git remote add origin "$1"`, newOrigin(t, false))
	m.init("--backend", "git")
	m.says(m.ok("cat .github/workflows/ci.yml"), release.InstallScript)
}

// other is a Linux platform that this machine isn't, with a runner of that platform.
func other() (platform, workflow string) {
	if release.Platform == "linux-arm64" {
		return "linux-amd64", shellWorkflow
	}
	return "linux-arm64", strings.Replace(shellWorkflow, "ubuntu-latest", "ubuntu-24.04-arm", 1)
}

func TestAnotherPlatformsBinaryComesFromTheRelease(t *testing.T) {
	t.Parallel()
	platform, workflow := other()
	m := newMachine(t)
	m.write(".github/workflows/ci.yml", workflow)
	m.ok(`git remote add origin "$1"; cp -R "$2" "$HOME/bin"`, newOrigin(t, false), shared("bin"))
	archive, err := os.Create(filepath.Join(m.home, "bin", release.ArchiveName("hushrun", version, platform)))
	must(t, err)
	must(t, release.WriteArchive(archive, []release.File{{Path: "hushrun", Data: []byte("the other binary")}}))
	must(t, archive.Close())
	m.ok(`"$HOME/bin/hushrun" init --yes`)
	m.says(m.ok("cat "+release.PinFile), platform+" "+release.Sum([]byte("the other binary")))
}

func TestInitBuildsItsOwnVersionForLinux(t *testing.T) {
	if os.Getenv("HUSHRUN_TEST_SLOW") == "" {
		t.Skip("it compiles for another processor. Set HUSHRUN_TEST_SLOW=1")
	}
	t.Parallel()
	platform, workflow := other()
	m, origin := newMachine(t), newOrigin(t, false)
	m.withGo()
	m.write(".github/workflows/ci.yml", workflow)
	m.ok(`git remote add origin "$1"`, origin)
	m.says(m.init(), "built here with Go")
	ref := release.ParsePin(m.ok("cat " + release.PinFile)).Files[platform].Location
	built := m.ok(`git -C "$1" cat-file blob "$2:data" >"$HOME/built"; go version -m "$HOME/built"; grep -c "$3" "$HOME/built"`, origin, ref, "v"+version)
	m.says(built, "GOARCH="+strings.TrimPrefix(platform, "linux-"))
}
