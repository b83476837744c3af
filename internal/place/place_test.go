package place

import (
	"runtime"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

func detectIn(assignments string, terminal bool) Here {
	env := map[string]string{}
	for _, a := range strings.Fields(assignments) {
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
		{"JENKINS_URL=x JOB_NAME=shop/PR-7 JOB_BASE_NAME=PR-7 BRANCH_NAME=PR-7 STAGE_NAME=unit", check.Place{Provider: Other, Job: "shop/unit"}, false},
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
		"null": "", "{ }": "", " node22\n": "node22", "22": "22", `{"a":1} x`: `{"a":1} x`,
	} {
		if got := NormalizeVariant(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
