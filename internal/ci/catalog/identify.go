package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// candidate is a leg that may be the running one, with the commands that may have started this process.
type candidate struct {
	*Leg
	commands []*walk.Command
}

// eventOf keeps of here only what a push predicts, so that ready and run judge alike.
func eventOf(here place.Here) pipeline.Event {
	event := pipeline.Event{Name: here.Event, Ref: here.Ref, HeadRef: here.HeadRef, BaseRef: here.BaseRef, DefaultBranch: here.DefaultBranch}
	if here.Provider == place.GitHub && here.Event == "pull_request" {
		event.Ref = ""
	}
	return event
}

// legsOf returns the legs that the running job's environment could mean. It has none for a job that isn't in the files.
func legsOf(here place.Here, find func(query) []*Leg) ([]*Leg, error) {
	if here.Visiting() {
		return nil, fmt.Errorf("this job belongs to %s, so the files of %s don't say what it changes", here.Repository, here.Origin)
	}
	if here.Job == "" {
		return nil, nil
	}
	legs := narrow(find(query{here.Provider, here.Workflow, here.Job, eventOf(here)}), func(leg *Leg) bool { return leg.Runs })
	if len(legs) == 0 || legs[0].Foreign == nil {
		return legs, nil
	}
	// GitHub gives a called workflow's job the same variables as the caller's, but not the caller's env.
	for _, leg := range legs {
		if strings.Contains(here.Variant, leg.fileName()) {
			return legs, nil
		}
	}
	for _, leg := range legs {
		if written, _ := leg.End.Lookup("HUSHRUN_VARIANT"); !strings.Contains(written, leg.fileName()) {
			return nil, fmt.Errorf("job %s can't be told from the jobs of %s: %s", leg.Job, leg.Foreign[0].Uses, leg.addVariant())
		}
	}
	return nil, nil
}

// addVariant tells the user how to make the leg known.
func (l *Leg) addVariant() string {
	return fmt.Sprintf("add HUSHRUN_VARIANT: %s to its env in %s", l.Variant(), l.Node.File.Path)
}

func (l *Leg) fileName() string { return path.Base(l.Node.File.Path) }

// tellCallers fails if a workflow of another repository is called more than
// once, and the variant doesn't show the inputs of exactly one call.
func tellCallers(calls []pipeline.Foreign, variant string) error {
	for _, call := range calls {
		var repeats, fitting int
		isMissing := func(input pipeline.Variable) bool { return !strings.Contains(variant, input.Value) }
		for _, other := range calls {
			if other.Uses != call.Uses {
				continue
			}
			repeats++
			if !slices.ContainsFunc(other.Inputs, isMissing) {
				fitting++
			}
		}
		if repeats > 1 && fitting != 1 {
			return fmt.Errorf("the callers of %s can't be told apart: add ${{ toJSON(inputs) }} to HUSHRUN_VARIANT there", call.Uses)
		}
	}
	return nil
}

// narrow keeps the items that pass, or all of them if none does: this process is one of them.
func narrow[T any](items []T, keep func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) }); len(kept) > 0 {
		return kept
	}
	return items
}

// variant returns the HUSHRUN_VARIANT that the files give the candidate.
func (s candidate) variant() (text string, set bool) {
	text, set = s.commands[0].Lookup("HUSHRUN_VARIANT")
	return s.variants.Get(text, func() string { return place.NormalizeVariant(text) }), set
}

// identify narrows the candidates by HUSHRUN_VARIANT. It fails if two that
// remain could share a place and a key.
func identify(here place.Here, candidates []candidate, needs Needs) ([]candidate, error) {
	if here.Provider != place.GitHub {
		return candidates, nil
	}
	candidates = narrow(candidates, func(s candidate) bool {
		text, set := s.variant()
		if !set && here.Variant != "" {
			text = s.Matrix
		}
		return text == here.Variant || !expr.Known(text)
	})
	for i, s := range candidates {
		if s.Many && !s.namesEachLeg(here) {
			return nil, s.ambiguous()
		}
		for _, other := range candidates[:i] {
			if !needs.keyedApart(s.commands, other.commands) && !variantsDiffer(here, s, other) {
				return nil, s.ambiguous()
			}
		}
	}
	return candidates, nil
}

func isJSON(text string) bool { return strings.HasSuffix(text, "}") || strings.HasSuffix(text, "]") }

// namesEachLeg reports whether HUSHRUN_VARIANT covers a matrix that is made at
// run time. One that the files don't set is taken at its word.
func (s candidate) namesEachLeg(here place.Here) bool {
	text, set := s.variant()
	holdsMatrix := strings.Contains(text, expr.Leg) || s.Matrix != expr.Leg && isJSON(text) && strings.Contains(text, expr.Opaque)
	return here.Variant != "" && (!set || holdsMatrix)
}

func variantsDiffer(here place.Here, a, b candidate) bool {
	x, setX := a.variant()
	y, setY := b.variant()
	return here.Variant != "" && (!setX && !setY || x != y && (expr.Known(x+y) || isJSON(x) && isJSON(y)))
}

// Variant returns the HUSHRUN_VARIANT, as YAML, that tells a GitHub leg from its job's others, and from other repositories' jobs.
func (l *Leg) Variant() string {
	_, value := l.apart()
	switch {
	case l.Foreign == nil:
		return value
	case !l.Called && l.Matrix == "":
		return l.fileName()
	}
	return l.fileName() + " " + strings.Trim(value, "'")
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

func (s candidate) ambiguous() error {
	what, _ := s.apart()
	return fmt.Errorf("the %s of job %s can't be told apart: %s", what, s.Job, s.addVariant())
}

// notFound says why the running job isn't in the files.
func (c *Catalog) notFound(here place.Here) string {
	if problem := c.pipelines.Problems.Of(here.Workflow); problem != nil {
		return problem.Error()
	}
	return fmt.Sprintf("hushrun can't find job %q in %q", here.Job, here.Workflow)
}
