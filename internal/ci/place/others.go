package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// A system is a CI whose files hushrun doesn't read. Its fields name variables.
type system struct {
	name string
	// markers are all set in a job. One may be written NAME=VALUE.
	markers []string
	// The values of each list's variables are joined.
	job, shard, run              []string
	workflow, url, commit, event string
}

func likeGitHub(name, marker string) system {
	return system{
		name: name, markers: []string{marker}, workflow: "GITHUB_WORKFLOW", job: []string{"GITHUB_JOB"},
		run: []string{"GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT"}, commit: "GITHUB_SHA", event: "GITHUB_EVENT_NAME",
	}
}

func systems() []system {
	return []system{
		likeGitHub("Forgejo Actions", "FORGEJO_ACTIONS"),
		likeGitHub("Gitea Actions", "GITEA_ACTIONS"),
		{
			name: "CircleCI", markers: []string{"CIRCLECI"}, job: []string{"CIRCLE_JOB"},
			shard: []string{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL"}, run: []string{"CIRCLE_WORKFLOW_JOB_ID", "CIRCLE_BUILD_NUM"},
			url: "CIRCLE_BUILD_URL", commit: "CIRCLE_SHA1",
		},
		{
			name: "Buildkite", markers: []string{"BUILDKITE"}, workflow: "BUILDKITE_PIPELINE_SLUG",
			job:   []string{"BUILDKITE_STEP_KEY", "BUILDKITE_LABEL"},
			shard: []string{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT"}, run: []string{"BUILDKITE_JOB_ID"},
			url: "BUILDKITE_BUILD_URL", commit: "BUILDKITE_COMMIT", event: "BUILDKITE_SOURCE",
		},
		// People set JENKINS_URL too, for its command-line client.
		{
			name: "Jenkins", markers: []string{"JENKINS_URL", "BUILD_ID"}, job: []string{"JOB_NAME", "STAGE_NAME"},
			run: []string{"BUILD_TAG"}, url: "BUILD_URL", commit: "GIT_COMMIT", event: "BUILD_CAUSE",
		},
		{
			name: "Azure Pipelines", markers: []string{"TF_BUILD"}, workflow: "BUILD_DEFINITIONNAME",
			job:   []string{"SYSTEM_STAGENAME", "SYSTEM_PHASENAME", "SYSTEM_JOBNAME"},
			shard: []string{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE"},
			run:   []string{"BUILD_BUILDID", "SYSTEM_JOBID", "SYSTEM_JOBATTEMPT"}, commit: "BUILD_SOURCEVERSION",
			event: "BUILD_REASON",
		},
		{
			name: "Travis CI", markers: []string{"TRAVIS"}, job: []string{"TRAVIS_BUILD_STAGE_NAME", "TRAVIS_JOB_NAME"},
			run: []string{"TRAVIS_JOB_ID"}, url: "TRAVIS_JOB_WEB_URL", commit: "TRAVIS_COMMIT", event: "TRAVIS_EVENT_TYPE",
		},
		{
			name: "Bitbucket Pipelines", markers: []string{"BITBUCKET_BUILD_NUMBER"},
			shard: []string{"BITBUCKET_PARALLEL_STEP", "BITBUCKET_PARALLEL_STEP_COUNT"},
			run:   []string{"BITBUCKET_STEP_UUID", "BITBUCKET_STEP_RUN_NUMBER"}, commit: "BITBUCKET_COMMIT",
		},
		{
			name: "Woodpecker", markers: []string{"CI=woodpecker"}, workflow: "CI_WORKFLOW_NAME", job: []string{"CI_STEP_NAME"},
			shard: []string{"CI_WORKFLOW_NUMBER"}, run: []string{"CI_PIPELINE_NUMBER", "CI_PIPELINE_STARTED"},
			url: "CI_PIPELINE_URL", commit: "CI_COMMIT_SHA", event: "CI_PIPELINE_EVENT",
		},
		{
			name: "Drone", markers: []string{"DRONE"}, workflow: "DRONE_STAGE_NAME", job: []string{"DRONE_STEP_NAME"},
			run: []string{"DRONE_BUILD_NUMBER", "DRONE_STAGE_NUMBER"}, url: "DRONE_BUILD_LINK", commit: "DRONE_COMMIT_SHA",
			event: "DRONE_BUILD_EVENT",
		},
		{
			name: "TeamCity", markers: []string{"TEAMCITY_VERSION"}, workflow: "TEAMCITY_PROJECT_NAME",
			job: []string{"TEAMCITY_BUILDCONF_NAME"}, run: []string{"BUILD_NUMBER"},
		},
		{
			name: "AWS CodeBuild", markers: []string{"CODEBUILD_BUILD_ARN"}, job: []string{"CODEBUILD_BATCH_BUILD_IDENTIFIER"},
			run: []string{"CODEBUILD_BUILD_ID"}, url: "CODEBUILD_BUILD_URL", commit: "CODEBUILD_RESOLVED_SOURCE_VERSION",
			event: "CODEBUILD_WEBHOOK_EVENT",
		},
		{
			name: "Bamboo", markers: []string{"bamboo_planKey"}, workflow: "bamboo_planKey", job: []string{"bamboo_shortJobKey"},
			run: []string{"bamboo_buildResultKey"}, url: "bamboo_resultsUrl", commit: "bamboo_planRepository_revision",
		},
		{
			name: "GoCD", markers: []string{"GO_PIPELINE_LABEL"}, workflow: "GO_PIPELINE_NAME",
			job: []string{"GO_STAGE_NAME", "GO_JOB_NAME"}, shard: []string{"GO_JOB_RUN_INDEX", "GO_JOB_RUN_COUNT"},
			run: []string{"GO_PIPELINE_COUNTER", "GO_STAGE_COUNTER"}, commit: "GO_REVISION",
		},
		{
			name: "Cloud Build", markers: []string{"BUILDER_OUTPUT"}, workflow: "TRIGGER_NAME", run: []string{"BUILD_ID"},
			commit: "COMMIT_SHA",
		},
		{name: "Hudson", markers: []string{"HUDSON_URL", "BUILD_ID"}, job: []string{"JOB_NAME"}, run: []string{"BUILD_TAG"}},
		{name: "Taskcluster", markers: []string{"TASK_ID", "TASKCLUSTER_ROOT_URL"}, run: []string{"TASK_ID", "RUN_ID"}},
		{name: "CI", markers: []string{"CONTINUOUS_INTEGRATION"}},
	}
}

func (s system) isHere(getenv environment) bool {
	for _, marker := range s.markers {
		name, value, hasValue := strings.Cut(marker, "=")
		if hasValue && getenv(name) != value || !hasValue && !getenv.on(name) {
			return false
		}
	}
	return true
}

// otherJob describes a job on any other CI, and reports whether there is a sign of one.
func otherJob(getenv environment) (Here, bool) {
	s := system{name: "CI"}
	all := systems()
	known := slices.IndexFunc(all, func(s system) bool { return s.isHere(getenv) })
	if known >= 0 {
		s = all[known]
	}
	here := Here{
		Runner:   check.Runner{Kind: check.CI, Name: s.name},
		Provider: Other,
		Workflow: getenv(s.workflow),
		Job:      getenv.join(s.job...),
		Event:    cmp.Or(getenv("HUSHRUN_EVENT"), getenv(s.event)),
		RunID:    getenv.join(s.run...),
		RunURL:   getenv(s.url),
		Commit:   getenv(s.commit),
	}
	if here.Event == "" && getenv("BITBUCKET_PR_ID") != "" {
		here.Event = "pull_request"
	}
	// A multibranch job's name on Jenkins includes the branch, which is no part of a place.
	if project, _, ok := strings.Cut(here.Job, "/"+getenv("JOB_BASE_NAME")+"/"); ok && getenv("BRANCH_NAME") != "" {
		here.Job = project + "/" + getenv("STAGE_NAME")
	}
	if s.name == "AWS CodeBuild" { // its build's id is PROJECT:UUID
		here.Workflow, _, _ = strings.Cut(here.RunID, ":")
	}
	here.Manual = onDemand(here.Event)
	variant := NormalizeVariant(getenv("HUSHRUN_VARIANT"))
	shard := getenv.join(s.shard...)
	if s.name == "Travis CI" { // its job's number is BUILD.LEG
		_, shard, _ = strings.Cut(getenv("TRAVIS_JOB_NUMBER"), ".")
	}
	here.Variant = strings.TrimSpace(variant + " " + shard)
	if here.RunID != "" {
		here.RunID += "/" + here.Job + "/" + here.Variant
	}
	return here, known >= 0 || getenv.on("CI")
}
