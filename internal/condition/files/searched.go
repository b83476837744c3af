package files

import (
	"encoding/binary"
	"hash/fnv"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// searchedFiles remembers the versions of files in which a search found nothing, so that they aren't read again.
//
// A file is passed over only while there is nothing new for it to name. So each is kept with a sketch of
// the names in it, and a new file or folder has only those read again that may name it.
type searchedFiles struct {
	dir  cache.Dir
	name string
	// known is what the last search left and what still holds.
	known map[uint64]sketch
	// kept is the next list: the count and the hashes of what is sought, then each file's version and sketch.
	kept    []byte
	changed bool
}

// sought is something that a file could name. Each mention of it holds name, unless that is empty.
type sought struct{ id, name string }

const (
	hashSize   = 8
	recordSize = hashSize + len(sketch{})
	// maxNew is the number of new things past which nearly every sketch may hold one.
	maxNew = 64
)

func loadSearched(d Disk, all []sought) *searchedFiles {
	searched := &searchedFiles{dir: d.Cache.Sub("searched"), name: cache.Name(d.Root)}
	list, _ := os.ReadFile(searched.dir.Path(searched.name)) // it only saves time
	soughtBefore, records := splitList(list)

	var added []sketch
	searched.kept = binary.BigEndian.AppendUint64(nil, uint64(len(all)))
	for _, each := range all {
		id := hashOf(each.id)
		searched.kept = binary.BigEndian.AppendUint64(searched.kept, id)
		if !soughtBefore[id] {
			added = append(added, sketchOf(each.name))
		}
	}
	searched.changed = len(added) > 0
	if len(added) > maxNew {
		return searched
	}
	searched.known = make(map[uint64]sketch, len(records)/recordSize)
	for record := range slices.Chunk(records, recordSize) {
		names := sketch(record[hashSize:])
		if !slices.ContainsFunc(added, names.mayHold) {
			searched.known[binary.BigEndian.Uint64(record)] = names
		}
	}
	return searched
}

// splitList returns nothing for a list that is damaged.
func splitList(list []byte) (sought map[uint64]bool, records []byte) {
	if len(list) < hashSize {
		return nil, nil
	}
	count := binary.BigEndian.Uint64(list)
	list = list[hashSize:]
	if count > uint64(len(list)/hashSize) || len(list[count*hashSize:])%recordSize != 0 {
		return nil, nil
	}
	sought = make(map[uint64]bool, count)
	for id := range slices.Chunk(list[:count*hashSize], hashSize) {
		sought[binary.BigEndian.Uint64(id)] = true
	}
	return sought, list[count*hashSize:]
}

func hashOf(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

func versionOf(leaf source.Leaf) uint64 { return hashOf(leaf.Path + "\x00" + leaf.ID) }

// keep reports whether a file is known to name nothing, and if so keeps it for the next search.
func (d *searchedFiles) keep(leaf source.Leaf) bool {
	version := versionOf(leaf)
	names, isDull := d.known[version]
	if isDull {
		d.write(version, names)
	}
	return isDull
}

func (d *searchedFiles) add(leaf source.Leaf, names sketch) {
	d.write(versionOf(leaf), names)
	d.changed = true
}

func (d *searchedFiles) write(version uint64, names sketch) {
	d.kept = binary.BigEndian.AppendUint64(d.kept, version)
	d.kept = append(d.kept, names[:]...)
}

func (d *searchedFiles) save() {
	if d.changed && d.dir.WriteFile(d.name, d.kept) == nil {
		d.dir.Trim(256, 64<<20)
	}
}

// sketch is a Bloom filter of names, whatever their case and extensions. It may seem to hold a name that it doesn't.
type sketch [32]byte

func sketchOf(name string) (s sketch) {
	if name != "" {
		s.add(name)
	}
	return s
}

func (s *sketch) add(name string) {
	stem, _, _ := strings.Cut(strings.TrimLeft(name, "."), ".")
	hash := hashOf(strings.ToLower(stem))
	for _, bit := range [...]uint8{uint8(hash), uint8(hash >> 24)} {
		s[bit/8] |= 1 << (bit % 8)
	}
}

func (s sketch) mayHold(other sketch) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}
