//go:build unix

package install

// The quickstart, under programs that really run GitHub's workflows and GitLab's pipelines.

import (
	"crypto/rand"
	"strings"
	"testing"
)

// runner runs a commit's pipeline in a new clone, on a machine that has no hushrun.
type runner struct {
	program, file, pipeline string
	// command returns the line that runs the pipeline of a pull request, or else of a push to main.
	command func(job *machine, pullRequest bool) string
}

const checkoutAction = `runs:
  using: composite
  steps:
    - shell: sh
      run: |
        git init -q .
        git remote add origin "$ORIGIN"
        git fetch -q --depth 1 origin "$GITHUB_REF"
        git checkout -q FETCH_HEAD
`

func act() runner {
	const pipeline = `on:
  push: {branches: [main]}
  pull_request:
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: npm ci
      - run: npm test
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: make lint
`
	return runner{"act", ".github/workflows/ci.yml", pipeline, func(job *machine, pullRequest bool) string {
		event, payload := "push", `{"ref": "refs/heads/main"}`
		if pullRequest {
			event, payload = "pull_request", `{"number": 1, "pull_request": {"number": 1, "head": {"ref": "topic"}, "base": {"ref": "main"}}}`
		}
		job.write("../event.json", payload)
		job.write("../checkout/action.yml", strings.ReplaceAll(checkoutAction, "$ORIGIN", job.ok(`printf %s "$(git remote get-url origin)"`)))
		job.ok("git remote set-url origin https://github.com/acme/shop") // act takes the repository's name from it
		return "act " + event + ` -e "$HOME/event.json" -P ubuntu-latest=-self-hosted --no-skip-checkout --no-cache-server` +
			` --container-daemon-socket - --action-offline-mode --defaultbranch main --env GITHUB_RUN_ID=` + rand.Text() +
			` --local-repository "actions/checkout@v5=$HOME/checkout"`
	}}
}

func gitLabCILocal() runner {
	const pipeline = `test:
  script:
    - npm ci
    - npm test
lint:
  script:
    - make lint
`
	return runner{"gitlab-ci-local", ".gitlab-ci.yml", pipeline, func(_ *machine, pullRequest bool) string {
		variables := []string{"GITLAB_CI=true", "CI_DEFAULT_BRANCH=main", "CI_PIPELINE_ID=" + rand.Text(), "CI_JOB_ID=" + rand.Text(), "CI_PIPELINE_SOURCE=push"}
		if pullRequest { // without rules, a merge request is tested by its branch's pipeline
			variables = append(variables, "CI_COMMIT_BRANCH=topic", "CI_COMMIT_REF_NAME=topic")
		} else {
			variables = append(variables, "CI_COMMIT_BRANCH=main", "CI_COMMIT_REF_NAME=main")
		}
		line := "gitlab-ci-local --force-shell-executor --shell-isolation --no-color"
		var names []string
		for _, variable := range variables {
			name, _, _ := strings.Cut(variable, "=")
			names = append(names, name)
			line += " --variable " + variable
		}
		return line + " --ignore-predefined-vars " + strings.Join(names, ",")
	}}
}

// run returns what the pipeline printed, which must end with the status.
func (r runner) run(laptop *machine, origin string, pullRequest bool, status int) string {
	laptop.Helper()
	job := laptop.clone(origin)
	withRunnerTools(job, r)
	return job.exits(status, r.command(job, pullRequest))
}

func withRunnerTools(m *machine, r runner) {
	m.ok(`mkdir "$HOME/runner"; ln -s "$1" "$HOME/runner"`, tool(m.T, r.program))
	m.prependPath(m.home + "/runner")
	m.set("npm_config_offline=true")
}

func TestTheQuickstartUnderRealRunners(t *testing.T) {
	t.Parallel()
	for _, r := range []runner{act(), gitLabCILocal()} {
		t.Run(r.program, func(t *testing.T) {
			t.Parallel()
			origin, laptop := newOrigin(t, false), newMachine(t)
			withRunnerTools(laptop, r)
			laptop.prependPath(shared("bin"))
			laptop.write(r.file, r.pipeline)
			laptop.write("Makefile", "lint:\n\tnode --check test.js\n")
			laptop.write("test.js", `console.log("ran " + 6 * 7)`)
			laptop.write("package.json", `{"name": "shop", "scripts": {"test": "node test.js"}}`)
			laptop.write("hushrun.yaml", "version: 1\nrepository: github.com/acme/shop\n")
			laptop.ok(`npm install; git checkout -qb main; git add -A; git commit -qm shop; git remote add origin "$1"; git push -q origin main`, origin)
			const propose = "git push -q origin topic; git push -qf --no-verify origin topic:refs/pull/1/merge"
			skipsBoth := func(out, where string) {
				t.Helper()
				laptop.says(out, "test skipped: this exact code passed "+where)
				laptop.says(out, "make skipped: this exact code passed "+where)
				if strings.Contains(out, "ran 42") {
					t.Errorf("a skipped check ran:\n%s", out)
				}
			}

			t.Log("the pull request takes the laptop's passes")
			laptop.ok("git checkout -qb topic; hushrun init --yes --ci-write; git add -A; git commit -qm init; hushrun run --missing </dev/null; " + propose)
			skipsBoth(r.run(laptop, origin, true, 0), "on a developer's machine")

			t.Log("main takes the pull request's")
			laptop.ok("echo >>test.js; git commit -qam edit; " + propose)
			laptop.says(r.run(laptop, origin, true, 0), "ran 42")
			laptop.ok("git checkout -q main; git merge -q --no-ff -m merge topic; git push -q origin main")
			skipsBoth(r.run(laptop, origin, false, 0), "in CI")

			t.Log("a broken commit goes red")
			laptop.ok("git checkout -q topic; echo '; process.exit(3)' >>test.js; git commit -qam break; " + propose)
			laptop.says(r.run(laptop, origin, true, 1), "test failed")
		})
	}
}
