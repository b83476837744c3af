package run

import (
	"fmt"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/run/active"
)

// tellOuter reports to the run around this one that it has skipped or been recorded.
func (r *run) tellOuter() {
	c := r.check
	// A coverage tool in between is skipped with the outer run, so it misses no data.
	counted := !c.NeverSkips().Exists() || c.Traits.OnlyForCoverage && !c.Settings.Deployment
	r.outer.Tell(active.Report{Name: c.Name, Counted: counted, Inputs: c.Declared(), MaxAge: c.Settings.MaxAge})
}

// cantVouchFor says why a skip of this check would pass over a nested one that
// should run. The clause follows "whose".
func (r *run) cantVouchFor(inner active.Report) string {
	if !inner.Counted {
		return "run didn't count"
	}
	if inner.MaxAge < r.check.Settings.MaxAge {
		return "max_age is shorter than its own"
	}
	for _, input := range inner.Inputs {
		if !slices.Contains(r.check.Spec.Inputs, input) {
			role := "input"
			if input.Kind == check.Output {
				role = "output"
			}
			return fmt.Sprintf("%s %s isn't among its own %[1]ss", role, input.Name)
		}
	}
	return ""
}
