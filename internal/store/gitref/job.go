package gitref

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// job is the directory where the processes of one CI job tell each other how
// the remote answered. Each note is empty for success, or holds the cause.
type job string

const (
	fetchNote = "fetch"
	pushNote  = "push"

	// jobLifetime is how long a runner that outlives its jobs keeps their
	// notes. A job that lasts longer only fetches again.
	jobLifetime = 24 * time.Hour
)

// recall reports whether a note exists, and the failure that it holds.
func (j job) recall(note string) (bool, error) {
	cause, err := os.ReadFile(filepath.Join(string(j), note))
	if err != nil || len(cause) == 0 {
		return err == nil, nil
	}
	return true, &store.NotSharedError{Team: remoteName, Cause: string(cause), Repeated: true}
}

// remember notes a failure for the rest of the job, and returns it. Of several
// processes that fail at once, all but one get it as Repeated.
func (j job) remember(note string, err error) error {
	var failure *store.NotSharedError
	if !errors.As(err, &failure) || failure.Repeated {
		return err
	}
	path := filepath.Join(string(j), note)
	if writeWhole(path+"-draft", []byte(failure.Cause)) == nil {
		failure.Repeated = errors.Is(os.Link(path+"-draft", path), fs.ErrExist)
	}
	return failure
}

func (j job) markFetched() error {
	if j == "" {
		return nil
	}
	all := filepath.Dir(string(j))
	others, _ := os.ReadDir(all)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > jobLifetime {
			_ = os.RemoveAll(filepath.Join(all, other.Name()))
		}
	}
	return writeWhole(filepath.Join(string(j), fetchNote), nil)
}

// fetchForJob fetches once in a CI job, and repeats the outcome after that.
func (s *Store) fetchForJob(ctx context.Context) error {
	if s.job == "" {
		return nil
	}
	if done, err := s.job.recall(fetchNote); done {
		return err
	}
	return s.job.remember(fetchNote, notShared(s.withRemote(ctx, func(x *exchange) error {
		if done, err := s.job.recall(fetchNote); done { // by the process that held the lock
			return err
		}
		if err := x.fetch(); err != nil {
			return err
		}
		return s.job.markFetched()
	})))
}

// NoteEnded tells the job's other calls that one has ended, and will push nothing later.
func (s *Store) NoteEnded(call string) { _ = writeWhole(s.job.endedPath(call), nil) }

// HasEnded reports whether NoteEnded was called in this job.
func (s *Store) HasEnded(call string) bool {
	_, err := os.Stat(s.job.endedPath(call))
	return err == nil
}

func (j job) endedPath(call string) string {
	return filepath.Join(string(j), "ended-"+cache.Name(call))
}

// PushForJob pushes the passes that a job has held back, together.
func (s *Store) PushForJob(ctx context.Context) error {
	if _, err := s.job.recall(fetchNote); err != nil {
		return err
	}
	return s.pushForJob(ctx, false)
}

// pushForJob delivers the outbox, unless the job has found that it can't. For a failure it tries all the same.
func (s *Store) pushForJob(ctx context.Context, hasFailure bool) error {
	if refused, err := s.job.recall(pushNote); refused && !hasFailure {
		return err
	}
	err := notShared(s.withRemote(ctx, (*exchange).deliver))
	var failure *store.NotSharedError
	if errors.As(err, &failure) {
		failure.Cause = "this job can't record them, but still skips on what is there: " + failure.Cause
		if failure.Remedy == "" {
			failure.Remedy = "A job records only if its checkout may push"
		}
	}
	return s.job.remember(pushNote, err)
}
