package why

import (
	"context"
	"errors"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/part/plan"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

// Parts says which parts of a check would run.
type Parts struct {
	// Whole says why all would run, where that isn't for want of passes.
	Whole string `json:"whole,omitempty"`
	// Noun is what a part is called, such as "package".
	Noun    string        `json:"noun,omitempty"`
	Running []RunningPart `json:"running"`
	Reused  []string      `json:"reused"`
}

// RunningPart is a part that would run.
type RunningPart struct {
	Name string `json:"name"`
	Why  string `json:"why"`
	// Through is the file or folder by which a change reaches it, if one does.
	Through string `json:"through,omitempty"`
}

// parts returns nil for a check that has none, or of which none has run yet.
func (e *explainer) parts(ctx context.Context, c *keyed.Check, decision check.Decision) *Parts {
	if decision.Skip() || decision.MustRun.Exists() {
		return nil
	}
	parts := &Parts{Running: []RunningPart{}, Reused: []string{}}
	planned, err := plan.Make(ctx, e.project, c, decision)
	switch {
	case errors.Is(err, plan.ErrNoRunner):
		return nil
	case err != nil:
		parts.Whole = err.Error()
		return parts
	case planned.Whole != "":
		parts.Whole = planned.Whole
		return parts
	case len(planned.Running)+len(planned.Reused) == 0:
		return nil
	}
	parts.Noun = planned.Noun()
	parts.Reused = append(parts.Reused, planned.Reused...)
	for _, name := range planned.Running {
		cause := planned.Cause(name)
		parts.Running = append(parts.Running, RunningPart{Name: name, Why: cause.String(), Through: cause.Through()})
	}
	return parts
}
