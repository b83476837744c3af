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
	find := b.recentInBoth
	if b.Shared == nil {
		find = b.Local.Recent
	}
	results, err := find(ctx, series)
	for i, r := range results {
		// A store may keep a failure without its conditions. Then nothing says where the parts that passed in it would hold.
		if !isPass(r) && r.Conditions == nil {
			results[i] = r.OnlyAsFailure()
		}
	}
	return results, err
}

func (b *Backend) recentInBoth(ctx context.Context, series check.Key) ([]check.Result, error) {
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
	all = inSafeOrder(all, time.Now())
	return all[max(0, len(all)-check.RecentResults):], err
}

// inSafeOrder sorts results of different keys, given in the order of their
// arrival. A pass follows a failure only if it both arrived later and is dated
// later, so neither a late delivery nor a wrong clock alone buries a failure.
// A failure counts as late as either says, and the parts that passed in it count only if both agree.
func inSafeOrder(arrived []check.Result, now time.Time) (results []check.Result) {
	times := make(map[string]time.Time, len(arrived))
	var latest, latestFailure time.Time
	for _, r := range arrived {
		fromFuture := r.DatedAfter(now)
		if fromFuture && isPass(r) {
			continue
		}
		times[r.ID] = r.At
		if !fromFuture && r.At.After(latest) {
			latest = r.At
		}
		switch {
		case isPass(r):
		case fromFuture:
			r = r.OnlyAsFailure()
		case r.At.Before(latestFailure):
			r = r.OnlyAsFailure()
			times[r.ID] = latest
		default:
			latestFailure = r.At
			times[r.ID] = latest
		}
		results = append(results, r)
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
