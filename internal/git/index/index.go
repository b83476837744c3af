// Package index reads git's index file, in versions 2 to 4, split or sparse,
// as gitformat-index(5) describes it. No git command prints an index's stat
// data in a stable form.
package index

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// The modes that git records.
const (
	ModeFile       = 0o100644
	ModeExecutable = 0o100755
	ModeLink       = 0o120000
	ModeTree       = 0o040000 // in an index, a directory that a sparse index folds away
	ModeGitlink    = 0o160000
)

// Entry is one tracked path.
type Entry struct {
	Path string
	ID   string // the object id, as raw bytes
	Mode uint32
	Stat Stat
	// Unverified means that git doesn't vouch that ID is what Stat describes:
	// the entry is assume-unchanged, skip-worktree, intent-to-add or in conflict.
	Unverified bool
}

// Stat is the stat data that git kept, each field cut to 32 bits.
type Stat struct {
	CtimeSec, CtimeNano, MtimeSec, MtimeNano, Inode, Size uint32
}

// Entries is a run of entries, sorted by path.
type Entries []Entry

var errDamaged = errors.New("it is damaged")

// Read reads an index whose object ids have idSize bytes. A missing index is empty.
func Read(path string, idSize int) (Entries, error) {
	entries, link, err := readFile(path, idSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && len(link) >= idSize && strings.Trim(link[:idSize], "\x00") != "" {
		var base Entries
		shared := filepath.Join(filepath.Dir(path), "sharedindex."+hex.EncodeToString([]byte(link[:idSize])))
		base, _, err = readFile(shared, idSize)
		if err == nil {
			entries, err = join(base, entries, []byte(link[idSize:]))
		}
	}
	if err == nil && !slices.IsSortedFunc(entries, byPath) {
		err = errDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("can't read git's index: %w", err)
	}
	return entries, nil
}

func readFile(path string, idSize int) (entries Entries, link string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	return parse(data, idSize)
}

const (
	headerSize = 12
	statSize   = 40

	flagAssumeValid  = 0x8000
	flagExtended     = 0x4000
	flagStage        = 0x3000
	flagSkipWorktree = 0x4000 // among the extended flags
	flagIntentToAdd  = 0x2000 // among the extended flags
)

// parse returns the entries and the split index's "link" extension. They point
// into data, which must not change afterwards.
func parse(data []byte, idSize int) (entries Entries, link string, err error) {
	if len(data) < headerSize+idSize || string(data[:4]) != "DIRC" {
		return nil, "", errDamaged
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, "", fmt.Errorf("it has the unknown version %d", version)
	}
	if uint64(count) > uint64(len(data)/(statSize+idSize)) {
		return nil, "", errDamaged
	}
	rest := data[headerSize : len(data)-idSize]
	previous := ""
	entries = make(Entries, count)
	for i := range entries {
		size, ok := entries[i].parse(rest, idSize, version, previous)
		if !ok {
			return nil, "", errDamaged
		}
		rest = rest[size:]
		previous = entries[i].Path
	}
	for len(rest) >= 8 {
		name := string(rest[:4])
		size := binary.BigEndian.Uint32(rest[4:])
		switch {
		case uint64(size) > uint64(len(rest)-8):
			return nil, "", errDamaged
		case name == "link":
			link = view(rest[8 : 8+size])
		case name != "sdir" && (name[0] < 'A' || name[0] > 'Z'): // only a capital marks an optional extension
			return nil, "", fmt.Errorf("it needs the unknown extension %q", name)
		}
		rest = rest[8+size:]
	}
	return entries, link, nil
}

// parse fills e from the start of data, and returns how many bytes it took.
func (e *Entry) parse(data []byte, idSize int, version uint32, previous string) (size int, ok bool) {
	size = statSize + idSize + 2
	if len(data) < size+2 {
		return 0, false
	}
	word := func(n int) uint32 { return binary.BigEndian.Uint32(data[4*n:]) }
	e.Stat = Stat{word(0), word(1), word(2), word(3), word(5), word(9)}
	e.Mode = word(6)
	e.ID = view(data[statSize : statSize+idSize])
	flags := binary.BigEndian.Uint16(data[size-2:])
	e.Unverified = flags&(flagAssumeValid|flagStage) != 0
	if flags&flagExtended != 0 {
		e.Unverified = e.Unverified || binary.BigEndian.Uint16(data[size:])&(flagSkipWorktree|flagIntentToAdd) != 0
		size += 2
	}
	kept := ""
	if version == 4 { // a path says how much to drop from the end of the one before
		drop, n := offsetVarint(data[size:])
		if n == 0 || drop > len(previous) {
			return 0, false
		}
		kept = previous[:len(previous)-drop]
		size += n
	}
	name, _, ok := strings.Cut(view(data[size:]), "\x00")
	e.Path = kept + name
	size += len(name) + 1
	if version < 4 {
		size = (size + 7) &^ 7
	}
	return size, ok && size <= len(data) && len(e.Path) <= maxPath
}

// maxPath is above what any system allows, and bounds what version 4's shared prefixes expand to.
const maxPath = 1 << 15

// offsetVarint reads git's variable-length integer. It returns 0 bytes for a bad one.
func offsetVarint(data []byte) (value, size int) {
	for i, b := range data[:min(len(data), 4)] {
		value |= int(b & 0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

func byPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Find returns the entry of dir+name among entries that are all Under dir.
// Of a conflict's stages it returns the first.
func (es Entries) Find(dir, name string) *Entry {
	i, found := slices.BinarySearchFunc(es, name, func(e Entry, name string) int {
		return strings.Compare(e.Path[len(dir):], name)
	})
	if !found {
		return nil
	}
	return &es[i]
}

// Under returns the entries whose path starts with dir, which ends in a slash.
func (es Entries) Under(dir string) Entries {
	rest := es[sort.Search(len(es), func(i int) bool { return es[i].Path >= dir }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Path, dir) })]
}
