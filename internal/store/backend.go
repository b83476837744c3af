package store

import (
	"context"
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// Backend is the local store and, where the repository names one, a shared store.
type Backend struct {
	Local *local.Store
	// Shared is nil where results stay on this machine.
	Shared Shared
	// InCI makes the shared store the only source of passes, since it alone
	// knows of failures elsewhere and of what the team lets CI reuse.
	InCI bool

	reached Histories // what the shared store last gave for each key
}

// Lookup returns what is known of each key. If the shared store doesn't answer
// it returns that error too, beside the results that still count without it.
func (b *Backend) Lookup(ctx context.Context, keys ...check.Key) (Histories, error) {
	if b.Shared == nil {
		return b.Local.Lookup(ctx, keys...)
	}
	shared, err := b.Shared.Lookup(ctx, keys...)
	if b.reached == nil {
		b.reached = Histories{}
	}
	for _, key := range keys {
		b.reached[key] = shared[key]
	}
	b.eraseIfShutOut(ctx)
	own, localErr := b.Local.Lookup(ctx, keys...) // last, since another run may have erased passes meanwhile
	if localErr != nil {
		return nil, localErr
	}
	merged := Histories{}
	for _, key := range keys {
		own[key] = b.withoutWithdrawn(ctx, key, own[key])
		if damaged(err) {
			own[key] = slices.DeleteFunc(own[key], isPass)
		}
		if history := b.merge(own[key], shared[key]); len(history) > 0 {
			merged[key] = history
		}
		b.remember(ctx, own[key], shared[key])
	}
	return merged, err
}

func isPass(r check.Result) bool { return r.Outcome == check.Passed }

func damaged(err error) bool {
	notShared, ok := errors.AsType[*NotSharedError](err)
	return ok && notShared.Damaged
}

// remember copies the shared store's failures here. They then outrank this
// machine's older passes while that store is out of reach, and a later pass
// that can't be shared still answers them.
func (b *Backend) remember(ctx context.Context, own, shared []check.Result) {
	for _, r := range shared {
		if r.Outcome == check.Failed && !b.InCI && indexOf(own, r.ID) < 0 {
			// Offline, nobody could say whether the parts that passed in it have been withdrawn.
			_ = b.Local.Record(ctx, r.OnlyAsFailure()) // which drops the key's passes if it fails
		}
	}
}

// Reached reports whether a Lookup found a result in the shared store, or on its way there.
func (b *Backend) Reached(r check.Result) bool { return indexOf(b.reached[r.Key], r.ID) >= 0 }

// merge orders a key's results. Nothing says when a result that the shared
// store lacks ran beside its own. So such a failure counts as newer than them
// all, and such a pass as older than any failure that this machine hadn't seen.
func (b *Backend) merge(own, shared []check.Result) []check.Result {
	var before, after []check.Result
	for i, r := range own {
		at := indexOf(shared, r.ID)
		outranked := slices.ContainsFunc(shared[at+1:], func(later check.Result) bool {
			return later.Outcome == check.Failed && (at >= 0 || indexOf(own[:i], later.ID) < 0)
		})
		switch {
		case at >= 0:
			shared[at] = withOwnBlobs(shared[at], r)
			if isPass(r) && !outranked && len(after) > 0 {
				after = append(after, shared[at])
			}
		case r.Outcome == check.Failed:
			after = append(after, r)
		case b.InCI:
		case outranked:
			before = append(before, r)
		default:
			after = append(after, r)
		}
	}
	return slices.Concat(before, shared, after)
}

func indexOf(history []check.Result, id string) int {
	return slices.IndexFunc(history, func(r check.Result) bool { return r.ID == id })
}

// Record keeps a result in both stores, and returns the error of each.
func (b *Backend) Record(ctx context.Context, result check.Result) (localErr, sharedErr error) {
	if err := result.Conditions.Validate(); err != nil {
		if isPass(result) {
			return err, nil
		}
		result.Conditions = nil
	}
	if !isPass(result) && result.Parts != nil {
		// No store may find a failure too large. It vouches for no reused part, and a few names say enough.
		parts := *result.Parts
		parts.Sources = nil
		parts.Contradicted = parts.Contradicted[:min(len(parts.Contradicted), 10)]
		result.Parts = &parts
	}
	if b.Shared == nil || result.StaysHere() {
		return b.Local.Record(ctx, result), nil
	}
	if !isPass(result) {
		// A signal then only cuts the wait short, once the failure is in both this store and the outbox.
		var resume func()
		ctx, resume = proc.PutOffSignals(ctx)
		defer resume()
	}
	return b.Local.Record(ctx, result), b.Shared.Record(ctx, result)
}

// withOwnBlobs gives the shared copy of a result what stayed on this machine.
func withOwnBlobs(shared, own check.Result) check.Result {
	if !shared.Outputs.Exists() && own.Outputs.Exists() {
		shared.Outputs = own.Outputs
		shared.Outputs.Unshared = true
	}
	if !shared.Log.Exists() {
		shared.Log, shared.NoLog = own.Log, own.NoLog
	}
	return shared
}
