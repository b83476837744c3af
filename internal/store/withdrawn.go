package store

import (
	"context"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
)

// withdrawer is a shared store that can take back a pass of which this machine holds a copy.
type withdrawer interface {
	Withdrawn(id string) bool
	IfShutOut(erase func())
}

// withoutWithdrawn leaves out the passes that the shared store has withdrawn.
// Outside CI it also erases the key's passes here, so that none comes back when
// that store is out of reach. In CI a pass may be barred for this job alone.
func (b *Backend) withoutWithdrawn(ctx context.Context, key check.Key, own []check.Result) []check.Result {
	if b.InCI || !slices.ContainsFunc(own, b.withdrawn) {
		return own
	}
	return b.erasePasses(ctx, key, own)
}

// withdrawn reports whether the shared store has withdrawn what r still vouches for here: a pass,
// the parts that a pass reused, or the parts that passed in a failure.
func (b *Backend) withdrawn(r check.Result) bool {
	store, ok := b.Shared.(withdrawer)
	if !ok || r.Parts != nil && r.Parts.Withdrawn {
		return false
	}
	sourceWithdrawn := slices.ContainsFunc(r.Sources(), func(source check.Source) bool { return store.Withdrawn(source.ID) })
	return store.Withdrawn(r.ID) || isPass(r) && sourceWithdrawn
}

// eraseIfShutOut erases all of the repository's passes here when this machine
// loses the shared store, and so can't hear which of them are withdrawn. Later
// passes are shared with nobody, and count.
func (b *Backend) eraseIfShutOut(ctx context.Context) {
	store, ok := b.Shared.(withdrawer)
	if !ok || b.InCI {
		return
	}
	store.IfShutOut(func() {
		own, _ := b.Local.Lookup(ctx, b.Local.Keys()...) // what it can't read, it never skips on
		for key, history := range own {
			b.erasePasses(ctx, key, history)
		}
	})
}

// erasePasses leaves a key with its failures, and returns them.
func (b *Backend) erasePasses(ctx context.Context, key check.Key, own []check.Result) []check.Result {
	b.Local.Drop(key)
	failures := slices.DeleteFunc(own, isPass)
	for _, r := range failures {
		_ = b.Local.Record(ctx, r.OnlyAsFailure()) // no pass is left for it to outrank
	}
	return failures
}
