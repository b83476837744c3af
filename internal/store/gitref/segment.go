package gitref

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// segmentMagic opens a segment. docs/sharing.md describes the format.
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

// segment is the content of one ref.
type segment struct {
	// horizon is the time of the newest failure that was dropped while it still
	// stood. A pass from before it might belong behind that failure.
	horizon uint32
	entries []entry
}

var errMalformed = errors.New("not a segment of results")

func (s segment) encode() []byte {
	var table, rows []byte
	index := map[string]uint64{}
	for _, e := range s.entries {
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
		rows = append(append(append(rows, e.key[:]...), e.tag[:]...), outcome)
		rows = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(rows, e.at), e.took)
		rows = appendSized(binary.AppendUvarint(rows, i), e.seen)
	}
	header := binary.BigEndian.AppendUint32([]byte(segmentMagic), s.horizon)
	return slices.Concat(binary.AppendUvarint(header, uint64(len(index))), table, rows)
}

// absorb appends the entries of an encoded segment: those of the given keys,
// or all if there are none. After an error s is as it was.
func (s *segment) absorb(data []byte, keys ...shortKey) error {
	rest, ok := bytes.CutPrefix(data, []byte(segmentMagic))
	if !ok || len(rest) < 4 {
		return errMalformed
	}
	horizon := binary.BigEndian.Uint32(rest)
	table, rest, ok := cutTable(rest[4:])
	if !ok {
		return errMalformed
	}
	entries := s.entries
	for len(rest) > 0 {
		if len(rest) < entrySize {
			return errMalformed
		}
		key, fixed := shortKey(rest), rest[keySize:entrySize]
		i, n := binary.Uvarint(rest[entrySize:])
		if n <= 0 || i >= uint64(len(table)) || fixed[tagSize] > 1 {
			return errMalformed
		}
		var seen []byte
		if seen, rest, ok = cutSized(rest[entrySize+n:]); !ok || len(seen)%tagSize != 0 {
			return errMalformed
		}
		if len(keys) == 0 || slices.Contains(keys, key) {
			entries = append(entries, entry{
				key: key, tag: tag(fixed), failed: fixed[tagSize] == 1, details: table[i], seen: seen,
				at: binary.BigEndian.Uint32(fixed[tagSize+1:]), took: binary.BigEndian.Uint32(fixed[tagSize+5:]),
			})
		}
	}
	s.horizon, s.entries = max(s.horizon, horizon), entries
	return nil
}

func cutTable(data []byte) (table [][]byte, rest []byte, ok bool) {
	count, n := binary.Uvarint(data)
	// Each row of the table serves an entry, which bounds what a count may allocate.
	if n <= 0 || count > uint64(len(data)/entrySize) {
		return nil, nil, false
	}
	table, rest = make([][]byte, count), data[n:]
	for i := range table {
		if table[i], rest, ok = cutSized(rest); !ok {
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
