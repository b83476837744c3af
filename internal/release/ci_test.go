package release

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the GitLab snippet")

func TestGitLabSnippetIsCurrent(t *testing.T) {
	const file = "../../packaging/gitlab/hushrun.yml"
	want := `# Puts hushrun on PATH from the release at $HUSHRUN_FROM. If it can't be had,
# wrapped commands still run, without skipping. Include this file, and in a job:
#
#   before_script:
#     - !reference [.hushrun, before_script]
#
# Written by: go test ./internal/release -update
.hushrun:
  before_script:
    - |
`
	for line := range strings.Lines(gitLabScript(attempt(`"${HUSHRUN_FROM:-}"`, `[ -n "$from" ] || exit 0`+"\n"+fromRelease()))) {
		want += "      " + line
	}
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Fatalf("%s is stale (%v). Run: go test ./internal/release -update", file, err)
	}
}
