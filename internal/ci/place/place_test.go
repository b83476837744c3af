package place

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

func detectIn(assignments string, terminal bool) Here {
	env := map[string]string{}
	for a := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(a, "=")
		env[name] = value
	}
	return detect(func(name string) string { return env[name] }, terminal, func() bool { return env["devin"] != "" })
}

func TestWho(t *testing.T) {
	for _, c := range []struct {
		env      string
		terminal bool
		want     string
	}{
		{"", false, "person"},
		{"CI=false", false, "person"},
		{"CI=true", false, "ci CI ci"},
		{"CI=true HUSHRUN_PROVIDER=local", false, "person"},
		{"HUSHRUN_PROVIDER=ci CODEX_CI=1", false, "ci CI ci"},
		{"HUSHRUN_PROVIDER=gitlab GITHUB_ACTIONS=true", false, "ci GitLab CI gitlab"},
		{"GITHUB_ACTIONS=true", false, "ci GitHub Actions github"},
		{"GITHUB_ACTIONS=true GITEA_ACTIONS=true", false, "ci Gitea Actions ci"},
		{"GITHUB_ACTIONS=true GITEA_ACTIONS=true FORGEJO_ACTIONS=true", false, "ci Forgejo Actions ci"},
		{"GITHUB_ACTIONS=true COPILOT_AGENT=1", false, "agent copilot"},
		{"GITHUB_ACTIONS=true COPILOT_AGENT=1 HUSHRUN_INVOKED_BY=human", false, "ci GitHub Actions github"},
		{"GITHUB_ACTIONS=true HUSHRUN_INVOKED_BY=agent", false, "agent agent"},
		{"CLAUDECODE=1", false, "agent claude-code"},
		{"CLAUDECODE=1", true, "person"},
		{"CLAUDECODE=1 TERM_PROGRAM=vscode", false, "person"},
		{"CLAUDECODE=1 TERM_PROGRAM=vscode CLAUDE_CODE_CHILD_SESSION=1", true, "agent claude-code"},
		{"CLAUDECODE=1 AGENT=amp", false, "agent amp"},
		{"AGENT=smith CURSOR_TRACE_ID=1 CODEX_HOME=/x REPL_ID=1", false, "person"},
		{"AI_AGENT=Helper@1.2", true, "agent helper"},
		{"AI_AGENT=\x1b[2J", true, "agent agent"},
		{"CODEX_SANDBOX=seatbelt HUSHRUN_INVOKED_BY=human", false, "person"},
		{"ANTIGRAVITY_AGENT=1", true, "agent antigravity"},
		{"AUGMENT_AGENT=1", true, "agent augment"},
		{"JENKINS_URL=https://ci.example", true, "person"},
		{"JENKINS_URL=https://ci.example BUILD_ID=7", false, "ci Jenkins ci"},
		{"CODEBUILD_BUILD_ARN=arn", false, "ci AWS CodeBuild ci"},
		{"bamboo_planKey=SHOP-CI", false, "ci Bamboo ci"},
		{"GO_PIPELINE_LABEL=7", false, "ci GoCD ci"},
		{"BUILDER_OUTPUT=/builder/outputs", false, "ci Cloud Build ci"},
		{"devin=1", false, "agent devin"},
	} {
		h := detectIn(c.env, c.terminal)
		if got := strings.TrimSpace(string(h.Runner.Kind) + " " + h.Runner.Name + " " + h.Provider); got != c.want {
			t.Errorf("%q, terminal %v: got %q, want %q", c.env, c.terminal, got, c.want)
		}
	}
}

func TestWhere(t *testing.T) {
	const github = "GITHUB_ACTIONS=true GITHUB_REPOSITORY=acme/shop GITHUB_JOB=test "
	for _, c := range []struct {
		env    string
		want   check.Place
		manual bool
	}{
		{github + `GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/ci.yml@refs/heads/a@b HUSHRUN_VARIANT={"os":"x","node":22}`,
			check.Place{Provider: GitHub, Workflow: ".github/workflows/ci.yml", Job: "test", Variant: `{"node":22,"os":"x"}`}, false},
		{github + "GITHUB_WORKFLOW_REF=acme/rules/.github/workflows/ci.yml@refs/heads/main GITHUB_EVENT_NAME=schedule",
			check.Place{Provider: GitHub, Workflow: "acme/rules/.github/workflows/ci.yml", Job: "test"}, true},
		{"GITLAB_CI=true CI_JOB_NAME=unit CI_PIPELINE_SOURCE=web", check.Place{Provider: GitLab, Workflow: ".gitlab-ci.yml", Job: "unit"}, true},
		{"CIRCLECI=true CIRCLE_JOB=unit CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=2", check.Place{Provider: Other, Job: "unit", Variant: "0/2"}, false},
		{"TRAVIS=true TRAVIS_JOB_NUMBER=41.2 TRAVIS_EVENT_TYPE=cron", check.Place{Provider: Other, Variant: "2"}, true},
		{"JENKINS_URL=x BUILD_ID=7 JOB_NAME=shop/PR-7 JOB_BASE_NAME=PR-7 BRANCH_NAME=PR-7 STAGE_NAME=unit", check.Place{Provider: Other, Job: "shop/unit"}, false},
		{"CODEBUILD_BUILD_ARN=arn CODEBUILD_BUILD_ID=shop:1a2b CODEBUILD_WEBHOOK_EVENT=PULL_REQUEST_UPDATED",
			check.Place{Provider: Other, Workflow: "shop"}, false},
		{"CI=woodpecker CI_STEP_NAME=unit CI_PIPELINE_EVENT=manual", check.Place{Provider: Other, Job: "unit"}, true},
	} {
		h := detectIn(c.env, false)
		c.want.Platform = runtime.GOOS + "/" + runtime.GOARCH
		if h.Place() != c.want || h.Manual != c.manual {
			t.Errorf("%s:\n got %+v, manual %v\nwant %+v, manual %v", c.env, h.Place(), h.Manual, c.want, c.manual)
		}
	}
}

