package run

import (
	"context"
	"path/filepath"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition"
)

// startRecording begins to find out the run's conditions, just before the command.
func (r *run) startRecording(ctx context.Context, named []string) {
	p := r.project
	r.recording = condition.Start(ctx, condition.Check{
		Machine: p.Machine(r.check), Repository: p.Name, Args: r.call.Args, Files: r.check.Files, Settings: r.check.Settings,
		Named: named, Unwatched: r.call.Gate, WatchAll: r.check.Settings.Parts,
		JobsNeed: func() (variables, tools []string) { return p.JobsNeed(r.check) },
	})
}

// conditions returns what the run rested on. A pass whose conditions aren't known can't be recorded, and why says so.
// A failure counts without them.
func (r *run) conditions(done finished) (conditions *check.Conditions, why string) {
	conditions, err := r.ownConditions(done)
	if err == nil {
		err = r.recording.Seal(conditions)
	}
	switch {
	case err == nil:
		return conditions, ""
	case done.exit.Code != 0:
		return nil, ""
	}
	return nil, err.Error()
}

func (r *run) ending(done finished) (end condition.Ending) {
	if transcript := r.kept.transcript; transcript != nil && transcript.Whole() {
		end.Output = transcript.Text()
		end.OutputSeen = true
	}
	for _, inner := range done.nested {
		// A repository that the check made elsewhere, and removed again, leaves nothing to compare.
		if dir, err := filepath.Rel(r.project.Repo.Root, inner.Root); err == nil && filepath.IsLocal(dir) {
			end.Inner = append(end.Inner, condition.Inner{Dir: filepath.ToSlash(dir), Conditions: inner.Conditions})
		}
	}
	return end
}
