package gitref

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// The processes of one CI job tell each other in notes how the remote answered.
// Each note is empty for success, or holds the cause.
const (
	fetchNote = "fetch"
	pushNote  = "push"

	// jobLifetime is how long a runner that outlives its jobs keeps their
	// notes. A job that lasts longer only fetches again.
	jobLifetime = 24 * time.Hour
)

// recall reports whether a note exists, and the failure that it holds.
func (s *Store) recall(note string) (bool, error) {
	cause, err := os.ReadFile(s.job.Path(note))
	if err != nil || len(cause) == 0 {
		return err == nil, nil
	}
	return true, &store.NotSharedError{Team: remoteName, Cause: string(cause), Repeated: true}
}

// remember notes a failure for the rest of the job, and returns it. Of several
// processes that fail at once, all but one get it as Repeated.
func (s *Store) remember(note string, err error) error {
	failure, ok := errors.AsType[*store.NotSharedError](err)
	if ok && !failure.Repeated && writeWhole(s.job.Path(note+"-draft"), []byte(failure.Cause)) == nil {
		failure.Repeated = os.IsExist(os.Link(s.job.Path(note+"-draft"), s.job.Path(note)))
	}
	return err
}

// markFetched notes that a job has fetched, and removes the notes of old jobs.
func (s *Store) markFetched() error {
	jobs, _ := os.ReadDir(s.dir.Path("jobs"))
	for _, job := range jobs {
		if info, err := job.Info(); err == nil && time.Since(info.ModTime()) > jobLifetime {
			_ = os.RemoveAll(s.dir.Sub("jobs").Path(job.Name()))
		}
	}
	return writeWhole(s.job.Path(fetchNote), nil)
}

// fetchForJob fetches once in a CI job, and repeats the outcome after that.
func (s *Store) fetchForJob(ctx context.Context) error {
	if done, err := s.recall(fetchNote); done || s.job == "" {
		return err
	}
	return s.remember(fetchNote, notShared(s.withRemote(ctx, func(x *exchange) error {
		if done, err := s.recall(fetchNote); done { // by the process that held the lock
			return err
		}
		return x.fetch()
	})))
}

// NoteEnded tells the job's other calls that one has ended, and will push nothing later.
func (s *Store) NoteEnded(call string) { _ = s.job.WriteFile("ended-"+cache.Name(call), nil) }

// HasEnded reports whether NoteEnded was called in this job.
func (s *Store) HasEnded(call string) bool {
	ended, _ := s.recall("ended-" + cache.Name(call))
	return ended
}

// PushForJob pushes the results that a job has held back, together. A job that has
// found that it can't tries again only for a failure, which no later job would send.
func (s *Store) PushForJob(ctx context.Context) error {
	for _, note := range []string{fetchNote, pushNote} {
		if _, err := s.recall(note); err != nil && !s.outbox.HasFailure() {
			return err
		}
	}
	err := notShared(s.withRemote(ctx, (*exchange).deliver))
	if failure, ok := errors.AsType[*store.NotSharedError](err); ok {
		failure.Cause = "this job can't record them, but still skips on what is there: " + failure.Cause
		failure.Remedy = cmp.Or(failure.Remedy, "A job records only if its checkout may push")
	}
	return s.remember(pushNote, err)
}
