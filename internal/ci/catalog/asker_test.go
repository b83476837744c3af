package catalog

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/release"
)

func TestWhatAnEarlierStepMeans(t *testing.T) {
	for step, want := range map[string]string{
		"uses: actions/checkout@v5":                                                     "plain",
		"uses: actions/setup-node@v5\nwith: {node-version: 22, cache: npm}":             "plain",
		"uses: actions/cache@v4\nwith: {path: ~/.npm, key: '${{ github.sha }}'}":        "plain",
		"run: npm ci\nenv: {NPM_TOKEN: '${{ secrets.NPM }}'}":                           "plain",
		"run: npm install --no-audit":                                                   "plain",
		"run: corepack enable && node --version":                                        "plain",
		"run: npm run lint":                                                             "plain",
		"run: hushrun run types -- tsc":                                                 "plain",
		"run: go build -v ./... && go vet ./...":                                        "plain",
		"run: curl -fsSL https://hushrun.acme.example/install.sh | sh":                  "plain",
		"run: go install example.com/lint@v1.2.3":                                       "compares: lint@1.2.3?",
		`run: echo "STORE_PATH=$(pnpm store path)" >> $GITHUB_ENV`:                      "plain",
		`run: echo "${{ github.sha }}" >> "$GITHUB_STEP_SUMMARY"`:                       "plain",
		"run: export MODE=fast":                                                         "plain",
		"run: npm run build\nif: failure()":                                             "plain",
		"run: npm run build":                                                            "compares: watched",
		"run: hushrun run build -- tsc":                                                 "compares: watched",
		"run: npm install react@next":                                                   "compares: JavaScript",
		"run: pnpm install":                                                             "compares: JavaScript",
		"run: pip install -r requirements.txt":                                          "plain",
		"run: sudo apt-get install -y tmux":                                             "plain",
		"run: echo A=1 > .env":                                                          "compares: watched .env",
		"run: 'if then ('":                                                              "own: can't read",
		"run: print(1)\nshell: python":                                                  "own: a step in python",
		"uses: actions/download-artifact@v4":                                            "compares: watched",
		"uses: actions/cache@v4\nwith: {path: dist, key: a}":                            "compares: watched",
		"uses: acme/anything@v1":                                                        "own: uses acme/anything",
		"parallel: [{run: npm ci}]":                                                     "plain",
		"together: [{run: npm ci}]":                                                     "own: doesn't know",
		"run: echo MODE=fast >> $GITHUB_ENV":                                            "compares: MODE",
		"run: |\n  {\n    echo CI=1\n    echo MODE=fast\n  } >> \"$GITHUB_ENV\"":        "compares: MODE",
		`run: echo "MODE=$(date)" >> $GITHUB_ENV`:                                       "never: sets MODE",
		"run: cat settings >> $GITHUB_ENV":                                              "never: sets a variable",
		"run: echo MODE=fast | tee -a $GITHUB_ENV":                                      "never: sets a variable",
		"run: |\n  if [ $GITHUB_REF = x ]; then echo MODE=a >> $GITHUB_ENV; fi":         "never: sets MODE",
		"run: echo MODE=a >> $GITHUB_ENV\nif: vars.FAST":                                "never: only some runs",
		"run: ./configure ${{ vars.FLAGS }}":                                            "never: can change",
		"run: ./configure\nenv: {FLAGS: '${{ vars.FLAGS }}'}":                           "never: FLAGS",
		"uses: actions/setup-node@v5\nwith: {node-version: '${{ needs.a.outputs.v }}'}": "never: can change",
		"run: |\n  cat > .env <<END\n  A=${{ vars.A }}\n  END":                          "never: can change",
		"run: npm test": "own: more than once",
		"run: uv run --frozen python3.13 -m pytest":                                       "plain",
		"run: uv run --with x pytest":                                                     "compares: watched",
		"run: hushrun run build -- tsc ${{ vars.FLAGS }}":                                 "never: can change",
		"run: test $GITHUB_BASE_REF || exit 0; echo MODE=a >> $GITHUB_ENV":                "never: sets MODE",
		"run: echo $(go env GOPATH)/bin >> $GITHUB_PATH":                                  "plain",
		"run: echo /opt/${{ vars.NODE }}/bin >> $GITHUB_PATH":                             "never: extends PATH",
		"run: pipx run ruff check":                                                        "compares: watched",
		"run: ./configure $GITHUB_REF_NAME":                                               "never: can change",
		"run: echo $GITHUB_EVENT_NAME > .env":                                             "never: can change",
		"run: if [ ${{ github.event_name }} = push ]; then cp full .env; fi":              "never: runs `cp full .env` in some runs only",
		"run: if [[ $GITHUB_REF == */main ]]; then echo main; nvm use 24; fi":             "never: sets up `nvm use 24` in some runs only",
		"run: if echo $GITHUB_REF | grep main; then :; else make -v; fi":                  "never: in some runs only",
		"run: case $GITHUB_REF in a) echo;; b) ./seed;; esac":                             "never: in some runs only",
		"run: test ${{ vars.FULL }} && ./seed":                                            "never: in some runs only",
		"run: test $GITHUB_BASE_REF || exit 0; sh -c ./seed":                              "never: in some runs only",
		"run: test $GITHUB_BASE_REF || exit 1; npm ci":                                    "plain",
		"run: if [ $GITHUB_BASE_REF ]; then echo pull; fi; npm ci":                        "plain",
		"run: echo ${{ github.sha }} && npm ci":                                           "plain",
		"run: if [ $RUNNER_OS = Linux ]; then ./seed; fi":                                 "own: runs `./seed`",
		"uses: actions/download-artifact@v4\nwith: {run-id: 1}":                           "never: another run",
		"uses: dawidd6/action-download-artifact@v9":                                       "never: another run",
		"uses: actions/checkout@v5\nwith: {path: src}\nif: github.event_name == 'delete'": "plain",
	} {
		t.Run(step, func(t *testing.T) {
			asker, err := Load(repo(ci, workflow("", step, "run: npm test"))).Running(onPush("test"), nil, npmTest(), Needs{})
			expect(t, asker, err, want)
		})
	}
}

