package install

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/git"
)

// project is a real repository with a remote. Its hooks write to files in logs.
type project struct {
	*testing.T
	git.Repo
	base, logs string
	opts       Options
	pushes     int
}

// The two gits. Each test runs with the first of its kind that is found.
const (
	fileHooks   = false
	configHooks = true
)

func newProject(t *testing.T, wantConfig bool, tools ...string) *project {
	if runtime.GOOS == "windows" {
		t.Skip("these tests need a POSIX shell and execute bits")
	}
	base := realPath(t.TempDir())
	p := &project{T: t, base: base, logs: filepath.Join(base, "logs")}
	search := filepath.SplitList(os.Getenv("HUSHRUN_TEST_TOOLS") + ":" + os.Getenv("PATH") + ":/usr/bin")
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"CI", "GIT", "XDG_", "HUSKY", "LEFTHOOK", "INIT_CWD", "CLAUDE", "AI_AGENT"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
				os.Unsetenv(name)
			}
		}
	}
	// PATH holds only what is named here, so that no real hushrun is found.
	bin := filepath.Join(base, "bin")
	p.write(filepath.Join(base, "logs/.keep"), "")
	p.write(filepath.Join(bin, "git"), "#!/bin/sh\nexec '"+findGit(t, search, wantConfig)+`' "$@"`)
	for _, tool := range append(tools, "sh", "cat", "basename", "dirname", "env") {
		if err := os.Symlink(findTool(t, search, tool), filepath.Join(bin, tool)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", base)
	t.Setenv("LOGS", p.logs)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p.write(filepath.Join(base, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n")
	p.opts.Binary = filepath.Join(base, "it's $here/hushrun")
	p.fake(p.opts.Binary, "recorded")

	p.Root = base
	p.run("git init -q --bare remote.git && git init -q -b main work && cd work && git remote add origin ../remote.git && git commit -q --allow-empty -m first")
	p.Repo, _ = git.At(filepath.Join(base, "work"))
	return p
}

func findGit(t *testing.T, dirs []string, wantConfig bool) string {
	for _, dir := range dirs {
		var major, minor int
		out, _ := exec.Command(filepath.Join(dir, "git"), "version").Output()
		if _, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor); err == nil && dir != "" && (major*1000+minor >= 2054) == wantConfig {
			return filepath.Join(dir, "git")
		}
	}
	t.Skipf("no git with config hooks = %v (they came in 2.54) in HUSHRUN_TEST_TOOLS or PATH", wantConfig)
	return ""
}

func findTool(t *testing.T, dirs []string, name string) string {
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); dir != "" && read(path).executable {
			return path
		}
	}
	t.Skipf("%s isn't in HUSHRUN_TEST_TOOLS or PATH", name)
	return ""
}

// fake writes a hushrun that logs its call and ends as $FAKE_END says.
func (p *project) fake(path, label string) {
	p.write(path, "#!/bin/sh\n{ echo "+label+` "$@"; while read -r line; do echo "$line"; done; } >>"$LOGS/hushrun"`+"\neval \"${FAKE_END:-exit 0}\"\n")
}

// otherHook is the command of somebody else's hook.
const otherHook = `{ echo $1; cat; } >>$LOGS/other; exit ${OTHER_STATUS:-0}`

// write makes a file, which is executable if it starts with #!.
func (p *project) write(path, text string) {
	p.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Root, path)
	}
	if err := write(path, text); err != nil {
		p.Fatal(err)
	}
}

func (p *project) text(path string) string { return read(filepath.Join(p.Root, path)).text }

