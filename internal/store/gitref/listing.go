package gitref

import (
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/git"
)

// git doesn't list refs atomically: a listing that overlaps a push may lack both
// a ref that the push creates and one that it deletes. But a ref that is only
// moved is always listed, with its old value or its new one. So a fold moves each
// segment's ref to the union, and leaves it as an alias for a later fold to delete.
//
// A listing lacks a result only if it spans both the move and the deletion.
// Writers keep those listingSpan apart, and readers trust no slower listing by
// itself. Each goes by its own clock, so no two clocks need agree.
const (
	listingSpan = exchangeTimeout / 2
	// maxAliases is where a writer that can't tell their age waits until it can.
	maxAliases = 4 * foldAt
)

// list fetches the remote's refs. After a slow listing it takes another, until
// one is quick or shows that no fold has moved a ref of the one before.
func (x *exchange) list() ([]git.SidecarRef, error) {
	var before []git.SidecarRef
	for again := false; ; again = true {
		start := time.Now()
		refs, err := x.sidecar.Fetch(x.ctx)
		x.fetchedAt = time.Now()
		if err != nil || x.fetchedAt.Sub(start) < x.span {
			return refs, err
		}
		if again && !slices.ContainsFunc(before, func(ref git.SidecarRef) bool { return !slices.Contains(refs, ref) }) {
			return refs, nil
		}
		before = refs
	}
}

// oldAliases returns the aliases in this machine's copy, if that is old enough for them to be deleted.
func (s *Store) oldAliases() []string {
	if info, err := os.Stat(s.copyPath()); err != nil || time.Since(info.ModTime()) < s.span {
		return nil
	}
	refs, _ := readCopy(s.copyPath()) // a damaged one shows none
	return refs.aliases()
}

// deletable returns the aliases that a fold may delete. Where every writer is a
// new machine with a short job, none has an old copy, so now and then one waits.
func (x *exchange) deletable() ([]string, error) {
	aliases := x.refs.aliases()
	old := slices.DeleteFunc(slices.Clone(aliases), func(name string) bool { return !slices.Contains(x.seenAliases, name) })
	if len(aliases)-len(old) < maxAliases {
		return old, nil
	}
	select {
	case <-time.After(x.span - time.Since(x.fetchedAt)):
		return aliases, nil
	case <-x.ctx.Done():
		return nil, x.ctx.Err()
	}
}

// aliases returns the refs that name the same commit as one before them.
func (c remoteCopy) aliases() (names []string) {
	seen := make(map[string]bool, len(c))
	for _, p := range c {
		if seen[p.ID] {
			names = append(names, p.Name)
		}
		seen[p.ID] = true
	}
	return names
}
