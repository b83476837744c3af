package local

import (
	"encoding/json"
	"os"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	noteFiles = 256
	noteBytes = 4 << 20
)

// Note is what this machine has learned of a key from a run that left no result.
type Note struct {
	// Unmet says why the machine didn't meet the check's rule.
	Unmet string `json:"unmet,omitempty"`
	// Unrecorded says why a run that passed wasn't recorded.
	Unrecorded string `json:"unrecorded,omitempty"`
	// Touched is a digest of the paths that the run wrote again with the same bytes.
	Touched string `json:"touched,omitempty"`
	// FailedAt is where it failed in a way that casts doubt on any pass, as while files changed.
	FailedAt *check.Place `json:"failedAt,omitempty"`
	// ReadsRefs says that it read the refs that git gave a hook.
	ReadsRefs bool `json:"readsRefs,omitempty"`
	// LeavesInput says that it passed in a hook without reading what stdin held.
	LeavesInput bool `json:"leavesInput,omitempty"`
}

// Note returns the note on a key. It is zero if there is none.
func (s *Store) Note(key check.Key) (note Note) {
	data, _ := readFile(s.dir.Sub("notes").Path(key.String()), noteBytes)
	if len(data) > 0 && json.Unmarshal(data, &note) != nil {
		return Note{}
	}
	return note
}

// SetNote replaces the note on a key. The zero Note removes it.
func (s *Store) SetNote(key check.Key, note Note) error {
	dir := s.dir.Sub("notes")
	if note == (Note{}) {
		_ = os.Remove(dir.Path(key.String()))
		return nil
	}
	data, _ := json.Marshal(note)
	defer dir.Trim(noteFiles, noteBytes)
	return dir.WriteFile(key.String(), data)
}
