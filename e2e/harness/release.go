package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Release returns the folder of a program whose version has a text in it, or skips the test.
func Release(t testing.TB, program, version string) string {
	for _, dir := range filepath.SplitList(os.Getenv("HUSHRUN_TEST_VERSIONS")) {
		said, err := os.ReadFile(filepath.Join(dir, "..", program, "package.json"))
		if err != nil {
			cmd := exec.Command(filepath.Join(dir, program), "--version")
			if program == "go" {
				cmd.Args[1] = "version"
			}
			cmd.Env = []string{"GOTOOLCHAIN=local"}
			said, _ = cmd.CombinedOutput() // most folders don't have the program
		}
		if strings.Contains(string(said), version) {
			return dir
		}
	}
	t.Skipf("%s %s isn't installed; see .ci/tools", program, version)
	return ""
}
