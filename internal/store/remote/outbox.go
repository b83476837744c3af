package remote

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/outbox"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

const (
	// flushTime is how long a run goes on starting to deliver its outbox.
	flushTime = 500 * time.Millisecond
	// prompt is how soon after its run a result must be sent, or it is late: a lid may have been shut.
	prompt = 30 * time.Second
	// maxJobs bounds the outboxes that a CI runner keeps, which has one for each job.
	maxJobs = 100
)

// openOutbox finds the folders of one credential. A pass goes out only under the
// credential that made it, and a job sends nothing for another. Outside CI a
// failure goes under any, since the token that it was meant for may never return.
func (s *Store) openOutbox(owner string) {
	o := s.options
	of := func(dir cache.Dir, owner string) cache.Dir {
		return dir.Sub("outbox").Sub(cache.Name(o.Backend.String(), o.Repository, owner))
	}
	own := of(o.Cache, owner)
	if o.Here.InCI() {
		own = of(o.Cache.Sub("jobs"), owner)
		s.outbox = outbox.Box{Passes: own.Sub("passes"), Failures: own.Sub("results")}
	} else {
		s.outbox = outbox.Box{Passes: own.Sub("passes"), Failures: of(o.Cache, "").Sub("results")}
		s.outbox.Others = []cache.Dir{of(o.Cache.Other(), "").Sub("results")}
		if owner != "" {
			s.outbox.Others = append(s.outbox.Others, own.Sub("results"))
		}
		_ = s.outbox.Failures.Make() // now, since a full disk has no room for a folder
	}
	s.skips = own.Sub("skips")
}

// Record sends a result, or keeps it in the outbox if a later try could succeed.
func (s *Store) Record(ctx context.Context, result check.Result) error {
	o := s.options
	command := o.Checkout.Command(result.Args, os.Environ(), api.MaxCommand)
	submission := api.Submission{
		Repository: o.Repository, Result: result, Command: api.Printable(command, api.MaxCommand), RunURL: o.Here.RunURL,
	}
	submission.Commit, submission.Uncommitted = s.commit()
	if result.Outcome == check.Passed {
		return s.link.explain(s.recordPass(ctx, submission))
	}
	return s.link.explain(s.recordFailure(ctx, submission))
}

// recordFailure writes before it sends, since this process may be ended while it waits for the server.
func (s *Store) recordFailure(ctx context.Context, submission api.Submission) error {
	letter, keepErr := s.keep(submission)
	s.started.Wait()
	if s.options.Here.InCI() {
		s.link.forgetOutage() // no later run would send it
	}
	err := s.send(ctx, submission)
	switch {
	case err == nil || unacceptable(err):
		letter.Remove()
	case keepErr != nil:
		return s.notShared("the failure can't be kept to send later (" + keepErr.Error() + "), and " + err.Error())
	}
	return err
}

func (s *Store) recordPass(ctx context.Context, submission api.Submission) error {
	s.started.Wait()
	submission.Seen = s.seen(ctx, submission.Result.Key)
	err := s.flush(ctx, flushTime) // older results go first
	if err == nil {
		err = s.send(ctx, submission)
	}
	if _, arrived := errors.AsType[*store.NotSharedError](err); !arrived && (temporary(err) || api.Is(err, api.BadSignature)) {
		_, _ = s.keep(submission) // otherwise others run the check once more
	}
	return err
}

func (s *Store) keep(submission api.Submission) (outbox.Letter, error) {
	submission.Late = true
	text, _ := json.Marshal(submission) // plain values always marshal
	defer s.trimJobs()
	return s.outbox.Add(submission.Result, text)
}

func (s *Store) trimJobs() {
	if s.options.Here.InCI() {
		s.options.Cache.Sub("jobs").Sub("outbox").Trim(maxJobs, maxJobs<<20)
	}
}

func (s *Store) submissionOf(letter outbox.Letter) api.Submission {
	submission := api.Submission{Repository: s.options.Repository, Result: letter.Result}
	_ = json.Unmarshal(letter.Text, &submission) // a failure may have no text
	return submission
}

// seen lists the failures of a key that this machine knows to be older than the run that has just ended.
func (s *Store) seen(ctx context.Context, key check.Key) []string {
	s.mu.Lock()
	known := slices.Clone(s.histories[key])
	s.mu.Unlock()
	letters, _ := s.outbox.Letters(key) // a pass that has seen too few is set aside, which is the safe side
	for _, letter := range letters {
		known = append(known, letter.Result)
	}
	var seen []string
	for _, r := range append(known, s.own(ctx, key)...) {
		if r.Key == key && r.Outcome != check.Passed {
			seen = append(seen, r.ID)
		}
	}
	slices.Sort(seen)
	return slices.Compact(seen)
}

// send delivers a result with its blobs. A *store.NotSharedError means that it arrived without its outputs.
func (s *Store) send(ctx context.Context, submission api.Submission) error {
	var outputsErr error
	submission.Result, outputsErr = s.upload(ctx, submission.Result)
	submission.Late = submission.Late || time.Since(submission.Result.At) > prompt // an upload can take long
	err := s.submit(ctx, submission)
	if submission.Result.Outcome != check.Passed && unacceptable(err) {
		// What matters is that it failed, so it goes again with nothing that a server could object to.
		submission.Result.Conditions = nil
		submission.Result.Tools = nil
		err = s.submit(ctx, submission)
	}
	if err == nil && outputsErr != nil {
		return s.notShared("the pass arrived, but not its outputs: " + outputsErr.Error())
	}
	return err
}

func (s *Store) notShared(cause string) error {
	return &store.NotSharedError{Team: s.options.Backend.Org, Cause: cause}
}

func (s *Store) submit(ctx context.Context, submission api.Submission) error {
	return s.link.call(ctx, func(ctx context.Context, session credential.Session) error {
		client, err := session.Signing()
		if err != nil {
			return err
		}
		return client.Record(ctx, s.options.Backend.Org, submission)
	})
}

// flush delivers the outbox until limit has passed. A failure that this credential may not record waits for another.
func (s *Store) flush(ctx context.Context, limit time.Duration) error {
	start := time.Now()
	letters, err := s.outbox.Letters()
	if err != nil {
		return err
	}
	for _, letter := range letters {
		if time.Since(start) > limit {
			break
		}
		err := s.send(ctx, s.submissionOf(letter))
		_, arrived := errors.AsType[*store.NotSharedError](err)
		notAllowed := api.Is(err, api.Forbidden) || api.Is(err, api.OverLimit)
		done := err == nil || arrived || unacceptable(err) || notAllowed && letter.Result.Outcome == check.Passed
		if !done {
			return err
		}
		letter.Remove()
	}
	return nil
}

// unacceptable reports whether the server refused the result itself, and not the credential.
func unacceptable(err error) bool { return api.Is(err, api.Invalid) || api.Is(err, api.TooLarge) }
