package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/walk"
)

func runningWith(t *testing.T, fsys fstest.MapFS, here place.Here, needs Needs, env ...string) Terms {
	t.Helper()
	asker, err := Load(fsys).Running(here, append(env, "CI=true"), npmTest(), needs)
	if err != nil {
		t.Fatal(err)
	}
	return asker
}

// exported returns the environment of a step after an earlier one wrote the assignments to GITHUB_ENV.
func exported(t *testing.T, assignments ...string) []string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "set_env_1"), []byte(strings.Join(assignments, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	return append(assignments, "GITHUB_ENV="+filepath.Join(dir, "set_env_2"))
}

func TestWhatAnActionExports(t *testing.T) {
	for _, c := range []struct {
		step, before, now string
		needs             Needs
		shared            bool
	}{
		{"uses: acme/settings@v1", "MODE=quick", "MODE=quick", Needs{}, true},
		{"uses: acme/settings@v1", "MODE=quick", "MODE=full", Needs{}, false},
		{"uses: acme/settings@v1", "MODE=quick", "MODE=full", Needs{OwnRule: true}, false},
		{"uses: acme/settings@v1", "MODE=quick", "MODE=full", Needs{KeyedEnv: []string{"MODE"}}, true}, // their keys differ
		{"run: node settings.js", "", "MODE=full", Needs{}, false},
		{"run: echo MODE=quick >> $GITHUB_ENV; node settings.js", "MODE=quick", "MODE=full", Needs{}, false},
		{"uses: acme/login@v1", "SESSION_TOKEN=1", "SESSION_TOKEN=2", Needs{}, true},
		{"uses: acme/login@v1", "", "SESSION_TOKEN=2", Needs{}, false},
		{"uses: acme/cache@v1", "A_CACHE_DIR=1", "A_CACHE_DIR=2", Needs{}, true},
		{"uses: actions/setup-java@v5", "JAVA_HOME=1", "JAVA_HOME=2", Needs{}, true},
	} {
		fsys := repo(ci, workflow("", c.step, "run: npm test"))
		before := runningWith(t, fsys, onPullRequest("test"), c.needs, exported(t, c.before)...)
		if now := runningWith(t, fsys, onPush("test"), c.needs, exported(t, c.now)...); takes(now, before) != c.shared {
			t.Errorf("after %q, %s takes the pass of %s: %v", c.step, c.now, c.before, !c.shared)
		}
	}
}

func TestARunWithoutItsSecretsIsAnother(t *testing.T) {
	fsys := repo(ci, workflow("env: {KEY: '${{ secrets.KEY }}'}", "run: npm test"))
	with := func(key string) Terms { return runningWith(t, fsys, onPush("test"), Needs{}, "KEY="+key) }
	if takes(with("a"), with("")) || !takes(with("a"), with("b")) {
		t.Error("a pass should count exactly while the secret is there")
	}
}

func TestGitLabsOwnVariables(t *testing.T) {
	fsys := repo(".gitlab-ci.yml", "test: {script: npm test}\nset: {script: npm test, variables: {HUSHTEST_MODE: a}, when: manual}")
	usual := []string{
		"CI_JOB_ID=7", "GITLAB_USER_ID=1", "HOSTNAME=runner-1", "NODE_VERSION=22", "YARN_VERSION=1", "npm_lifecycle_event=test", "INIT_CWD=/builds",
		"DB_PORT=tcp://10.0.0.1:5432", "DB_SERVICE_HOST=10.0.0.1", "SONAR_TOKEN=x", "HUSHRUN_ID_TOKEN=x", "HUSHTEST_EMPTY=",
	}
	expect(t, runningWith(t, fsys, onGitLab("test"), Needs{}, usual...), nil, "plain")
	expect(t, runningWith(t, fsys, onGitLab("test"), Needs{}, "HUSHTEST_MODE=b"), nil, "own: is given HUSHTEST_MODE, which no file sets")
	expect(t, runningWith(t, fsys, onGitLab("test"), Needs{KeyedEnv: []string{"HUSHTEST_MODE"}}, "HUSHTEST_MODE=b"), nil, "plain")
	expect(t, runningWith(t, fsys, onGitLab("test"), Needs{}, "CHROME_BIN=/c", "STRIPE_API_KEY=x"), nil, "own: is given STRIPE_API_KEY")
	expect(t, runningWith(t, fsys, onGitLab("test"), Needs{}, "CHROME_BIN=/c"), nil, "plain")
	for _, job := range []string{"test", "set", "absent"} {
		with := func(mode string) Terms {
			return runningWith(t, fsys, onGitLab(job), Needs{}, "HUSHTEST_MODE="+mode)
		}
		if takes(with("b"), with("a")) || !takes(with("b"), with("b")) {
			t.Errorf("a pass of %s should count exactly while its variables are the same", job)
		}
	}
}

func TestJobsOfOtherRepositories(t *testing.T) {
	const call = "  shared: {uses: acme/ci/.github/workflows/node.yml@v1, "
	for _, c := range []struct{ job, calls, variant, want string }{
		{"", call + "}", "", "error: can't be told from the jobs of acme/ci/.github/workflows/node.yml@v1: add HUSHRUN_VARIANT: ci.yml to its env"},
		{"strategy: {matrix: {n: [1]}}\nenv: {HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'}", call + "}", `{"n": 1}`, "error: HUSHRUN_VARIANT: ci.yml ${{ toJSON(matrix) }} to"},
		{"strategy: {matrix: {n: [1]}}\nenv: {HUSHRUN_VARIANT: 'ci.yml ${{ toJSON(matrix) }}'}", call + "}", "ci.yml {\n  \"n\": 1\n}", "plain"},
		{"", call + `if: "github.event_name == 'release'"}`, "", "plain"},
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "}", "ci.yml", "plain"},
		// From here on the running job is the other repository's.
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "}", "", "error: set HUSHRUN_VARIANT"},
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "}", "a", "own: can't find job"},
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "with: {node: '${{ vars.NODE }}'}}", "a", "never: is called with a value that can change"},
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "strategy: {matrix: {n: [22, 24]}}, with: {node: '${{ matrix.n }}'}}", "a", "error: toJSON(inputs)"},
		{"env: {HUSHRUN_VARIANT: ci.yml}", call + "strategy: {matrix: {n: [22, 24]}}, with: {node: '${{ matrix.n }}'}}", `{"node": 22}`, "own: can't find job"},
	} {
		asker, err := Load(repo(ci, workflow(c.job, "run: npm test")+c.calls)).Running(withVariant(onPush("test"), c.variant), nil, npmTest(), Needs{})
		expect(t, asker, err, c.want)
	}
}

