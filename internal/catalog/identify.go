package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/catalog/expr"
	"github.com/hushrun/hushrun/internal/catalog/pipeline"
	"github.com/hushrun/hushrun/internal/catalog/trace"
	"github.com/hushrun/hushrun/internal/place"
)

// suspect is a leg that may be the running one, with the commands that may have started this process.
type suspect struct {
	*Leg
	commands []*trace.Command
}

// eventOf keeps of here only what a push predicts, so that ready and run judge alike.
func eventOf(here place.Here) pipeline.Event {
	event := pipeline.Event{Name: here.Event, Ref: here.Ref, HeadRef: here.HeadRef, BaseRef: here.BaseRef, DefaultBranch: here.DefaultBranch}
	if here.Provider == place.GitHub && here.Event == "pull_request" {
		event.Ref = ""
	}
	return event
}

// legsOf returns the legs that the running job's environment could mean.
func (c *Catalog) legsOf(here place.Here) []*Leg {
	if here.Job == "" {
		return nil
	}
	return narrow(c.find(query{here.Provider, here.Workflow, here.Job, eventOf(here)}), func(leg *Leg) bool { return leg.Runs })
}

// narrow keeps the items that pass, or all of them if none does: this process is one of them.
func narrow[T any](items []T, keep func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) }); len(kept) > 0 {
		return kept
	}
	return items
}

// variant returns the HUSHRUN_VARIANT that the files give the suspect.
func (s suspect) variant() (text string, set bool) {
	text, set = s.commands[0].Lookup("HUSHRUN_VARIANT")
	return place.NormalizeVariant(text), set
}

// identify narrows the suspects by HUSHRUN_VARIANT. It fails if two that
// remain could share a place and a key.
func identify(here place.Here, suspects []suspect, needs Needs) ([]suspect, error) {
	if here.Provider != place.GitHub {
		return suspects, nil
	}
	suspects = narrow(suspects, func(s suspect) bool {
		text, set := s.variant()
		if !set && here.Variant != "" {
			text = s.Matrix
		}
		return text == here.Variant || !expr.Known(text)
	})
	for i, s := range suspects {
		if s.Many && !s.namesEachLeg(here) {
			return nil, s.ambiguous()
		}
		for _, other := range suspects[:i] {
			if !needs.keyedApart(s.commands, other.commands) && !variantsDiffer(here, s, other) {
				return nil, s.ambiguous()
			}
		}
	}
	return suspects, nil
}

func isJSON(text string) bool { return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") }

// namesEachLeg reports whether HUSHRUN_VARIANT covers a matrix that is made at
// run time. One that the files don't set is taken at its word.
func (s suspect) namesEachLeg(here place.Here) bool {
	text, set := s.variant()
	return here.Variant != "" && (!set || strings.Contains(text, expr.Leg) || s.Matrix != expr.Leg && isJSON(text) && strings.Contains(text, expr.Opaque))
}

func variantsDiffer(here place.Here, a, b suspect) bool {
	x, setX := a.variant()
	y, setY := b.variant()
	return here.Variant != "" && (!setX && !setY || x != y && (expr.Known(x+y) || isJSON(x) && isJSON(y)))
}

// Variant returns the HUSHRUN_VARIANT, as YAML, that tells a GitHub leg from its job's others.
func (l *Leg) Variant() string {
	_, value := l.apart()
	return value
}

func (l *Leg) apart() (what, value string) {
	switch {
	case l.Called && l.Matrix != "":
		return "legs and callers", "'[${{ toJSON(inputs) }}, ${{ toJSON(matrix) }}]'"
	case l.Called:
		return "callers", "${{ toJSON(inputs) }}"
	}
	return "legs", "${{ toJSON(matrix) }}"
}

func (s suspect) ambiguous() error {
	what, value := s.apart()
	return fmt.Errorf("the %s of job %s can't be told apart: add HUSHRUN_VARIANT: %s to its env in %s", what, s.Job, value, s.Node.File.Path)
}

// notFound says why the running job isn't in the files.
func (c *Catalog) notFound(here place.Here) string {
	if problem := c.pipelines.Problems.Of(here.Workflow); problem != nil {
		return problem.Error()
	}
	return fmt.Sprintf("hushrun can't find job %q in %q", here.Job, here.Workflow)
}
