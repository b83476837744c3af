// Package stats sums up what this machine's journal says of a repository's checks.
package stats

import (
	"cmp"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Report is the figures of each check, and of all together.
type Report struct {
	// Since is the time of the oldest event that the journal still holds.
	Since  time.Time `json:"since,omitzero"`
	Checks []Figures `json:"checks"`
	Total  Figures   `json:"total"`
	// SavedOthers is what this person's passes have saved others. Only a team server knows it.
	SavedOthers *api.Savings `json:"savedOthers,omitempty"`
}

// Figures is what happened to one check.
type Figures struct {
	Check    string `json:"check,omitempty"`
	Runs     int    `json:"runs"`
	Failures int    `json:"failures"`
	Skips    int    `json:"skips"`
	// SavedMS adds up how long the passes took that the skips rested on, and what reusing parts has saved.
	SavedMS int64 `json:"savedMs"`
	// PartsReused counts the parts that didn't have to run, and PartsSavedMS is their share of SavedMS.
	PartsReused  int   `json:"partsReused"`
	PartsSavedMS int64 `json:"partsSavedMs"`
	// Flaky counts the results that contradicted an earlier one on the same code.
	Flaky int `json:"flaky"`
	// In shadow mode, WouldSkip counts the runs that would have been skipped,
	// WouldSaveMS their time, and Contradicted lists when one of them failed.
	WouldSkip    int         `json:"wouldSkip"`
	WouldSaveMS  int64       `json:"wouldSaveMs"`
	Contradicted []time.Time `json:"contradicted,omitempty"`
}

// Sum returns the report of a journal, with the checks that saved the most first.
func Sum(events []local.Event) Report {
	report := Report{Checks: []Figures{}}
	at := map[string]int{}
	for _, event := range events {
		if _, known := at[event.Name]; !known {
			at[event.Name], report.Checks = len(report.Checks), append(report.Checks, Figures{Check: event.Name})
		}
		report.Checks[at[event.Name]].add(event)
		report.Total.add(event)
		if event.WouldSkip && event.Nesting == check.NestedInRetest { // the run around it counts this time
			report.Total.WouldSaveMS -= event.Duration.Milliseconds()
		}
	}
	if len(events) > 0 {
		report.Since = events[0].At
	}
	slices.SortFunc(report.Checks, func(a, b Figures) int {
		return cmp.Or(cmp.Compare(b.SavedMS, a.SavedMS), cmp.Compare(a.Check, b.Check))
	})
	return report
}

func (f *Figures) add(event local.Event) {
	if event.Kind == local.Skipped {
		f.Skips++
		f.SavedMS += event.Duration.Milliseconds()
		return
	}
	if parts := event.Parts; parts != nil {
		f.PartsReused += parts.Reused
		f.PartsSavedMS += parts.Saved.Milliseconds()
		f.SavedMS += parts.Saved.Milliseconds()
		if parts.Ran == 0 && event.Kind == local.Passed {
			f.Skips++
			return
		}
	}
	f.Runs++
	if event.Kind == local.Failed {
		f.Failures++
	}
	if event.Flaky {
		f.Flaky++
	}
	if event.WouldSkip {
		f.WouldSkip++
		f.WouldSaveMS += event.Duration.Milliseconds()
	}
	if event.WouldSkip && event.Kind == local.Failed {
		f.Contradicted = append(f.Contradicted, event.At)
	}
}
