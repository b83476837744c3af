package part

import (
	"encoding/binary"
	"iter"
)

// Manifest says what the parts of one run rested on.
type Manifest struct {
	// Runner names the adapter that gave the account.
	Runner string
	// inputs is sorted, and states holds what each of them was.
	inputs []Input
	states []State
	// shared is what every part rests on.
	shared indexSet
	// listing is what decides which parts there are.
	listing indexSet
	// suite names every part, whether it ran or not.
	suite []string
	// others names files that look like parts and aren't.
	others []string
	// ran is the parts that passed or failed in this run.
	ran []record
}

// record is one part's run.
type record struct {
	name   string
	failed bool
	// escape says why the part rests on the whole tree, or is empty.
	escape string
	inputs indexSet
}

// indexSet is a set of indexes into a manifest's inputs. Files that are used
// together lie together, so it is kept as runs: a gap and a length, each a varint.
type indexSet []byte

// newIndexSet takes indexes in ascending order, without repeats.
func newIndexSet(sorted []int) indexSet {
	var set indexSet
	end := 0
	for first := 0; first < len(sorted); {
		last := first
		for last+1 < len(sorted) && sorted[last+1] == sorted[last]+1 {
			last++
		}
		set = binary.AppendUvarint(set, uint64(sorted[first]-end))
		set = binary.AppendUvarint(set, uint64(last-first+1))
		end = sorted[last] + 1
		first = last + 1
	}
	return set
}

// runs yields the first index of each run, and the one after its last. A
// damaged set ends with a run that reaches past any manifest's inputs.
func (s indexSet) runs() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		end := 0
		for rest := s; len(rest) > 0; {
			gap, gapSize := binary.Uvarint(rest)
			length, lengthSize := binary.Uvarint(rest[max(gapSize, 0):])
			if gapSize <= 0 || lengthSize <= 0 || gap > maxEntries || length > maxEntries || end > maxEntries {
				yield(0, maxEntries+1)
				return
			}
			rest = rest[gapSize+lengthSize:]
			first := end + int(gap)
			end = first + int(length)
			if !yield(first, end) {
				return
			}
		}
	}
}

// comparison tells which of a manifest's inputs have changed in a checkout.
type comparison struct {
	manifest *Manifest
	// nextChanged holds, for each index, the first at or after it whose input has changed.
	nextChanged []int32
}

func (m *Manifest) compare(here *Checkout) comparison {
	count := len(m.inputs)
	next := make([]int32, count+1)
	next[count] = int32(count)
	for i := count - 1; i >= 0; i-- {
		next[i] = next[i+1]
		if here.State(m.inputs[i]) != m.states[i] {
			next[i] = int32(i)
		}
	}
	return comparison{manifest: m, nextChanged: next}
}

// firstChange returns an input of the sets that has changed, if any has.
func (c comparison) firstChange(sets ...indexSet) (Input, bool) {
	for _, set := range sets {
		for first, end := range set.runs() {
			if changed := int(c.nextChanged[first]); changed < end {
				return c.manifest.inputs[changed], true
			}
		}
	}
	return Input{}, false
}
