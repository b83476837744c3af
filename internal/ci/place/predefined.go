package place

import (
	"path"
	"slices"
)

// predefined are the variables that every job has, as patterns for path.Match. The first two of each are always "true".
var predefined = [...]struct {
	provider string
	names    []string
}{
	{GitHub, []string{
		"CI", "GITHUB_ACTIONS", "GITHUB_ACTION", "GITHUB_ACTOR*", "GITHUB_API_URL", "GITHUB_BASE_REF", "GITHUB_EVENT_*", "GITHUB_HEAD_REF",
		"GITHUB_JOB", "GITHUB_REF*", "GITHUB_REPOSITORY*", "GITHUB_RUN_*", "GITHUB_SERVER_URL", "GITHUB_SHA", "GITHUB_WORKFLOW*",
		"RUNNER_ARCH", "RUNNER_NAME", "RUNNER_OS", "RUNNER_TOOL_CACHE",
	}},
	{GitLab, []string{
		"CI", "GITLAB_CI", "CI_API_V4_URL", "CI_COMMIT_REF_*", "CI_COMMIT_SHA", "CI_COMMIT_SHORT_SHA", "CI_DEFAULT_BRANCH", "CI_JOB_*",
		"CI_PIPELINE_*", "CI_PROJECT_*", "CI_RUNNER_*", "CI_SERVER*",
	}},
}

// Predefined reports whether a provider gives every job a variable. value is empty where only the job knows it.
func Predefined(provider, name string) (value string, set bool) {
	for _, p := range predefined {
		i := slices.IndexFunc(p.names, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
		if p.provider == provider && i >= 2 {
			return "", true
		} else if p.provider == provider && i >= 0 {
			return "true", true
		}
	}
	return "", false
}
