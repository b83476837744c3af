// Package remote keeps results on a team server.
package remote

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/outbox"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// Options says which server to use, and as whom.
type Options struct {
	Backend config.Backend
	// Repository is a name such as github.com/acme/shop.
	Repository string
	Here       place.Here
	// Cache holds the outbox and the memory of an outage.
	Cache  cache.Dir
	Getenv func(string) string
	// Blobs is the cache that holds the outputs and logs of recorded results.
	Blobs cache.Dir
	// Local, if set, is this machine's store. It knows the failures that a pass has seen while the server is down.
	Local store.Store
	// Head, if set, returns the commit that is checked out, and whether the files differ from it.
	Head func() (commit string, uncommitted bool)
	// Checkout says which words of a recorded command may leave this machine.
	Checkout mask.Checkout
	// Timeout bounds each request. Zero means two seconds, or five in CI.
	Timeout time.Duration
}

// Store is a repository's results on a team server. It implements
// store.Shared, and every error is a *store.NotSharedError.
//
// Each Lookup also learns what Policy, NoCI, Withdrawn, OnDefaultBranch, Unsent and IfShutOut report.
type Store struct {
	options Options
	link    *link
	outbox  outbox.Box
	skips   cache.Dir // the reports of skips that may not have arrived
	started safely.Group
	shutOut atomic.Bool

	mu        sync.Mutex
	names     map[check.Key]string
	policy    api.Policy
	noCI      bool
	facts     map[string]facts // by result ID
	histories store.Histories  // as last looked up
}

type facts struct{ withdrawn, onDefaultBranch, unsent bool }

// Open returns at once. In the background it connects, signs in and delivers the outbox.
func Open(ctx context.Context, options Options) *Store {
	s := &Store{options: options, names: map[check.Key]string{}, facts: map[string]facts{}, histories: store.Histories{}}
	s.link = newLink(ctx, options)
	s.openOutbox(s.link.credential.Owner)
	s.started.Go(func() {
		if _, err := s.link.session(ctx); err == nil {
			_ = s.flush(ctx, flushTime) // the lookup meets the same trouble, and reports it
		}
	})
	return s
}

// Close closes the connections.
func (s *Store) Close() { s.link.transport.close() }

// Name says which check a key is. Where some checks are CI-only, a CI job gets
// only CI's passes for a key that wasn't named before its Lookup.
func (s *Store) Name(key check.Key, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[key] = name
}

// Lookup asks for all the keys in one request.
func (s *Store) Lookup(ctx context.Context, keys ...check.Key) (store.Histories, error) {
	found := store.Histories{}
	for chunk := range slices.Chunk(keys, api.MaxKeys) {
		answer, waiting, err := s.ask(ctx, api.Lookup{Keys: chunk, Sources: s.ownSources(ctx, chunk)})
		if err != nil {
			return nil, s.link.explain(err)
		}
		for _, r := range fitToCompare(answer.Results) {
			found[r.Key] = append(found[r.Key], r)
		}
		for _, letter := range waiting {
			if key := letter.Result.Key; slices.Contains(chunk, key) {
				found[key] = s.withWaiting(found[key], letter)
			}
		}
	}
	maps.DeleteFunc(found, func(_ check.Key, history []check.Result) bool { return len(history) == 0 })
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		s.histories[key] = slices.Clone(found[key])
	}
	return found, nil
}

// Recent implements store.Store. Of what waits in the outbox it has the failures; the passes are in the local store.
func (s *Store) Recent(ctx context.Context, series check.Key) ([]check.Result, error) {
	answer, waiting, err := s.ask(ctx, api.Lookup{Keys: []check.Key{}, Series: series})
	if err != nil {
		return nil, s.link.explain(err)
	}
	var results []check.Result
	for _, r := range fitToCompare(answer.Recent) {
		if s.Withdrawn(r.ID) {
			r = r.OnlyAsFailure()
		}
		results = append(results, r)
	}
	for _, letter := range waiting {
		if letter.Result.Outcome != check.Passed {
			results = s.withWaiting(results, letter)
		}
	}
	return check.OfSeries(results, series), nil
}

// fitToCompare leaves out the passes whose conditions aren't fit to compare, and takes such conditions from failures.
func fitToCompare(results []check.Result) (fit []check.Result) {
	for _, r := range results {
		if r.Conditions.Validate() != nil {
			if r.Outcome == check.Passed {
				continue
			}
			r.Conditions = nil
		}
		fit = append(fit, r)
	}
	return fit
}

// own returns a key's results in the local store.
func (s *Store) own(ctx context.Context, key check.Key) []check.Result {
	if s.options.Local == nil {
		return nil
	}
	found, _ := s.options.Local.Lookup(ctx, key) // what it can't read, it never skips on
	return found[key]
}

