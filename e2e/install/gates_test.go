//go:build unix

package install

// Gates under act: what they skip, that they hide no failure, and that their steps run whenever hushrun can't answer.

import (
	"strings"
	"testing"
)

const gatedWorkflow = `on:
  push: {branches: [main]}
  pull_request:
jobs:
  spell:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: codespell-project/actions-codespell@v2
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: {node-version: SERIES}
      - run: npm ci
      - run: npm test
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: npm run build
      - run: node --check test.js
`

// What the steps print. The scripts that act shows hold only the sum.
const (
	spelled  = "spelled 42"
	prepared = "set up 42"
	built    = "built 42"
	tested   = "tested 42"
)

// actWithActions is act with stand-ins for the workflow's actions.
func actWithActions() runner {
	r := act()
	plain := r.command
	r.command = func(job *machine, pullRequest bool) string {
		const action = "inputs: {node-version: {}}\nruns:\n  using: composite\n  steps:\n    - shell: sh\n      run: "
		job.write("../codespell/action.yml", action+"echo spelled $((6*7)); test ! -e typo\n")
		job.write("../setup-node/action.yml", action+"echo set up $((6*7))\n")
		return plain(job, pullRequest) +
			` --local-repository "codespell-project/actions-codespell@v2=$HOME/codespell"` +
			` --local-repository "actions/setup-node@v5=$HOME/setup-node"`
	}
	return r
}

// gatedProject is a repository that init --whole-jobs has set up, on the branch of a pull request.
type gatedProject struct {
	*machine
	origin string
}

func newGatedProject(t *testing.T) gatedProject {
	p := gatedProject{newMachine(t), newOrigin(t, false)}
	withRunnerTools(p.machine, act())
	p.prependPath(shared("bin"))
	series := p.ok(`node -e 'process.stdout.write(process.versions.node.split(".")[0])'`)
	p.write(act().file, strings.Replace(gatedWorkflow, "SERIES", series, 1))
	p.write("test.js", `console.log("tested " + 6 * 7)`)
	p.write("build.js", `console.log("built " + 6 * 7)`)
	p.write("package.json", `{"name": "shop", "scripts": {"test": "node test.js", "build": "node build.js"}}`)
	p.write("hushrun.yaml", "version: 1\nrepository: github.com/acme/shop\n")
	p.ok(`npm install; git checkout -qb main; git add -A; git commit -qm shop`)
	p.ok(`git remote add origin "$1"; git push -q origin main; git checkout -qb topic`, p.origin)
	p.says(p.ok("hushrun init --yes --ci-write --whole-jobs"), "the whole job can skip")
	return p
}

// propose runs a script, commits, runs the checks here, and pushes the pull request.
func (p gatedProject) propose(script string) {
	p.Helper()
	p.ok(script + "\ngit add -A; git commit -qm change; hushrun run --missing </dev/null || true; hushrun sync || true")
	p.ok("git push -q --no-verify origin topic; git push -qf --no-verify origin topic:refs/pull/1/merge")
}

// pipeline runs the workflow, which must end with the status. Exactly the steps in ran must have run.
func (p gatedProject) pipeline(pullRequest bool, status int, ran ...string) string {
	p.Helper()
	out := actWithActions().run(p.machine, p.origin, pullRequest, status)
	for _, step := range []string{spelled, prepared, built, tested} {
		if want := strings.Contains(strings.Join(ran, "\n"), step); strings.Contains(out, step) != want {
			p.Fatalf("%q should have been printed: %v\n%s", step, want, out)
		}
	}
	return out
}

func (p gatedProject) jobsEnded(out, how string, want int) {
	p.Helper()
	if got := strings.Count(out, "Job "+how); got != want {
		p.Fatalf("%d jobs %s, not %d:\n%s", got, how, want, out)
	}
}

func TestGatesSkipOnlyWhatPassed(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t)

	t.Log("a laptop's pass skips a job's set-up, but not a build or an action that it never ran")
	p.propose("")
	p.says(p.pipeline(true, 0, spelled, built), "job-test skipped")

	t.Log("main skips all that the pull request ran, and every job still reports success")
	p.ok("git checkout -q main; git merge -q --no-ff -m merge topic; git push -q --no-verify origin main; git checkout -q topic")
	p.jobsEnded(p.pipeline(false, 0), "succeeded", 3)

	t.Log("a job that declares another Node.js than the laptop has is set up")
	p.propose(`perl -pi -e 's/node-version: \d+/node-version: 18/' .github/workflows/ci.yml`)
	p.says(actWithActions().run(p.machine, p.origin, true, 0), prepared)
}

func TestGatesHideNoFailure(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t)
	p.propose("touch typo; echo '; process.exit(3)' | tee -a build.js >>test.js")
	for range 2 { // the second run has the first one's results
		p.jobsEnded(p.pipeline(true, 1, spelled, prepared, built, tested), "failed", 3)
	}
}

func TestAGateRunsAnInstallThatMayFail(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t)
	p.write("vendor/pad/package.json", `{"name": "pad", "version": "1.0.0"}`)
	p.propose("npm pkg set devDependencies.pad=file:vendor/pad; ln -s ../vendor/pad node_modules/pad")
	p.says(p.ok("npm test"), "test skipped")
	p.says(p.pipeline(true, 1, spelled, prepared, built), "whether the lockfile")
}

func TestGatedStepsRunWhenHushrunCannotAnswer(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t)

	t.Log("its settings can't be read")
	p.propose("cp hushrun.yaml ../hushrun.yaml; echo 'version: [' >hushrun.yaml")
	p.jobsEnded(p.pipeline(true, 0, spelled, prepared, built, tested), "succeeded", 3)

	t.Log("origin has lost its binary")
	p.propose("cp ../hushrun.yaml .; touch typo")
	p.ok(`cd "$1"; git for-each-ref --format='delete %(refname)' refs/hushrun | git update-ref --stdin`, p.origin)
	out := p.pipeline(true, 1, spelled, prepared, built, tested)
	p.says(out, "hushrun isn't installed")
	p.jobsEnded(out, "succeeded", 2)
}
