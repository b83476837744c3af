package store

import (
	"context"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// Recent returns the newest results of a series in both stores, oldest first,
// under the rules of Lookup. An error says why the shared store took no part.
func (b *Backend) Recent(ctx context.Context, series check.Key) ([]check.Result, error) {
	if b.Shared == nil {
		return b.Local.Recent(ctx, series)
	}
	all, err := b.Shared.Recent(ctx, series)
	own, _ := b.Local.Recent(ctx, series) // what it can't read, it never skips on
	var unlisted []check.Key
	for _, r := range own {
		if indexOf(all, r.ID) < 0 {
			unlisted = append(unlisted, r.Key)
		}
	}
	if err == nil && !b.InCI && len(unlisted) > 0 {
		// The shared store may have left these out for a reason, which a lookup then writes down here.
		_, err = b.Lookup(ctx, unlisted...)
		own, _ = b.Local.Recent(ctx, series)
	}
	for _, r := range all {
		if len(r.Parts.Contradicted) > 0 {
			b.remember(ctx, own, []check.Result{r}) // parts then stay off while that store is out of reach
		}
	}
	for _, r := range own {
		switch {
		case indexOf(all, r.ID) >= 0:
		case !b.InCI && !damaged(err) && !b.withdrawn(r):
			all = append(all, r)
		case !isPass(r):
			all = append(all, r.OnlyAsFailure())
		}
	}
	all = inSafeOrder(all)
	return all[max(0, len(all)-check.RecentResults):], err
}

// inSafeOrder sorts results of different keys, given in the order of their
// arrival. A pass follows a failure only if it both arrived later and is dated
// later, so neither a late delivery nor a wrong clock alone buries a failure.
func inSafeOrder(results []check.Result) []check.Result {
	times := make(map[string]time.Time, len(results))
	var latest time.Time
	for _, r := range results {
		if r.At.After(latest) {
			latest = r.At
		}
		times[r.ID] = latest
		if isPass(r) {
			times[r.ID] = r.At
		}
	}
	slices.SortStableFunc(results, func(a, b check.Result) int { return times[a.ID].Compare(times[b.ID]) })
	return results
}

// FetchManifests brings the manifests of results to this machine, where they aren't yet. One that is gone is no error.
func (b *Backend) FetchManifests(ctx context.Context, results []check.Result) error {
	if b.Shared == nil {
		return nil
	}
	return b.Shared.FetchManifests(ctx, results)
}
