package gitref

import (
	"slices"
)

// histories groups a segment's entries by key, each key's oldest first. The
// keys come in the order of their last entries.
func (s segment) histories() [][]entry {
	index := map[shortKey]int{}
	var all [][]entry
	for _, e := range slices.Backward(s.entries) {
		if !e.failed && e.at < s.horizon {
			continue
		}
		i, ok := index[e.key]
		if !ok {
			i = len(all)
			index[e.key] = i
			all = append(all, nil)
		}
		all[i] = append(all[i], e)
	}
	slices.Reverse(all)
	for i, entries := range all {
		if len(entries) > 1 {
			slices.Reverse(entries)
			all[i] = order(entries)
		}
	}
	return all
}

// order takes one key's entries as they were pushed, drops copies, and moves
// each pass before the first failure that its machine hadn't seen. It reads no
// clock, and changes nothing in a history that it made.
func order(pushed []entry) []entry {
	type identity struct {
		tag    tag
		failed bool
	}
	// runs[i] is the i-th failure and the passes after it; runs[0] has no failure.
	runs := make([][]entry, 1)
	known := map[identity]bool{}
	for _, e := range pushed {
		id := identity{e.tag, e.failed}
		if known[id] {
			continue
		}
		known[id] = true
		if e.failed {
			runs = append(runs, []entry{e})
			continue
		}
		seen := map[tag]bool{}
		for t := range slices.Chunk(e.seen, tagSize) {
			seen[tag(t)] = true
		}
		i := 0
		for i+1 < len(runs) && seen[runs[i+1][0].tag] {
			i++
		}
		runs[i] = append(runs[i], e)
	}
	return slices.Concat(runs...)
}

// failureTags is what a pass that follows history has seen.
func failureTags(history []entry) []byte {
	var tags []byte
	for _, e := range history {
		if e.failed {
			tags = append(tags, e.tag[:]...)
		}
	}
	return tags
}
