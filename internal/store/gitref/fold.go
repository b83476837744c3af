package gitref

import (
	"maps"
	"slices"

	"github.com/hushrun/hushrun/internal/git"
)

// tidy folds segments if there are many, or too large, or expired ones. The
// base is left alone while the others are small together, so that most fetches
// download only those.
func (x *exchange) tidy() error {
	refs := x.refs.readable()
	all, err := refs.merged()
	if err != nil {
		return err
	}
	recent := slices.DeleteFunc(slices.Clone(refs), func(p remoteRef) bool { return p.rank() == 0 })
	joined, err := recent.merged()
	if err != nil {
		return err
	}
	data := joined.encode()
	rebase := len(data) > maxSegment || wireSize(data) > recentBudget || len(refs)-len(recent) > 1 ||
		len(all.outputRefs()) > mostOutputs || len(all.links) > mostLinks || all.hasExpiredKey(x.now().Add(-expirySlack))
	switch {
	case !rebase && len(refs) < foldAt && recent.wireSize() <= 2*recentBudget:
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
		return x.push(x.refs.fold(recent, recent[0].rank(), data, deletable))
	}
	base := all.compact(x.now())
	change := x.refs.fold(refs, 0, base.encode(), deletable)
	kept := base.attachedRefs()
	change.Detach = slices.DeleteFunc(slices.Sorted(maps.Keys(all.attachedRefs())), func(ref string) bool { return kept[ref] })
	return x.push(change)
}

// wireSize is about how much a fetch of these refs downloads. Each segment has the pieces that its results need.
func (c remoteCopy) wireSize() (size int) {
	for _, p := range c {
		size += wireSize(p.data)
	}
	return size
}

// fold returns the push that puts one segment, of the given rank, in the place
// of some refs. It moves their refs, for the reason given at listingSpan.
func (c remoteCopy) fold(refs remoteCopy, rank int, union []byte, deletable []string) git.SidecarPush {
	if refs[0].rank() == rank {
		rank++ // the first ref stays the first, so it is never deleted, and every later listing shows this fold
	}
	change := git.SidecarPush{Name: newName(rank), File: union}
	for _, p := range c.withAliases(refs) {
		if slices.Contains(deletable, p.Name) {
			change.Delete = append(change.Delete, p.SidecarRef)
		} else {
			change.Move = append(change.Move, p.SidecarRef)
		}
	}
	return change
}
