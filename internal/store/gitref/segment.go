package gitref

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
)

// segmentMagic opens a segment. docs/formats.md describes the format.
const segmentMagic = "hushrun results 1\n"

const (
	// keySize leaves 128 bits of a key: finding two keys that share them takes
	// 2^64 hashes, and matching a given one 2^128.
	keySize = 16
	// tagSize need only tell apart the results of one key.
	tagSize = 6

	entrySize = keySize + tagSize + 1 + 4 + 4 // before the parts of varying length
)

type (
	shortKey [keySize]byte
	tag      [tagSize]byte // a digest of a result's ID
)

// entry is one result as it travels. Its slices point into the segment.
type entry struct {
	key    shortKey
	tag    tag
	failed bool
	at     uint32 // seconds since 1970
	took   uint32 // milliseconds
	// details is everything else, which many results have in common. It is
	// carried along unread, so that no writer loses what a newer one put there.
	details []byte
	// seen holds the tags of the key's failures that a pass's machine knew
	// when it recorded the pass.
	seen []byte
}

func (e entry) sameResult(other entry) bool {
	return e.key == other.key && e.tag == other.tag && e.failed == other.failed
}

// The first byte of an entry's details says what it is.
const (
	plainDetails    = 1 // a result, as JSON
	withOutputs     = 2 // the outputs of a pass, and then its details
	detailsInPieces = 3 // a pass, as the keys of pieces and JSON
	pieceDetails    = 4 // no result, but a piece of JSON that many share
	linkDetails     = 5 // no result, but a link from a series to one
)

// segment is the content of one ref.
type segment struct {
	// horizon is the time of the newest failure that was dropped while it still
	// stood. A pass from before it might belong behind that failure.
	horizon uint32
	entries []entry
	// pieces and links are stored as entries too, before those of the results.
	pieces map[shortKey][]byte
	links  []entry
}

// join appends another segment.
func (s *segment) join(other segment) {
	s.horizon = max(s.horizon, other.horizon)
	s.entries = append(s.entries, other.entries...)
	s.links = append(s.links, other.links...)
	if s.pieces == nil && len(other.pieces) > 0 {
		s.pieces = map[shortKey][]byte{}
	}
	maps.Copy(s.pieces, other.pieces)
}

// usedPieces returns an entry for each piece that a result needs. They are dated so that they never expire.
func (s segment) usedPieces() (used []entry) {
	done := map[shortKey]bool{}
	users := slices.Clone(s.entries)
	for _, link := range s.links {
		users = append(users, link.afterLink())
	}
	for _, e := range users {
		keys, _ := e.pieceKeys()
		for _, key := range keys {
			if piece, ok := s.pieces[key]; ok && !done[key] {
				done[key] = true
				used = append(used, entry{key: key, at: math.MaxUint32, details: piece})
			}
		}
	}
	return used
}

var errMalformed = errors.New("not a segment of results")

func (s segment) encode() []byte {
	var table, rows []byte
	index := map[string]uint64{}
	for _, e := range slices.Concat(s.usedPieces(), s.links, s.entries) {
		i, ok := index[string(e.details)]
		if !ok {
			i = uint64(len(index))
			index[string(e.details)] = i
			table = appendSized(table, e.details)
		}
		outcome := byte(0)
		if e.failed {
			outcome = 1
		}
		rows = append(rows, e.key[:]...)
		rows = append(rows, e.tag[:]...)
		rows = append(rows, outcome)
		rows = binary.BigEndian.AppendUint32(rows, e.at)
		rows = binary.BigEndian.AppendUint32(rows, e.took)
		rows = binary.AppendUvarint(rows, i)
		rows = appendSized(rows, e.seen)
	}
	header := binary.BigEndian.AppendUint32([]byte(segmentMagic), s.horizon)
	return slices.Concat(binary.AppendUvarint(header, uint64(len(index))), table, rows)
}

// keySet selects entries by their keys. The nil set selects all.
type keySet map[shortKey]bool

// decode reads a segment: all of its pieces, and the results and links that wanted selects.
func decode(data []byte, wanted keySet) (segment, error) {
	rest, ok := bytes.CutPrefix(data, []byte(segmentMagic))
	if !ok || len(rest) < 4 {
		return segment{}, errMalformed
	}
	s := segment{horizon: binary.BigEndian.Uint32(rest)}
	table, rest, ok := cutTable(rest[4:])
	for ok && len(rest) > 0 {
		var e entry
		e, rest, ok = cutEntry(rest, table)
		switch {
		case e.is(pieceDetails):
			if s.pieces == nil {
				s.pieces = map[shortKey][]byte{}
			}
			s.pieces[e.key] = e.details
		case wanted != nil && !wanted[e.key]:
		case e.is(linkDetails):
			s.links = append(s.links, e)
		default:
			s.entries = append(s.entries, e)
		}
	}
	if !ok {
		return segment{}, errMalformed
	}
	return s, nil
}

func (e entry) is(kind byte) bool { return len(e.details) > 0 && e.details[0] == kind }

func cutEntry(data []byte, table [][]byte) (e entry, rest []byte, ok bool) {
	if len(data) < entrySize {
		return entry{}, nil, false
	}
	outcome := data[keySize+tagSize]
	row, n := binary.Uvarint(data[entrySize:])
	if n <= 0 || row >= uint64(len(table)) || outcome > 1 {
		return entry{}, nil, false
	}
	e = entry{
		key: shortKey(data), tag: tag(data[keySize:]), failed: outcome == 1, details: table[row],
		at: binary.BigEndian.Uint32(data[entrySize-8:]), took: binary.BigEndian.Uint32(data[entrySize-4:]),
	}
	e.seen, rest, ok = cutSized(data[entrySize+n:])
	return e, rest, ok && len(e.seen)%tagSize == 0
}

func cutTable(data []byte) (table [][]byte, rest []byte, ok bool) {
	count, n := binary.Uvarint(data)
	// Each row of the table serves an entry, which bounds what a count may allocate.
	if n <= 0 || count > uint64(len(data)/entrySize) {
		return nil, nil, false
	}
	table = make([][]byte, count)
	rest = data[n:]
	for i := range table {
		table[i], rest, ok = cutSized(rest)
		if !ok {
			return nil, nil, false
		}
	}
	return table, rest, true
}

func appendSized(b, field []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

func cutSized(data []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return data[n:end:end], data[end:], true
}
