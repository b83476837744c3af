package run

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/sys/stdin"
)

// decide makes the key of the files as last scanned, and decides whether the check skips.
// With count, the call is counted among those of this run of the CI job.
func (r *run) decide(ctx context.Context, count bool) (err error) {
	p := r.project
	if p.Files.Ignores(p.Dir) {
		return fmt.Errorf("git ignores %s, so its files aren't in the fingerprint", p.Dir)
	}
	r.check, err = p.Keys.Make(r.call, &p.Files.Tree, r.env)
	if err != nil {
		return err
	}
	found, sharedErr := p.Lookup(ctx, r.check)
	r.history = found[r.check.Key]
	repeat := p.EarlierCalls(r.check.Key)
	if count {
		repeat, r.unwritable = p.CountCall(r.check.Key)
	}
	r.input = stdin.Look() // as late as can be, for a producer that is slow to write
	r.decision, err = p.Decide(r.check, r.history, project.Request{Repeat: repeat, MustRun: r.mustRun()})
	if err != nil {
		return err
	}
	// A forced run fetches too: its pass answers only the failures that it has heard of.
	mayBeSettled := !r.decision.MustRun.Exists() || r.decision.MustRun.Kind == check.Forced
	if !r.decision.Skip() && mayBeSettled && !r.refreshed {
		r.refreshed = true
		if p.Refresh(ctx) {
			return r.decide(ctx, false)
		}
	}
	r.tellNotShared(sharedErr)
	return nil
}

// mustRun says why the way in which this process was started rules out a skip.
func (r *run) mustRun() check.Cause {
	switch {
	case r.input.Given(), r.input.HoldsRefs() && r.learned().ReadsRefs:
		return check.Cause{Kind: check.GivenInput}
	case r.check.Behaviour.WatchesAtTerminal && term.IsTerminal(0):
		return check.Cause{Kind: check.Watcher}
	case r.unwritable != nil:
		return check.Cause{Kind: check.CacheUnwritable, Detail: r.unwritable.Error()}
	case r.outer.Forced():
		return check.Cause{Kind: check.InsideForcedRun}
	case r.input.Unseen() && !r.learned().LeavesInput:
		return check.Cause{Kind: check.UnseenInput}
	}
	return check.Cause{}
}

// hasNews reports whether own holds a result that known doesn't.
func hasNews(own, known []check.Result) bool {
	return slices.ContainsFunc(own, func(r check.Result) bool {
		return !slices.ContainsFunc(known, func(k check.Result) bool { return k.ID == r.ID })
	})
}
