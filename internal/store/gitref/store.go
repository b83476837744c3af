// Package gitref shares results through refs on the repository's origin.
//
// Each push adds one ref, which holds a segment of results, so writers never
// wait for each other. Now and then a writer folds the segments into one of
// bounded size. docs/sharing.md describes the format and its limits.
package gitref

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/blob"
)

// Options says which remote a Store uses, and where it keeps its state.
type Options struct {
	Repo git.Repo
	// CacheDir is an absolute path for this package alone. Clones and worktrees
	// of one remote share their state there.
	CacheDir string
	// RemoteURL is origin's URL. It only selects that state.
	RemoteURL string
	// CIRun is unique to this run of this CI job, and empty outside CI.
	CIRun string
	Now   func() time.Time
	// Outputs is where the outputs of recorded passes are.
	Outputs blob.Store
}

// Store is a store.Shared on origin. Outside CI only Sync and Fetch start git. In CI
// a job's first call fetches, and Record pushes.
type Store struct {
	repo    git.Repo
	dir     string
	job     job // empty outside CI
	outbox  outbox
	outputs blob.Store
	now     func() time.Time
	timeout time.Duration
	span    time.Duration // listingSpan
}

var _ store.Shared = (*Store)(nil)

// exchangeTimeout bounds one exchange with the remote, however many calls of
// git it takes. A fetch and a push over ssh take a few seconds.
const exchangeTimeout = 10 * time.Second

// Open returns the store of a repository's origin. It touches nothing.
func Open(o Options) *Store {
	remote := withoutUserinfo(o.RemoteURL)
	if isRelativePath(remote) {
		remote = filepath.Join(o.Repo.Root, remote)
	}
	s := &Store{repo: o.Repo, dir: filepath.Join(o.CacheDir, digest(remote)), outputs: o.Outputs, now: o.Now, timeout: exchangeTimeout, span: listingSpan}
	s.outbox = outbox(filepath.Join(s.dir, "outbox"))
	if o.CIRun != "" {
		// What a read-only job couldn't push must not be pushed for it by a later job.
		s.job = job(filepath.Join(s.dir, "jobs", digest(o.CIRun)))
		s.outbox = outbox(filepath.Join(string(s.job), "outbox"))
	}
	return s
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (s *Store) copyPath() string { return filepath.Join(s.dir, "copy") }

// sentDir keeps this machine's results whole while the remote has them.
func (s *Store) sentDir() string { return filepath.Join(s.dir, "sent") }

// Lookup implements store.Store. A result recorded on this machine comes
// back whole; any other has an ID of this store's making, and its time in seconds.
func (s *Store) Lookup(ctx context.Context, keys ...check.Key) (store.Histories, error) {
	found := store.Histories{}
	if len(keys) == 0 {
		return found, nil
	}
	if err := s.fetchForJob(ctx); err != nil {
		return nil, err
	}
	short := make([]shortKey, len(keys))
	for i, key := range keys {
		short[i] = shorten(key)
	}
	known, waiting, err := s.known(short...)
	if err != nil {
		return nil, err
	}
	for _, history := range known.histories() {
		key := keys[slices.Index(short, history[0].key)]
		for _, e := range history {
			if r, ok := s.resultOf(key, e, waiting); ok {
				r.Outputs, _ = e.outputs() // even this machine's own result has only what the remote has
				found[key] = append(found[key], r)
			}
		}
	}
	return found, nil
}

// known returns the entries of keys on the remote as last seen, and then those
// that wait. The outbox is read first, since a result leaves it only once it
// is in the copy.
func (s *Store) known(keys ...shortKey) (segment, []letter, error) {
	waiting, err := s.outbox.letters(keys...)
	if err != nil {
		return segment{}, nil, err
	}
	parts, err := readCopy(s.copyPath())
	if err != nil {
		return segment{}, nil, err
	}
	all, err := parts.merged(keys...)
	for _, l := range waiting {
		all.entries = append(all.entries, l.entry)
	}
	return all, waiting, err
}

func (s *Store) resultOf(key check.Key, e entry, waiting []letter) (check.Result, bool) {
	for _, l := range waiting {
		if l.result.Key == key && l.entry.tag == e.tag && l.entry.failed == e.failed {
			return l.result, true
		}
	}
	if sent, err := readOwn(filepath.Join(s.sentDir(), e.label())); err == nil && sent.Result.Key == key {
		return sent.Result, true
	}
	return e.result(key)
}

// Record implements store.Store.
func (s *Store) Record(ctx context.Context, result check.Result) error {
	fetchErr := s.fetchForJob(ctx)
	if err := s.enqueue(result); err != nil {
		return notShared(err)
	}
	if s.job == "" || fetchErr != nil {
		return fetchErr
	}
	return s.pushForJob(ctx)
}

func (s *Store) enqueue(result check.Result) error {
	e, err := newEntry(result, nil)
	if err != nil {
		return err
	}
	// Where nothing can be read, a pass has seen no failure, which is the safe side.
	known, _, _ := s.known(e.key)
	if slices.ContainsFunc(known.entries, func(old entry) bool { return old.tag == e.tag && old.failed == e.failed }) {
		return nil
	}
	if !e.failed {
		e.seen = failureTags(known.entries)
	}
	return s.outbox.add(result, e)
}

// Sync implements store.Shared. It fetches only the segments that are new,
// and then pushes the outbox. It asks the remote whatever a CI job found before.
func (s *Store) Sync(ctx context.Context) error {
	return notShared(s.withRemote(ctx, func(x *exchange) error {
		if err := x.fetch(); err != nil {
			return err
		}
		if err := s.job.markFetched(); err != nil {
			return err
		}
		return x.deliver()
	}))
}
