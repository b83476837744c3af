// Package gitref shares results through refs on the repository's origin.
//
// Each push adds one ref, which holds a segment of results, so writers never
// wait for each other. Now and then a writer folds the segments into one of
// bounded size. docs/formats.md describes the format and its limits.
package gitref

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/outbox"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Options says which remote a Store uses, and where it keeps its state.
type Options struct {
	Repo git.Repo
	// Cache holds the blobs of recorded results, and this package's state. Clones and worktrees of one remote share it.
	Cache cache.Dir
	// RemoteURL is origin's URL. It only selects that state.
	RemoteURL string
	// CIRun is unique to this run of this CI job, and empty outside CI.
	CIRun string
	// HoldsPasses makes a job's passes wait for PushForJob. Its failures never wait.
	HoldsPasses bool
	Now         func() time.Time
}

// Store is a store.Shared on origin. Outside CI, Lookup reads this machine's copy
// of the remote, and Record writes to the outbox. In CI a job's first call fetches, and Record may push.
type Store struct {
	repo    git.Repo
	dir     cache.Dir
	job     cache.Dir // empty outside CI
	holds   bool
	outbox  outbox.Box
	blobs   cache.Dir
	now     func() time.Time
	timeout time.Duration
	span    time.Duration // listingSpan
}

var _ store.Shared = (*Store)(nil)

// exchangeTimeout bounds one exchange with the remote, however many calls of
// git it takes. A fetch and a push over ssh take a few seconds.
const exchangeTimeout = 10 * time.Second

// Open returns the store of a repository's origin. It starts no process.
func Open(o Options) *Store {
	remote := withoutUserinfo(o.RemoteURL)
	if isRelativePath(remote) {
		remote = filepath.Join(o.Repo.Root, remote)
	}
	in := func(dir cache.Dir) cache.Dir { return dir.Sub("git").Sub(cache.Name(remote)) }
	s := &Store{repo: o.Repo, dir: in(o.Cache), blobs: o.Cache, now: o.Now, timeout: exchangeTimeout, span: listingSpan}
	if o.CIRun != "" {
		// What a read-only job couldn't push must not be pushed for it by a later job.
		s.job = s.dir.Sub("jobs").Sub(cache.Name(o.CIRun))
		s.holds = o.HoldsPasses
		s.outbox = outbox.Box{Passes: s.job.Sub("passes"), Failures: s.job.Sub("outbox")}
		return s
	}
	s.outbox = outbox.Box{Passes: s.dir.Sub("passes"), Failures: s.dir.Sub("outbox")}
	s.outbox.Others = []cache.Dir{in(o.Cache.Other()).Sub("outbox")}
	_ = s.outbox.Failures.Make() // now, since a full disk has no room for a folder
	return s
}

func (s *Store) copyPath() string { return s.dir.Path("copy") }

func (s *Store) sentDir() cache.Dir { return s.dir.Sub("sent") }

// Lookup implements store.Store. A result recorded on this machine comes
// back whole; any other has an ID of this store's making, and its time in seconds.
func (s *Store) Lookup(ctx context.Context, keys ...check.Key) (store.Histories, error) {
	found := store.Histories{}
	if len(keys) == 0 {
		return found, nil
	}
	known, waiting, err := s.current(ctx, keys...)
	if err != nil {
		return nil, err
	}
	whole := make(map[shortKey]check.Key, len(keys))
	for _, key := range keys {
		whole[shorten(key)] = key
	}
	for _, history := range known.histories() {
		key := whole[history[0].key]
		if results := s.results(known, history, key, waiting); len(results) > 0 {
			found[key] = results
		}
	}
	return found, nil
}

// current is known, after the fetch that a job or a damaged copy needs.
func (s *Store) current(ctx context.Context, keys ...check.Key) (segment, []letter, error) {
	if err := s.fetchForJob(ctx); err != nil {
		return segment{}, nil, err
	}
	all, waiting, err := s.known(keys...)
	if errors.Is(err, errDamagedCopy) && s.withRemote(ctx, (*exchange).fetch) == nil {
		all, waiting, err = s.known(keys...)
	}
	return all, waiting, notShared(err)
}

// known returns the entries of keys, or of all if there are none: those on the
// remote as last seen, and then those that wait. The outbox is read first,
// since a result leaves it only once it is in the copy.
func (s *Store) known(keys ...check.Key) (segment, []letter, error) {
	waiting, err := s.letters(keys...)
	if err != nil {
		return segment{}, nil, err
	}
	refs, err := readCopy(s.copyPath())
	if err != nil {
		return segment{}, nil, err
	}
	all, err := refs.merged(keys...)
	for _, l := range waiting {
		all.join(l.segment)
	}
	return all, waiting, err
}

// results turns entries of one key into results.
func (s *Store) results(all segment, entries []entry, key check.Key, waiting []letter) (results []check.Result) {
	for _, e := range entries {
		r, ok := s.ownResult(e, key, waiting)
		if !ok {
			r, ok = all.result(e, key)
		}
		if ok {
			r.Outputs, _ = e.outputs() // even this machine's own result has only what the remote has
			results = append(results, r)
		}
	}
	return results
}

// Record implements store.Store.
func (s *Store) Record(ctx context.Context, result check.Result) error {
	failed := result.Outcome != check.Passed
	if !failed {
		_ = s.fetchForJob(ctx) // for the failures that the pass has seen. PushForJob reports what went wrong.
	}
	err := s.enqueue(result)
	if err != nil || s.job == "" || s.holds && !failed {
		return notShared(err)
	}
	return s.PushForJob(ctx)
}

// Sync implements store.Shared. It fetches only the segments that are new,
// and then pushes the outbox. It asks the remote whatever a CI job found before.
func (s *Store) Sync(ctx context.Context) error {
	return notShared(s.withRemote(ctx, func(x *exchange) error {
		if err := x.fetch(); err != nil {
			return err
		}
		return x.deliver()
	}))
}
