package run

import (
	"context"
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/store"
)

// followUp sees to a result that waits in the git backend's outbox. A failure
// on code that has passed goes at once, since others skip until it arrives.
// Any other result goes with the next push, if this clone has the hook.
func (r *run) followUp(ctx context.Context, result check.Result) {
	p := r.project
	switch {
	case p.Backend.Kind != config.GitBackend || p.Here.InCI():
	case result.Outcome == check.Failed && slices.ContainsFunc(r.history, isPass):
		r.tellNotShared(p.Results.Shared.Sync(ctx))
	case !p.Cache.Recently("hook", p.Repo.CommonDir):
		if state, err := install.Status(ctx, p.Repo); err == nil && !state.Installed() {
			r.out.Say("%s", message.NoHook(p.Program()))
		}
	}
}

func isPass(r check.Result) bool { return r.Outcome == check.Passed }

// tellNotShared prints, once a run, why the shared store took no part.
func (r *run) tellNotShared(err error) {
	var notShared *store.NotSharedError
	switch isNotShared := errors.As(err, &notShared); {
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
