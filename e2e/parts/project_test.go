//go:build unix

// Package parts tests parts through the binary, with the real test runners.
package parts

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/command/why"
)

func TestMain(m *testing.M) { harness.Main(m, "hushrun") }

// project is a repository on a machine of its own.
type project struct {
	t       *testing.T
	dir     string
	env     []string
	command []string
}

// newProject commits some files. What comes first on PATH is in front.
func newProject(t *testing.T, files map[string]string, command []string, front ...string) *project {
	work := t.TempDir()
	p := &project{t: t, dir: filepath.Join(work, "shop"), env: harness.Env(filepath.Join(work, "home")), command: command}
	for i, pair := range p.env {
		if path, isPath := strings.CutPrefix(pair, "PATH="); isPath {
			p.env[i] = "PATH=" + strings.Join(append(front, path), string(os.PathListSeparator))
		}
	}
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "GOCACHE="+strings.TrimSpace(string(buildCache)), "GOFLAGS=-trimpath", "CGO_ENABLED=0", "NO_COLOR=1")
	p.write(map[string]string{"hushrun.yaml": "parts: true\n", "README.md": "A shop.\n"})
	p.write(files)
	p.must("git", "init", "-q", "-b", "main")
	p.commit()
	return p
}

// deleted stands in for the content of a file that is to go.
const deleted = "(deleted)\n"

func (p *project) write(files map[string]string) {
	p.t.Helper()
	for name, text := range files {
		file := filepath.Join(p.dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
		if text == deleted {
			err = os.Remove(file)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *project) commit() {
	p.must("git", "add", "-A")
	p.must("git", "commit", "-q", "--allow-empty", "-m", "change")
}

func (p *project) undo() { p.must("sh", "-c", "git checkout -q . && git clean -qfd") }

func (p *project) exec(args ...string) (output string, passed bool) {
	cmd := exec.Command("env", args...) // env looks the program up on the project's PATH
	cmd.Dir = p.dir
	cmd.Env = p.env
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (p *project) must(args ...string) string {
	p.t.Helper()
	output, passed := p.exec(args...)
	if !passed {
		p.t.Fatalf("%v failed:\n%s", args, output)
	}
	return output
}

func (p *project) run(flags ...string) (output string, passed bool) {
	return p.exec(slices.Concat([]string{"hushrun", "run"}, flags, []string{"test", "--"}, p.command)...)
}

// passes runs the check, which must pass and print a text.
func (p *project) passes(want string) string {
	p.t.Helper()
	output, passed := p.run()
	if !passed || !strings.Contains(output, want) || strings.Contains(output, "wasn't recorded") {
		p.t.Fatalf("want a recorded pass that says %q, got:\n%s", want, output)
	}
	return output
}

// fails runs the check, which must fail and print a text.
func (p *project) fails(want string, flags ...string) string {
	p.t.Helper()
	output, passed := p.run(flags...)
	if passed || !strings.Contains(output, want) {
		p.t.Fatalf("want a failure that says %q, got:\n%s", want, output)
	}
	return output
}

// explain asks `hushrun why`, and starts no runner.
func (p *project) explain() (why.Explanation, string) {
	p.t.Helper()
	output := p.must(slices.Concat([]string{"hushrun", "why", "--format", "json", "test", "--"}, p.command)...)
	var report struct{ Checks []why.Explanation }
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		p.t.Fatalf("why printed no JSON (%v):\n%s", err, output)
	}
	return report.Checks[0], output
}

func (p *project) parts() why.Parts {
	p.t.Helper()
	explained, output := p.explain()
	if explained.Parts == nil {
		p.t.Fatalf("why has no parts:\n%s", output)
	}
	return *explained.Parts
}
