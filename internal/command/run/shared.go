package run

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// followUp sees to a result that waits in the git backend's outbox. A
// failure on code that has passed goes before the run ends, since others skip
// until it arrives. So does any result where no outbox outlasts this process.
func (r *run) followUp(ctx context.Context, result check.Result) {
	p := r.project
	if p.Origin == nil {
		return
	}
	if p.Here.InCI() {
		if r.decision.Reason == check.LastFailed && isPass(result) {
			r.tellNotShared(p.Origin.PushForJob(ctx)) // the failure holds up others until this arrives
		}
		return
	}
	contradicts := result.Outcome == check.Failed && slices.ContainsFunc(r.history, isPass)
	if contradicts || p.Cache == "" {
		r.tellNotShared(p.Origin.Sync(ctx))
	}
	r.recorded = true
}

// share ends every call: it sends what waits for origin, or leaves that to a process that will.
func (r *run) share(ctx context.Context) {
	if r.project != nil {
		_ = safely.Do(func() error {
			r.pushResults(ctx)
			return nil
		})
	}
}

func (r *run) pushResults(ctx context.Context) {
	p := r.project
	switch {
	case p.Origin == nil:
	case p.Here.InCI():
		p.Origin.NoteEnded(r.call.Name)
		if !p.Origin.Waiting() {
			return
		}
		// After a failure the job's later steps may not run.
		anotherCallPushes := r.outer.Exists() || !r.failed && p.Catalog.MoreToCome(p.Here, r.call, p.Origin.HasEnded)
		if !anotherCallPushes {
			r.tellNotShared(p.Origin.PushForJob(ctx))
		}
	case p.SyncsByItself() && p.Cache != "" && (r.recorded && p.Origin.Waiting() || p.Origin.Overdue()):
		if trouble := p.Origin.Trouble(); trouble != nil && !p.Cache.Recently("not pushed", p.Name) {
			r.tellNotShared(trouble)
		}
		if self, err := os.Executable(); err == nil {
			_ = proc.StartInBackground(self, "sync", "--background") // otherwise the next run or push sends them
		}
	}
}

func isPass(r check.Result) bool { return r.Outcome == check.Passed }

// tellNotShared prints, once a run, why the shared store took no part.
func (r *run) tellNotShared(err error) {
	notShared, isNotShared := errors.AsType[*store.NotSharedError](err)
	switch {
	case err == nil || r.toldShared || isNotShared && notShared.Repeated:
		return
	case isNotShared && notShared.SignedOut && !r.project.Here.InCI():
		if r.project.Terminal && !r.project.Cache.Recently("sign-in", notShared.Team) {
			r.out.Say("%s", r.project.NotShared(err))
		}
	default:
		r.out.Say("%v", err)
	}
	r.toldShared = true
}
