//go:build unix

// Package install tests each way to install hushrun, outside this checkout, with
// the real release command, shells and package managers. Nothing leaves loopback.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/release"
)

const (
	version = "1.2.3"
	// sharedVariable holds the folder with "source", a repository of this
	// checkout's files, "release", which was built from it, and "bin", where that is installed.
	sharedVariable = "E2E_INSTALL"
	bareLine       = "hushrun: running without skipping: "
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hushrun-install-")
	if err == nil {
		err = errors.Join(os.Setenv(sharedVariable, dir), prepare())
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func shared(name ...string) string {
	return filepath.Join(append([]string{os.Getenv(sharedVariable)}, name...)...)
}

func prepare() error {
	if err := copySource("../..", shared("source")); err != nil {
		return err
	}
	commit := exec.Command("sh", "-ec", "git init -q -b main && git add -A && git commit -qm source")
	commit.Env = harness.Env(shared("home"))
	commit.Dir = shared("source")
	build := releaseCommand("--out", shared("release"), "--version", version)
	install := exec.Command("sh", shared("release", "install.sh"), "--to", shared("bin"))
	for _, cmd := range []*exec.Cmd{commit, build, install} {
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", cmd, err, out)
		}
	}
	return nil
}

func releaseCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{"run", "./packaging/release", "--platforms", "host", "--programs", "hushrun"}, args...)...)
	cmd.Dir = shared("source")
	return cmd
}

func copySource(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == "dist" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		case !entry.Type().IsRegular() || name == ".git":
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), data, info.Mode())
	})
}

// machine is a user who has no hushrun, in an empty repository.
type machine struct {
	*testing.T
	home, repo string
	env        []string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	m := &machine{T: t, home: home, repo: filepath.Join(home, "my project"), env: harness.Env(home)}
	var path []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "hushrun")); err != nil {
			path = append(path, dir)
		}
	}
	m.set("PATH=" + strings.Join(path, ":"))
	m.write(".gitignore", "node_modules\n.yarn\n.pnp.*\n")
	m.ok("git init -q")
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) set(variables ...string) { m.env = append(m.env, variables...) }

func (m *machine) prependPath(dir string) { m.set("PATH=" + dir + ":" + m.ok(`printf %s "$PATH"`)) }

// withGo lets the machine build hushrun from the modules that are already here.
func (m *machine) withGo() {
	out, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	must(m.T, err)
	modules, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	m.set("GOMODCACHE="+modules, "GOCACHE="+cache, "GOPROXY=off")
	m.ok("go telemetry off") // its child would outlive the test
}

// only leaves nothing on PATH but the named programs, and returns their folder.
func (m *machine) only(programs string) string {
	dir := filepath.Join(m.home, "only")
	m.ok(`mkdir "$1"; for p in $2; do ln -s "$(command -v "$p")" "$1/$p"; done`, dir, programs)
	m.set("PATH=" + dir)
	return dir
}

func (m *machine) write(name, text string) {
	m.Helper()
	file := filepath.Join(m.repo, name)
	must(m.T, os.MkdirAll(filepath.Dir(file), 0o755))
	must(m.T, os.WriteFile(file, []byte(text), 0o755))
}

func (m *machine) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = m.repo, m.env
	return cmd
}

// exits runs a script that must exit with the status, and returns all that it printed.
func (m *machine) exits(status int, script string, args ...string) string {
	m.Helper()
	cmd := m.command(script, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		m.Fatalf("%s %q ended with %v, not %d:\n%s", script, args, err, status, out)
	}
	return string(out)
}

func (m *machine) ok(script string, args ...string) string {
	m.Helper()
	return m.exits(0, script, args...)
}

func (m *machine) says(out, want string) {
	m.Helper()
	if !strings.Contains(out, want) {
		m.Fatalf("%q isn't in:\n%s", want, out)
	}
}

// check prints "ran 42", which its own words don't hold.
const check = "echo ran $((6*7))"

// wrapped runs check through the hushrun on PATH.
const wrapped = "hushrun run -- sh -c '" + check + "'"

func (m *machine) passesThenSkips(script string) {
	m.Helper()
	first := m.ok(script)
	m.says(first, "ran 42")
	m.says(first, " passed in ")
	second := m.ok(script)
	m.says(second, " skipped: this exact code passed ")
	if strings.Contains(second, "ran 42") {
		m.Fatalf("a skipped check ran:\n%s", second)
	}
}

// runsBare checks all that a stand-in for hushrun promises.
func (m *machine) runsBare(hushrun string) {
	m.Helper()
	out := m.exits(7, `echo in | `+hushrun+` run --scope api pre-push -- sh -c 'cat; printf "[%s]" "$@"; exit 7' sh 'a b' '' -- --dry-run`)
	if line, rest, _ := strings.Cut(out, "\n"); !strings.HasPrefix(line, bareLine) || rest != "in\n[a b][][--][--dry-run]" {
		m.Fatalf("want one line and then the command's output, got:\n%s", out)
	}
	m.exits(127, hushrun+" run -- no-such-program")
	m.exits(10, hushrun+" run --dry-run -- true")
	m.exits(10, hushrun+" run --")
	m.exits(10, hushrun+" ready --job")
	m.ok(hushrun + " hook pre-push origin url")
	m.exits(10, `GITHUB_OUTPUT="$HOME/output" `+hushrun+" ready --job")
	m.says(m.ok(`cat "$HOME/output"; rm "$HOME/output"`), "skip=false\n")
}

func (m *machine) open(from string) release.Source {
	m.Helper()
	source, err := release.Open(m.Context(), from, m.repo)
	must(m.T, err)
	return source
}

// serve offers a release folder as a server does, and returns its origin.
func serve(t *testing.T, dir string) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.Handle("GET "+release.DownloadPath, release.Handler(dir, server.URL))
	return server.URL
}

// damagedRelease is a copy of the release with one bit changed in each archive.
func damagedRelease(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(shared("release"))))
	archives, err := filepath.Glob(filepath.Join(dir, "*gz"))
	must(t, err)
	for _, name := range archives {
		data, err := os.ReadFile(name)
		must(t, err)
		data[len(data)/2] ^= 1
		must(t, os.WriteFile(name, data, 0o644))
	}
	return dir
}

// tools returns every program of a name in HUSHRUN_TEST_TOOLS and on PATH.
func tools(name string) []string {
	return toolsIn(os.Getenv("HUSHRUN_TEST_TOOLS")+":"+os.Getenv("PATH"), name)
}

func toolsIn(folders, name string) (found []string) {
	for _, dir := range filepath.SplitList(folders) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && dir != "" {
			found = append(found, program)
		}
	}
	return found
}

func tool(t *testing.T, name string) string {
	t.Helper()
	found := tools(name)
	if len(found) == 0 {
		t.Skipf("%s isn't in HUSHRUN_TEST_TOOLS or PATH", name)
	}
	return found[0]
}
