//go:build unix

package run

import (
	"os"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/message"
)

// Each check runs twice. Both runs must keep its exit code, and only a recorded pass may spare the second.
func TestWhatBecomesOfARun(t *testing.T) {
	for name, c := range map[string]struct {
		script, settings string
		env              []string
		code             int
		says             string
		skips            bool
	}{
		"a pass":                    {script: "true", says: "test passed in", skips: true},
		"a failure":                 {script: "exit 3", code: 3, says: "(exit 3)"},
		"a pass that edits a file":  {script: "echo >>a.txt", says: "changed: a.txt"},
		"a missing program":         {script: "no-such-program 2>/dev/null", code: 127, says: "a command couldn't start"},
		"a missing linter":          {script: "ktlint 2>/dev/null; exit 2", code: 2, says: "ktlint isn't installed here"},
		"a pass that misses a rule": {script: "true", settings: "counts_from: {env: {BOX: a}}", says: "it won't count"},
		"a deployment check":        {script: "true", settings: "checks: {test: {kind: deployment}}", says: "a live system"},
		"broken settings":           {script: "exit 4", settings: "checks: [", code: 4, says: "running without skipping"},
		"no cache":                  {script: "true", env: []string{"HUSHRUN_CACHE_DIR="}, says: "HUSHRUN_CACHE_DIR"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"a.txt": "", "hushrun.yaml": c.settings}
			gittest.Enter(t, files, c.env...)
			call := catalog.Call{Name: "test", Args: []string{"sh", "check.sh"}}
			if err := os.WriteFile("check.sh", []byte("printf x >>.git/ran; "+c.script), 0o644); err != nil {
				t.Fatal(err)
			}
			var said strings.Builder
			out := message.Printer{W: &said}
			first := Run(t.Context(), call, out)
			wouldSkip, why := Dry(t.Context(), call, out)
			second := Run(t.Context(), call, out)
			ran, _ := os.ReadFile(".git/ran")
			if first.Code != c.code || second.Code != c.code || !strings.Contains(said.String(), c.says) {
				t.Errorf("it exited with %d and %d, and said:\n%s", first.Code, second.Code, &said)
			}
			if skipped := len(ran) == 1; skipped != c.skips || wouldSkip != c.skips || len(ran) == 0 {
				t.Errorf("it ran %d times, and a dry run said %q:\n%s", len(ran), why, &said)
			}
		})
	}
}
