//go:build unix

package install

import (
	"bufio"
	"fmt"
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/internal/release"
)

// install makes a project that depends on hushrun by hand.
func (p manager) install(m *machine, spec string) {
	p.configure(m)
	m.write(".npmrc", "allow-remote=root\nallow-git=root\n")
	if p.modern {
		m.write(".yarnrc.yml", `approvedGitRepositories: ["http://127.0.0.1:*/**"]`)
	}
	m.write("check.sh", check)
	m.write("package.json", fmt.Sprintf(`{"name": "shop",%s "devDependencies": {"hushrun": %q},
		"scripts": {"test": "hushrun run -- sh check.sh", "fail": "hushrun run -- sh -c 'exit 7'"}}`, p.pin(), spec))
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
	tarball := release.PackageName(version)
	specs := map[string]string{
		"tarball": "file:" + shared("release", tarball),
		"server":  serve(t, shared("release")) + release.DownloadPath + tarball,
		"git":     "git+file://" + shared("source"),
	}
	eachManager(t, "HUSHRUN_TEST_TOOLS", func(t *testing.T, p manager) {
		for kind, spec := range specs {
			t.Run(kind, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t)
				if kind == "git" {
					m.withGo()
				}
				if kind == "git" && p.modern {
					spec = serveGit(t)
				}
				p.install(m, spec)
				m.passesThenSkips(p.program + " run test")
				m.exits(7, p.program+" run fail")
				m.says(m.exits(9, p.exec+` hushrun run -- sh -c 'echo "[$1]"; exit 9' sh 'a  b'`), "[a  b]")
				if !p.modern && runtime.GOOS == "linux" { // Plug'n'Play has no node_modules
					m.endsBy(syscall.SIGTERM, "node_modules/.bin/hushrun")
				}
			})
		}
	})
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
