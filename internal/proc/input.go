package proc

import (
	"bytes"
	"os"
	"slices"
	"time"
)

// Input is the state of stdin. A check that is given input vouches for that
// input alone, which is in no key.
type Input struct {
	waiting int64 // bytes in a pipe, or the size of a file
	offset  int64 // how far a file has been read
	open    bool  // a pipe that somebody may still write to
	given   bool
}

const peekSize = 4096

// ReadInput looks at stdin, and takes nothing from it.
func ReadInput() Input {
	in := stdinState()
	// In `producer | hushrun run`, the producer may not have written yet. sleep
	// never will; give the shell a moment to have started it.
	for wait := time.Millisecond; in.open && in.waiting == 0; wait *= 2 {
		if name := producer(); name == "" || name == "sleep" || name == "tail" {
			in = stdinState() // it may have written and gone just now
			break
		}
		if wait > 100*time.Millisecond {
			in.given = true
			break
		}
		time.Sleep(wait)
		in = stdinState()
	}
	in.given = in.given || in.waiting > 0 && (!inGitHook() || !holdsRefs())
	return in
}

// Settled returns the state of stdin once an empty pipe has had a moment to
// close. A parent with no input to give closes its end just after it starts
// this process, which would otherwise look like input that ended during the run.
func (in Input) Settled() Input {
	const moment = 20 * time.Millisecond
	for deadline := time.Now().Add(moment); in.open && in.waiting == 0 && !in.given && time.Now().Before(deadline); {
		if stdinState() != in {
			return ReadInput()
		}
		time.Sleep(time.Millisecond)
	}
	return in
}

// Given reports whether stdin holds input for the check. The refs that git
// gives a hook don't count: they are for the hook, whose checks leave them unread.
func (in Input) Given() bool { return in.given }

// HoldsRefs reports whether stdin holds a git hook's refs.
func (in Input) HoldsRefs() bool { return !in.given && in.waiting > 0 }

// Changed reports whether stdin has been read, written or closed since ReadInput.
func (in Input) Changed() bool {
	now := stdinState()
	return now.waiting != in.waiting || now.offset != in.offset || in.open && !now.open && !inGitHook()
}

func inGitHook() bool {
	return slices.ContainsFunc([]string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_EXEC_PATH"}, func(name string) bool {
		return os.Getenv(name) != ""
	})
}

// holdsRefs tells git's lines from what a hook pipes into a check. Where stdin
// can't be peeked at, a hook's is taken to be git's.
func holdsRefs() bool {
	waiting, ok := peekStdin()
	if !ok {
		return true
	}
	line, _, _ := bytes.Cut(waiting, []byte("\n"))
	words := bytes.Fields(line)
	return len(words) >= 2 && len(words) <= 4 && slices.ContainsFunc(words[:2], func(word []byte) bool {
		return bytes.HasPrefix(word, []byte("refs/")) || len(word) >= 40 && len(bytes.Trim(word, "0123456789abcdef")) == 0
	})
}
