package part

import (
	"maps"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// WholeEvery is the longest that a check goes without a whole run. Tests can lean on each other, and only a whole run shows that.
const WholeEvery = 7 * 24 * time.Hour

// MaxManifests is how many earlier runs a choice looks at. A part that last ran before them runs again.
const MaxManifests = 64

// Past is an earlier run of the same check, on any version of the code.
type Past struct {
	Result check.Result
	// Trusted says that the asker would take this run's pass, were it on the asker's code.
	Trusted bool
	// Own says that the asker made this run.
	Own bool
	// Manifest is nil if the run left none, or it can't be had.
	Manifest *Manifest
}

// Choice says which parts needn't run.
type Choice struct {
	// Reused is those parts, each with the result in which it passed.
	Reused map[string]*check.Result
	// Causes says why each of the other known parts runs.
	Causes map[string]Cause
	// Suite is the parts that there were last, and Others the files that only looked like parts.
	Suite, Others []string
	// Listed says that nothing has changed which could add a part to Suite or take one away.
	Listed bool
	// WholeAt and WholeTook describe the newest whole run that the asker trusts.
	WholeAt   time.Time
	WholeTook time.Duration
}

// Relevant returns the earlier runs whose manifests a choice needs, newest first. It takes them oldest first.
func Relevant(history []Past, now time.Time) []Past {
	var relevant []Past
	for _, past := range slices.Backward(history) {
		result := past.Result
		switch {
		case len(relevant) == MaxManifests:
			return relevant
		case result.Parts == nil:
		case result.Outcome == check.Failed:
			past.Trusted = past.Trusted && now.Sub(result.At) <= WholeEvery
			relevant = append(relevant, past)
		case past.Trusted && result.Parts.Manifest.Exists() && now.Sub(result.At) <= WholeEvery:
			relevant = append(relevant, past)
		}
	}
	for len(relevant) > 0 && !relevant[len(relevant)-1].Trusted { // these failures have no pass to outrank
		relevant = relevant[:len(relevant)-1]
	}
	return relevant
}

// ReadManifests gives each run its manifest, unless that is gone or damaged. It calls read concurrently.
func ReadManifests(history []Past, read func(check.Blob) ([]byte, error)) {
	var reading safely.Group
	for i := range history {
		reading.Go(func() {
			if stored, err := read(history[i].Result.Parts.Manifest); err == nil {
				history[i].Manifest, _ = Decode(stored)
			}
		})
	}
	reading.Wait()
}

// Choose finds the parts that have passed on all that they rest on here. It takes the earlier runs newest first.
//
// Each part is judged by itself, so the parts of a merge can come from both of
// its sides. No pass counts behind a failure on the same inputs, wherever that
// was, nor behind the asker's own failure until the part has passed again.
// The asker's place decides which later passes answer a failure, as it does for a whole check.
func Choose(history []Past, here *Checkout, asker check.Place) Choice {
	c := chooser{
		Choice:      Choice{Reused: map[string]*check.Result{}, Causes: map[string]Cause{}},
		passedLater: map[string]bool{},
		outcomes:    map[string][]outcome{},
	}
	unexplained := map[check.Key]bool{}
	for i := range history {
		past := &history[i]
		if past.Manifest == nil {
			if past.Result.Outcome == check.Passed {
				continue
			}
			if past.Result.Parts.Manifest.Exists() {
				break // any part may have failed there, so no older pass counts
			}
			unexplained[past.Result.Key] = true
			continue
		}
		trusted := past.Trusted && !unexplained[past.Result.Key]
		changes := past.Manifest.compare(here)
		if trusted {
			c.learnSuite(past, changes)
		}
		for _, part := range past.Manifest.ran {
			c.judge(part, past, trusted, changes)
		}
	}
	for name := range c.Reused {
		if failureStands(c.outcomes[name], asker) {
			delete(c.Reused, name)
			c.Causes[name] = Cause{Failed: true}
		}
	}
	return c.Choice
}

// outcome is how a part fared in one run.
type outcome struct {
	failed bool
	past   *Past
}

// failureStands reports whether a failure is still unanswered, as a job's is after a laptop's pass. It takes outcomes newest first.
func failureStands(outcomes []outcome, asker check.Place) bool {
	if !slices.ContainsFunc(outcomes, func(each outcome) bool { return each.failed }) {
		return false
	}
	var history []check.Result
	for _, each := range slices.Backward(outcomes) {
		result := check.Result{Outcome: check.Passed, Place: each.past.Result.Place}
		if each.failed {
			result.Outcome = check.Failed
		}
		history = append(history, result)
	}
	return check.Decide(history, check.Question{Asker: check.Asker{Place: asker}}).Reason == check.LastFailed
}

type chooser struct {
	Choice
	// passedLater holds the parts that passed, on whatever code, in the runs judged so far.
	passedLater map[string]bool
	// outcomes holds how each part fared on what it rests on here.
	outcomes map[string][]outcome
}

func (c *chooser) learnSuite(past *Past, changes comparison) {
	if parts := past.Result.Parts; parts.WholeAt.After(c.WholeAt) {
		c.WholeAt = parts.WholeAt
		c.WholeTook = parts.WholeTook
	}
	m := past.Manifest
	_, changed := changes.firstChange(m.shared, m.listing)
	listed := !changed && len(m.listing) > 0
	if c.Suite == nil || listed && !c.Listed {
		c.Suite = m.suite
		c.Others = m.others
		c.Listed = listed
	}
}

func (c *chooser) judge(part record, past *Past, trusted bool, changes comparison) {
	cause, hasCause := c.Causes[part.name]
	if cause.Failed || !part.failed && !trusted {
		return
	}
	input, changed := changes.firstChange(past.Manifest.shared, part.inputs)
	if !changed {
		c.outcomes[part.name] = append(c.outcomes[part.name], outcome{failed: part.failed, past: past})
	}
	switch {
	case c.Reused[part.name] != nil:
		return
	case part.failed:
		if !changed || past.Own && !c.passedLater[part.name] {
			c.Causes[part.name] = Cause{Failed: true}
		}
		return
	case !changed:
		c.Reused[part.name] = &past.Result
		delete(c.Causes, part.name)
	case !hasCause:
		c.Causes[part.name] = Cause{Changed: &input, Escape: part.escape}
	}
	c.passedLater[part.name] = true
}

// Sources returns the results in which some reused parts ran, oldest first.
func (c Choice) Sources(reused []string) []check.Result {
	byID := map[string]check.Result{}
	for _, name := range reused {
		if result := c.Reused[name]; result != nil {
			byID[result.ID] = *result
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b check.Result) int { return a.At.Compare(b.At) })
}

// Split divides a suite into the parts that have to run and those that are reused.
func (c Choice) Split(suite []string) (running, reused []string) {
	for _, name := range suite {
		if c.Reused[name] == nil {
			running = append(running, name)
		} else {
			reused = append(reused, name)
		}
	}
	return running, reused
}

// Contradiction returns the parts for whose sake parts are off: a whole run has
// failed them where they would have been reused, and none has passed since. It takes results oldest first.
func Contradiction(recent []check.Result) []string {
	for _, result := range slices.Backward(recent) {
		switch {
		case len(result.Parts.Contradicted) > 0:
			return result.Parts.Contradicted
		case result.Outcome == check.Passed && result.Parts.Reused == 0:
			return nil
		}
	}
	return nil
}
