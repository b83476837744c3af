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
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// refPrefix holds this format's segments.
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
	// fetchedAt is zero while parts is only this machine's copy.
	fetchedAt time.Time
	// seenAliases have been aliases for at least listingSpan.
	seenAliases []string
}

func (s *Store) withRemote(ctx context.Context, do func(*exchange) error) error {
	ctx, resume := proc.PutOffSignals(ctx) // a signal doesn't reach git, which has a session of its own
	defer resume()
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
	return do(&exchange{Store: s, ctx: ctx, sidecar: sidecar, seenAliases: s.oldAliases()})
}

// fetch replaces the copy with what the remote has now.
func (x *exchange) fetch() error {
	refs, err := x.list()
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
	first := map[string]bool{}
	distinct := slices.DeleteFunc(slices.Clone(refs), func(ref git.SidecarRef) (alias bool) {
		alias, first[ref.ID] = first[ref.ID], true
		return alias
	})
	files, err := x.sidecar.Read(x.ctx, distinct, maxSegment, maxTotal)
	if err != nil {
		return err
	}
	x.parts = make(remoteCopy, len(refs))
	for i, ref := range refs {
		x.parts[i].SidecarRef = ref
		// Asking for one key checks all, and keeps next to nothing.
		if at := slices.Index(distinct, ref); at >= 0 && new(segment).absorb(files[at], shortKey{}) == nil {
			x.parts[i].data = files[at]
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
	if x.fetchedAt.IsZero() {
		if x.parts, err = readCopy(x.copyPath()); err != nil {
			return err
		}
	}
	if len(x.parts) >= pushLimit && x.tidy() != nil {
		return errCannotFold
	}
	for len(letters) > 0 {
		batch, outputs := x.attachments(nextBatch(letters))
		if err := x.send(batch, git.SidecarPush{Name: newName(x.parts.nextRank()), File: segmentOf(batch), Attach: outputs}); err != nil {
			return err
		}
		letters = letters[len(batch):]
	}
	// The results are delivered. If another writer folds first, or the remote
	// refuses, the next writer sees to it.
	_ = x.tidy()
	return x.forgetSent()
}

// nextBatch returns the first letters that fit in one segment.
func nextBatch(letters []letter) []letter {
	for len(letters) > 1 && len(segmentOf(letters)) > maxSegment {
		letters = letters[:len(letters)/2]
	}
	return letters
}

func segmentOf(letters []letter) []byte {
	var batch segment
	for _, l := range letters {
		batch.entries = append(batch.entries, l.entry)
	}
	return batch.encode()
}

func (x *exchange) send(letters []letter, change git.SidecarPush) error {
	if err := x.push(change); err != nil {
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

// push makes a change on the remote, and then in the copy.
func (x *exchange) push(change git.SidecarPush) error {
	ref, err := x.sidecar.Push(x.ctx, change)
	if err != nil {
		return err
	}
	x.parts = slices.DeleteFunc(x.parts, func(p part) bool {
		return slices.Contains(change.Move, p.SidecarRef) || slices.Contains(change.Delete, p.SidecarRef)
	})
	names := []string{ref.Name}
	for _, moved := range change.Move {
		names = append(names, moved.Name)
	}
	slices.Sort(names)
	for _, name := range names {
		x.parts, change.File = append(x.parts, part{git.SidecarRef{Name: name, ID: ref.ID}, change.File}), nil
	}
	return x.parts.write(x.copyPath())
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