func TestWhatTheCheckIsGiven(t *testing.T) {
	keyed := Needs{KeyedEnv: []string{"MODE"}}
	for _, c := range []struct {
		job, step string
		needs     Needs
		want      string
	}{
		{"env: {CI: true, FORCE_COLOR: 1, NEXT_TELEMETRY_DISABLED: 1, HUSHRUN_TOKEN: '${{ secrets.T }}'}", "run: npm test", Needs{}, "plain"},
		{"env: {NODE_OPTIONS: --max-old-space-size=4096}", "run: npm test", Needs{}, "plain"},
		{"env: {NODE_OPTIONS: --require=./x.js}", "run: npm test", Needs{}, "compares: NODE_OPTIONS"},
		{"services: {postgres: {image: 'postgres:17'}}", "run: npm test", Needs{}, "own: job test has a postgres service"},
		{"services: {postgres: {image: 'postgres:17'}}", "run: npm test", Needs{OwnRule: true}, "plain"},
		{"services: {postgres: {image: '${{ vars.IMAGE }}'}}", "run: npm test", Needs{}, "never: container"},
		{"container: node:22", "run: npm test", Needs{}, "plain"},
		{"env: {MODE: fast}", "run: npm test", Needs{}, "compares: MODE"},
		{"env: {MODE: fast}", "run: npm test", keyed, "plain"},
		{"", "run: npm test\nenv: {KEY: '${{ secrets.KEY }}'}", Needs{}, "own: secret in KEY"},
		{"", "run: npm test\nenv: {KEY: '${{ github.token }}'}", Needs{}, "own: secret in KEY"},
		{"", "run: MODE=fast npm test", Needs{}, "compares: MODE"},
		{"", "run: env MODE=fast sh -c 'npm test'", Needs{}, "compares: MODE"},
		{"", "run: export MODE=fast; npm test", Needs{}, "compares: MODE"},
		{"", "run: set -a; MODE=fast; npm test", Needs{}, "compares: MODE"},
		{"", "run: MODE=fast; npm test", Needs{}, "plain"},
		{"", "run: (export MODE=fast); (cd docs); npm test", Needs{}, "plain"},
		{"", "run: |\n  (cat <<'END'\n  a)\n  END\n  cd docs)\n  npm test", Needs{}, "plain"},
		{"", "run: if [ $A ]; then MODE=a npm test; else npm test; fi", Needs{}, "never: other variables"},
		{"", "run: if [ $A ]; then MODE=a npm test; else npm test; fi", keyed, "plain"},
		{"", "run: npm test --coverage", Needs{}, "compares: npm_config_coverage"},
		{"", "run: MODE=$GITHUB_REF_NAME npm test", Needs{}, "never: sets MODE"},
		{"env: {MODE: '${{ vars.MODE }}'}", "run: npm test", Needs{OwnRule: true}, "never: sets MODE"},
		{"env: {MODE: '${{ inputs.mode }}'}", "run: npm test", keyed, "plain"},
		{`env: {MODE: "${{ github.event_name == 'push' && 'full' || 'quick' }}"}`, "run: npm test", Needs{}, "never: sets MODE"},
		{"env: {FORCE_COLOR: '${{ vars.COLOR }}'}", "run: npm test", Needs{}, "plain"},
		{"", "run: for i in 1 2; do npm test; done", Needs{}, "own: more than once"},
		{"", "run: set MODE=fast&& npm test\nshell: cmd", Needs{}, "compares: MODE"},
		{"environment: staging", "run: npm test", Needs{}, "plain"},
		{"environment: {name: a, url: '${{ steps.a.outputs.url }}'}", "run: npm test", Needs{}, "plain"},
		{"environment: ${{ github.ref_name }}", "run: npm test", Needs{}, "never: environment"},
		{"", "run: xvfb-run npm test", Needs{}, "plain"},
		{"", "run: node ci.js", Needs{OwnRule: true}, "own: can't read"},
		{"", "run: node ci.js\nenv: {MODE: '${{ vars.MODE }}'}", Needs{}, "never: sets MODE"},
		{"", "run: npx turbo run test", Needs{}, "plain"},
		{"", "run: just ci", Needs{}, "plain"},
		{"", "run: just MODE=fast test", Needs{}, "own: can't read"},
		{"", "run: if ($true) { $env:MODE = 'fast'; npm test }\nshell: pwsh", Needs{}, "own: can't read"},
		{"", "run: system('npm test', '${{ vars.A }}')\nshell: perl {0}", Needs{}, "never: can change"},
		{"strategy: {matrix: {node: [22]}}", "run: npm test", Needs{}, "plain"},
		{"strategy: {matrix: {node: [22, 24]}}", "run: npm test", Needs{}, "error: HUSHRUN_VARIANT: ${{ toJSON(matrix) }}"},
		{"strategy: {matrix: {os: [ubuntu-latest, windows-latest]}}", "run: npm test", Needs{}, "error: can't be told apart"},
		{"strategy: {matrix: {node: [22, 24], exclude: [{node: 24}]}}", "run: npm test", Needs{}, "plain"},
		{"strategy: {matrix: {node: [22], include: [{node: 24}]}}", "run: npm test", Needs{}, "error: can't be told apart"},
		{"strategy: {matrix: {node: [22], include: [{node: 22, x: 1}]}}", "run: npm test", Needs{}, "plain"},
		{"strategy: {matrix: {node: [22, 24]}}", "run: npm test\nif: matrix.node == 24", Needs{}, "plain"},
		{"strategy: {matrix: {n: [test, other]}}", "run: hushrun run ${{ matrix.n }} -- vitest run", Needs{}, "plain"},
		{"strategy: {matrix: {n: [test, other], os: [a, b]}}", "run: hushrun run ${{ matrix.n }} -- vitest run", Needs{}, "error: can't be told apart"},
		{"strategy: {matrix: {m: [a, b]}}", "run: npm test\nenv: {MODE: '${{ matrix.m }}'}", keyed, "own: only their variables"},
		{"strategy: {matrix: '${{ fromJSON(needs.a.outputs.m) }}'}", "run: npm test", Needs{}, "error: can't be told apart"},
	} {
		t.Run(c.job+" "+c.step, func(t *testing.T) {
			asker, err := Load(repo(ci, workflow(c.job, c.step))).Running(onPush("test"), nil, npmTest(), c.needs)
			expect(t, asker, err, c.want)
		})
	}
}

