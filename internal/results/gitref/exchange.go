package gitref

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hushrun/hushrun/internal/git"
)

// refPrefix holds this format's segments. The rest of refs/hushrun/ is never
// fetched or changed, and is free for other formats and for larger content.
const refPrefix = "refs/hushrun/v1/"

// What a reader takes from the remote.
const (
	maxSegment = 1 << 20
	maxTotal   = 4 << 20
	maxRefs    = 2000
)

const (
	// foldAt is the number of refs at which a writer folds them.
	foldAt = 16
	// pushLimit stops writers where folding never succeeds, well before
	// readers would refuse the remote.
	pushLimit = 1000
	// expirySlack keeps writers from rewriting the base for each pass that expires.
	expirySlack = 24 * time.Hour
)

var errCannotFold = errors.New("too many refs wait under " + refPrefix)

// exchange is one turn with the remote, under one deadline. It holds the lock
// on the sidecar and the copy; lookups and records need no lock.
type exchange struct {
	*Store
	ctx     context.Context
	sidecar *git.Sidecar
	parts   remoteCopy
	fetched bool
}

func (s *Store) withRemote(ctx context.Context, do func(*exchange) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	sidecar, err := s.repo.Sidecar(ctx, git.SidecarOptions{Dir: filepath.Join(s.dir, "sidecar"), Prefix: refPrefix, Unattended: s.job != ""})
	if err != nil {
		return err
	}
	return do(&exchange{Store: s, ctx: ctx, sidecar: sidecar})
}

// fetch replaces the copy with what the remote has now.
func (x *exchange) fetch() error {
	refs, err := x.sidecar.Fetch(x.ctx)
	if err != nil {
		return err
	}
	refs = slices.DeleteFunc(refs, func(ref git.SidecarRef) bool {
		_, ok := rankOf(ref.Name)
		return !ok
	})
	if len(refs) > maxRefs {
		return git.ErrSidecarFull
	}
	files, err := x.sidecar.Read(x.ctx, refs, maxSegment, maxTotal)
	if err != nil {
		return err
	}
	x.parts, x.fetched = make(remoteCopy, len(refs)), true
	for i, file := range files {
		x.parts[i].SidecarRef = refs[i]
		if new(segment).absorb(file, shortKey{}) == nil { // asking for one key checks all, and keeps next to nothing
			x.parts[i].data = file
		}
	}
	return x.parts.write(x.copyPath())
}

// deliver pushes the outbox, and then tidies the remote.
func (x *exchange) deliver() error {
	letters, err := x.outbox.letters()
	if err != nil || len(letters) == 0 {
		return err
	}
	if !x.fetched {
		if x.parts, err = readCopy(x.copyPath()); err != nil {
			return err
		}
	}
	if len(x.parts) >= pushLimit && x.tidy() != nil {
		return errCannotFold
	}
	for len(letters) > 0 {
		batch, data := nextBatch(letters)
		if err := x.send(batch, data); err != nil {
			return err
		}
		letters = letters[len(batch):]
	}
	// The results are delivered. If another writer folds first, or the remote
	// refuses, the next writer sees to it.
	_ = x.tidy()
	return x.forgetSent()
}

// nextBatch returns the first letters that fit in one segment, and that segment.
func nextBatch(letters []letter) ([]letter, []byte) {
	for ; ; letters = letters[:len(letters)/2] {
		var batch segment
		for _, l := range letters {
			batch.entries = append(batch.entries, l.entry)
		}
		if data := batch.encode(); len(data) <= maxSegment || len(letters) == 1 {
			return letters, data
		}
	}
}

func (x *exchange) send(letters []letter, data []byte) error {
	if err := x.push(x.parts.nextRank(), data, nil); err != nil {
		return err
	}
	if err := os.MkdirAll(x.sentDir(), 0o700); err != nil {
		return err
	}
	for _, l := range letters {
		// A letter that stays behind is sent again, and readers drop the copy.
		_ = os.Rename(l.path, filepath.Join(x.sentDir(), l.entry.label()))
	}
	return nil
}

// push adds a segment in place of others, on the remote and then in the copy.
func (x *exchange) push(rank int, data []byte, replaced remoteCopy) error {
	old := make([]git.SidecarRef, len(replaced))
	for i, p := range replaced {
		old[i] = p.SidecarRef
	}
	ref, err := x.sidecar.Push(x.ctx, newName(rank), data, old...)
	if err != nil {
		return err
	}
	x.parts = append(slices.DeleteFunc(x.parts, func(p part) bool { return slices.Contains(old, p.SidecarRef) }), part{ref, data})
	return x.parts.write(x.copyPath())
}

// tidy folds segments if there are many, or too large, or expired ones. The
// base is left alone while the others are small together, so that most fetches
// download only those.
func (x *exchange) tidy() error {
	parts := x.parts.readable()
	all, err := parts.merged()
	if err != nil {
		return err
	}
	var recent remoteCopy
	for _, p := range parts {
		if p.rank() > 0 {
			recent = append(recent, p)
		}
	}
	joined, err := recent.merged()
	if err != nil {
		return err
	}
	data := joined.encode()
	rebase := len(data) > maxSegment || wireSize(data) > recentBudget || len(parts)-len(recent) > 1 || all.hasExpiredKey(x.now().Add(-expirySlack))
	switch {
	case !rebase && len(parts) < foldAt:
		return nil
	case !x.fetched: // a job's copy is as old as the job, and others may have folded since
		if err := x.fetch(); err != nil {
			return err
		}
		return x.tidy()
	case rebase:
		return x.push(0, all.compact(x.now()).encode(), parts)
	}
	return x.push(recent[0].rank(), data, recent)
}

// forgetSent removes the whole form of the results that the remote has dropped.
func (x *exchange) forgetSent() error {
	all, err := x.parts.merged()
	if err != nil {
		return err
	}
	live := make(map[string]bool, len(all.entries))
	for _, e := range all.entries {
		live[e.label()] = true
	}
	files, err := os.ReadDir(x.sentDir())
	if err != nil {
		return fmt.Errorf("listing the results sent: %w", err)
	}
	for _, file := range files {
		if !live[file.Name()] {
			_ = os.Remove(filepath.Join(x.sentDir(), file.Name()))
		}
	}
	return nil
}
