package place

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// ChildPipeline is GitLab's event for a pipeline that another one started.
const ChildPipeline = "parent_pipeline"

// onDemand reports whether an event is anything but the arrival of code, in the
// words of any system. Such a run is wanted though the code is the same.
func onDemand(event string) bool {
	switch strings.ToLower(event) {
	case "", "push", "tag", "create", "release", "pull_request", "pull_request_target", "pull_request_review", "merge_group",
		"merge_request_event", "external_pull_request_event", "webide", // GitLab
		"individualci", "batchedci", "pullrequest", // Azure Pipelines
		"pull_request_created", "pull_request_updated", "pull_request_reopened", "pull_request_merged", // AWS CodeBuild
		"webhook", "scmtrigger", "git": // Buildkite, Jenkins and TeamCity
		return false
	}
	return true
}

// repositoryAt gives a repository's name as HOST/PATH in lower case, or "".
func repositoryAt(server, path string) string {
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" || path == "" {
		return ""
	}
	return strings.ToLower(u.Hostname() + strings.TrimSuffix(u.Path, "/") + "/" + path)
}

// onGitHub is false on the systems that imitate GitHub's variables, but for act, which runs GitHub's own workflows.
func onGitHub(getenv environment) bool {
	return getenv.on("GITHUB_ACTIONS") && !getenv.on("GITEA_ACTIONS") && !getenv.on("FORGEJO_ACTIONS")
}

func gitHubJob(getenv environment) Here {
	event := getenv("GITHUB_EVENT_NAME")
	here := Here{
		Runner:     check.Runner{Kind: check.CI, Name: "GitHub Actions"},
		Provider:   GitHub,
		Workflow:   workflowFile(getenv("GITHUB_WORKFLOW_REF"), getenv("GITHUB_REPOSITORY")),
		Job:        getenv("GITHUB_JOB"),
		Variant:    NormalizeVariant(getenv("HUSHRUN_VARIANT")),
		Event:      event,
		Ref:        getenv("GITHUB_REF"),
		HeadRef:    getenv("GITHUB_HEAD_REF"),
		BaseRef:    getenv("GITHUB_BASE_REF"),
		Commit:     getenv("GITHUB_SHA"),
		Manual:     onDemand(event),
		Repository: repositoryAt(cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com"), getenv("GITHUB_REPOSITORY")),
	}
	if getenv.on("ACT") {
		here.Act = true
		here.Runner.Name = "act"
		here.Workflow = cmp.Or(here.Workflow, getenv("GITHUB_WORKFLOW"))
	}
	if run := getenv("GITHUB_RUN_ID"); run != "" {
		here.RunID = strings.TrimSuffix(getenv.join("GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB")+"/"+here.Variant, "/")
		here.RunURL = cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com") + "/" + getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
	}
	if here.Act { // GitHub has no page for its run
		here.RunURL = ""
	}
	return here
}

// workflowFile takes the path out of OWNER/REPO/PATH@REF. A workflow that a
// ruleset requires lives in another repository, and keeps that one's name so
// that it isn't taken for a file of ours.
func workflowFile(ref, repository string) string {
	for _, end := range [...]string{".yml@", ".yaml@", "@"} {
		if i := strings.Index(ref, end); i >= 0 {
			ref = ref[:i+len(end)-1]
			break
		}
	}
	parts := strings.SplitN(ref, "/", 3)
	if len(parts) == 3 && parts[0] != ".github" && (repository == "" || strings.EqualFold(parts[0]+"/"+parts[1], repository)) {
		return parts[2]
	}
	return ref
}

func gitLabJob(getenv environment) Here {
	source := getenv("CI_PIPELINE_SOURCE")
	here := Here{
		Runner:        check.Runner{Kind: check.CI, Name: "GitLab CI"},
		Provider:      GitLab,
		Workflow:      cmp.Or(getenv("CI_CONFIG_PATH"), ".gitlab-ci.yml"),
		Job:           getenv("CI_JOB_NAME"),
		Variant:       NormalizeVariant(getenv("HUSHRUN_VARIANT")),
		Event:         source,
		HeadRef:       getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
		BaseRef:       getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
		DefaultBranch: getenv("CI_DEFAULT_BRANCH"),
		RunID:         getenv.join("CI_PIPELINE_ID", "CI_JOB_ID"),
		RunURL:        getenv("CI_JOB_URL"),
		Commit:        getenv("CI_COMMIT_SHA"),
		Manual:        getenv.on("CI_JOB_MANUAL") || source != ChildPipeline && onDemand(source),
		Repository:    repositoryAt(getenv("CI_SERVER_URL"), getenv("CI_PROJECT_PATH")),
	}
	if tag := getenv("CI_COMMIT_TAG"); tag != "" {
		here.Ref = "refs/tags/" + tag
	} else if branch := cmp.Or(getenv("CI_COMMIT_BRANCH"), getenv("CI_COMMIT_REF_NAME")); branch != "" {
		here.Ref = "refs/heads/" + branch
	}
	return here
}