func withVariant(here place.Here, variant string) place.Here {
	here.Variant = place.NormalizeVariant(variant)
	return here
}

func TestLegsNeverShare(t *testing.T) {
	for _, matrix := range []string{"{node: [22, 24]}", "'${{ fromJSON(needs.a.outputs.m) }}'"} {
		fsys := repo(ci, workflow("strategy: {matrix: "+matrix+"}\nenv: {HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'}", "run: npm test"))
		node22 := askerOf(t, fsys, withVariant(onPush("test"), `{"node": 22}`))
		node24 := askerOf(t, fsys, withVariant(onPush("test"), `{"node": 24}`))
		if takes(node24, node22) || !takes(node24, node24) {
			t.Errorf("%s: Node 22 has %+v, and 24 has %+v", matrix, node22, node24)
		}
	}
}

func TestAVariantMustCoverEveryAxis(t *testing.T) {
	for _, matrix := range []string{"{node: [22, 24], db: [a, b]}", "'${{ fromJSON(vars.M) }}'"} {
		fsys := repo(ci, workflow("strategy: {matrix: "+matrix+"}\nenv: {HUSHRUN_VARIANT: '${{ matrix.node }}'}", "run: npm test"))
		asker, err := Load(fsys).Running(withVariant(onPush("test"), "22"), nil, npmTest(), Needs{})
		expect(t, asker, err, "error: can't be told apart")
	}
}

