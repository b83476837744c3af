//go:build unix

package e2e

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hushrun/hushrun/e2e/harness"
)

func TestWatchedFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a watch")
	}
	ignoredFiles(t, "LEARNED=watched")
}

func TestFilesThatJestComesAcross(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a watch")
	}
	jest := harness.Release(t, "jest", `"version": "30.`)
	harness.Scripts(t, "testdata/jest", func(env *testscript.Env) error {
		env.Setenv("PATH", jest+":"+env.Getenv("PATH"))
		return nil
	})
}

func TestInferredFiles(t *testing.T) { ignoredFiles(t, "LEARNED=inferred", "HUSHRUN_WATCH=off") }

func ignoredFiles(t *testing.T, variables ...string) {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	harness.Scripts(t, "testdata/files", func(env *testscript.Env) error {
		env.Vars = append(env.Vars, variables...)
		env.Setenv("GOCACHE", strings.TrimSpace(string(goCache))) // or go would build its standard library first
		return nil
	})
}
