//go:build unix

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/server/servertest"
)

func TestInit(t *testing.T) { harness.Scripts(t, "testdata/init", nil) }

func TestInitSignsInAndThenFindsTheServer(t *testing.T) {
	server := servertest.Start(t, servertest.SQLite)
	owner, backend := servertest.Found(t, server.FirstLink), servertest.Backend(server.Config.Origin).String()
	dir, env := t.TempDir(), harness.Env(t.TempDir())
	sh := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, env
		return cmd
	}
	servertest.Check(t, os.WriteFile(filepath.Join(dir, ".gitlab-ci.yml"), []byte("test:\n  script: [pytest]\n"), 0o644))
	if out, err := sh("git init -q; hushrun init --dry-run --backend " + backend).CombinedOutput(); err != nil || strings.Contains(string(out), "to sign in") {
		t.Fatalf("a dry run gave %v:\n%s", err, out)
	}

	out, err := sh("hushrun init --dry-run --backend " + backend).CombinedOutput()
	if plan := string(out); err != nil || !strings.Contains(plan, "CI has nowhere to get hushrun from") || strings.Contains(plan, "from=") || !strings.Contains(plan, "/docs/for-agents.md") {
		t.Errorf("for a server without a release, init gave %v:\n%s", err, out)
	}

	cmd := sh("hushrun init --yes --backend " + backend)
	stderr, err := cmd.StderrPipe()
	servertest.Check(t, err)
	servertest.Check(t, cmd.Start())
	approved := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, code, ok := strings.Cut(lines.Text(), "/device?code="); ok {
			owner.Post("/device", "code", code, "answer", "approve").OK()
			approved = true
		}
	}
	if err := cmd.Wait(); err != nil || !approved {
		t.Fatalf("init ended with %v, and a sign-in was asked for: %v", err, approved)
	}

	out, err = sh("hushrun init --undo --yes >/dev/null; hushrun init --yes >/dev/null; cat hushrun.yaml").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "backend: "+backend) || strings.Contains(string(out), "to sign in") {
		t.Errorf("signed in, init gave %v:\n%s", err, out)
	}
}

func TestInitAsksWhetherJobsMayRecord(t *testing.T) {
	const workflow = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v5\n      - run: go vet\n"
	for answer, grants := range map[string]bool{"y\n": true, "\n": false} {
		t.Run(answer, func(t *testing.T) {
			m := newMachine(t)
			m.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; mkdir -p .github/workflows")
			m.sh("printf '" + workflow + "' >.github/workflows/ci.yml")
			p, terminal := m.atTerminal("hushrun init")
			p.prints("may CI jobs record their passes?")
			m.types(terminal, answer)
			p.prints("apply this plan?")
			m.types(terminal, "y\n")
			p.exits(0)
			if edited := m.sh("cat .github/workflows/ci.yml"); strings.Contains(edited, "contents: write") != grants {
				t.Errorf("after the answer %q:\n%s", answer, edited)
			}
		})
	}
}
