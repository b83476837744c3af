package gitref

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	// baseBudget bounds the base as git sends it, compressed. With the
	// segments that wait to be folded into it, a whole fetch is under 700 KB.
	baseBudget   = 500_000
	recentBudget = 50_000

	// maxKept bounds the results of whole keys, which every lookup reads past.
	maxKept = 5000
	// maxFailures bounds the failures that outlive their keys' passes.
	maxFailures = 1500
	// busyKey is the number of results past which a key keeps only the newest
	// of those that say the same thing.
	busyKey = 64

	retention = check.DefaultMaxAge
)

// compact returns the newest keys that fit in baseBudget, without what has expired.
// Passes give way first, so that large conditions push out no failure.
func (s segment) compact(now time.Time) segment {
	p := pruner{
		histories: s.shedOutputs().histories(), horizon: s.horizon,
		passCutoff: cutoff(now), settled: min(clamp(now.Unix()), medianTime(s.entries)),
	}
	links := newestLinks(s.links, now)
	limit := maxKept
	failureRoom := maxFailures
	for {
		kept := p.keep(limit, failureRoom)
		kept.pieces = s.pieces
		kept.links = links
		data := kept.encode()
		over := max(float64(wireSize(data))/baseBudget, float64(len(data))/maxSegment)
		if over <= 1 {
			return kept
		}
		shrink := func(n int) int { return int(float64(min(n, len(kept.entries))) / over * 0.98) }
		switch {
		case limit > 0:
			limit = shrink(limit)
		case len(links) > 0:
			links = nil
		default:
			failureRoom = shrink(failureRoom)
		}
	}
}

// cutoff is the time before which a pass has expired.
func cutoff(now time.Time) uint32 { return clamp(now.Add(-retention).Unix()) }

func medianTime(entries []entry) uint32 {
	if len(entries) == 0 {
		return 0
	}
	times := make([]uint32, len(entries))
	for i, e := range entries {
		times[i] = e.at
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}

func wireSize(data []byte) int {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data) // a bytes.Buffer doesn't fail
	_ = w.Close()
	return out.Len()
}

type pruner struct {
	histories  [][]entry
	horizon    uint32
	passCutoff uint32
	// settled is a time that this machine and half of the results agree has
	// come. It caps the horizon, which one wrong clock could put out of reach.
	settled uint32
}

// keep returns the newest keys whole, up to limit entries. Of the other keys it
// keeps the failures that still stand, so that an older pass in some machine's
// own store doesn't come back to life. Those go for want of room only, never by
// a clock.
func (p pruner) keep(limit, failureRoom int) segment {
	out := segment{horizon: p.horizon}
	room := limit
	var kept [][]entry
	for _, history := range slices.Backward(p.histories) {
		history = thin(history)
		// A key of more than an eighth of the room would push out too many others.
		if len(history) <= min(room, limit/8) && slices.ContainsFunc(history, p.livePass) {
			kept = append(kept, history)
			room -= len(history)
			continue
		}
		var failures []entry
		for _, failure := range uncleared(history) {
			if failureRoom > 0 {
				failures = append(failures, failure)
				failureRoom--
			} else {
				out.horizon = max(out.horizon, min(failure.at, p.settled))
			}
		}
		kept = append(kept, failures)
	}
	slices.Reverse(kept)
	out.entries = slices.Concat(kept...)
	return out
}

func (p pruner) livePass(e entry) bool { return !e.failed && e.at >= p.passCutoff }

// uncleared returns the failures that may still stand for someone. A pass
// in pieces has conditions, so it doesn't show that a failure is over for everyone.
func uncleared(history []entry) []entry {
	if failureTags(history) == nil {
		return nil
	}
	var failures []entry
	passedLater := map[check.Place]bool{}
	for _, e := range slices.Backward(history) {
		d, err := segment{}.details(e)
		switch {
		case !e.failed && err == nil:
			passedLater[d.Place] = true
			passedLater[check.Place{}] = true
		case e.failed && (err != nil || !passedLater[d.Place]):
			failures = append(failures, e)
		}
	}
	slices.Reverse(failures)
	return failures
}

// thin drops the results of a busy key that a later one repeats. Passes on other conditions stay.
func thin(history []entry) []entry {
	if len(history) <= busyKey {
		return history
	}
	type statement struct {
		failed  bool
		details string
	}
	var kept []entry
	said := map[statement]bool{}
	for _, e := range slices.Backward(history) {
		_, bare := e.outputs()
		s := statement{e.failed, string(bare.details)}
		if keys, _ := e.pieceKeys(); keys != nil {
			s.details = fmt.Sprint(keys) // the rest is the counts and times of its parts
		}
		if !said[s] {
			said[s] = true
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	return kept
}

// hasExpiredKey reports whether some key has passes, and only expired ones.
func (s segment) hasExpiredKey(now time.Time) bool {
	newest := map[shortKey]uint32{}
	for _, e := range s.entries {
		if !e.failed {
			newest[e.key] = max(newest[e.key], e.at)
		}
	}
	for _, at := range newest {
		if at < cutoff(now) {
			return true
		}
	}
	return false
}