func TestRunIDChangesWithAttemptAndLeg(t *testing.T) {
	seen := map[string]bool{}
	for _, env := range []string{"GITHUB_RUN_ATTEMPT=1", "GITHUB_RUN_ATTEMPT=2", "GITHUB_RUN_ATTEMPT=2 HUSHRUN_VARIANT=a"} {
		seen[detectIn("GITHUB_ACTIONS=true GITHUB_RUN_ID=9 GITHUB_JOB=test "+env, false).RunID] = true
	}
	if len(seen) != 3 {
		t.Errorf("got %v", seen)
	}
}

func TestNormalizeVariant(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"os\": \"a<b\",\n  \"go\": 1.10\n}": `{"go":1.10,"os":"a<b"}`,
		"ci.yml [ 1,\n {} ]":                       "ci.yml [1,{}]", "null": "", "{ }": "", " node22\n": "node22", "22": "22", `{"a":1} x`: `{"a":1} x`,
	} {
		if got := NormalizeVariant(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatStartedTheRun(t *testing.T) {
	for env, want := range map[string]string{
		"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=merge_group":       "code",
		"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=issue_comment":     "manual",
		"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=deployment_status": "manual",
		"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=workflow_run":      "manual",
		"GITLAB_CI=true CI_PIPELINE_SOURCE=merge_request_event":   "code",
		"GITLAB_CI=true CI_PIPELINE_SOURCE=pipeline":              "manual",
		"BUILDKITE=true BUILDKITE_SOURCE=webhook":                 "code",
		"BUILDKITE=true BUILDKITE_SOURCE=trigger_job":             "manual",
		"TF_BUILD=True BUILD_REASON=IndividualCI":                 "code",
		"TF_BUILD=True BUILD_REASON=ScheduleForced":               "manual",
		"CIRCLECI=true":                                                "code",
		"CIRCLECI=true HUSHRUN_EVENT=webhook":                          "code",
		"CIRCLECI=true HUSHRUN_EVENT=scheduled_pipeline":               "manual",
		"JENKINS_URL=x BUILD_ID=7":                                     "code",
		"JENKINS_URL=x BUILD_ID=7 BUILD_CAUSE=SCMTRIGGER,TIMERTRIGGER": "manual",
		"BITBUCKET_BUILD_NUMBER=1":                                     "code",
		"BITBUCKET_BUILD_NUMBER=1 BITBUCKET_PR_ID=2":                   "code",
		"CI=true HUSHRUN_EVENT=schedule":                               "manual",
	} {
		got := "code"
		if h := detectIn(env, false); h.Manual {
			got = "manual"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", env, got, want)
		}
	}
}

func TestVisiting(t *testing.T) {
	const github, gitlab = "GITHUB_ACTIONS=true GITHUB_REPOSITORY=Acme/shop", "GITLAB_CI=true CI_SERVER_URL=https://git.example:8443/lab CI_PROJECT_PATH=a/b/c"
	for _, c := range []struct {
		env, origin string
		want        bool
	}{
		{github, "github.com/acme/Shop", false}, {github, "github.com/acme/lib", true}, {github, "mirror.example/shop", false}, {github, "", false},
		{gitlab, "git.example/lab/a/b/c", false}, {gitlab, "git.example/lab/a/b/d", true}, {"", "/srv/shop", false},
	} {
		h := detectIn(c.env, false)
		if h.Origin = c.origin; h.Visiting() != c.want {
			t.Errorf("%s in %s: got %v", c.env, c.origin, !c.want)
		}
	}
}

func FuzzWrittenBeside(f *testing.F) {
	f.Add("A=1\n")
	f.Fuzz(func(t *testing.T, value string) {
		if strings.Contains(value, "END") {
			t.Skip()
		}
		dir := t.TempDir()
		for name, text := range map[string]string{"set_env_1": "\ufeffA=<<1\r\nB<<END\r\n" + value + "\nEND\nC=", "set_output_1": "D=1"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got := writtenBeside(filepath.Join(dir, "set_env_2")); !slices.Equal(got, []string{"A", "B", "C"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestActRunsGitHubsJobsInAPlaceOfItsOwn(t *testing.T) {
	env := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_JOB": "test", "GITHUB_WORKFLOW_REF": "a/b/.github/workflows/ci.yml@main"}
	getenv := func(name string) string { return env[name] }
	hosted := Detect(getenv, false)
	env["ACT"] = "true"
	if local := Detect(getenv, false); local.Provider != GitHub || local.Place() == hosted.Place() {
		t.Errorf("under act it is %+v", local)
	}
}
