// Package remote keeps results on a team server.
package remote

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

const (
	// flushTime is how long a run goes on starting to deliver its outbox.
	flushTime = 500 * time.Millisecond
	// prompt is how soon after its run a result must be sent, or it is late: a lid may have been shut.
	prompt = 30 * time.Second
	// skipWait is how long a skip outside CI waits to hear that its report arrived.
	skipWait = 2 * time.Millisecond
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
	outbox  outbox
	started safely.Group
	shutOut atomic.Bool

	mu      sync.Mutex
	names   map[check.Key]string
	policy  api.Policy
	noCI    bool
	facts   map[string]facts       // by result ID
	failure map[check.Key][]string // the IDs of the failures seen
}

type facts struct{ withdrawn, onDefaultBranch, unsent bool }

// Open returns at once. In the background it connects, signs in and delivers the outbox.
func Open(ctx context.Context, options Options) *Store {
	s := &Store{options: options, names: map[check.Key]string{}, facts: map[string]facts{}, failure: map[check.Key][]string{}}
	s.link = newLink(ctx, options)
	s.outbox = outbox{options.Cache.Sub("outbox").Sub(cache.Name(options.Backend.String(), options.Repository, s.link.credential.Owner))}
	s.started.Go(func() {
		if _, err := s.link.session(ctx); err == nil {
			_ = s.flush(ctx, flushTime) // the lookup meets the same trouble, and reports it
		}
	})
	return s
}

// Close closes the connections.
func (s *Store) Close() { s.link.close() }

// Name says which check a key is. Where some checks are CI-only, a CI job gets
// only CI's passes for a key that wasn't named before its Lookup.
func (s *Store) Name(key check.Key, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[key] = name
}

// Lookup asks for all the keys in one request.
func (s *Store) Lookup(ctx context.Context, keys ...check.Key) (store.Histories, error) {
	s.started.Wait()
	found := store.Histories{}
	for chunk := range slices.Chunk(keys, api.MaxKeys) {
		if err := s.lookup(ctx, chunk, found); err != nil {
			return nil, s.link.explain(err)
		}
	}
	return found, nil
}