func TestLegsOfAWorkflowThatALabelStarts(t *testing.T) {
	text := workflow("strategy: {matrix: {os: [a, b]}}\nenv: {HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'}", "run: apt install ${{ matrix.os }}", "run: npm test")
	fsys := repo(ci, strings.Replace(text, "[push, pull_request]", "{pull_request: {types: [labeled]}}", 1))
	expect(t, askerOf(t, fsys, withVariant(onPullRequest("test"), `{"os": "a"}`)), nil, "own: in another way in each leg")
}

func TestAnArtifactBringsItsJobsCourse(t *testing.T) {
	files := func(name, step string) fstest.MapFS {
		return repo(ci, workflow("", "uses: actions/download-artifact@v4\nwith: {name: dist}", "run: npm test")+
			"  build:\n    steps: ["+step+", {uses: actions/upload-artifact@v4, with: {name: "+name+"}}]")
	}
	const onlyOnPush = `{run: ./minify, if: "github.event_name == 'push'"}`
	for _, c := range []struct {
		name, step string
		shared     bool
	}{{"dist", "{run: ./minify}", true}, {"dist", onlyOnPush, false}, {"dist", "{run: './build ${{ vars.FLAGS }}'}", false}, {"docs", onlyOnPush, true}} {
		fsys := files(c.name, c.step)
		if takes(askerOf(t, fsys, onPush("test")), askerOf(t, fsys, onPullRequest("test"))) != c.shared {
			t.Errorf("with %s from %s, the push takes the pull request's pass: %v", c.name, c.step, !c.shared)
		}
	}
}

func TestWhatACheckoutHolds(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       walk.Checkout
	}{
		{ci, workflow("", "uses: actions/checkout@v5", "run: npm test"), walk.Checkout{}},
		{ci, workflow("", "uses: actions/checkout@v5\nwith: {submodules: recursive, lfs: true}", "run: npm test"), walk.Checkout{Submodules: true, LFS: true}},
		{ci, workflow("", "uses: actions/checkout@v5\nwith: {sparse-checkout: src}", "run: npm test"), walk.Checkout{Sparse: true}},
		{ci, workflow("", "run: git submodule update --init", "run: npm test", "run: git lfs pull"), walk.Checkout{Submodules: true}},
		{".gitlab-ci.yml", "test: {script: npm test}", walk.Checkout{LFS: true}},
		{".gitlab-ci.yml", "test: {script: npm test, variables: {GIT_SUBMODULE_STRATEGY: normal, GIT_LFS_SKIP_SMUDGE: 1}}", walk.Checkout{Submodules: true}},
	} {
		if got := Load(repo(c.file, c.text)).Checks(topic())[0].Sites[0].Checkout; got != c.want {
			t.Errorf("%s: got %+v", c.text, got)
		}
	}
}
