package local

import (
	"bytes"
	"encoding/json"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// A repository's journal is two files, the older replaced when the newer is full.
const (
	bytesPerJournal = 1 << 20
	journalFiles    = 256
	journalBytes    = 32 << 20
)

// Event is one call of a check on this machine, as `stats` and `why` need it.
// No skip ever rests on one.
type Event struct {
	At   time.Time `json:"at"`
	Name string    `json:"name"`
	Key  check.Key `json:"key"`
	Kind EventKind `json:"kind"`
	// Duration is how long the run took or, for a skip, how long the pass did.
	Duration time.Duration `json:"durationNs"`
	// Flaky marks a failure on code that had passed, or a pass on code that had failed.
	Flaky bool `json:"flaky,omitempty"`
	// WouldSkip marks a run that only shadow mode kept from being skipped.
	WouldSkip bool `json:"wouldSkip,omitempty"`
	// ForCI marks a skip of a command that ready had asked for.
	ForCI   bool          `json:"forCI,omitempty"`
	Nesting check.Nesting `json:"nesting,omitempty"`
	Call    *Call         `json:"call,omitempty"`
	// Parts is set for a run that reused some.
	Parts *Parts `json:"parts,omitempty"`
	// Tree is the id of the whole working tree, for a pass.
	Tree string `json:"tree,omitempty"`
	// The rest is for `log`. For a skip, Log and NoLog are those of the pass, which PassedBy recorded.
	Checkout string      `json:"checkout,omitempty"`
	ExitCode int         `json:"exitCode,omitempty"`
	Log      check.Blob  `json:"log,omitzero"`
	NoLog    check.NoLog `json:"noLog,omitempty"`
	PassedBy string      `json:"passedBy,omitempty"`
}

// Parts counts the parts of a run, and the time that reusing some has saved.
type Parts struct {
	Ran    int           `json:"ran"`
	Reused int           `json:"reused"`
	Saved  time.Duration `json:"savedNs"`
}

// Call is enough of a call to make its key again, without its words, which may hold secrets.
type Call struct {
	Spec check.Spec `json:"spec"`
	// Scope is the value of --scope.
	Scope string `json:"scope,omitempty"`
	// Program and NeverSkips are what its words showed.
	Program    string `json:"program"`
	NeverSkips string `json:"neverSkips,omitempty"`
}

// EventKind is what came of a call.
type EventKind string

// The kinds of event.
const (
	Skipped    EventKind = "skipped"
	Passed     EventKind = "passed"
	Failed     EventKind = "failed"
	Unrecorded EventKind = "unrecorded"
)

// Log adds an event to the repository's journal, if it can.
func (s *Store) Log(event Event) {
	dir := s.dir.Sub("journals")
	file, err := dir.OpenFile(s.repository, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return
	}
	line, _ := json.Marshal(event)
	_, _ = file.Write(append(line, '\n'))
	info, err := file.Stat()
	_ = file.Close()
	switch {
	case err != nil:
	case info.Size() > bytesPerJournal:
		_ = os.Rename(dir.Path(s.repository), dir.Path(s.repository+".old"))
	case info.Size() == int64(len(line)+1):
		dir.Trim(journalFiles, journalBytes)
	}
}

// Events returns the repository's journal, oldest first.
func (s *Store) Events() (events []Event) {
	for _, name := range []string{s.repository + ".old", s.repository} {
		data, _ := readFile(s.dir.Sub("journals").Path(name), 4*bytesPerJournal)
		for line := range bytes.Lines(data) {
			var event Event
			if json.Unmarshal(line, &event) == nil {
				events = append(events, event)
			}
		}
	}
	return events
}