// ownSources lists the results whose parts this machine's passes have reused.
// The server may not have such a pass, and can still withdraw what it rests on.
func (s *Store) ownSources(ctx context.Context, keys []check.Key) (ids []string) {
	for _, key := range keys {
		for _, r := range s.own(ctx, key) {
			for _, source := range r.Sources() {
				ids = append(ids, source.ID)
			}
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return ids[:min(len(ids), api.MaxSources)]
}

// ask makes one lookup, and notes what the answer says of the repository and of each result.
// It also returns what waits in the outbox.
func (s *Store) ask(ctx context.Context, lookup api.Lookup) (answer api.Answer, waiting []outbox.Letter, err error) {
	s.started.Wait()
	lookup.Repository = s.options.Repository
	lookup.InCI = s.options.Here.InCI()
	if lookup.InCI {
		s.mu.Lock()
		lookup.Names = map[check.Key]string{}
		for _, key := range slices.Concat(lookup.Keys, []check.Key{lookup.Series}) {
			if name := s.names[key]; name != "" {
				lookup.Names[key] = name
			}
		}
		s.mu.Unlock()
	}
	err = s.link.call(ctx, func(ctx context.Context, session credential.Session) (err error) {
		// The outbox is read first: what another run delivers meanwhile is then in one list or both.
		waiting, err = s.outbox.Letters(lookup.Keys...)
		if err != nil {
			return err
		}
		var forgetSkips func()
		lookup.Skips, forgetSkips = s.waitingSkips()
		answer, err = session.Lookup(ctx, s.options.Backend.Org, lookup)
		if err == nil {
			forgetSkips()
		}
		return err
	})
	s.shutOut.Store(shutsOut(err))
	if err != nil {
		return answer, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policy = answer.Policy
	s.noCI = answer.NoCI
	for _, r := range answer.Results {
		s.facts[r.ID] = facts{}
	}
	for _, id := range answer.OnDefaultBranch {
		s.facts[id] = facts{onDefaultBranch: true}
	}
	for _, id := range answer.Withdrawn {
		s.facts[id] = facts{withdrawn: true}
	}
	return answer, waiting, nil
}

// withWaiting puts a result of the outbox where the server will put it.
func (s *Store) withWaiting(history []check.Result, letter outbox.Letter) []check.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := letter.Result
	switch {
	case slices.ContainsFunc(history, func(known check.Result) bool { return known.ID == r.ID }):
	case r.Outcome == check.Passed && s.facts[r.ID].withdrawn:
	case s.submissionOf(letter).Overtaken(history):
		s.facts[r.ID] = facts{withdrawn: true}
	case r.Outcome != check.Passed || !s.options.Here.InCI(): // CI takes no pass that the server hasn't judged
		s.facts[r.ID] = facts{unsent: true}
		return append(history, r)
	}
	return history
}

// Policy returns the repository's settings, as the last Lookup learned them.
func (s *Store) Policy() api.Policy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.policy
}

// NoCI says what to do if the last Lookup learned that no CI is connected to the repository, or is empty.
func (s *Store) NoCI() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.noCI {
		return ""
	}
	return "no CI is connected to this repository, so only a job with an agent token can skip. " +
		"Connect it on the repository's page at " + s.options.Backend.String()
}

// Withdrawn reports whether a pass doesn't count for this caller, in any copy.
func (s *Store) Withdrawn(id string) bool { return s.factsOf(id).withdrawn }

// OnDefaultBranch reports whether CI recorded a pass on the default branch, as a CI-only stage requires.
func (s *Store) OnDefaultBranch(id string) bool { return s.factsOf(id).onDefaultBranch }

// Unsent reports whether a result still waits in the outbox, where CI can't see it.
func (s *Store) Unsent(id string) bool { return s.factsOf(id).unsent }

func (s *Store) factsOf(id string) facts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.facts[id]
}

// Sync delivers the whole outbox, and tries the server even if it was down just now.
func (s *Store) Sync(ctx context.Context) error {
	s.started.Wait()
	s.link.forgetOutage()
	err := s.flush(ctx, time.Hour)
	if err == nil { // carries the skips, and proves that the server answers
		_, _, err = s.ask(ctx, api.Lookup{Keys: []check.Key{}})
	}
	return s.link.explain(err)
}

// commit says which code is here. A job's is the commit that started it, unless an agent is at work in the job.
func (s *Store) commit() (commit string, uncommitted bool) {
	here := s.options.Here
	if s.options.Head == nil || here.Runner.Kind == check.CI && here.Commit != "" {
		return here.Commit, false
	}
	return s.options.Head()
}
