package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// onGitHub is false on the systems that imitate GitHub's variables.
func onGitHub(getenv environment) bool {
	return getenv.on("GITHUB_ACTIONS") && !getenv.on("GITEA_ACTIONS") && !getenv.on("FORGEJO_ACTIONS") && !getenv.on("ACT")
}

func gitHubJob(getenv environment) Here {
	event := getenv("GITHUB_EVENT_NAME")
	here := Here{
		Runner:   check.Runner{Kind: check.CI, Name: "GitHub Actions"},
		Provider: GitHub,
		Workflow: workflowFile(getenv("GITHUB_WORKFLOW_REF"), getenv("GITHUB_REPOSITORY")),
		Job:      getenv("GITHUB_JOB"),
		Variant:  NormalizeVariant(getenv("HUSHRUN_VARIANT")),
		Event:    event,
		Ref:      getenv("GITHUB_REF"),
		HeadRef:  getenv("GITHUB_HEAD_REF"),
		BaseRef:  getenv("GITHUB_BASE_REF"),
		Step:     getenv("GITHUB_ACTION"),
		Commit:   getenv("GITHUB_SHA"),
		Manual:   event == "schedule" || event == "workflow_dispatch" || event == "repository_dispatch",
	}
	if run := getenv("GITHUB_RUN_ID"); run != "" {
		here.RunID = strings.TrimSuffix(getenv.join("GITHUB_RUN_ID GITHUB_RUN_ATTEMPT GITHUB_JOB")+"/"+here.Variant, "/")
		here.RunURL = cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com") + "/" + getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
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
		RunID:         getenv.join("CI_PIPELINE_ID CI_JOB_ID"),
		RunURL:        getenv("CI_JOB_URL"),
		Commit:        getenv("CI_COMMIT_SHA"),
		Manual:        getenv.on("CI_JOB_MANUAL") || slices.Contains([]string{"schedule", "web", "api", "trigger", "chat"}, source),
	}
	if tag := getenv("CI_COMMIT_TAG"); tag != "" {
		here.Ref = "refs/tags/" + tag
	} else if branch := cmp.Or(getenv("CI_COMMIT_BRANCH"), getenv("CI_COMMIT_REF_NAME")); branch != "" {
		here.Ref = "refs/heads/" + branch
	}
	return here
}

// A system is another CI. Its fields name variables, several to a field.
type system struct {
	name, marker                                     string
	workflow, job, shard, run, url, commit, eventVar string
	// manual lists NAME=VALUE for each sign of a scheduled or manual start.
	// A bare NAME is a sign when it is set.
	manual string
}