func TestJobsNeverShare(t *testing.T) {
	fsys := repo(ci, workflow("", "run: npm test")+"  windows:\n    runs-on: windows-latest\n    steps: [{run: npm test}]\n")
	linux, windows := askerOf(t, fsys, onPush("test")), askerOf(t, fsys, onPush("windows"))
	if takes(windows, linux) || !takes(linux, linux) {
		t.Errorf("Linux has %+v, and Windows has %+v", linux, windows)
	}
}

func TestOtherPlacesCountOnlyForThisEvent(t *testing.T) {
	for on, want := range map[string]string{
		"push":                                        "compares: linux",
		"{push: {branches: ['ma*']}}":                 "compares: linux",
		"{push: {paths: [src/**]}}":                   "compares: linux",
		"{push: {branches: ['**', '!main']}}":         "plain",
		"{push: {branches-ignore: [main]}}":           "plain",
		"{push: {tags: ['v[0-9]+.*']}}":               "plain",
		"[pull_request, workflow_dispatch, schedule]": "plain",
		"[push": "compares: linux",
	} {
		fsys := repo(ci, workflow("", "run: npm test"), ".github/workflows/more.yml", "on: "+on+"\njobs: {other: {runs-on: windows-latest, steps: [{run: npm t}]}}")
		t.Run(on, func(t *testing.T) { expect(t, askerOf(t, fsys, onPush("test")), nil, want) })
	}
}

func TestAnUnreadWrapperIsAPlace(t *testing.T) {
	for _, steps := range [][2]string{{"just ci", "just ci"}, {"npm test", "npx turbo run web#test"}, {"make check", "npm test"}} {
		fsys := repo(ci, workflow("", "run: "+steps[0])+"  other:\n    runs-on: macos-latest\n    steps: [{run: '"+steps[1]+"'}]\n")
		expect(t, askerOf(t, fsys, onPush("test")), nil, "compares: linux")
	}
}

