//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/command/ready"
)

func init() {
	_ = flag.Set("rapid.checks", "20") // the command line may ask for more, or for another seed
	_ = flag.Set("rapid.seed", "1")
}

// jobKind is what a job adds to its YAML, and the variables that each of its legs then has.
type jobKind struct {
	yaml string
	legs []string
}

var jobKinds = []jobKind{
	{"", []string{""}},
	{"", []string{""}},
	{"services: {db: {image: postgres}}", []string{""}},
	{"env: {MODE: strict}", []string{"MODE=strict"}},
	{"env: {GOFLAGS: -race}", []string{"GOFLAGS=-race"}},
	{"env: {DB: mysql}", []string{"DB=mysql"}},
	{"strategy: {matrix: {n: [1]}}", []string{""}},
	{"strategy: {matrix: {n: [1, 2]}}\n    env: {HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'}", []string{`HUSHRUN_VARIANT='{"n":1}'`, `HUSHRUN_VARIANT='{"n":2}'`}},
	{"strategy: {matrix: {n: [1, 2]}}", []string{"", ""}},
}

// After any history of runs here and in CI, ready says that a check has passed
// exactly when `run` skips it in every job that calls it.
func TestReadyAgreesWithRun(t *testing.T) {
	if runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("it plays the jobs of an ubuntu-latest runner")
	}
	m, passed := newMachine(t), 0
	m.must(os.MkdirAll(filepath.Join(m.repo, ".github", "workflows"), 0o755))
	rapid.Check(t, func(r *rapid.T) {
		workflow, legs := "on: push\njobs:\n", []func() string{}
		for n, kind := range rapid.SliceOfN(rapid.SampledFrom(jobKinds), 1, 2).Draw(r, "jobs") {
			job := fmt.Sprint("job", n)
			workflow += fmt.Sprintf("  %s:\n    runs-on: ubuntu-latest\n    %s\n    steps:\n      - uses: actions/checkout@v5\n      - run: hushrun run test -- check\n", job, kind.yaml)
			for _, leg := range kind.legs {
				legs = append(legs, func() string { return strings.Join(harness.GitHubEnv(job, "push"), " ") + " " + leg })
			}
		}
		m.must(os.WriteFile(filepath.Join(m.repo, ".github", "workflows", "ci.yml"), []byte(workflow), 0o644))
		config := rapid.SampledFrom([]string{"", "checks: {test: {inputs: {env: [DB]}}}", "checks: {test: {counts_from: anywhere}}"}).Draw(r, "config")
		m.sh("echo '" + config + "' >hushrun.yaml; git add -A; git commit -q --allow-empty -m ci; hushrun forget")
		for range 6 {
			where := rapid.SampledFrom([]string{"", "", "GOFLAGS=-race", "DB=mysql"}).Draw(r, "laptop")
			if leg := rapid.IntRange(-1, len(legs)-1).Draw(r, "leg"); leg >= 0 {
				where = legs[leg]()
			}
			m.sh(fmt.Sprintf("%s CHECK_EXIT=%d hushrun run --force test -- check || true", where, rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(r, "exit")))
			var report ready.Report
			m.must(json.Unmarshal([]byte(m.sh("hushrun ready --format json || true")), &report))
			skipsEverywhere := !slices.ContainsFunc(legs, func(env func() string) bool {
				return m.start(env()+" hushrun run --dry-run test -- check").status() != 0
			})
			says := !slices.ContainsFunc(report.Checks, func(c ready.Check) bool { return c.State != ready.Passed || c.Runs != nil })
			if says != skipsEverywhere || len(report.Checks) == 0 {
				r.Fatalf("every job skips: %t, but ready says %+v\n%s", skipsEverywhere, report.Checks, workflow)
			} else if says {
				passed++
			}
		}
	})
	if passed == 0 {
		t.Error("no history ended in a skip")
	}
}
