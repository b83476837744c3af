package setup

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var actionlint = sync.OnceValue(func() string {
	for _, dir := range filepath.SplitList(os.Getenv("HUSHRUN_TEST_TOOLS")) {
		if path, err := exec.LookPath(filepath.Join(dir, "actionlint")); err == nil {
			return path
		}
	}
	path, _ := exec.LookPath("actionlint")
	return path
})

// lintWorkflows fails if actionlint has a complaint of an edited workflow that it didn't have before.
func lintWorkflows(t testing.TB, before, after files) {
	t.Helper()
	for name, text := range after {
		if actionlint() == "" || !strings.HasPrefix(name, ".github/workflows/") || text == before[name] {
			continue
		}
		for _, complaint := range complaints(t, text) {
			if !slices.Contains(complaints(t, before[name]), complaint) {
				t.Errorf("actionlint says of %s: %s\n%s", name, complaint, text)
			}
		}
	}
}

func complaints(t testing.TB, workflow string) (messages []string) {
	t.Helper()
	cmd := exec.Command(actionlint(), "-shellcheck=", "-pyflakes=", "-format", "{{json .}}", "-")
	cmd.Stdin = strings.NewReader(workflow)
	out, _ := cmd.Output() // it exits 1 when it complains
	var found []struct{ Message string }
	must(t, json.Unmarshal(out, &found))
	for _, complaint := range found {
		messages = append(messages, complaint.Message)
	}
	return messages
}

func TestActionlintSeesARepeatedKey(t *testing.T) {
	if actionlint() == "" {
		t.Skip("no workflow is linted: actionlint is neither on PATH nor in HUSHRUN_TEST_TOOLS")
	}
	expect(t, strings.Join(complaints(t, jobWith("env: {A: a}\nenv: {B: b}")[ci]), "\n"), "duplicated")
}
