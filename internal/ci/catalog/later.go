package catalog

import (
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// MoreToCome reports whether the running job is sure to call `hushrun run` or
// `hushrun sync` after this call, unless a step fails. ended says whether a
// check has already ended, as a later one may have if they run side by side.
func (c *Catalog) MoreToCome(here place.Here, call Call, ended func(name string) bool) bool {
	if _, ok := withoutFiles(here); ok {
		return false
	}
	legs, err := legsOf(here, c.find)
	if err != nil || len(legs) == 0 {
		return false
	}
	isLast := func(leg *Leg) bool {
		return !slices.ContainsFunc(leg.after(call), func(later *walk.Command) bool {
			if later.Kind == walk.Wrapped {
				return sureToRun(later) && expr.Known(later.Name) && !ended(later.Name)
			}
			return sureToRun(later) && len(later.Words) > 1 && check.ProgramName(later.Words[0]) == "hushrun" && later.Words[1] == "sync"
		})
	}
	return !slices.ContainsFunc(legs, isLast)
}

// after returns the commands that follow the last one which may have made the call.
func (l *Leg) after(call Call) []*walk.Command {
	origins := l.origins(call)
	for i, c := range slices.Backward(l.Commands) {
		if slices.Contains(origins, c) || origins == nil && (c.Kind == walk.Runner || c.Kind == walk.Other) {
			return l.Commands[i+1:]
		}
	}
	return nil
}

func sureToRun(c *walk.Command) bool {
	mayNot := shell.Branch | shell.Loop | shell.Function | shell.Background
	return !c.Nested && !c.Context.Has(mayNot) && c.Step != nil && c.Step.Runs == expr.Yes
}