func systems() []system {
	actions := system{
		workflow: "GITHUB_WORKFLOW", job: "GITHUB_JOB", run: "GITHUB_RUN_ID GITHUB_RUN_ATTEMPT", commit: "GITHUB_SHA", eventVar: "GITHUB_EVENT_NAME",
		manual: "GITHUB_EVENT_NAME=schedule GITHUB_EVENT_NAME=workflow_dispatch",
	}
	like := func(name, marker string) system {
		s := actions
		s.name, s.marker = name, marker
		return s
	}
	return []system{
		like("Forgejo Actions", "FORGEJO_ACTIONS"),
		like("Gitea Actions", "GITEA_ACTIONS"),
		like("act", "ACT"),
		{
			name: "CircleCI", marker: "CIRCLECI", job: "CIRCLE_JOB", shard: "CIRCLE_NODE_INDEX CIRCLE_NODE_TOTAL",
			run: "CIRCLE_WORKFLOW_JOB_ID CIRCLE_BUILD_NUM", url: "CIRCLE_BUILD_URL", commit: "CIRCLE_SHA1",
		},
		{
			name: "Buildkite", marker: "BUILDKITE", workflow: "BUILDKITE_PIPELINE_SLUG", job: "BUILDKITE_STEP_KEY BUILDKITE_LABEL",
			shard: "BUILDKITE_PARALLEL_JOB BUILDKITE_PARALLEL_JOB_COUNT", run: "BUILDKITE_JOB_ID", url: "BUILDKITE_BUILD_URL",
			commit: "BUILDKITE_COMMIT", eventVar: "BUILDKITE_SOURCE", manual: "BUILDKITE_SOURCE=schedule BUILDKITE_SOURCE=ui BUILDKITE_SOURCE=api",
		},
		{
			name: "Jenkins", marker: "JENKINS_URL", job: "JOB_NAME STAGE_NAME", run: "BUILD_TAG", url: "BUILD_URL", commit: "GIT_COMMIT",
			manual: "BUILD_CAUSE=TIMERTRIGGER BUILD_CAUSE=MANUALTRIGGER",
		},
		{
			name: "Azure Pipelines", marker: "TF_BUILD", workflow: "BUILD_DEFINITIONNAME", job: "SYSTEM_STAGENAME SYSTEM_PHASENAME SYSTEM_JOBNAME",
			shard: "SYSTEM_JOBPOSITIONINPHASE SYSTEM_TOTALJOBSINPHASE", run: "BUILD_BUILDID SYSTEM_JOBID SYSTEM_JOBATTEMPT",
			commit: "BUILD_SOURCEVERSION", eventVar: "BUILD_REASON", manual: "BUILD_REASON=Schedule BUILD_REASON=Manual",
		},
		{
			name: "Travis CI", marker: "TRAVIS", job: "TRAVIS_BUILD_STAGE_NAME TRAVIS_JOB_NAME", run: "TRAVIS_JOB_ID", url: "TRAVIS_JOB_WEB_URL",
			commit: "TRAVIS_COMMIT", eventVar: "TRAVIS_EVENT_TYPE", manual: "TRAVIS_EVENT_TYPE=cron TRAVIS_EVENT_TYPE=api",
		},
		{
			name: "Bitbucket Pipelines", marker: "BITBUCKET_BUILD_NUMBER", shard: "BITBUCKET_PARALLEL_STEP BITBUCKET_PARALLEL_STEP_COUNT",
			run: "BITBUCKET_STEP_UUID BITBUCKET_STEP_RUN_NUMBER", commit: "BITBUCKET_COMMIT",
		},
		{
			name: "Woodpecker", marker: "CI=woodpecker", workflow: "CI_WORKFLOW_NAME", job: "CI_STEP_NAME", shard: "CI_WORKFLOW_NUMBER",
			run: "CI_PIPELINE_NUMBER CI_PIPELINE_STARTED", url: "CI_PIPELINE_URL", commit: "CI_COMMIT_SHA", eventVar: "CI_PIPELINE_EVENT",
			manual: "CI_PIPELINE_EVENT=cron CI_PIPELINE_EVENT=manual",
		},
		{
			name: "Drone", marker: "DRONE", workflow: "DRONE_STAGE_NAME", job: "DRONE_STEP_NAME", run: "DRONE_BUILD_NUMBER DRONE_STAGE_NUMBER",
			url: "DRONE_BUILD_LINK", commit: "DRONE_COMMIT_SHA", eventVar: "DRONE_BUILD_EVENT", manual: "DRONE_BUILD_EVENT=cron DRONE_BUILD_EVENT=custom",
		},
		{name: "TeamCity", marker: "TEAMCITY_VERSION", workflow: "TEAMCITY_PROJECT_NAME", job: "TEAMCITY_BUILDCONF_NAME", run: "BUILD_NUMBER"},
	}
}

// shows reports whether any of the signs, each NAME or NAME=VALUE, holds.
func (e environment) shows(signs string) bool {
	return slices.ContainsFunc(strings.Fields(signs), func(sign string) bool {
		if name, value, ok := strings.Cut(sign, "="); ok {
			return e(name) == value
		}
		return e.on(sign)
	})
}

// otherJob describes a job on any other CI, and reports whether there is a sign of one.
func otherJob(getenv environment) (Here, bool) {
	s, found := system{name: "CI"}, getenv.on("CI")
	for _, known := range systems() {
		if getenv.shows(known.marker) {
			s, found = known, true
			break
		}
	}
	here := Here{
		Runner:   check.Runner{Kind: check.CI, Name: s.name},
		Provider: Other,
		Workflow: getenv.join(s.workflow),
		Job:      getenv.join(s.job),
		Event:    getenv.join(s.eventVar),
		RunID:    getenv.join(s.run),
		RunURL:   getenv.join(s.url),
		Commit:   getenv.join(s.commit),
		Manual:   getenv.shows(s.manual),
	}
	shard := getenv.join(s.shard)
	switch s.marker {
	case "TRAVIS": // Legs are often unnamed. The job's number is BUILD.LEG.
		_, shard, _ = strings.Cut(getenv("TRAVIS_JOB_NUMBER"), ".")
	case "JENKINS_URL": // A multibranch job's name includes the branch, which is no part of a place.
		if project, _, ok := strings.Cut(here.Job, "/"+getenv("JOB_BASE_NAME")+"/"); ok && getenv("BRANCH_NAME") != "" {
			here.Job = project + "/" + getenv("STAGE_NAME")
		}
	}
	here.Variant = strings.TrimSpace(NormalizeVariant(getenv("HUSHRUN_VARIANT")) + " " + shard)
	if here.RunID != "" {
		here.RunID += "/" + here.Job + "/" + here.Variant
	}
	return here, found
}
