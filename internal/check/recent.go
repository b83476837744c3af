package check

import (
	"encoding/json"
	"time"
)

// A store finds the newest RecentResults of a series. It needn't find those older than RecentAge.
const (
	RecentResults = 200
	RecentAge     = 8 * 24 * time.Hour
)

// Manifest returns the manifest of a result's parts, or the zero Blob.
func (r Result) Manifest() Blob {
	if r.Parts == nil {
		return Blob{}
	}
	return r.Parts.Manifest
}

// WithManifest returns r with its manifest, for a store that keeps the two apart.
func (r Result) WithManifest(manifest Blob) Result {
	if r.Parts != nil {
		parts := *r.Parts
		parts.Manifest = manifest
		r.Parts = &parts
	}
	return r
}

// OnlyAsFailure returns a failure from which no part may be reused.
func (r Result) OnlyAsFailure() Result {
	if r.Parts != nil {
		parts := *r.Parts
		parts.Withdrawn = true
		r.Parts = &parts
	}
	return r
}

// OfSeries returns the results, given oldest first, that have parts of a series.
// A failure without parts doesn't say which of them failed, so no earlier pass of its key is returned.
// Nor do the parts count that passed in any other failure of that key, which may have been delivered late.
func OfSeries(all []Result, series Key) (results []Result) {
	lastUnexplained := map[Key]int{}
	for i, r := range all {
		if r.Parts == nil && r.Outcome != Passed {
			lastUnexplained[r.Key] = i
		}
	}
	for i, r := range all {
		last, unexplained := lastUnexplained[r.Key]
		switch {
		case r.Parts == nil || r.Parts.Series != series:
		case !unexplained || r.Outcome == Passed && i > last:
			results = append(results, r)
		case r.Outcome != Passed:
			results = append(results, r.OnlyAsFailure())
		}
	}
	return results
}

// StaysHere reports whether r is a pass that nobody else could take, and so isn't shared.
// A job's pass is shared all the same, for the later runs of that job.
func (r Result) StaysHere() bool {
	return r.Outcome == Passed && r.Conditions != nil && len(r.Conditions.Stays) > 0 && !r.Place.InCI()
}

// Grounds returns a text that is equal for two results if whoever takes one would take the other, but for their age.
// A store that must drop some of a key's passes keeps the newest for each.
func (r Result) Grounds() string {
	text, _ := json.Marshal(Result{Place: r.Place, Setup: r.Setup, Conditions: r.Conditions}) // plain values always marshal
	grounds := string(text)
	for _, source := range r.Sources() {
		if !source.Place.InCI() {
			return grounds + " with parts from outside CI"
		}
	}
	return grounds
}

// DatedAfter reports whether r is dated later than clocks that are right can differ.
func (r Result) DatedAfter(now time.Time) bool { return r.At.Sub(now) > clockSlack }
