// Package suite measures parts on a real test suite: the time that they save over
// a repository's history, and whether they miss any of a number of seeded breaks.
// It works in a clone that it may check out and edit as it likes, and needs a Unix.
package suite

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/command/why"
)

// suite is a test command in a clone.
type suite struct {
	repo, dir string
	command   []string
	// rival is a shell line that also means to run only what a change can reach.
	rival, install string
	hushrun, work  string
	ownCaches      bool
	timeout        time.Duration
}

// Has reports whether a word is one of the subcommands.
func Has(word string) bool { return word == "history" || word == "breaks" || word == "overhead" }

// Main runs a subcommand.
func Main(subcommand string, args []string) {
	var s suite
	flags := flag.NewFlagSet(subcommand+" [flags] -- COMMAND", flag.ExitOnError)
	flags.StringVar(&s.repo, "repo", "", "a clone that may be checked out and edited")
	flags.StringVar(&s.dir, "dir", ".", "the folder in it where the command runs")
	flags.StringVar(&s.install, "install", "", "a shell line that installs the packages; it isn't timed")
	flags.StringVar(&s.rival, "rival", "", "a shell line to compare with, such as 'npx vitest run --changed $BASE'")
	flags.StringVar(&s.hushrun, "hushrun", "", "the binary, in place of one built from this checkout")
	flags.BoolVar(&s.ownCaches, "own-caches", true, "give each contestant its own build cache, so that none compiles for another")
	flags.DurationVar(&s.timeout, "timeout", 10*time.Minute, "after which a run counts as failed")
	last := flags.String("commit", "HEAD", "the commit to break, or the last one to replay")
	count := flags.Int("n", 30, "the number of commits, breaks or pairs of runs")
	fresh := flags.Bool("fresh", false, "history: check every file out anew at each commit, and keep only node_modules and .venv")
	bare := flags.Bool("bare", true, "always run the bare command too; if false, history only counts parts, and breaks runs less")
	seed := flags.Uint64("seed", 1, "breaks: the seed")
	must(flags.Parse(args))
	s.command = flags.Args()
	if s.repo == "" || len(s.command) == 0 {
		flags.Usage()
		os.Exit(2)
	}

	var err error
	s.work, err = os.MkdirTemp("", "hushrun-bench-")
	must(err)
	defer os.RemoveAll(s.work)
	s.prepare()
	commit := s.git("rev-parse", *last)
	defer s.git("checkout", "-qf", commit)
	switch subcommand {
	case "history":
		s.replay(commit, *count, *fresh, *bare)
	case "breaks":
		s.seedBreaks(commit, *count, *seed, *bare)
	case "overhead":
		s.timeWholeRuns(*count)
	}
}

func (s *suite) prepare() {
	var err error
	s.repo, err = filepath.Abs(s.repo)
	must(err)
	if s.hushrun == "" {
		s.hushrun = filepath.Join(s.work, "hushrun")
		must(exec.Command("go", "build", "-o", s.hushrun, "github.com/hushrun/hushrun/cmd/hushrun").Run())
	}
	s.hushrun, err = filepath.Abs(s.hushrun)
	must(err)
	must(os.MkdirAll(filepath.Join(s.repo, ".git", "info"), 0o755))
	must(os.WriteFile(filepath.Join(s.repo, ".git", "info", "exclude"), []byte("/hushrun.yaml\nnode_modules\n.venv\n"), 0o644))
	must(os.WriteFile(filepath.Join(s.repo, "hushrun.yaml"), []byte("parts: true\n"), 0o644))
}

func (s *suite) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-C", s.repo}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	must(err)
	return strings.TrimSpace(string(out))
}

// run is one timed run.
type run struct {
	wall, cpu time.Duration
	passed    bool
	output    string
}

// start runs a command as one of the contestants.
func (s *suite) start(contestant string, env []string, args ...string) run {
	own := filepath.Join(s.work, contestant)
	must(os.MkdirAll(filepath.Join(own, "tmp"), 0o755))
	cmd := exec.Command("timeout", append([]string{"-k", "5", fmt.Sprint(s.timeout.Seconds())}, args...)...)
	cmd.Dir = filepath.Join(s.repo, s.dir)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"HUSHRUN_CACHE_DIR=" + s.results(), "NO_COLOR=1", "PWD=" + cmd.Dir})
	if s.ownCaches { // Jest keeps its cache in the temp folder
		cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(own, "go"), "TMPDIR="+filepath.Join(own, "tmp"))
	}
	cmd.WaitDelay = 5 * time.Second
	started := time.Now()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		must(err)
	}
	return run{
		wall: time.Since(started), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
		passed: cmd.ProcessState.Success(), output: string(out),
	}
}

func (s *suite) results() string { return filepath.Join(s.work, "results") }

func (s *suite) runBare() run { return s.start("bare", nil, s.command...) }

func (s *suite) runHushrun(flags ...string) run {
	return s.start("with-hushrun", nil, slices.Concat([]string{s.hushrun, "run"}, flags, []string{"test", "--"}, s.command)...)
}

func (s *suite) runRival(base string) run {
	return s.start("rival", []string{"BASE=" + base}, "sh", "-c", s.rival)
}

func (s *suite) runInstall() {
	if s.install == "" {
		return
	}
	if installed := s.start("bare", nil, "sh", "-ec", s.install); !installed.passed {
		log.Panicf("the install failed:\n%s", installed.output)
	}
}

// plan asks what hushrun is about to do, and starts no runner.
func (s *suite) plan() why.Explanation {
	said := s.start("with-hushrun", nil, append([]string{s.hushrun, "why", "--format", "json", "test", "--"}, s.command...)...)
	var report struct{ Checks []why.Explanation }
	if err := json.Unmarshal([]byte(said.output), &report); err != nil {
		must(errors.Join(err, errors.New(said.output)))
	}
	return report.Checks[0]
}

// describe says in a few words which parts run, and the most common reason.
func describe(plan why.Explanation) string {
	switch {
	case plan.Skip:
		return "skips"
	case plan.Parts == nil:
		return "whole: " + plan.Why
	case plan.Parts.Whole != "":
		return "whole: " + plan.Parts.Whole
	}
	counts := map[string]int{}
	commonest := ""
	for _, part := range plan.Parts.Running {
		counts[part.Why]++
		if counts[part.Why] > counts[commonest] {
			commonest = part.Why
		}
	}
	return fmt.Sprintf("%d of %d  %s", len(plan.Parts.Running), len(plan.Parts.Running)+len(plan.Parts.Reused), commonest)
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