func (s *Store) lookup(ctx context.Context, keys []check.Key, found store.Histories) error {
	var answer api.Answer
	var waiting []letter[api.Submission]
	err := s.link.call(ctx, func(ctx context.Context, session credential.Session) (err error) {
		// Read first: what another run delivers meanwhile is then in one list or both.
		waiting = s.outbox.results()
		skips := s.outbox.skips()
		answer, err = session.Lookup(ctx, s.options.Backend.Org, s.question(keys, skips))
		if err == nil {
			discard(skips...)
		}
		return err
	})
	if s.shutOut.Store(shutsOut(err)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policy, s.noCI = answer.Policy, answer.NoCI
	for _, r := range answer.Results {
		found[r.Key], s.facts[r.ID] = append(found[r.Key], r), facts{}
	}
	for _, id := range answer.OnDefaultBranch {
		s.facts[id] = facts{onDefaultBranch: true}
	}
	for _, id := range answer.Withdrawn {
		s.facts[id] = facts{withdrawn: true}
	}
	for _, w := range waiting {
		if slices.Contains(keys, w.value.Result.Key) {
			s.addWaiting(w.value, found)
		}
	}
	for _, key := range keys {
		s.failure[key] = nil
		for _, r := range found[key] {
			if r.Outcome != check.Passed {
				s.failure[key] = append(s.failure[key], r.ID)
			}
		}
	}
	return nil
}

func (s *Store) question(keys []check.Key, skips []letter[api.Skip]) api.Lookup {
	lookup := api.Lookup{Repository: s.options.Repository, Keys: keys, InCI: s.options.Here.InCI(), Skips: values(skips)}
	if lookup.InCI {
		s.mu.Lock()
		defer s.mu.Unlock()
		lookup.Names = map[check.Key]string{}
		for _, key := range keys {
			lookup.Names[key] = s.names[key]
		}
	}
	return lookup
}

// addWaiting puts a result of the outbox where the server will put it.
func (s *Store) addWaiting(waiting api.Submission, found store.Histories) {
	r := waiting.Result
	switch {
	case s.facts[r.ID].withdrawn, slices.ContainsFunc(found[r.Key], func(o check.Result) bool { return o.ID == r.ID }):
	case waiting.Overtaken(found[r.Key]):
		s.facts[r.ID] = facts{withdrawn: true}
	case r.Outcome != check.Passed || !s.options.Here.InCI(): // CI takes no pass that the server hasn't judged
		found[r.Key], s.facts[r.ID] = append(found[r.Key], r), facts{unsent: true}
	}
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
	return "no CI is connected to this repository, so only a job with an agent token can skip. Connect it on the repository's page at " + s.options.Backend.String()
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

// Record sends a result, or keeps it in the outbox if a later try could succeed.
func (s *Store) Record(ctx context.Context, result check.Result) error {
	s.started.Wait()
	here := s.options.Here
	command := s.options.Checkout.Command(result.Args, os.Environ(), api.MaxCommand)
	submission := api.Submission{
		Repository: s.options.Repository, Result: result, Seen: s.seen(result.Key),
		Command: api.Printable(command, api.MaxCommand), RunURL: here.RunURL,
	}
	submission.Commit, submission.Uncommitted = s.commit()
	err := s.flush(ctx, flushTime) // older results go first
	var outputsErr error
	if err == nil {
		outputsErr, err = s.send(ctx, submission)
	}
	if err == nil && outputsErr != nil {
		return &store.NotSharedError{Team: s.options.Backend.Org, Cause: "the pass arrived, but not its outputs: " + outputsErr.Error()}
	}
	if err != nil && (passing(err) || api.Is(err, api.BadSignature) || result.Outcome != check.Passed && !hopeless(err)) {
		submission.Late = true
		s.outbox.keepResult(submission)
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

// seen lists the failures of a key that this run knows to be older than itself.
func (s *Store) seen(key check.Key) []string {
	s.mu.Lock()
	seen := slices.Clone(s.failure[key])
	s.mu.Unlock()
	for _, w := range s.outbox.results() {
		if r := w.value.Result; r.Key == key && r.Outcome != check.Passed {
			seen = append(seen, r.ID)
		}
	}
	return seen
}

func (s *Store) send(ctx context.Context, submission api.Submission) (outputsErr, err error) {
	submission.Result, outputsErr = s.upload(ctx, submission.Result)
	submission.Late = submission.Late || time.Since(submission.Result.At) > prompt // an upload can take long
	return outputsErr, s.link.call(ctx, func(ctx context.Context, session credential.Session) error {
		client, err := session.Signing()
		if err != nil {
			return err
		}
		return client.Record(ctx, s.options.Backend.Org, submission)
	})
}

// flush delivers the outbox, oldest first, until limit has passed.
func (s *Store) flush(ctx context.Context, limit time.Duration) error {
	start := time.Now()
	for _, waiting := range s.outbox.results() {
		if time.Since(start) > limit {
			break
		}
		if _, err := s.send(ctx, waiting.value); err != nil && !hopeless(err) {
			return err
		}
		discard(waiting)
	}
	return nil
}

// Sync delivers the whole outbox, and tries the server even if it was down just now.
func (s *Store) Sync(ctx context.Context) error {
	s.started.Wait()
	s.link.forgetOutage()
	err := s.flush(ctx, time.Hour)
	if err == nil { // carries the skips, and proves that the server answers
		err = s.lookup(ctx, []check.Key{}, store.Histories{})
	}
	return s.link.explain(err)
}

// Skipped reports that a check skipped on pass. Outside CI it doesn't wait for
// a distant server: a report that may not have arrived goes again with the next
// lookup. In CI there may be no next one.
func (s *Store) Skipped(ctx context.Context, name string, pass check.Result) {
	if s.link.missing != nil {
		return
	}
	here := s.options.Here
	skip := api.Skip{
		ID: rand.Text(), Key: pass.Key, Name: name, Pass: pass.ID, At: time.Now().UTC(),
		Saved: pass.Duration, By: here.Runner, RunURL: here.RunURL,
	}
	skip.Commit, skip.Uncommitted = s.commit()
	sent := make(chan error, 1)
	go func() {
		sent <- s.link.call(ctx, func(ctx context.Context, session credential.Session) error {
			return session.ReportSkips(ctx, s.options.Backend.Org, api.SkipReport{Repository: s.options.Repository, Skips: []api.Skip{skip}})
		})
	}()
	var impatient <-chan time.Time
	if !here.InCI() {
		impatient = time.After(skipWait)
	}
	select {
	case err := <-sent:
		if !passing(err) {
			return
		}
	case <-impatient:
	}
	s.outbox.keepSkip(skip)
}