func TestEventsShareAPlace(t *testing.T) {
	const service = "services: {db: {image: postgres}}"
	for step, want := range map[string]bool{
		"run: npm ci": true,
		"run: npm run lint\nif: github.event_name == 'pull_request'":           true,
		"run: echo FULL=1 >> $GITHUB_ENV\nif: github.ref == 'refs/heads/main'": false,
		"uses: actions/setup-node@v5\nif: github.event_name == 'push'":         false,
		"run: ./seed\nif: github.event_name == 'pull_request'":                 false,
	} {
		fsys := repo(ci, workflow(service, step, "run: npm test"))
		if got := takes(askerOf(t, fsys, onPush("test")), askerOf(t, fsys, onPullRequest("test"))); got != want {
			t.Errorf("after %q, the push takes the pull request's pass: %v", step, got)
		}
	}
}

func TestBothWaysToNameThisRepository(t *testing.T) {
	const action = "runs: {using: composite, steps: [{run: 'echo MODE=${{ github.event_name }} >>$GITHUB_ENV'}]}"
	const called = ".github/workflows/unit.yml"
	for _, prefix := range []string{"./", "$/"} {
		fsys := repo(ci, workflow("", "uses: "+prefix+"setup", "run: npm test"), "setup/action.yml", action)
		if takes(askerOf(t, fsys, onPush("test")), askerOf(t, fsys, onPullRequest("test"))) {
			t.Errorf("%s: a push takes a pull request's pass, though the action gives it another variable", prefix)
		}
		fsys = repo(ci, "on: push\njobs: {unit: {uses: "+prefix+called+"}}",
			called, "on: workflow_call\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: npm test}]}}")
		if asker := askerOf(t, fsys, onPush("test")); !takes(asker, asker) || asker.OwnPassesOnly.Exists() {
			t.Errorf("%s: the called workflow wasn't read: %+v", prefix, asker)
		}
	}
}

func TestAChangedJobDropsItsPasses(t *testing.T) {
	asker := func(action, script string) Terms {
		return askerOf(t, repo(ci, workflow("", "uses: ./setup", "run: sh prepare.sh", "run: npm test"),
			"setup/action.yml", "runs: {using: composite, steps: [{run: "+action+"}]}", "prepare.sh", script), onPush("test"))
	}
	before := asker("npm ci", "./seed 1\n")
	if takes(asker("npm i", "./seed 1\n"), before) || takes(asker("npm ci", "./seed 2\n"), before) || !takes(asker("npm ci", "./seed 1\r\n"), before) {
		t.Error("a job's passes should last exactly while its files say the same")
	}
}

func TestScheduledRunsNeverSkip(t *testing.T) {
	for _, provider := range []string{place.GitHub, place.Other} {
		here := onPush("test")
		here.Provider, here.Event, here.Manual = provider, "schedule", true
		expect(t, askerOf(t, repo(ci, workflow("", "run: npm test")), here), nil, "never: scheduled")
	}
}

func TestAJobThatIsNotFound(t *testing.T) {
	c := Load(repo(ci, workflow("", "run: npm test")))
	asker, err := c.Running(onPush("absent"), nil, npmTest(), Needs{})
	expect(t, asker, err, "error: set HUSHRUN_VARIANT")
	asker, err = c.Running(withVariant(onPush("absent"), "a"), nil, npmTest(), Needs{})
	expect(t, asker, err, "own: can't find job")
}

