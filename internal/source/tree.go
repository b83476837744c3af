// Package source fingerprints the code in a working tree or a commit.
//
// The fingerprint of a whole working tree is the id of the tree that
// `git add -A && git write-tree` would write. git stays the authority on what
// is ignored and how files are converted; this package remembers its answers
// beside each file's stat data, and asks again only where that has changed.
package source

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Fingerprint identifies the files of a scope.
type Fingerprint struct {
	// ID is git's tree id, in hexadecimal. Where the files hold something that
	// a tree can't express, it is a hash of the tree id and of that.
	ID string
	// Tree is git's tree id alone.
	Tree string
	// Filtered is a digest of the files whose bytes on disk git doesn't see, or empty: those
	// behind a clean filter, and those with stray carriage returns. It joins the key beside ID.
	Filtered string
}

// Tree is the files of a working tree or a commit.
type Tree struct {
	root   *dir
	hashes hashKind
	// rootPath is where the working tree lies, for links with absolute targets.
	rootPath string
	// selections remembers each scope's files until the next scan.
	selections map[string]*Selection
}

// dir is a directory that isn't ignored, or a nested repository.
type dir struct {
	entries []entry // sorted by name
	sum     sum
	dirty   bool // sum is out of date
	hasGit  bool // it holds a .git, which is never an entry
	// The state of its own .gitignore and .gitattributes.
	ignoreRules, attributeRules uint64
	conversions                 conversions
}

// sum is what a directory contributes to a fingerprint.
type sum struct {
	id       string // the raw tree id; empty for a directory without files
	marks    string // a digest of what the tree can't express, or empty
	filtered string // a digest of what filters hide, or empty
	links    bool   // there is a link somewhere below
}

// entry is one name in a directory.
type entry struct {
	name string
	id   string // the raw id of a blob or a gitlink's commit
	// note is a link's target, a filtered file's raw id, or a nested repository's state.
	note  string
	dir   *dir
	stamp stamp
	mode  uint32 // git's mode; 0 for what git doesn't record
	flags flags
}

type flags uint16

const (
	tracked    flags = 1 << iota // the index has it or, for a directory, something below it
	asked                        // git has said whether the ignore rules match it
	matched                      // they do
	young                        // it could change again and keep its stamp
	raw                          // id is the hash of the bytes on disk, whatever the index holds
	pointer                      // an LFS pointer lies in place of the file
	strayCR                      // git would drop carriage returns that no checkout here would have written
	gitlink                      // the index has a submodule here
	allTracked                   // the index folds this directory away or spells it otherwise, so all in it counts as tracked
	stale                        // the scan under way has found its stamp changed or young
	touched                      // the scan under way has found its stamp changed
)

func (e *entry) is(f flags) bool { return e.flags&f != 0 }

func (e *entry) set(f flags, on bool) {
	e.flags &^= f
	if on {
		e.flags |= f
	}
}

// become makes the entry another kind of thing.
func (e *entry) become(mode uint32, id, note string) {
	e.mode = mode
	e.id = id
	e.note = note
}

func (e *entry) ignored() bool { return e.is(matched) && !e.is(tracked|gitlink) }

// leaf reports whether e is a file, a link or a nested repository.
func (e *entry) leaf() bool { return e.mode != 0 && e.mode != index.ModeTree }

// isFlatLink reports whether e is a link that was checked out as a small text file, under core.symlinks=false.
func (e *entry) isFlatLink() bool { return e.mode == index.ModeLink && e.stamp.kind() == typeFile }

func (d *dir) find(name string) *entry {
	i, ok := slices.BinarySearchFunc(d.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return nil
	}
	return &d.entries[i]
}

// walk calls visit for every leaf at or below e.
func (e *entry) walk(parent string, visit func(path string, e *entry)) {
	switch {
	case e.leaf():
		visit(parent+e.name, e)
	case e.mode == index.ModeTree:
		e.dir.walk(parent+e.name+"/", visit)
	}
}

func (d *dir) walk(path string, visit func(path string, e *entry)) {
	for i := range d.entries {
		d.entries[i].walk(path, visit)
	}
}

