//go:build unix

package install

// The npm package that init writes.

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/release"
)

const npmWorkflow = `on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: %s %s
      - run: %[1]s run test
`

// newProject writes and commits a JavaScript project that has one dependency, so that there is a lockfile.
func (p manager) newProject(m *machine) {
	m.write("test.js", `console.log("ran " + 6 * 7)`)
	m.write("lib/package.json", `{"name": "lib", "version": "1.0.0"}`)
	m.write("package.json", "{\n  \"name\": \"shop\","+p.pin()+"\n  \"scripts\": {\n    \"test\": \"node test.js\"\n  },\n  \"dependencies\": {\n    \"lib\": \"file:./lib\"\n  }\n}\n")
	m.write(".github/workflows/ci.yml", fmt.Sprintf(npmWorkflow, p.program, p.frozen))
	m.ok(p.program + " install; git add -A; git commit -qm project")
}

func TestThePackageInstallsFrozenInAFreshClone(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, true)
	eachManager(t, "HUSHRUN_TEST_TOOLS HUSHRUN_TEST_VERSIONS", func(t *testing.T, p manager) {
		m := newMachine(t)
		p.configure(m)
		p.newProject(m)
		m.ok(`git remote add origin "$1"`, origin)
		m.says(m.init(), "hushrun is a development dependency")
		m.says(m.ok("cat package.json"), "hushrun run -- node test.js")
		m.ok("git add -A; git commit -qm init")
		m.says(m.init(), "nothing to change")

		clone := m.clone(origin)
		p.configure(clone)
		clone.ok(p.program + " " + p.frozen)
		clone.passesThenSkips(p.program + " run test")
		clone.isClean()
	})
}

func TestATarballFromAnEarlierInitIsReplaced(t *testing.T) {
	t.Parallel()
	from := serve(t, shared("release")) + "/download"
	var tarball bytes.Buffer
	must(t, release.WritePackage(&tarball, "0.0.0", []release.File{{Path: "source.json", Data: fmt.Appendf(nil, `{"from": %q}`, from)}}))
	eachManager(t, "HUSHRUN_TEST_TOOLS", func(t *testing.T, p manager) {
		m := newMachine(t)
		m.write(".hushrun/package-0a1b2c3d.tar.gz", tarball.String())
		p.install(m, "file:.hushrun/package-0a1b2c3d.tar.gz")
		m.init()
		m.ok("git add -A; git commit -qm init; ! git grep -e package-0a1b2c3d; test ! -e .hushrun/package-0a1b2c3d.tar.gz")

		clone := m.clone(m.repo)
		p.configure(clone)
		clone.ok(p.program + " " + p.frozen)
		clone.passesThenSkips(p.program + " run test")
	})
}

// packaged returns a machine whose repository has the package from a source, and no package manager's files.
func packaged(t *testing.T, from string) *machine {
	tool(t, "node")
	m := newMachine(t)
	files := release.PackageFiles("  ")
	if from != "" {
		pin, err := m.open(from).Pin(t.Context(), os.DirFS(m.repo))
		must(t, err)
		files = append(files, release.InstallerFiles(pin)...)
	}
	for _, file := range files {
		m.write(".hushrun/"+file.Path, string(file.Data))
	}
	return m
}

func packageLaunchers() []string { return []string{".hushrun/hushrun", "node .hushrun/hushrun"} }

func TestThePackageOutlivesTheHost(t *testing.T) {
	t.Parallel()
	for _, launcher := range packageLaunchers() {
		var down atomic.Bool
		var asked atomic.Int32
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			if down.Load() {
				panic(http.ErrAbortHandler)
			}
			release.Handler(shared("release"), "").ServeHTTP(w, r)
		}))
		t.Cleanup(host.Close)
		m := packaged(t, host.URL)
		down.Store(true)
		m.says(m.ok(launcher+" run -- true"), bareLine+"hushrun couldn't be had from "+host.URL)
		before := asked.Load()
		m.runsBare(launcher)
		if asked.Load() != before {
			t.Error("the host was asked again at once")
		}
		down.Store(false)
		m.ok(`find "$HOME/.cache" -name failed -exec touch -t 200001010000 {} +`)
		m.passesThenSkips(strings.Replace(wrapped, "hushrun", launcher, 1))
	}
}

func TestThePackageGetsEachKindOfSource(t *testing.T) {
	t.Parallel()
	lone := alone(t, shared("release"))
	for _, from := range []string{serveFiles(t, lone) + "/lone.tgz", lone + "/lone.tgz", shared("release"), serveGit(t)} {
		m := packaged(t, from)
		m.withGo()
		m.passesThenSkips(".hushrun/" + wrapped)
		if pinned := release.PinnedFrom(os.DirFS(m.repo)); pinned != from {
			t.Errorf("the package is from %q, not %s", pinned, from)
		}
	}
	for _, launcher := range packageLaunchers() {
		m := packaged(t, serve(t, damagedRelease(t)))
		m.says(m.ok(launcher+" run -- true"), "its SHA-256 isn't the pinned one")
		m.runsBare(launcher)
	}
}

func TestThePackageWithNothingPinned(t *testing.T) {
	t.Parallel()
	for _, launcher := range packageLaunchers() {
		m := packaged(t, "")
		m.prependPath(m.repo + "/.hushrun") // as in a package script: it must not start itself
		m.runsBare(launcher)
		m.set("PATH=" + m.ok(`printf %s "$PATH:$1"`, shared("bin")))
		m.passesThenSkips(strings.Replace(wrapped, "hushrun", launcher, 1))
	}
}

func TestASignalDuringTheInstallChangesNothing(t *testing.T) {
	t.Parallel()
	tool(t, "npm")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		m := newMachine(t)
		managers()[0].newProject(m)
		m.write("../slow/npm", "#!/bin/sh\necho half >package-lock.json\n(while :; do echo more >>package-lock.json; sleep 0.05; done) &\n: >\"$HOME/started\"\nwait\n")
		m.prependPath(m.home + "/slow")
		cmd := m.command(`exec "$1" init --yes`, shared("bin", "hushrun"))
		must(t, cmd.Start())
		m.ok(`until [ -e "$HOME/started" ]; do sleep 0.02; done`)
		must(t, cmd.Process.Signal(signal))
		if cmd.Wait() == nil {
			t.Errorf("init succeeded after %v", signal)
		}
		time.Sleep(200 * time.Millisecond) // in which a child that lived on would write
		m.isClean()
	}
}

func TestWithoutANetworkTheStepsAreWrapped(t *testing.T) {
	t.Parallel()
	tool(t, "npm")
	gone := httptest.NewServer(nil)
	gone.Close()
	m := newMachine(t)
	managers()[0].newProject(m)
	m.ok(`sed -i.old 's|"lib":|"absent": "1.0.0", &|' package.json; rm package.json.old; git commit -qam dependency`)
	m.set("npm_config_registry=" + gone.URL)
	m.says(m.init("--from", shared("release")), "The next plan leaves package.json alone")
	m.ok("git diff --exit-code package.json package-lock.json; grep -q 'hushrun run -- npm run test' .github/workflows/ci.yml")
}