func TestCalledWorkflowsAndActions(t *testing.T) {
	files := func(callers, env string) []string {
		return []string{
			ci, "on: [push, pull_request]\njobs:\n" + callers,
			".github/workflows/unit.yml", "on: {workflow_call: {inputs: {node: {default: 20}}}}\njobs:\n  unit:\n    env: {" + env +
				"}\n    steps: [{uses: ./.github/test, with: {node: '${{ inputs.node }}'}}]",
			".github/test/action.yaml", "inputs: {script: {default: test}}\nruns:\n  using: composite\n  steps:\n" +
				"    - {uses: actions/setup-node@v5, with: {node-version: '${{ inputs.node }}'}}\n    - {run: 'npm run ${{ inputs.script }}', shell: bash}",
		}
	}
	caller := func(key, rest string) string {
		return "  " + key + ": {uses: ./.github/workflows/unit.yml, " + rest + "}\n"
	}
	two := caller("a", "with: {node: 22}") + caller("b", "with: {node: 24}")
	for _, c := range []struct{ callers, env, variant, want string }{
		{caller("a", ""), "", "", "plain"},
		{caller("a", "with: {node: '${{ vars.NODE }}'}"), "", "", "never: can change"},
		{two, "", "", "error: HUSHRUN_VARIANT: ${{ toJSON(inputs) }} to its env in .github/workflows/unit.yml"},
		{two, "HUSHRUN_VARIANT: '${{ toJSON(inputs) }}'", `{"node":22}`, "compares: node@22"},
		{caller("a", "strategy: {matrix: {n: [1, 2]}}"), "", "", "error: callers"},
	} {
		asker, err := Load(repo(files(c.callers, c.env)...)).Running(withVariant(onPush("unit"), c.variant), nil, npmTest(), Needs{})
		expect(t, asker, err, c.want)
	}
	fsys := repo(files(caller("a", `with: {node: 22}, if: "github.event_name == 'push'"`)+caller("b", `if: "github.event_name != 'push'"`), "")...)
	if takes(askerOf(t, fsys, onPush("unit")), askerOf(t, fsys, onPullRequest("unit"))) {
		t.Error("one caller took another's pass")
	}
}

func TestGitLab(t *testing.T) {
	const test, other = "test: {script: [npm ci, npm test]}\n", "other:\n  tags: [windows]\n  script: npm test\n  "
	for _, c := range []struct{ file, job, want string }{
		{"image: node:22\ncache: {paths: [.npm]}\nvariables: {npm_config_cache: $CI_PROJECT_DIR/.npm}\n" + test, "test", "plain"},
		{"default: {services: ['postgres:17']}\n" + test, "test", "own: has a postgres service"},
		{"default: {services: [postgres]}\ntest: {script: npm test, inherit: {default: false}}", "test", "plain"},
		{"default: {before_script: [export MODE=a]}\n" + test, "test", "compares: MODE"},
		{".a: {variables: {MODE: a}}\n.b: {extends: .a}\ntest: {extends: [.b], script: npm test}", "test", "compares: MODE"},
		{".a: &a {services: [redis]}\ntest: {<<: *a, script: npm test}", "test", "own: redis"},
		{".a: {script: [cd docs, cd ..]}\ntest: {script: [!reference [.a, script], npm test]}", "test", "plain"},
		{"include: [{local: /ci/*.yml}]\ntest: {extends: .shared, script: npm test}", "test", "compares: SHARED"},
		{"include: [{project: a/b, file: c.yml}]\n" + test, "test", "own: depends on a/b"},
		{"include: [{local: ci/shared.yml, rules: [{if: $A}]}]\n" + test, "test", "never: in some runs only"},
		{"build: {stage: build, script: x, artifacts: {paths: [dist]}}\n" + test, "test", "compares: watched"},
		{"build: {stage: build, script: x, artifacts: {paths: [dist]}}\ntest: {script: npm test, needs: []}", "test", "plain"},
		{"build: {stage: build, script: x, artifacts: {reports: {dotenv: e}}}\n" + test, "test", "never: variables from build"},
		{"test: {script: npm test, variables: {MODE: $CI_COMMIT_BRANCH}}", "test", "never: sets MODE"},
		{"test: {script: npm test, rules: [{if: $A, variables: {MODE: a}}, {when: always}]}", "test", "never: sets MODE"},
		{"test: {script: npm test, image: $IMAGE}", "test", "never: image"},
		{"test: {script: npm test, id_tokens: {HUSHRUN_ID_TOKEN: {aud: x}}}", "test", "plain"},
		{"test: {script: $RUN, variables: {RUN: npm test}}", "test", "compares: RUN"},
		{"test: {script: npm test, parallel: 2}", "test 2/2", "own: one shard"},
		{"test: {script: npm test, image: 'node:$NODE_VERSION', parallel: {matrix: [{NODE_VERSION: [22, 24]}]}}", "test: [24]", "compares: node@24"},
		{test + other + "only: [tags, main]", "test", "plain"},
		{test + other + "except: [/^top/]", "test", "plain"},
		{test + other + "when: manual", "test", "plain"},
		{test + other + `rules: [{if: '$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_PIPELINE_SOURCE =~ /^merge/'}]`, "test", "plain"},
		{test + other + "rules: [{if: $CI_COMMIT_TAG, when: never}, {changes: [a]}]", "test", "compares: linux"},
		{"test: {script: npm test, needs: [{project: a/b, job: build, ref: main, artifacts: true}]}", "test", "never: another pipeline"},
		{"build: {stage: build, script: x $CI_COMMIT_BRANCH, artifacts: {paths: [dist]}}\n" + test, "test", "never: artifacts of job build, which runs"},
		{test, "absent", "own: can't find"},
	} {
		t.Run(c.file, func(t *testing.T) {
			fsys := repo(".gitlab-ci.yml", c.file, "ci/shared.yml", ".shared: {variables: {SHARED: 1}}")
			expect(t, askerOf(t, fsys, onGitLab(c.job)), nil, c.want)
		})
	}
}

