package source

import (
	"cmp"
	"slices"
	"strings"
)

// Change is a file that differs between two states of a tree.
type Change struct {
	Path string
	Kind ChangeKind
	mode uint32 // git's mode, where a scan found the change
}

// ChangeKind says how a file differs.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Removed  ChangeKind = "removed"
	Modified ChangeKind = "modified"
	// Touched is a file that was written, replaced or moved, and holds what it held before.
	Touched ChangeKind = "touched"
	// Switched is a file that was touched, or a folder whose files came or went, while git moved HEAD.
	Switched ChangeKind = "switched"
)

// version is what a fingerprint takes from a leaf.
type version struct {
	mode uint32
	sum  sum
}

func (e *entry) version() version {
	if e == nil || !e.leaf() {
		return version{}
	}
	return version{e.mode, e.sum()}
}

func changeKind(before, after version) ChangeKind {
	switch {
	case before == after:
		return Touched
	case before.mode == 0:
		return Added
	case after.mode == 0:
		return Removed
	}
	return Modified
}

// logged is a leaf that a scan found changed. Its new version is read at the
// end, when git has converted it.
type logged struct {
	path    string
	before  version
	after   *entry // nil if it has gone
	touched bool
}

func (s *scan) logChange(change logged) {
	if s.logging {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log = append(s.log, change)
	}
}

// markDirty notes that a directory's sum is out of date. The goroutines that share a large directory may all call it.
func (s *scan) markDirty(d *dir) {
	s.learned.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	d.dirty = true
}

// compare notes how a leaf differs from what it was.
func (s *scan) compare(v *visit, before, after *entry) {
	differs := before.version() != after.version()
	if differs {
		s.markDirty(v.self.dir)
	}
	if s.logging && (differs || before.is(touched)) {
		s.logChange(logged{v.path + after.name, before.version(), after, before.is(touched)})
	}
}

// drop takes an entry, and all below it, out of the fingerprint.
func (s *scan) drop(v *visit, e *entry) {
	if e.mode == 0 {
		return
	}
	s.markDirty(v.self.dir)
	if s.logging {
		e.walk(v.path, func(path string, e *entry) { s.logChange(logged{path: path, before: e.version()}) })
	}
	e.become(0, "", "")
	e.dir = nil
}

// moved notes a directory that changed while its names didn't, as when it is
// renamed and renamed back. The stamps of its files show nothing of that.
func (s *scan) moved(v *visit, e *entry) {
	if s.logging {
		s.logChange(logged{path: v.path + e.name, touched: true})
	}
}

func (s *scan) changes() []Change {
	var changes []Change
	for _, change := range s.log {
		if kind := changeKind(change.before, change.after.version()); kind != Touched || change.touched {
			changes = append(changes, Change{change.path, kind, cmp.Or(change.after.version().mode, change.before.mode)})
		}
	}
	return sorted(changes)
}

func sorted(changes []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(string(a.Kind), string(b.Kind)))
	})
	return slices.CompactFunc(changes, func(a, b Change) bool { return a.Path == b.Path })
}

// Diff returns the files that differ between an earlier selection and s.
func (s *Selection) Diff(earlier *Selection) []Change {
	var changes []Change
	diff("", earlier.root, s.root, func(c Change) { changes = append(changes, c) })
	return sorted(changes)
}

func diff(path string, before, after *dir, found func(Change)) {
	if before.sum == after.sum {
		return
	}
	for i := range before.entries {
		old := &before.entries[i]
		switch now := after.find(old.name); {
		case now == nil || now.mode == 0 || now.leaf() != old.leaf():
			old.walk(path, func(path string, _ *entry) { found(Change{Path: path, Kind: Removed}) })
		case old.mode == 0:
		case !old.leaf():
			diff(path+old.name+"/", old.dir, now.dir, found)
		case old.version() != now.version():
			found(Change{Path: path + old.name, Kind: Modified})
		}
	}
	for i := range after.entries {
		now := &after.entries[i]
		if old := before.find(now.name); old == nil || old.mode == 0 || now.leaf() != old.leaf() {
			now.walk(path, func(path string, _ *entry) { found(Change{Path: path, Kind: Added}) })
		}
	}
}
