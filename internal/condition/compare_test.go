//go:build unix

package condition

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// passWithPackages records a pass of node in a repository with so many packages and 100 variables.
func passWithPackages(t testing.TB, packages int) (check.Result, Machine) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{".gitignore": "node_modules\n", "package.json": "{}"}
	for i := range packages {
		files[fmt.Sprintf("node_modules/package-%d/package.json", i)] = `{"version": "1.0.0"}`
	}
	for i := range 100 {
		files["test.js"] += fmt.Sprintf("process.env.SETTING_%d\n", i)
	}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
	if out, err := exec.Command("git", "init", "-q").CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	repo, _, err := git.Locate()
	if err != nil {
		t.Fatal(err)
	}
	tree, err := source.Open(t.Context(), repo, source.Options{})
	if err == nil {
		err = tree.Scan(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	m := Machine{Root: root, Dir: ".", Tree: tree, Env: env, Cache: cache.Dir(t.TempDir())}
	recording := Start(t.Context(), Check{Machine: m, Args: []string{"node", "test.js"}, Files: tree.Select(source.Scope{})})
	conditions, err := recording.Finish(Ending{})
	if err != nil || len(conditions.Packages) != 1 || conditions.Packages[0].Count != packages {
		t.Fatalf("the conditions are %+v, %v", conditions, err)
	}
	return check.Result{Conditions: conditions}, m
}

func TestComparingStartsNoPlainBinary(t *testing.T) {
	pass, m := passWithPackages(t, 1)
	node, _ := exec.LookPath("node")
	if text, _ := os.ReadFile(node); strings.HasPrefix(string(text), "#!") {
		t.Skip("this node is a version manager's shim")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel() // no process can start in it
	if conflicts := check.Conflicts(pass, check.Place{}, m.Here(ended, false)); conflicts != nil {
		t.Errorf("the conflicts are %v", conflicts)
	}
	m.Cache = ""
	if conflicts := check.Conflicts(pass, check.Place{}, m.Here(ended, false)); len(conflicts) != 1 {
		t.Errorf("with nothing remembered and nothing started, the conflicts are %v", conflicts)
	}
}

func processorTime(t testing.TB) time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		t.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// BenchmarkCompare is what conditions add to a skip. With 1,500 packages it must stay under 5 ms.
func BenchmarkCompare(b *testing.B) {
	for _, packages := range []int{0, 1500, 15000} {
		b.Run(fmt.Sprint(packages, "-packages"), func(b *testing.B) {
			pass, m := passWithPackages(b, packages)
			compare := func() {
				if conflicts := check.Conflicts(pass, check.Place{}, m.Here(b.Context(), false)); conflicts != nil {
					b.Fatal(conflicts)
				}
			}
			time.Sleep(100 * time.Millisecond) // the stamps of files that were just written aren't trusted
			compare()
			before := processorTime(b)
			for b.Loop() {
				compare()
			}
			b.ReportMetric(float64(processorTime(b)-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