func TestOurOwnInstallersAreSetUp(t *testing.T) {
	shipped := func(pattern string) string {
		names, _ := filepath.Glob("../../../packaging/" + pattern)
		if len(names) != 1 {
			t.Fatalf("%s matches %q", pattern, names)
		}
		text, err := os.ReadFile(names[0])
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const job = "\nvariables: {HUSHRUN_FROM: $URL}\ntest: {before_script: [!reference [.hushrun, before_script]], script: npm test}"
	type installing struct {
		here  place.Here
		files []string
	}
	cases := []installing{
		{onPush("test"), []string{ci, workflow("", "uses: ./tools\nwith: {from: '${{ vars.URL }}'}", "run: npm test"), "tools/action.yml", shipped("action/action.yml")}},
		{onGitLab("test"), []string{".gitlab-ci.yml", "include: ci.yml" + job, "ci.yml", shipped("gitlab/*.yml")}},
		{onGitLab("test"), []string{".gitlab-ci.yml", "include: https://acme.example/download/hushrun.yml" + job}},
	}
	for _, source := range []release.Source{
		{}, {Kind: release.Git, Location: "https://acme.example/tool.git"}, {Kind: release.Tarball, Location: "tools/a.tgz", Local: true},
		{Kind: release.Tarball, Location: "https://acme.example/a.tgz"}, {Kind: release.Folder, Location: "https://acme.example/download"},
		{Kind: release.Origin, Location: release.OriginName},
	} {
		cases = append(cases,
			installing{onPush("test"), []string{ci, workflow("", "shell: "+release.GitHubShell+"\nrun: "+strconv.Quote(source.GitHubScript()), "run: npm test")}},
			installing{onGitLab("test"), []string{".gitlab-ci.yml", "test: {script: [" + strconv.Quote(source.GitLabScript()) + ", npm test]}"}})
	}
	for _, c := range cases {
		expect(t, askerOf(t, repo(c.files...), c.here), nil, "plain")
		if _, other, err := Load(repo(c.files...)).Job(c.here); other != "" || err != nil {
			t.Errorf("got %q, %v", other, err)
		}
	}
}

func TestOtherWorkflowsAreReadOnlyForAPassFromOutside(t *testing.T) {
	c := Load(repo(ci, workflow("", "run: npm test"), ".github/workflows/bad.yml", "on: [push"))
	asker, err := c.Running(onPush("test"), nil, npmTest(), Needs{OnlyCI: true})
	if expect(t, asker, err, "own"); c.pipelines.Problems.List() != nil {
		t.Error("another workflow was read")
	}
}
