package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// A system is a CI whose files hushrun doesn't read. Most fields name variables, several to a field.
type system struct {
	// marker is a variable that is set there, or NAME=VALUE.
	name, marker                                  string
	workflow, job, shard, run, url, commit, event string
}

func systems() []system {
	likeGitHub := func(name, marker string) system {
		return system{
			name: name, marker: marker, workflow: "GITHUB_WORKFLOW", job: "GITHUB_JOB", run: "GITHUB_RUN_ID GITHUB_RUN_ATTEMPT",
			commit: "GITHUB_SHA", event: "GITHUB_EVENT_NAME",
		}
	}
	return []system{
		likeGitHub("Forgejo Actions", "FORGEJO_ACTIONS"),
		likeGitHub("Gitea Actions", "GITEA_ACTIONS"),
		likeGitHub("act", "ACT"),
		{
			name: "CircleCI", marker: "CIRCLECI", job: "CIRCLE_JOB", shard: "CIRCLE_NODE_INDEX CIRCLE_NODE_TOTAL",
			run: "CIRCLE_WORKFLOW_JOB_ID CIRCLE_BUILD_NUM", url: "CIRCLE_BUILD_URL", commit: "CIRCLE_SHA1",
		},
		{
			name: "Buildkite", marker: "BUILDKITE", workflow: "BUILDKITE_PIPELINE_SLUG", job: "BUILDKITE_STEP_KEY BUILDKITE_LABEL",
			shard: "BUILDKITE_PARALLEL_JOB BUILDKITE_PARALLEL_JOB_COUNT", run: "BUILDKITE_JOB_ID", url: "BUILDKITE_BUILD_URL",
			commit: "BUILDKITE_COMMIT", event: "BUILDKITE_SOURCE",
		},
		{name: "Jenkins", marker: "JENKINS_URL", job: "JOB_NAME STAGE_NAME", run: "BUILD_TAG", url: "BUILD_URL", commit: "GIT_COMMIT", event: "BUILD_CAUSE"},
		{
			name: "Azure Pipelines", marker: "TF_BUILD", workflow: "BUILD_DEFINITIONNAME", job: "SYSTEM_STAGENAME SYSTEM_PHASENAME SYSTEM_JOBNAME",
			shard: "SYSTEM_JOBPOSITIONINPHASE SYSTEM_TOTALJOBSINPHASE", run: "BUILD_BUILDID SYSTEM_JOBID SYSTEM_JOBATTEMPT",
			commit: "BUILD_SOURCEVERSION", event: "BUILD_REASON",
		},
		{
			name: "Travis CI", marker: "TRAVIS", job: "TRAVIS_BUILD_STAGE_NAME TRAVIS_JOB_NAME", run: "TRAVIS_JOB_ID", url: "TRAVIS_JOB_WEB_URL",
			commit: "TRAVIS_COMMIT", event: "TRAVIS_EVENT_TYPE",
		},
		{
			name: "Bitbucket Pipelines", marker: "BITBUCKET_BUILD_NUMBER", shard: "BITBUCKET_PARALLEL_STEP BITBUCKET_PARALLEL_STEP_COUNT",
			run: "BITBUCKET_STEP_UUID BITBUCKET_STEP_RUN_NUMBER", commit: "BITBUCKET_COMMIT",
		},
		{
			name: "Woodpecker", marker: "CI=woodpecker", workflow: "CI_WORKFLOW_NAME", job: "CI_STEP_NAME", shard: "CI_WORKFLOW_NUMBER",
			run: "CI_PIPELINE_NUMBER CI_PIPELINE_STARTED", url: "CI_PIPELINE_URL", commit: "CI_COMMIT_SHA", event: "CI_PIPELINE_EVENT",
		},
		{
			name: "Drone", marker: "DRONE", workflow: "DRONE_STAGE_NAME", job: "DRONE_STEP_NAME", run: "DRONE_BUILD_NUMBER DRONE_STAGE_NUMBER",
			url: "DRONE_BUILD_LINK", commit: "DRONE_COMMIT_SHA", event: "DRONE_BUILD_EVENT",
		},
		{
			name: "TeamCity", marker: "TEAMCITY_VERSION", workflow: "TEAMCITY_PROJECT_NAME", job: "TEAMCITY_BUILDCONF_NAME",
			run: "BUILD_NUMBER",
		},
	}
}

func (s system) isHere(getenv environment) bool {
	if name, value, ok := strings.Cut(s.marker, "="); ok {
		return getenv(name) == value
	}
	return getenv.on(s.marker)
}

// otherJob describes a job on any other CI, and reports whether there is a sign of one.
func otherJob(getenv environment) (Here, bool) {
	s, all := system{name: "CI"}, systems()
	known := slices.IndexFunc(all, func(s system) bool { return s.isHere(getenv) })
	if known >= 0 {
		s = all[known]
	}
	here := Here{
		Runner:   check.Runner{Kind: check.CI, Name: s.name},
		Provider: Other,
		Workflow: getenv.join(s.workflow),
		Job:      getenv.join(s.job),
		Event:    cmp.Or(getenv("HUSHRUN_EVENT"), getenv.join(s.event)),
		RunID:    getenv.join(s.run),
		RunURL:   getenv.join(s.url),
		Commit:   getenv.join(s.commit),
	}
	if here.Event == "" && getenv("BITBUCKET_PR_ID") != "" {
		here.Event = "pull_request"
	}
	// A multibranch job's name on Jenkins includes the branch, which is no part of a place.
	if project, _, ok := strings.Cut(here.Job, "/"+getenv("JOB_BASE_NAME")+"/"); ok && getenv("BRANCH_NAME") != "" {
		here.Job = project + "/" + getenv("STAGE_NAME")
	}
	here.Manual = onDemand(here.Event)
	variant := NormalizeVariant(getenv("HUSHRUN_VARIANT"))
	shard := getenv.join(s.shard)
	if s.marker == "TRAVIS" { // its job's number is BUILD.LEG
		_, shard, _ = strings.Cut(getenv("TRAVIS_JOB_NUMBER"), ".")
	}
	here.Variant = strings.TrimSpace(variant + " " + shard)
	if here.RunID != "" {
		here.RunID += "/" + here.Job + "/" + here.Variant
	}
	return here, known >= 0 || getenv.on("CI")
}
