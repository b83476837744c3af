package gitref

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/sys/cache"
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
	refs    remoteCopy
	// fetchedAt is zero while refs is only this machine's copy.
	fetchedAt time.Time
	// seenAliases have been aliases for at least listingSpan.
	seenAliases []string
}

func (s *Store) withRemote(ctx context.Context, do func(*exchange) error) error {
	ctx, resume := proc.PutOffSignals(ctx) // a signal doesn't reach git, which has a session of its own
	defer resume()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for _, dir := range []cache.Dir{s.dir.Sub("sidecar"), s.sentDir()} {
		if err := dir.Make(); err != nil {
			return err
		}
	}
	removeIfFolder(s.dir.Path("lock"))
	lock := flock.New(s.dir.Path("lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	sidecar, err := s.repo.Sidecar(ctx, git.SidecarOptions{Dir: s.dir.Path("sidecar"), Prefix: refPrefix, Unattended: s.job != ""})
	if err != nil {
		return err
	}
	return do(&exchange{Store: s, ctx: ctx, sidecar: sidecar, seenAliases: s.oldAliases()})
}

// fetch replaces the copy with what the remote has now.
func (x *exchange) fetch() error {
	start := time.Now()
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
	var distinct []git.SidecarRef
	firstWithID := map[string]int{}
	x.refs = make(remoteCopy, len(refs))
	for i, ref := range refs {
		x.refs[i].SidecarRef = ref
		if _, alias := firstWithID[ref.ID]; !alias {
			firstWithID[ref.ID] = i
			distinct = append(distinct, ref)
		}
	}
	files, err := x.sidecar.Read(x.ctx, distinct, maxSegment, maxTotal)
	if err != nil {
		return err
	}
	for i, file := range files {
		if _, err := decode(file, keySet{}); err == nil {
			x.refs[firstWithID[distinct[i].ID]].data = file
		}
	}
	if err := x.refs.write(x.copyPath()); err != nil {
		return err
	}
	x.note(lastFetch, attempt{At: time.Now(), Took: time.Since(start)})
	if x.job == "" {
		return nil
	}
	return x.markFetched()
}

// deliver pushes the outbox, and then tidies the remote.
func (x *exchange) deliver() error {
	letters, err := x.letters()
	if err != nil || len(letters) == 0 {
		return err
	}
	if x.fetchedAt.IsZero() {
		x.refs, _ = readCopy(x.copyPath()) // a push needs no copy
	}
	if len(x.refs) >= pushLimit && x.tidy() != nil {
		return errCannotFold
	}
	for len(letters) > 0 {
		batch, files := x.attachments(nextBatch(letters))
		if err := x.push(git.SidecarPush{Name: newName(x.refs.nextRank()), File: segmentOf(batch), Attach: files}); err != nil {
			return err
		}
		for _, l := range batch {
			x.markSent(l)
		}
		letters = letters[len(batch):]
	}
	// The results are delivered. If another writer folds first, or the remote
	// refuses, the next writer sees to it.
	_ = x.tidy()
	x.forgetSent()
	x.noteTrouble(nil)
	return nil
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
		batch.join(l.segment)
	}
	return batch.encode()
}

// push makes a change on the remote, and then in the copy.
func (x *exchange) push(change git.SidecarPush) error {
	ref, err := x.sidecar.Push(x.ctx, change)
	if err != nil {
		return err
	}
	x.refs = slices.DeleteFunc(x.refs, func(p remoteRef) bool {
		return slices.Contains(change.Move, p.SidecarRef) || slices.Contains(change.Delete, p.SidecarRef)
	})
	names := []string{ref.Name}
	for _, moved := range change.Move {
		names = append(names, moved.Name)
	}
	slices.Sort(names)
	for _, name := range names {
		x.refs = append(x.refs, remoteRef{git.SidecarRef{Name: name, ID: ref.ID}, change.File})
		change.File = nil // the others are aliases
	}
	return x.refs.write(x.copyPath())
}
