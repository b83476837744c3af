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
	"github.com/hushrun/hushrun/internal/command/why"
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
	{"env: {LC_ALL: tr_TR}", []string{"LC_ALL=tr_TR"}},
	{"container: acme/tools", []string{""}},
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

// After any history on a laptop, why, --dry-run and run give one verdict for one reason, and ready calls
// the check passed only if it skips. Where it doesn't, ready's command leaves a pass.
func TestEveryCommandAgreesOnALaptop(t *testing.T) {
	m := newMachine(t)
	const workflow = "on: push\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: hushrun run test -- sh t.sh}]}}"
	const script = `[ -z "$MODE" ] || echo strict; test ! -e ../litter || touch litter; test ! -e ../broken && check`
	m.sh(fmt.Sprintf("mkdir -p .github/workflows; echo '%s' >.github/workflows/ci.yml; echo '%s' >t.sh", workflow, script))
	const force = " hushrun run --force test -- sh t.sh || true; "
	events := []string{
		force,
		"MODE=strict" + force,
		"touch ../broken;" + force + "rm ../broken",
		"touch ../broken ../litter;" + force + "rm ../broken ../litter litter", // a failure that can't be recorded
		"echo 1 >a.txt",
		"echo 2 >a.txt",
	}
	verdicts := map[bool]bool{}
	rapid.Check(t, func(r *rapid.T) {
		history := rapid.SliceOfN(rapid.SampledFrom(events), 1, 4).Draw(r, "history")
		m.sh("rm -rf ../home/.cache ../home/Library; " + strings.Join(history, "\n") + "\ngit add -A; git commit -q --allow-empty -m edit")
		var explained struct{ Checks []why.Explanation }
		var report ready.Report
		m.must(json.Unmarshal([]byte(m.sh("hushrun why --format json test")), &explained))
		m.must(json.Unmarshal([]byte(m.sh("hushrun ready --format json || true")), &report))
		x := explained.Checks[0]
		verdicts[x.Skip] = true
		dry := m.start("hushrun run --dry-run test -- sh t.sh")
		wouldSkip := dry.status() == 0
		said := m.sh("hushrun run test -- sh t.sh")
		skipped := !strings.Contains(said, harness.Marker)
		if wouldSkip != x.Skip || skipped != x.Skip || report.Ready != x.Skip {
			r.Fatalf("why says %+v and ready %+v, then:\n%s%s", x, report.Checks, dry.out.String(), said)
		}
		if !x.Skip && (!strings.Contains(dry.out.String(), x.Why) || !strings.Contains(said, x.Why)) {
			r.Fatalf("why says %q, then:\n%s%s", x.Why, dry.out.String(), said)
		}
		m.sh("hushrun ready --strict")
	})
	if len(verdicts) < 2 {
		t.Errorf("every history ended alike: %v", verdicts)
	}
}
