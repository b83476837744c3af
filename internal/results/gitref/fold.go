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
	case !x.fetched: // a job's copy is as old as the job, and others may have folded since
		if err := x.fetch(); err != nil {
			return err
		}
		return x.tidy()
	case rebase:
		base := all.compact(x.now())
		change, kept := x.parts.fold(parts, 0, base.encode()), base.outputRefs()
		change.Detach = slices.DeleteFunc(outputs, func(ref string) bool { return slices.Contains(kept, ref) })
		return x.push(change)
	}
	return x.push(x.parts.fold(recent, recent[0].rank(), data))
}

// fold returns the push that puts one segment in the place of some parts.
//
// git doesn't list refs atomically: a listing that overlaps a push may lack both
// a ref that the push creates and one that it deletes. But a ref that is only
// moved is always listed, with its old value or its new one. So a fold moves each
// part's ref to the union, and a reader finds every result whichever it sees.
//
// That leaves aliases. The next fold that foldAt segments bring about deletes
// them, a dozen pushes after any listing that could need them. A fold that comes
// sooner keeps those of the last foldAt pushes, which all lead to the union too.
func (c remoteCopy) fold(parts remoteCopy, rank int, union []byte) git.SidecarPush {
	change := git.SidecarPush{Name: newName(rank), File: union}
	settled := len(c.readable()) >= foldAt
	folded := c.withAliases(parts)
	slices.SortStableFunc(folded, func(a, b part) int { return b.rank() - a.rank() })
	for i, p := range folded {
		if len(p.data) == 0 && (settled || i >= foldAt) {
			change.Delete = append(change.Delete, p.SidecarRef)
		} else {
			change.Move = append(change.Move, p.SidecarRef)
		}
	}
	return change
}
