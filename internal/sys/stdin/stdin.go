// Package stdin tells what the standard input holds, and takes nothing from it.
package stdin

import (
	"bytes"
	"os"
	"slices"
	"time"
)

// State is what stdin holds. A check that is given input vouches for that
// input alone, which is in no key.
type State struct {
	waiting int64 // bytes in a pipe, or the size of a file
	offset  int64 // how far a file has been read
	open    bool  // a pipe that somebody may still write to
	given   bool
	unseen  bool // it is taken for a hook's refs, and may be something else
}

const peekSize = 4096

// Look returns the state of stdin.
func Look() State {
	in := currentState()
	// In `producer | hushrun run`, the producer may not have written yet.
	// It gets a moment to write, to end, or to turn out to be sleep.
	for wait := time.Millisecond; in.open && in.waiting == 0; wait *= 2 {
		if !hasProducer() {
			in = currentState() // it may have written and gone just now
			break
		}
		if wait > 100*time.Millisecond {
			in.given = true
			break
		}
		time.Sleep(wait)
		in = currentState()
	}
	switch {
	case in.given || in.waiting == 0:
	case !inGitHook():
		in.given = true
	default:
		start, seen := peek()
		in.given = seen && !areRefs(start)
		in.unseen = !seen
	}
	return in
}

// Settled returns the state of stdin once an empty pipe has had a moment to
// close. A parent with no input to give closes its end just after it starts
// this process, which would otherwise look like input that ended during the run.
func (in State) Settled() State {
	const moment = 20 * time.Millisecond
	deadline := time.Now().Add(moment)
	for in.open && in.waiting == 0 && !in.given && time.Now().Before(deadline) {
		if currentState() != in {
			return Look()
		}
		time.Sleep(time.Millisecond)
	}
	return in
}

// Given reports whether stdin holds input for the check. The refs that git
// gives a hook don't count: they are for the hook, whose checks leave them unread.
func (in State) Given() bool { return in.given }

// HoldsRefs reports whether stdin holds a git hook's refs.
func (in State) HoldsRefs() bool { return !in.given && in.waiting > 0 }

// Unseen reports whether what HoldsRefs takes for refs couldn't be looked at, as in a pipe on macOS.
func (in State) Unseen() bool { return in.unseen }

// Changed reports whether stdin has been read, written or closed since Look.
func (in State) Changed() bool {
	now := currentState()
	return now.waiting != in.waiting || now.offset != in.offset || in.open && !now.open && !inGitHook()
}

func inGitHook() bool {
	return slices.ContainsFunc([]string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_EXEC_PATH"}, func(name string) bool {
		return os.Getenv(name) != ""
	})
}

// areRefs tells git's lines from what a hook pipes into a check.
func areRefs(waiting []byte) bool {
	line, _, _ := bytes.Cut(waiting, []byte("\n"))
	words := bytes.Fields(line)
	return len(words) >= 2 && len(words) <= 4 && slices.ContainsFunc(words[:2], func(word []byte) bool {
		return bytes.HasPrefix(word, []byte("refs/")) || len(word) >= 40 && len(bytes.Trim(word, "0123456789abcdef")) == 0
	})
}
