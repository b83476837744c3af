package gitref

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hushrun/hushrun/internal/store"
)

// This file is what a laptop does by itself: fetch before a run, and push after one.

const (
	// refreshTimeout is the longest that a check waits for a fetch.
	refreshTimeout = 3 * time.Second
	// staleAfter is the age at which a copy is fetched again for any code.
	staleAfter = time.Hour
	// After a fetch that took over slowFetch, the next waits pauseFactor times as long. That keeps fetching under 4% of the time.
	slowFetch   = time.Second
	pauseFactor = 30

	// pushSpacing keeps one machine to the six pushes a minute that GitHub recommends.
	// After a pause, the first pushBurst go at once.
	pushSpacing = 10 * time.Second
	pushBurst   = 4
	// retryAfter is how long what a push has left behind waits, unless a new result comes.
	retryAfter = 5 * time.Minute
)

// attempt is the last fetch, or the last push in the background.
type attempt struct {
	At      time.Time             `json:"at"`
	Took    time.Duration         `json:"tookNs,omitempty"`
	Trouble *store.NotSharedError `json:"trouble,omitempty"`
	// NextTurn is when the push after this one may begin.
	NextTurn time.Time `json:"nextTurn,omitzero"`
}

const (
	lastFetch = "last-fetch"
	lastPush  = "last-push"
)

func (s *Store) last(name string) (a attempt) {
	text, _ := os.ReadFile(s.dir.Path(name))
	_ = json.Unmarshal(text, &a) // without one, the next attempt comes at once
	return a
}

func (s *Store) note(name string, a attempt) { _ = writeWhole(s.dir.Path(name), appendJSON(nil, a)) }

func (a attempt) age() time.Duration { return time.Since(a.At).Abs() }

// Refresh fetches if the copy may lack a pass for the code that a check is about
// to run on, and reports whether there may be news. published says whether that
// code is a commit which others have. A remote that doesn't answer is no error: the check runs.
func (s *Store) Refresh(ctx context.Context, published func() bool) bool {
	last := s.last(lastFetch)
	switch {
	case last.age() > staleAfter, s.gotCodeSince(last.At):
	case last.Took > slowFetch && last.age() < pauseFactor*last.Took, !published():
		return false
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(refreshTimeout, s.timeout))
	defer cancel()
	// Another process that has the remote begins with a fetch. Its push isn't waited for.
	for s.isLocked() && ctx.Err() == nil {
		if s.last(lastFetch).age() < s.timeout {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	err := s.withRemote(ctx, func(x *exchange) error {
		if s.last(lastFetch).At.After(start) {
			return nil
		}
		return x.fetch()
	})
	if err != nil {
		s.note(lastFetch, attempt{At: time.Now(), Took: time.Since(start)})
	}
	return err == nil
}

// gotCodeSince reports whether git has fetched into this clone since then.
func (s *Store) gotCodeSince(then time.Time) bool {
	info, err := os.Stat(filepath.Join(s.repo.GitDir, "FETCH_HEAD"))
	// A file's time comes from a clock that may lag by a tick.
	return err == nil && info.ModTime().Add(10*time.Millisecond).After(then)
}

func (s *Store) isLocked() bool {
	lock := flock.New(s.dir.Path("lock"))
	defer lock.Close()
	locked, err := lock.TryLock()
	return err == nil && !locked
}

// Waiting reports whether any result waits to be pushed.
func (s *Store) Waiting() bool { return !s.outbox.IsEmpty() }

// Overdue reports whether results wait that no push has tried lately.
func (s *Store) Overdue() bool { return s.Waiting() && s.last(lastPush).age() > retryAfter }

// Trouble returns why the last push in the background failed, or nil if it didn't or a sync has worked since.
func (s *Store) Trouble() *store.NotSharedError { return s.last(lastPush).Trouble }

// SyncInTurn is Sync for a process in the background. It waits for this machine's
// next turn, so that the results of several checks go together. It does nothing
// if another process is waiting already, and ends as soon as nothing is left to push.
func (s *Store) SyncInTurn(ctx context.Context) error {
	removeIfFolder(s.dir.Path("next"))
	next := flock.New(s.dir.Path("next"))
	defer next.Close()
	if locked, err := next.TryLock(); !locked {
		return err
	}
	turn := s.nextTurn()
	for s.Waiting() && time.Now().Before(turn) {
		time.Sleep(50 * time.Millisecond)
	}
	if s.Waiting() {
		s.note(lastPush, attempt{At: time.Now(), Trouble: s.Trouble(), NextTurn: turn.Add(pushSpacing)})
	}
	// The outbox is read again, since a result that came just now found this process waiting, and counts on it.
	if err := next.Unlock(); err != nil || !s.Waiting() {
		return err
	}
	err := s.Sync(ctx)
	if trouble, ok := errors.AsType[*store.NotSharedError](err); ok && s.Waiting() {
		s.noteTrouble(trouble)
	}
	return err
}

// nextTurn lies in the past by as many turns as are left of a burst. No change of the clock puts it off for more than one turn.
func (s *Store) nextTurn() time.Time {
	wait := time.Until(s.last(lastPush).NextTurn)
	return time.Now().Add(min(max(wait, -(pushBurst-1)*pushSpacing), pushSpacing))
}

// noteTrouble sets what Trouble returns.
func (s *Store) noteTrouble(trouble *store.NotSharedError) {
	if last := s.last(lastPush); last.Trouble != trouble {
		last.Trouble = trouble
		s.note(lastPush, last)
	}
}
