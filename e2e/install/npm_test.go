//go:build unix

package install

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/internal/release"
)

// manager is one package manager. exec runs a project's bin, as npx does.
type manager struct {
	name, program, exec string
	// modern tells Yarn 2 and later from Yarn 1, which share a name.
	modern bool
	env    []string
}

func managers() []manager {
	return []manager{
		{name: "npm", program: "npm", exec: "npx", env: []string{"npm_config_audit=false"}},
		{name: "pnpm", program: "pnpm", exec: "pnpm exec", env: []string{"pnpm_config_update_notifier=false"}},
		{name: "Yarn 1", program: "yarn", exec: "npx", env: []string{"YARN_DISABLE_SELF_UPDATE_CHECK=true"}},
		{name: "Yarn Berry", program: "yarn", exec: "yarn", modern: true, env: []string{"YARN_ENABLE_TELEMETRY=0", "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1"}},
		{name: "Bun", program: "bun", exec: "bun x", env: []string{"DO_NOT_TRACK=1"}},
	}
}

// installed returns the folder of each version of the manager that is here.
func (p manager) installed(t *testing.T) map[string]string {
	dirs := map[string]string{}
	for _, program := range tools(p.program) {
		m := newMachine(t)
		m.prependPath(filepath.Dir(program))
		out, err := m.command("COREPACK_ENABLE_NETWORK=0 " + p.program + " --version").Output()
		if number := strings.TrimSpace(string(out)); err == nil && (p.program != "yarn" || p.modern != strings.HasPrefix(number, "1.")) {
			dirs[number] = filepath.Dir(program)
		}
	}
	if len(dirs) == 0 {
		t.Skipf("%s isn't in HUSHRUN_TEST_TOOLS or PATH", p.name)
	}
	return dirs
}

// install makes a project that depends on hushrun, and fails if a registry is asked for it.
func (p manager) install(m *machine, spec string) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "hushrun") {
			m.Errorf("the registry was asked for %s", r.URL.Path)
		}
		http.NotFound(w, r)
	}))
	m.Cleanup(registry.Close)
	m.set(p.env...)
	m.set("npm_config_registry=" + registry.URL)
	m.write(".npmrc", "registry="+registry.URL+"\nallow-remote=root\nallow-git=root\n")
	if p.modern {
		m.write("yarn.lock", "")
		m.write(".yarnrc.yml", `approvedGitRepositories: ["http://127.0.0.1:*/**"]`)
		m.set("YARN_NPM_REGISTRY_SERVER=" + registry.URL)
	}
	m.write("check.sh", check)
	m.write("package.json", fmt.Sprintf(`{"name": "shop", "devDependencies": {"hushrun": %q},
		"scripts": {"test": "hushrun run -- sh check.sh", "fail": "hushrun run -- sh -c 'exit 7'"}}`, spec))
	m.ok(p.program + " install")
}

// serveGit offers the source repository over HTTP, since Yarn Berry takes no file: git URL.
func serveGit(t *testing.T) string {
	server := httptest.NewServer(&cgi.Handler{
		Path: tool(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + shared(), "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	return "git+" + server.URL + "/source/.git#main"
}

func TestPackageManagers(t *testing.T) {
	t.Parallel()
	sources := map[string]string{"tarball": shared("release", release.PackageName(version)), "server": serve(t, shared("release")) + "/o/acme", "git": shared("source")}
	for _, p := range managers() {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for number, dir := range p.installed(t) {
				for kind, from := range sources {
					t.Run(number+"/"+kind, func(t *testing.T) {
						t.Parallel()
						m := newMachine(t)
						m.prependPath(dir)
						if kind == "git" {
							m.withGo()
						}
						if kind == "git" && p.modern {
							from = serveGit(t)
						}
						p.install(m, m.open(from).NPMSpec("."))
						m.passesThenSkips(p.program + " run test")
						m.exits(7, p.program+" run fail")
						m.says(m.exits(9, p.exec+` hushrun run -- sh -c 'echo "[$1]"; exit 9' sh 'a  b'`), "[a  b]")
						if !p.modern && runtime.GOOS == "linux" { // Plug'n'Play has no node_modules
							m.endsBy(syscall.SIGTERM, "node_modules/.bin/hushrun")
						}
					})
				}
			}
		})
	}
}

// What init writes must install and run its checks while the host of hushrun is down.
func TestInstallOutlivesTheHost(t *testing.T) {
	t.Parallel()
	for _, p := range managers() {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for number, dir := range p.installed(t) {
				t.Run(number, func(t *testing.T) {
					t.Parallel()
					m := newMachine(t)
					m.prependPath(dir)
					var down atomic.Bool
					var asked atomic.Int32
					host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						if asked.Add(1); down.Load() {
							panic(http.ErrAbortHandler)
						}
						release.Handler(shared("release"), "").ServeHTTP(w, r)
					}))
					t.Cleanup(host.Close)
					m.writeFetcher(host.URL)
					down.Store(true)
					// Yarn 1 caches a package by its path, so the name has a digest, as it does from init.
					name := fmt.Sprintf("fetcher-%.4x.tar.gz", sha256.Sum256([]byte(host.URL)))
					m.ok("mv fetcher.tar.gz " + name)
					p.install(m, "file:"+name)
					out := m.ok(p.program + " run test")
					m.says(out, "ran 42")
					m.says(out, bareLine+"hushrun couldn't be downloaded from "+host.URL)
					before := asked.Load()
					if m.exits(7, p.program+" run fail"); asked.Load() != before {
						t.Error("the host was asked again at once")
					}
					down.Store(false)
					m.ok(`find . -name failed -exec touch -t 200001010000 {} +`)
					m.passesThenSkips(p.program + " run test")
				})
			}
		})
	}
}

