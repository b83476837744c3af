package suite

import (
	"fmt"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/command/why"
)

// total adds up one contestant's runs.
type total struct{ wall, cpu time.Duration }

func (t *total) add(r run) {
	t.wall += r.wall
	t.cpu += r.cpu
}

func (t total) beside(bare total) string {
	saved := func(took, bare time.Duration) float64 { return 100 * (1 - took.Seconds()/bare.Seconds()) }
	return fmt.Sprintf("%7.1fs, saving %3.0f%%; CPU %7.1fs, saving %3.0f%%",
		t.wall.Seconds(), saved(t.wall, bare.wall), t.cpu.Seconds(), saved(t.cpu, bare.cpu))
}

// replay runs the suite at consecutive commits of the first-parent history. The one before them only warms the caches.
func (s *suite) replay(last string, commits int, fresh, withBare bool) {
	history := strings.Fields(s.git("rev-list", "--first-parent", "--reverse", "-n", fmt.Sprint(commits+1), last))
	var bareTotal, ownTotal, rivalTotal total
	var leftOut float64
	missed := 0
	for i, commit := range history {
		s.checkOut(commit, fresh)
		s.runInstall()
		plan := s.plan()
		var bare, own, rival run
		bareFirst := withBare && i%2 == 0 // in turns, since the first warms the disk for the second
		if bareFirst {
			bare = s.runBare()
		}
		own = s.runHushrun()
		if withBare && !bareFirst {
			bare = s.runBare()
		}
		if s.rival != "" {
			rival = s.runRival(history[max(i-1, 0)])
		}

		note := ""
		switch {
		case withBare && own.passed && !bare.passed:
			missed++
			note = "MISSED A FAILURE; "
		case !own.passed:
			note = "fails; "
		case strings.Contains(own.output, "wasn't recorded"), strings.Contains(own.output, "runs whole"):
			note = own.output[strings.LastIndex(own.output, "hushrun: "):]
		}
		fmt.Printf("%.8s  bare %5.1fs  hushrun %5.1fs  %s%s\n", commit, bare.wall.Seconds(), own.wall.Seconds(), note, describe(plan))
		if i > 0 {
			bareTotal.add(bare)
			ownTotal.add(own)
			rivalTotal.add(rival)
			leftOut += shareLeftOut(plan)
		}
	}

	replayed := len(history) - 1
	fmt.Printf("%d commits: %.0f%% of parts left out\n", replayed, 100*leftOut/float64(replayed))
	if !withBare {
		return
	}
	fmt.Printf("bare     %7.1fs; CPU %.1fs\n", bareTotal.wall.Seconds(), bareTotal.cpu.Seconds())
	fmt.Printf("hushrun  %s; failures missed: %d\n", ownTotal.beside(bareTotal), missed)
	if s.rival != "" {
		fmt.Printf("rival    %s\n", rivalTotal.beside(bareTotal))
	}
}

func (s *suite) checkOut(commit string, fresh bool) {
	if fresh { // every file gets a new time, and what earlier runs left is gone
		s.git("rm", "-rqf", ".")
		s.git("clean", "-qfdx", "-e", "node_modules", "-e", ".venv", "-e", "/hushrun.yaml")
	}
	s.git("checkout", "-qf", commit)
}

func shareLeftOut(plan why.Explanation) float64 {
	switch {
	case plan.Skip:
		return 1
	case plan.Parts == nil || len(plan.Parts.Reused) == 0:
		return 0
	}
	return float64(len(plan.Parts.Reused)) / float64(len(plan.Parts.Running)+len(plan.Parts.Reused))
}
