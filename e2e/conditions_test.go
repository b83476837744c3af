//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hushrun/hushrun/e2e/harness"
)

func TestConditions(t *testing.T) { harness.Scripts(t, "testdata/conditions", shareBuildCache(t)) }

// shareBuildCache spares a script's go command from building the standard library again.
func shareBuildCache(t *testing.T) func(*testscript.Env) error {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	return func(env *testscript.Env) error {
		env.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
		return nil
	}
}
