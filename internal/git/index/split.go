package index

import (
	"encoding/binary"
	"slices"
)

// join applies a split index's changes to its shared base. bitmaps holds the
// positions deleted from the base, then those replaced. The first changes are
// the replacements, in order and without paths; the others are additions.
func join(base, changes Entries, bitmaps []byte) (Entries, error) {
	if len(bitmaps) > 0 {
		deleted, rest, deletedOK := readBitmap(bitmaps, len(base))
		replaced, _, replacedOK := readBitmap(rest, len(base))
		if !deletedOK || !replacedOK || len(replaced) > len(changes) {
			return nil, errDamaged
		}
		for i, position := range replaced {
			changes[i].Path = base[position].Path
			base[position] = changes[i]
		}
		changes = changes[len(replaced):]
		for _, position := range deleted {
			base[position].Path = ""
		}
	}
	// An addition goes first, so that it is the one found if the base has its path too.
	all := slices.DeleteFunc(slices.Concat(changes, base), func(e Entry) bool { return e.Path == "" })
	slices.SortStableFunc(all, byPath)
	return all, nil
}

// readBitmap returns the set bits of an EWAH bitmap, all below limit, and the
// bytes after it. Each marker word holds a bit, how many words repeat that
// bit, and how many literal words follow.
func readBitmap(data []byte, limit int) (set []int, rest []byte, ok bool) {
	const frame = 12 // the counts of bits and words before, and a position after
	if len(data) < frame {
		return nil, nil, false
	}
	size := 8 * uint64(binary.BigEndian.Uint32(data[4:]))
	if size > uint64(len(data)-frame) {
		return nil, nil, false
	}
	var position, literals uint64
	for chunk := range slices.Chunk(data[8:8+size], 8) {
		word := binary.BigEndian.Uint64(chunk)
		repeat := uint64(1)
		if literals > 0 {
			literals--
		} else {
			repeat = word >> 1 & 0xffffffff
			literals = word >> 33
			word = -(word & 1) // the bit, 64 times
		}
		for bit := uint64(0); word != 0 && bit < 64*repeat; bit++ {
			if word>>(bit%64)&1 == 0 {
				continue
			}
			if position+bit >= uint64(limit) {
				return nil, nil, false
			}
			set = append(set, int(position+bit))
		}
		position += 64 * repeat
	}
	return set, data[frame+size:], true
}