// hashKind is a repository's hash function.
type hashKind struct{ sha256 bool }

func (k hashKind) size() int {
	if k.sha256 {
		return sha256.Size
	}
	return sha1.Size
}

// object starts the hash of a git object.
func (k hashKind) object(kind string, size int64) hash.Hash {
	h := sha1.New()
	if k.sha256 {
		h = sha256.New()
	}
	h.Write(append(strconv.AppendInt([]byte(kind+" "), size, 10), 0))
	return h
}

func (k hashKind) id(kind string, content []byte) string {
	h := k.object(kind, int64(len(content)))
	h.Write(content)
	return string(h.Sum(nil))
}

// summer hashes directories. It reuses its buffers, so it serves one goroutine.
type summer struct {
	hashKind
	order []*entry
	tree  []byte
}

// update brings the sums of d and of all below it up to date, and reports whether any was dirty.
func (s *summer) update(d *dir) bool {
	for i := range d.entries {
		if below := d.entries[i].dir; below != nil && s.update(below) {
			d.dirty = true
		}
	}
	if !d.dirty {
		return false
	}
	d.sum = s.sum(d.entries)
	d.dirty = false
	return true
}

// sum hashes one directory, given the sums of those in it.
func (s *summer) sum(entries []entry) sum {
	s.order = s.order[:0]
	s.tree = s.tree[:0]
	for i := range entries {
		if entries[i].mode != 0 {
			s.order = append(s.order, &entries[i])
		}
	}
	slices.SortFunc(s.order, gitOrder)
	var total sum
	var marks, filtered []byte
	for _, e := range s.order {
		part := e.sum()
		if part.id != "" {
			s.tree = append(strconv.AppendUint(s.tree, uint64(e.mode), 8), ' ')
			s.tree = append(append(append(s.tree, e.name...), 0), part.id...)
		}
		marks = appendNamed(marks, e.name, part.marks)
		filtered = appendNamed(filtered, e.name, part.filtered)
		total.links = total.links || part.links
	}
	total.id = s.idOrNone("tree", s.tree)
	total.marks = s.idOrNone("marks", marks)
	total.filtered = s.idOrNone("filtered", filtered)
	return total
}

func (k hashKind) idOrNone(kind string, content []byte) string {
	if len(content) == 0 {
		return ""
	}
	return k.id(kind, content)
}

func appendNamed(list []byte, name, value string) []byte {
	if value == "" {
		return list
	}
	return fmt.Appendf(list, "%s\x00%d\x00%s", name, len(value), value)
}

func (e *entry) sum() sum {
	switch {
	case e.mode == index.ModeTree:
		return e.dir.sum
	case e.mode == index.ModeGitlink && e.note == notCheckedOut:
		return sum{id: e.id, marks: e.note + e.dir.sum.id + e.dir.sum.marks} // with any stray files in it
	case e.mode == index.ModeGitlink:
		return sum{id: e.id, marks: e.note}
	case e.isFlatLink():
		return sum{id: e.id, marks: "plain file", links: true}
	case e.mode == index.ModeLink:
		return sum{id: e.id, links: true}
	case e.is(pointer):
		return sum{id: e.id, marks: "lfs pointer"}
	}
	return sum{id: e.id, filtered: e.note}
}

// gitOrder sorts names as a tree does: a directory as if its name ended in a slash.
func gitOrder(a, b *entry) int {
	shared := min(len(a.name), len(b.name))
	next := func(e *entry) int {
		switch {
		case shared < len(e.name):
			return int(e.name[shared])
		case e.mode == index.ModeTree:
			return '/'
		}
		return 0
	}
	return cmp.Or(strings.Compare(a.name[:shared], b.name[:shared]), next(a)-next(b))
}

func (k hashKind) fingerprint(s sum) Fingerprint {
	tree := s.id
	if tree == "" {
		tree = k.id("tree", nil)
	}
	id := tree
	if s.marks != "" {
		id = k.id("marked", []byte(tree+s.marks))
	}
	return Fingerprint{ID: hexOf(id), Tree: hexOf(tree), Filtered: hexOf(s.filtered)}
}

func hexOf(id string) string { return hex.EncodeToString([]byte(id)) }
