package harness

import (
	"crypto/rand"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// GitHubEnv returns the variables of a new run of a job of ci.yml in GitHub
// Actions. A push is to main; a pull request is from "topic".
func GitHubEnv(job, event string) []string {
	ref := "refs/heads/main"
	var head, base string
	if event == "pull_request" {
		ref = "refs/pull/7/merge"
		head, base = "topic", "main"
	}
	return []string{
		"CI=true", "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=acme/shop", "GITHUB_JOB=" + job, "GITHUB_EVENT_NAME=" + event,
		"GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/ci.yml@" + ref, "GITHUB_REF=" + ref,
		"GITHUB_HEAD_REF=" + head, "GITHUB_BASE_REF=" + base, "GITHUB_RUN_ID=" + rand.Text(), "GITHUB_RUN_ATTEMPT=1", "HUSHRUN_VARIANT=",
	}
}

func github(ts *testscript.TestScript, _ bool, args []string) {
	for _, pair := range GitHubEnv(args[0], append(args, "push")[1]) {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
}

func laptop(ts *testscript.TestScript, _ bool, _ []string) {
	for _, pair := range GitHubEnv("", "") {
		name, _, _ := strings.Cut(pair, "=")
		ts.Setenv(name, "")
	}
}
