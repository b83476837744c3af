package gitref

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/outbox"
)

// own is a result recorded on this machine, whole.
type own struct {
	Result check.Result `json:"result"`
	Seen   []byte       `json:"seen,omitempty"` // as in entry
}

// letter is a result in the outbox, and the form in which it travels.
type letter struct {
	outbox.Letter
	// segment holds one entry, and all that goes with it.
	segment segment
}

// letters returns what waits: for the given keys, or for all if there are none.
func (s *Store) letters(keys ...check.Key) ([]letter, error) {
	waiting, err := s.outbox.Letters(keys...)
	var letters []letter
	for _, l := range waiting {
		var whole own
		_ = json.Unmarshal(l.Text, &whole) // a failure may have no text, and has seen nothing
		packed, err := pack(l.Result, whole.Seen)
		if err != nil {
			l.Remove()
			continue
		}
		letters = append(letters, letter{l, packed})
	}
	return letters, err
}

func (s *Store) enqueue(result check.Result) error {
	packed, err := pack(result, nil)
	if err != nil {
		return err
	}
	// Where nothing can be read, a pass has seen no failure, which is the safe side.
	known, _, _ := s.known(result.Key)
	if slices.ContainsFunc(known.entries, packed.entries[0].sameResult) {
		return nil
	}
	whole := own{Result: result}
	if result.Outcome == check.Passed {
		whole.Seen = failureTags(known.entries)
	}
	_, err = s.outbox.Add(result, appendJSON(nil, whole))
	return err
}

// label names a result among those that were sent.
func (e entry) label() string {
	outcome := check.Passed
	if e.failed {
		outcome = check.Failed
	}
	return fmt.Sprintf("%x-%x-%s", e.key, e.tag, outcome)
}

// markSent moves a letter out of the outbox. Its whole form is kept while the remote has it.
func (s *Store) markSent(l letter) {
	_ = s.sentDir().WriteFile(l.segment.entries[0].label(), l.Text) // otherwise it comes back as someone else's would
	l.Remove()
}

// ownResult returns the whole form of a result that was recorded on this machine.
func (s *Store) ownResult(e entry, key check.Key, waiting []letter) (check.Result, bool) {
	for _, l := range waiting {
		if l.segment.entries[0].sameResult(e) && l.Result.Key == key {
			return l.Result, true
		}
	}
	var sent own
	text, _ := os.ReadFile(s.sentDir().Path(e.label()))
	err := json.Unmarshal(text, &sent)
	return sent.Result, err == nil && sent.Result.Key == key
}

// forgetSent removes the whole form of the results that the remote has dropped.
func (x *exchange) forgetSent() {
	all, err := x.refs.merged()
	if err != nil {
		return
	}
	live := make(map[string]bool, len(all.entries))
	for _, e := range all.entries {
		live[e.label()] = true
	}
	files, _ := os.ReadDir(string(x.sentDir()))
	for _, file := range files {
		if !live[file.Name()] {
			_ = os.Remove(x.sentDir().Path(file.Name()))
		}
	}
}
