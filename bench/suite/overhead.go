package suite

import (
	"fmt"
	"log"
	"slices"
	"time"
)

// timeWholeRuns compares whole runs that record their parts with the bare command. The first pair only warms the caches.
func (s *suite) timeWholeRuns(pairs int) {
	s.runInstall()
	var bare, own []run
	for range pairs + 1 {
		bare = append(bare, s.runBare())
		own = append(own, s.runHushrun("--force"))
	}
	for _, each := range slices.Concat(bare, own) {
		if !each.passed {
			log.Panicf("the suite must pass:\n%s", each.output)
		}
	}
	compare := func(name string, measure func(run) time.Duration) {
		without := median(bare[1:], measure).Seconds()
		with := median(own[1:], measure).Seconds()
		fmt.Printf("%-4s bare %.2fs, hushrun %.2fs: %+.1f%%\n", name, without, with, 100*(with/without-1))
	}
	compare("wall", func(r run) time.Duration { return r.wall })
	compare("CPU", func(r run) time.Duration { return r.cpu })
}

func median(runs []run, measure func(run) time.Duration) time.Duration {
	var times []time.Duration
	for _, each := range runs {
		times = append(times, measure(each))
	}
	slices.Sort(times)
	return times[len(times)/2]
}