func (m *machine) writeFetcher(from string) {
	var data bytes.Buffer
	must(m.T, m.open(from).WriteFetcher(m.Context(), &data))
	m.write("fetcher.tar.gz", data.String())
}

func TestFetcherSources(t *testing.T) {
	t.Parallel()
	tool(t, "node")
	lone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, shared("release", release.PackageName(version)))
	}))
	t.Cleanup(lone.Close)
	for _, from := range []string{lone.URL + "/hushrun.tgz", serveGit(t)} {
		m := newMachine(t)
		m.withGo()
		m.writeFetcher(from)
		m.ok("tar -xzf fetcher.tar.gz; echo package >>.gitignore")
		m.passesThenSkips("package/bin/" + wrapped)
		if data, err := os.ReadFile(m.repo + "/fetcher.tar.gz"); err != nil || release.FetchesFrom(data) != from {
			t.Errorf("the package is from %q, not %s: %v", release.FetchesFrom(data), from, err)
		}
	}
	for _, launcher := range launchers() {
		m := newMachine(t)
		m.writeFetcher(serve(t, damagedRelease(t)))
		m.ok("tar -xzf fetcher.tar.gz")
		m.says(m.ok(launcher+" run -- true"), "its checksum isn't the one that init saw")
		m.runsBare(launcher)
	}
}

// launchers are the two ways in which package managers start the package's bin.
func launchers() []string { return []string{"package/bin/hushrun", "node package/bin/hushrun"} }

func unpacked(t *testing.T) *machine {
	tool(t, "node")
	m := newMachine(t)
	m.ok(`tar -xzf "$1"`, shared("release", release.PackageName(version)))
	return m
}

func TestLauncherKeepsSignals(t *testing.T) {
	t.Parallel()
	for _, launcher := range launchers() {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
			unpacked(t).endsBy(signal, launcher)
		}
	}
}

// endsBy signals the launcher alone. The check must end too, and the launcher by that signal.
func (m *machine) endsBy(signal syscall.Signal, launcher string) {
	m.Helper()
	cmd := m.command("exec " + launcher + ` run -- node -e 'console.log("started"); setTimeout(console.log, 20000, "finished")'`)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdoutPipe()
	must(m.T, err)
	must(m.T, cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.ReadString('\n')
	must(m.T, err)
	must(m.T, cmd.Process.Signal(signal))
	rest, _ := io.ReadAll(out)
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal || len(rest) > 0 {
		m.Errorf("%s, sent %v, ended with %v, and the check printed %q", launcher, signal, cmd.ProcessState, rest)
	}
}

func TestLauncherStartsNoNode(t *testing.T) {
	t.Parallel()
	m := unpacked(t)
	m.ok(`mkdir "$HOME/bin"; ln -s "../my project/package/bin/hushrun" "$HOME/bin/hushrun"`)
	m.only("sh git uname readlink")
	m.prependPath(m.home + "/bin")
	m.passesThenSkips(wrapped)
}

// A shim that starts /bin/sh would break every wrapped script on Windows.
func TestWindowsShimNeedsNoShell(t *testing.T) {
	t.Parallel()
	m := unpacked(t)
	for _, npm := range tools("npm") {
		npm, err := filepath.EvalSymlinks(npm)
		must(t, err)
		writer := filepath.Join(npm, "../../node_modules/cmd-shim")
		if _, err := os.Stat(writer); err == nil {
			shim := m.ok(`node -e 'require(process.argv[1])("package/bin/hushrun", "shim")' "$1"; cat shim.cmd`, writer)
			m.says(shim, "\n"+`"%dp0%\package\bin\hushrun"   %*`)
			return
		}
	}
	t.Skip("no npm that bundles cmd-shim is in HUSHRUN_TEST_TOOLS or PATH")
}

func TestPackageWithoutABinary(t *testing.T) {
	t.Parallel()
	tool(t, "node")
	var standIn bytes.Buffer
	must(t, release.WriteStandIn(&standIn))
	for _, launcher := range launchers() {
		m := newMachine(t)
		m.write("stand-in.tgz", standIn.String())
		m.ok("tar -xzf stand-in.tgz")
		m.prependPath(m.repo + "/package/bin") // as in a package script: it must not start itself
		m.runsBare(launcher)

		m.ok(`sh "$1" --to "$HOME/bin"`, shared("release", "install.sh"))
		m.set("PATH=" + m.ok(`printf %s "$PATH:$HOME/bin"`))
		m.passesThenSkips(strings.Replace(wrapped, "hushrun", launcher, 1))
	}
}

func TestGitPackageThatCannotBeBuilt(t *testing.T) {
	t.Parallel()
	tool(t, "node")
	for _, programs := range []string{"sh cat rm uname head node", "sh cat rm uname head node go"} {
		m := newMachine(t)
		m.withGo()
		m.ok(`cp -R "$1" .`, shared("source", "packaging"))
		m.only(programs)
		m.runsBare("packaging/npm/bin/hushrun")
		m.runsBare("node packaging/npm/bin/hushrun")
	}
}
