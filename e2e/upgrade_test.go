//go:build unix

package e2e

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
)

// firstRelease holds a cache and an origin as the first release left them. To make it again:
//
//	go test ./e2e -run MakeFirstReleaseFixture -first-release PATH_OF_THAT_HUSHRUN
const firstRelease = "testdata/first-release.tar.gz"

var firstReleaseProgram = flag.String("first-release", "", "write "+firstRelease+" with this hushrun")

// The cache knows a remote by its URL, so that must be the same wherever the fixture is unpacked.
const reachStoredOrigin = `git config --global url."$(cd ..; pwd)/origin.git".insteadOf /first-release/origin.git
`

const storedSettings = `backend: git
checks:
  test: &lasting {max_age: 36500d}
  broken: *lasting
  unsent: *lasting
  doubted: *lasting
  lint: *lasting
  report: {max_age: 36500d, outputs: [out]}`

const writeReport = "hushrun run report -- sh -c 'mkdir -p out; echo covered >out/report.txt; check'"

func TestMakeFirstReleaseFixture(t *testing.T) {
	if *firstReleaseProgram == "" {
		t.Skip("it runs with -first-release")
	}
	m := newMachine(t)
	fixture, err := filepath.Abs(firstRelease)
	m.must(err)
	m.sh(reachStoredOrigin + `
		export HUSHRUN_CACHE_DIR=$PWD/../cache
		mkdir ../bin; ln -s ` + *firstReleaseProgram + ` ../bin/hushrun; PATH=$PWD/../bin:$PATH
		echo '` + storedSettings + `' >hushrun.yaml; echo out >.gitignore
		mkdir -p .github/workflows; echo '` + sharedWorkflow + `' >.github/workflows/ci.yml
		git branch -M main; git add -A; git commit -qm share
		git init -q --bare --template= -b main ../origin.git
		git remote add origin /first-release/origin.git; git push -q origin main

		for name in test broken doubted; do hushrun run $name -- check; done
		` + writeReport + `
		! CHECK_EXIT=3 hushrun run --force broken -- check
		hushrun sync
		(export HUSHRUN_CACHE_DIR=$PWD/../job ` + strings.Join(harness.GitHubEnv("test", "push"), " ") + `; hushrun run lint -- check)
		hushrun sync

		mv ../origin.git ../away
		hushrun run unsent -- check
		! CHECK_EXIT=3 hushrun run --force doubted -- check
		mv ../away ../origin.git
		cd ..; tar -czf ` + fixture + ` --numeric-owner --exclude snapshots --exclude trees cache origin.git`)
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	const skips, failed = "skipped: this exact code passed", "it failed on this exact code"
	const outputsComeBack = writeReport + " 2>&1 | grep 'put back 1 file'; grep covered out/report.txt"
	for name, test := range map[string]struct {
		backend  string
		before   string
		verdicts map[string]string
		after    string
	}{
		"the local store": {
			verdicts: map[string]string{"test": skips, "unsent": skips, "broken": failed, "doubted": failed},
			after:    outputsComeBack + "; hushrun stats | grep broken",
		},
		"the copy of origin, and the outbox": {
			backend:  "git",
			before:   "rm -r ../cache/v1/results ../origin.git",
			verdicts: map[string]string{"test": skips, "lint": skips, "unsent": skips, "broken": failed, "doubted": failed},
		},
		"origin": {
			backend:  "git",
			before:   "rm -r ../cache; hushrun sync",
			verdicts: map[string]string{"test": skips, "lint": skips, "doubted": skips, "broken": failed},
			after:    outputsComeBack,
		},
		"origin, once the outbox is delivered": {
			backend:  "git",
			before:   "hushrun sync; rm -r ../cache; hushrun sync",
			verdicts: map[string]string{"broken": failed, "doubted": failed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			fixture, err := filepath.Abs(firstRelease)
			m.must(err)
			m.sh("tar -C .. --no-same-owner -xzf " + fixture + "; rm -rf .git a.txt\n" +
				reachStoredOrigin + "git clone -q ../origin.git .; git remote set-url origin /first-release/origin.git")
			m.env = append(m.env, "HUSHRUN_CACHE_DIR="+filepath.Join(m.base, "cache"), "HUSHRUN_BACKEND="+test.backend)
			m.sh(test.before)
			for check, want := range test.verdicts {
				m.has(m.sh("hushrun run "+check+" -- check"), want)
			}
			m.sh(test.after)
		})
	}
}
