//go:build unix

package server

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

var (
	modelSteps = flag.Int("model.steps", 70, "steps of the model test, for each store")
	modelSeed  = flag.Uint64("model.seed", 1, "the seed of the model test")
	modelOld   = flag.String("model.old", "", "a hushrun from before conditions, which then makes a third of the model test's runs")
)

// run is a call of hushrun that ran its check.
type run struct {
	code              int
	zone              string
	machine           int
	inCI, old, failed bool
	// shared says that everyone who asks can know of it.
	shared bool
}

// reusesOnlyCI says which versions of the code have ci_reuses: ci.
func reusesOnlyCI(code int) bool { return code%3 == 1 }

// takes reports whether the call may skip on an earlier pass.
func (call run) takes(pass run) bool {
	switch {
	case call.old:
		return pass.old
	case call.inCI && !pass.inCI && (pass.old || reusesOnlyCI(call.code)):
		return false
	}
	return pass.old || pass.zone == call.zone
}

// maySkip is the model: there is a pass that the call takes, and no later failure that it could know of.
func (call run) maySkip(history []run) bool {
	for _, past := range slices.Backward(history) {
		switch {
		case past.code != call.code:
		case past.failed && (past.shared || past.machine == call.machine && !call.inCI):
			return false
		case !past.failed && call.takes(past):
			return true
		}
	}
	return false
}

// The model test of internal/store has many more histories. This one goes through
// the binary, so it also covers how a run finds its conditions and reads ci_reuses.
func TestNoHistoryOfRunsSkipsWrongly(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"local", "git", "server"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, backend)
			for step := range *modelSteps {
				w.step(step)
			}
			t.Logf("%d runs and %d skips", len(w.history), w.skips)
			if w.skips < *modelSteps/20 {
				t.Error("too few skips to tell anything")
			}
		})
	}
}

// world is two laptops and CI around one kind of store.
type world struct {
	team
	backend, origin string
	laptops         []machine
	random          *rand.Rand
	down            bool
	history         []run
	skips           int
}

func newWorld(t *testing.T, backend string) *world {
	w := &world{team: newTeam(t, st.SQLite), backend: backend, origin: t.TempDir(), random: rand.New(rand.NewPCG(*modelSeed, 0))}
	for range 2 {
		w.laptops = append(w.laptops, w.join(w.laptop(w.owner)))
	}
	w.laptops[0].sh("git init -q --bare " + w.origin)
	return w
}

func (w *world) join(c machine) machine {
	c.write("test.sh", "echo $ZONE; check")
	c.write(".github/workflows/ci.yml", strings.Replace(workflow, "-- check", "-- sh test.sh", 1))
	switch w.backend {
	case "local":
		return c.with("HUSHRUN_BACKEND=", "HUSHRUN_CACHE_DIR="+filepath.Join(w.origin, "cache"))
	case "git":
		c.sh("git remote add origin " + w.origin)
		return c.with("HUSHRUN_BACKEND=git")
	}
	return c
}

func (w *world) setDown(down bool) {
	switch {
	case down == w.down || w.backend == "local":
		return
	case w.backend == "git" && down:
		st.Check(w.t, os.Rename(w.origin, w.origin+".away"))
	case w.backend == "git":
		st.Check(w.t, os.Rename(w.origin+".away", w.origin))
	case down:
		st.Check(w.t, w.stop(syscall.SIGTERM))
	default:
		w.start()
	}
	w.down = down
}

func (w *world) step(step int) {
	w.setDown(w.random.IntN(8) == 0 && step < *modelSteps-1)
	call := run{code: step / 12, zone: []string{"UTC", "UTC", "Asia/Tokyo"}[w.random.IntN(3)], machine: w.random.IntN(3)}
	call.inCI = call.machine == 2
	call.failed = w.random.IntN(5) == 0
	call.old = *modelOld != "" && w.random.IntN(3) == 0 && !reusesOnlyCI(call.code)
	program := harness.Binary("hushrun")
	if call.old {
		program = *modelOld
	}
	var c machine
	if call.inCI {
		c = w.join(w.job(nil)).with(fmt.Sprint("GITHUB_RUN_ID=", step+1))
	} else {
		c = w.laptops[call.machine]
	}
	config := fmt.Sprintf("# version %d\nversion: 1\nrepository: %s\nbackend: %s/o/acme\n", call.code, st.Repository, w.process.origin)
	if reusesOnlyCI(call.code) {
		config += "ci_reuses: ci\n"
	}
	c.write("hushrun.yaml", config)
	if !call.inCI {
		w.sync(c, program, call.machine)
	}

	args := []string{"run", "test", "--", "sh", "test.sh"}
	if call.failed {
		args = slices.Insert(args, 1, "--force")
		c = c.with("CHECK_EXIT=1")
	}
	out, _ := c.with("ZONE="+call.zone).command(program, args...).CombinedOutput()
	if !strings.Contains(string(out), harness.Marker) {
		w.skips++
		if !w.allows(call) {
			past := slices.DeleteFunc(w.history, func(past run) bool { return past.code != call.code })
			w.t.Fatalf("step %d: %+v skipped after %+v:\n%s", step, call, past, out)
		}
		return
	}
	call.shared = w.backend == "local" || call.inCI && !w.down
	w.history = append(w.history, call)
	if !call.inCI {
		w.sync(c, program, call.machine)
	}
}

// allows applies the model. While the shared store is down, a job skips nothing and a laptop is sure only of its own failures.
func (w *world) allows(call run) bool {
	history := slices.Clone(w.history)
	for i := range history {
		history[i].shared = history[i].shared && !w.down
	}
	return call.maySkip(history) && (!w.down || !call.inCI)
}

// sync goes through the version at hand, so each version has to deliver the failures that the other left.
func (w *world) sync(c machine, program string, laptop int) {
	if w.backend == "local" || c.command(program, "sync").Run() != nil {
		return
	}
	for i := range w.history {
		w.history[i].shared = w.history[i].shared || w.history[i].machine == laptop
	}
}
