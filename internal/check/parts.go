package check

import "time"

// Parts is what a result says of the parts of its check: Go packages, or the
// files of a test suite. A check without parts leaves it nil.
//
// A part is only ever reused from the result in which it really ran, so a
// manifest describes the parts of its own run and no others.
type Parts struct {
	// Series is the same for every version of the code. See Spec.Series.
	Series Key `json:"series"`
	// Manifest says what each part that ran rests on. There is none if no part ran.
	Manifest Blob `json:"manifest,omitzero"`
	// Ran and Reused count the parts. A whole run reuses none.
	Ran    int `json:"ran"`
	Reused int `json:"reused,omitempty"`
	// Saved is how much shorter the run was than the last whole one.
	Saved time.Duration `json:"savedNs,omitempty"`
	// Sources is the results in which the reused parts ran. The pass is worth no more than the least of them.
	Sources []Source `json:"sources,omitempty"`
	// WholeAt and WholeTook describe the newest whole run that this one knew of, which may be itself.
	WholeAt   time.Time     `json:"wholeAt,omitzero"`
	WholeTook time.Duration `json:"wholeTookNs,omitempty"`
	// Contradicted names parts that failed in a whole run although they would
	// have been reused. That turns parts off until the next whole pass.
	Contradicted []string `json:"contradicted,omitempty"`
	// Withdrawn marks a failure whose passed parts don't count for the asker. Its failed parts still do.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Source is a result that another one reused parts of.
type Source struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Place Place     `json:"place,omitzero"`
	Setup string    `json:"setup,omitempty"`
}

// Series identifies a check whatever the code: it is the key without the files.
func (s Spec) Series() Key {
	s.Fingerprint = "series"
	var inputs []Input
	for _, input := range s.Inputs {
		if input.Name != FilteredFiles {
			inputs = append(inputs, input)
		}
	}
	s.Inputs = inputs
	return s.Key()
}

// FilteredFiles names the input that stands for the bytes which git's filters hide.
const FilteredFiles = "(filtered files)"

// Sources returns the results whose parts r reused.
func (r Result) Sources() []Source {
	if r.Parts == nil {
		return nil
	}
	return r.Parts.Sources
}

// AsSources returns r once for each of its sources, as if it had run where and
// when that source did. A pass counts only for those who would take them all.
func (r Result) AsSources() []Result {
	var all []Result
	for _, source := range r.Sources() {
		as := r
		as.Parts = nil
		as.At = source.At
		as.Place = source.Place
		as.Setup = source.Setup
		all = append(all, as)
	}
	return all
}

// WholeDuration is how long the check takes with nothing reused, and so what a skip saves.
func (r Result) WholeDuration() time.Duration {
	if r.Parts == nil {
		return r.Duration
	}
	return r.Duration + r.Parts.Saved
}
