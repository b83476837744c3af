package pipeline

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
)

// sameInEveryRun are the variables that a runner sets alike for each run of a job.
var sameInEveryRun = []string{
	"HOME", "PATH", "PWD", "USER", "TMPDIR", "RUNNER_TEMP", "RUNNER_OS", "RUNNER_ARCH", "RUNNER_TOOL_CACHE", "GITHUB_ACTIONS",
	"GITHUB_REPOSITORY", "GITLAB_CI", "CI_PROJECT_NAME", "CI_PROJECT_PATH", "CI_JOB_NAME", "CI_JOB_NAME_SLUG", "CI_SERVER_URL",
	"CI_SERVER_HOST", "CI_REGISTRY", "CI_REGISTRY_IMAGE", "CI_DEFAULT_BRANCH", "CI_DEPENDENCY_PROXY_GROUP_IMAGE_PREFIX",
}

// Inherited returns the mark for a variable that no file sets.
func Inherited(name string) string {
	switch {
	case name == "CI_PROJECT_DIR", name == "GITHUB_WORKSPACE":
		return expr.Root
	case slices.Contains(sameInEveryRun, name):
		return expr.Opaque
	case NamesSecret(name):
		return expr.Secret
	}
	return expr.Varying
}

var secretWords = []string{"TOKEN", "SECRET", "PASSWORD", "ACCESS_KEY", "API_KEY", "PRIVATE_KEY", "CREDENTIAL"}

// NamesSecret reports whether a variable is named as credentials are.
func NamesSecret(name string) bool {
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

var eventPrefixes = []string{
	"GITHUB_REF", "GITHUB_HEAD_REF", "GITHUB_BASE_REF", "GITHUB_EVENT_", "GITHUB_ACTOR", "CI_PIPELINE_SOURCE", "CI_MERGE_REQUEST_",
	"CI_COMMIT_BRANCH", "CI_COMMIT_REF_", "CI_COMMIT_TAG", "CI_COMMIT_MESSAGE", "CI_COMMIT_TITLE",
}

// TellsEvent reports whether a variable is one in which CI says what started the run.
func TellsEvent(name string) bool {
	return slices.ContainsFunc(eventPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
