package gitref

import (
	"slices"

	"github.com/hushrun/hushrun/internal/git"
)

// tidy folds segments if there are many, or too large, or expired ones. The
// base is left alone while the others are small together, so that most fetches
// download only those.
func (x *exchange) tidy() error {
	parts := x.parts.readable()
	all, err := parts.merged()
	if err != nil {
		return err
	}
	var recent remoteCopy
	for _, p := range parts {
		if p.rank() > 0 {
			recent = append(recent, p)
		}
	}
	joined, err := recent.merged()
	if err != nil {
		return err
	}
	data := joined.encode()
	outputs := all.outputRefs()
	rebase := len(data) > maxSegment || wireSize(data) > recentBudget || len(parts)-len(recent) > 1 || len(outputs) > mostOutputs ||
		all.hasExpiredKey(x.now().Add(-expirySlack))
	switch {
	case !rebase && len(parts) < foldAt:
		return nil
	case x.fetchedAt.IsZero(): // a job's copy is as old as the job, and others may have folded since
		if err := x.fetch(); err != nil {
			return err
		}
		return x.tidy()
	}
	deletable, err := x.deletable()
	if err != nil {
		return err
	}
	if !rebase {
		return x.push(x.parts.fold(recent, recent[0].rank(), data, deletable))
	}
	base := all.compact(x.now())
	change, kept := x.parts.fold(parts, 0, base.encode(), deletable), base.outputRefs()
	change.Detach = slices.DeleteFunc(outputs, func(ref string) bool { return slices.Contains(kept, ref) })
	return x.push(change)
}

// fold returns the push that puts one segment, of the given rank, in the place
// of some parts. It moves their refs, for the reason given at listingSpan.
func (c remoteCopy) fold(parts remoteCopy, rank int, union []byte, deletable []string) git.SidecarPush {
	if parts[0].rank() == rank {
		rank++ // the first ref stays the first, so it is never deleted, and every later listing shows this fold
	}
	change := git.SidecarPush{Name: newName(rank), File: union}
	for _, p := range c.withAliases(parts) {
		if slices.Contains(deletable, p.Name) {
			change.Delete = append(change.Delete, p.SidecarRef)
		} else {
			change.Move = append(change.Move, p.SidecarRef)
		}
	}
	return change
}