func (p *project) try(script string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir = p.Root
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p *project) run(script string) {
	p.Helper()
	if out, err := p.try(script); err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// pushed is what came of one push.
type pushed struct {
	ok                     bool
	output, hushrun, other string
	refs                   string // what git gave its hook
}

// push sends two new branches, with the given variables set.
func (p *project) push(env string) pushed {
	p.Helper()
	p.pushes++
	head, _ := p.Line(p.Context(), "rev-parse", "HEAD")
	var result pushed
	command := env + " git push origin"
	for _, name := range []string{"a", "b"} {
		ref := fmt.Sprintf("refs/heads/%s%d", name, p.pushes)
		command += " HEAD:" + ref
		result.refs += fmt.Sprintf("HEAD %s %s %s\n", head, ref, strings.Repeat("0", 40))
	}
	out, err := p.try(command)
	result.ok, result.output = err == nil, out
	result.hushrun, result.other = p.takeLog("hushrun"), p.takeLog("other")
	return result
}

func (p *project) takeLog(name string) string {
	defer os.Remove(filepath.Join(p.logs, name))
	return read(filepath.Join(p.logs, name)).text
}

func (p *project) install(want Via) {
	p.Helper()
	report, err := Install(p.Context(), p.Repo, p.opts)
	if err != nil || report.Via != want {
		p.Fatalf("Install went through %q, want %q: %v", report.Via, want, err)
	}
	for _, edit := range report.Edits {
		if edit.InTree && strings.Contains(edit.After, p.base) {
			p.Errorf("%s holds a path of this machine", edit.Path)
		}
	}
	before := p.snapshot()
	if again, err := Install(p.Context(), p.Repo, p.opts); err != nil || again.Changed() {
		p.Errorf("a second Install gave %+v, %v", again, err)
	}
	p.wantFiles(before)
}

func (p *project) uninstall() {
	p.Helper()
	if _, err := Uninstall(p.Context(), p.Repo); err != nil {
		p.Fatal(err)
	}
	if state := p.status(); state != (State{}) {
		p.Errorf("after Uninstall the state is %+v", state)
	}
}

func (p *project) status() State {
	p.Helper()
	state, err := Status(p.Context(), p.Repo)
	if err != nil {
		p.Fatal(err)
	}
	return state
}

// wantWorking pushes in each way that matters. With hasOther, another hook runs otherHook.
func (p *project) wantWorking(hasOther bool) {
	p.Helper()
	if state := p.status(); !state.Installed() || state.Problem != "" {
		p.Errorf("the state is %+v", state)
	}
	for env, lines := range map[string]int{"": 0, "FAKE_END='exit 2'": 1} {
		got := p.push(env)
		_, call, _ := strings.Cut(got.hushrun, " ")
		if !got.ok || call != "hook pre-push origin ../remote.git\n"+got.refs || strings.Count(got.output, "hushrun: ") != lines {
			p.Errorf("push with %q: %+v", env, got)
		}
		if hasOther && got.other != "origin\n"+got.refs {
			p.Errorf("the other hook got %q, want %q", got.other, got.refs)
		}
	}
	if got := p.push("FAKE_END='exit 10'"); got.ok {
		p.Errorf("a refused push went on: %+v", got)
	}
	if hasOther && p.push("OTHER_STATUS=3").ok {
		p.Error("the other hook failed, and the push went on")
	}
}

// snapshot holds the mode and text of the working tree, git's hooks and its config.
func (p *project) snapshot() map[string]string {
	p.Helper()
	files := map[string]string{"config": read(filepath.Join(p.CommonDir, "config")).text}
	for _, root := range []string{p.Root, filepath.Join(p.CommonDir, "hooks")} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" && entry.IsDir() {
				return fs.SkipDir
			}
			info, err := entry.Info()
			if err == nil {
				target, _ := os.Readlink(path)
				files[path] = fmt.Sprintln(info.Mode(), target, read(path).text)
			}
			return err
		})
		if err != nil {
			p.Fatal(err)
		}
	}
	return files
}

func (p *project) wantFiles(want map[string]string) {
	p.Helper()
	got := p.snapshot()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for path := range all {
		if got[path] != want[path] {
			p.Errorf("%s is\n%s\nwant\n%s", path, got[path], want[path])
		}
	}
}

// roundTrip installs, pushes, uninstalls, and wants every byte back.
func (p *project) roundTrip(want Via, hasOther bool) {
	p.Helper()
	before := p.snapshot()
	p.install(want)
	p.wantWorking(hasOther)
	p.uninstall()
	p.wantFiles(before)
}
