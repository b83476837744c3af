package part

import (
	"io/fs"
	"maps"
	"slices"
	"time"
)

// Account is what a runner says of one run.
type Account struct {
	// Suite names every part, those that were left out included.
	Suite []string
	// Ran is the parts that passed or failed. One that was cut short is in Suite alone.
	Ran []Run
	// Shared is what every part rests on, such as the runner's configuration.
	Shared []Input
	// Listing is what decides which parts there are. While it is unchanged, so is Suite.
	Listing []Input
	// Variables names those that any part read. They join the conditions of the run's result.
	Variables []string
	// Escape says why every part rests on the whole tree, or is empty.
	Escape string
	// StrayFailure says that something failed which belongs to no one part, such as an unhandled error.
	StrayFailure bool
	// CutShort says that a part which is missing from Ran may be why the command failed, as when it didn't compile.
	CutShort bool
	// Sources is a glob of the files that hold code, whose loading the runner always hears of.
	Sources string
	// OpensItself reports whether the runner opens a file for ends of its own, such as an index of all sources. It may be nil.
	OpensItself func(path string) bool
}

// Run is what a runner says of one part.
type Run struct {
	Name   string
	Failed bool
	Inputs []Input
	// Escape says why the part rests on the whole tree, as a clause such as "it starts a program". It is usually empty.
	Escape string
	// OpensUnseen says that the part may open files that its runner doesn't
	// hear of. It then rests on all that the watch saw opened, or without a watch on every file but the sources.
	OpensUnseen bool
}

// Observed is what hushrun itself saw of a run.
type Observed struct {
	Started time.Time
	// Failed says that the command failed.
	Failed bool
	// Opened is the files that git doesn't ignore and that anybody opened. Watched says that it is complete.
	Opened  []string
	Watched bool
	// Harmless reports whether the user has said that an ignored file doesn't matter. It may be nil.
	Harmless func(path string) bool
	// Lookalikes is the files whose names look like those of parts.
	Lookalikes []string
}

// Failures names the parts that can't be said to have passed. Where a failure
// belongs to no one part, that is all of those that ran.
func (a Account) Failures(commandFailed bool) []string {
	explained := a.CutShort || slices.ContainsFunc(a.Ran, func(run Run) bool { return run.Failed })
	all := a.StrayFailure || commandFailed && !explained
	var names []string
	for _, run := range a.Ran {
		if run.Failed || all {
			names = append(names, run.Name)
		}
	}
	return names
}

// NewManifest makes the manifest of a run, on the code that it ran on.
func NewManifest(account Account, seen Observed, here *Checkout) *Manifest {
	b := builder{here: here, seen: seen, ids: map[Input]int{}}
	failed := setOf(account.Failures(seen.Failed))
	shared, _ := b.add(account.Shared) // what the runner makes for itself follows from the rest
	listing, _ := b.add(account.Listing)
	lists := make([][]int, len(account.Ran))
	m := &Manifest{suite: slices.Sorted(slices.Values(account.Suite))}
	for i, run := range account.Ran {
		list, made := b.add(run.Inputs)
		part := record{name: run.Name, failed: failed[run.Name], escape: run.Escape}
		if account.Escape != "" {
			part.escape = account.Escape
		}
		if part.escape == "" && made != "" {
			part.escape = "it reads " + made + ", which was made during the run"
		}
		lists[i] = list
		m.ran = append(m.ran, part)
	}

	opened, unaccounted := b.opened(account)
	unclaimed, _ := b.add(append(unaccounted, Input{Kind: Links}))
	for i, run := range account.Ran {
		var more []Input
		switch {
		case m.ran[i].escape != "":
			more = []Input{{Kind: Tree}}
		case run.OpensUnseen && seen.Watched:
			more = opened
		case run.OpensUnseen:
			more = []Input{{Kind: Files, Path: ".", Pattern: "**/*", Except: account.Sources}}
		}
		list, _ := b.add(more)
		lists[i] = append(lists[i], list...)
	}

	setFor := b.finish(m)
	m.shared = setFor(append(shared, unclaimed...))
	m.listing = setFor(listing)
	for i := range m.ran {
		m.ran[i].inputs = setFor(lists[i])
	}
	inSuite := setOf(account.Suite)
	m.others = slices.DeleteFunc(slices.Clone(seen.Lookalikes), func(name string) bool { return inSuite[name] })
	return m
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// builder numbers the inputs of a manifest.
type builder struct {
	here *Checkout
	seen Observed
	// ids numbers the inputs in the order in which they came, or holds harmless or madeByRun.
	ids   map[Input]int
	count int
}

const (
	harmless  = -1
	madeByRun = -2
)

// add returns the numbers of some inputs, and the path of one that the run itself made, if there is one.
func (b *builder) add(inputs []Input) (ids []int, made string) {
	for _, input := range inputs {
		id, known := b.ids[input]
		if !known {
			id = b.number(input)
			b.ids[input] = id
		}
		switch id {
		case harmless:
		case madeByRun:
			made = input.Path
		default:
			ids = append(ids, id)
		}
	}
	return ids, made
}

func (b *builder) number(input Input) int {
	if b.seen.Harmless != nil && input.Kind.isPath() && b.seen.Harmless(input.Path) && !b.here.Tracks(input.Path) {
		return harmless
	}
	if input.Kind == Content && b.here.MadeSince(input.Path, b.seen.Started) {
		return madeByRun
	}
	b.count++
	return b.count - 1
}

// MadeSince reports whether a path is an ignored file that was written at or after a moment.
func (c *Checkout) MadeSince(name string, moment time.Time) bool {
	if c.Tracks(name) {
		return false
	}
	const clockTick = 10 * time.Millisecond // a file's time comes from a coarser clock
	info, err := fs.Stat(c.Disk, name)
	return err == nil && !info.IsDir() && info.ModTime().After(moment.Add(-clockTick))
}

// opened returns the files that the watch saw opened, except for the runner's
// own ends, and those of them that no input so far accounts for.
func (b *builder) opened(account Account) (all, unaccounted []Input) {
	for _, name := range b.seen.Opened {
		if account.OpensItself != nil && account.OpensItself(name) {
			continue
		}
		input := Input{Kind: Content, Path: name}
		all = append(all, input)
		if _, known := b.ids[input]; !known {
			unaccounted = append(unaccounted, input)
		}
	}
	return all, unaccounted
}

// finish gives the manifest its sorted inputs, and returns what turns a list of numbers into a set of their indexes.
func (b *builder) finish(m *Manifest) func(ids []int) indexSet {
	maps.DeleteFunc(b.ids, func(_ Input, id int) bool { return id < 0 })
	m.inputs = slices.SortedFunc(maps.Keys(b.ids), compareInputs)
	m.states = make([]State, len(m.inputs))
	indexOf := make([]int, len(m.inputs))
	for index, input := range m.inputs {
		indexOf[b.ids[input]] = index
		m.states[index] = b.here.State(input)
	}
	return func(ids []int) indexSet {
		indexes := make([]int, len(ids))
		for i, id := range ids {
			indexes[i] = indexOf[id]
		}
		slices.Sort(indexes)
		return newIndexSet(slices.Compact(indexes))
	}
}
