package remote

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
)

// The bounds of the outbox. The oldest goes first, so no pass outstays a later failure.
const (
	maxWaiting      = 200
	maxWaitingBytes = 2 << 20
	// maxOutboxes bounds the credentials and repositories with an outbox. A CI
	// runner that is kept has one for each job.
	maxOutboxes = 100
)

// outbox holds what one credential couldn't deliver, a file for each. It needs
// no lock: the server takes a second copy for the first.
type outbox struct{ dir cache.Dir }

// letter is a file of the outbox.
type letter[T any] struct {
	path  string
	value T
}

func (o outbox) results() []letter[api.Submission] {
	return read[api.Submission](o.dir.Sub("results"), maxWaiting)
}

func (o outbox) skips() []letter[api.Skip] { return read[api.Skip](o.dir.Sub("skips"), api.MaxSkips) }

func (o outbox) keepResult(s api.Submission) { o.keep("results", s.Result.ID, s) }

func (o outbox) keepSkip(s api.Skip) { o.keep("skips", s.ID, s) }

// keep does what it can. Without a cache, the result just isn't shared.
func (o outbox) keep(kind, id string, value any) {
	_, wasAbsent := os.Stat(string(o.dir))
	text, err := json.Marshal(value)
	dir := o.dir.Sub(kind)
	if err != nil || dir.WriteFile(fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), cache.Name(id)), text) != nil {
		return
	}
	dir.Trim(maxWaiting, maxWaitingBytes)
	if wasAbsent != nil {
		cache.Dir(filepath.Dir(string(o.dir))).Trim(maxOutboxes, maxOutboxes*maxWaitingBytes)
	}
}

// read returns up to limit letters, oldest first.
func read[T any](dir cache.Dir, limit int) (letters []letter[T]) {
	entries, _ := os.ReadDir(string(dir)) // usually there is no folder
	for _, entry := range entries {
		l := letter[T]{path: dir.Path(entry.Name())}
		if filepath.Ext(l.path) != ".json" || len(letters) == limit {
			continue
		}
		if text, err := os.ReadFile(l.path); err == nil && json.Unmarshal(text, &l.value) == nil {
			letters = append(letters, l)
		} else {
			discard(l)
		}
	}
	return letters
}

func discard[T any](letters ...letter[T]) {
	for _, l := range letters {
		_ = os.Remove(l.path) // if it stays, it is sent again
	}
}

func values[T any](letters []letter[T]) (list []T) {
	for _, l := range letters {
		list = append(list, l.value)
	}
	return list
}
