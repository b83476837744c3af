package setup

import (
	"maps"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
)

const setupGo = "uses: actions/setup-go@v6"

func TestWholeJobs(t *testing.T) {
	const skips = "if: steps.hushrun-job-test.outputs.skip != 'true'"
	const whole, notWhole = "the whole job can skip", "!hushrun gate job-"
	tryEach(t, map[string]example{
		"set-up and a check":    want(steps(setupGo, "go test ./..."), whole, "gate job-test || true\n      - "+setupGo+"\n        "+skips),
		"a build":               want(steps(setupGo, "go generate ./...", "go test ./..."), whole),
		"unknown set-up":        want(steps(setupGo, "frobnicate", "go vet"), whole),
		"with a secret":         want(steps("run: frobnicate\nenv: {KEY: '${{ secrets.KEY }}'}", "go vet"), notWhole, "doesn't know"),
		"unknown work after it": want(steps(setupGo, "go vet", "frobnicate"), notWhole, "doesn't know"),
		"an action within":      want(steps(setupGo, lintAction), whole, skips+" && (steps.hushrun-golangci-lint.outputs.skip != 'true')"),
		"a matrix":              want(jobWith(matrix, setupGo), whole, "HUSHRUN_VARIANT"),
		"only on a failure":     want(steps(setupGo, "go vet", upload+"\nif: failure()"), whole, skips+" && (failure())"),
		"nothing to set up":     want(steps("go vet"), notWhole, "it sets nothing up"),
		"it uploads":            want(steps(setupGo, "go vet", upload), notWhole, "it also uses actions/upload-artifact"),
		"it deploys":            want(steps(setupGo, "go vet", "scp a b"), notWhole, "publishes or deploys"),
		"live data":             want(steps(setupGo, "go vet", "govulncheck ./..."), notWhole, "live data"),
		"a forgiven step":       want(steps(setupGo+"\ncontinue-on-error: true", "go vet"), notWhole, "continue-on-error", "wrapped test"),
		"it has outputs":        want(jobWith("outputs: {v: '${{ steps.go.outputs.go-version }}'}", setupGo+"\nid: go"), notWhole, "outputs of step go"),
		"GitLab":                want(files{gitlab: "test:\n  script: [pip install pytest, pytest]\n"}, notWhole, "wrapped test", "only on GitHub"),
	}, func(o *Options) { o.WholeJobs = true })
}

func TestWholeJobsCanBeAddedLater(t *testing.T) {
	f := newFixture(t, steps(setupGo, "go test ./...", lintAction))
	before := f.files()
	must(t, edit.Apply(f.Repo.Root, f.plan().Changes))
	f.WholeJobs = true
	plan := f.plan()
	must(t, plan.Apply(t.Context())) // this clone has a record of the second run alone
	lintWorkflows(t, before, f.files())
	if text := f.files()[ci]; !plan.Jobs[0].Whole || strings.Count(text, "Install hushrun") != 1 {
		t.Errorf("got %v:\n%s", plan.Jobs, text)
	}
	undo, err := Undo(t.Context(), f.Repo)
	must(t, err)
	must(t, edit.Apply(f.Repo.Root, undo.Changes))
	if got := f.files(); !maps.Equal(got, before) {
		t.Errorf("undo left %q", got)
	}
}
