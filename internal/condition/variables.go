package condition

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// variables adds those that can matter to the run, to its CI jobs or to a run inside it.
func (r *Recording) variables(c *check.Conditions, found variable.Found, end Ending, inner *check.Conditions) {
	read := r.check.variables()
	names := slices.Concat(found.Names, end.Variables, r.sources.ofTools(found, end))
	for _, name := range found.Possible {
		if read(name).State == check.Present {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return tool.Incidental(name) || r.sources.isOverridden(name) })
	names = append(names, inner.Unset...)
	for _, v := range inner.Set {
		names = append(names, v.Name)
	}
	for _, pair := range r.jobVariables {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	variable.Record(c, names, read)
	// A value that the CI files spell out is no secret, whatever it looks like.
	for i, v := range c.Set {
		if value := read(v.Name).Value; slices.Contains(r.jobVariables, v.Name+"="+value) {
			c.Set[i].Digest = c.Digest(v.Name, value)
		}
	}
}

// ofTools returns the variables that the check's tools and runtimes read.
func (s *sources) ofTools(found variable.Found, end Ending) (names []string) {
	for _, each := range s.plan.steps {
		names = append(names, each.Tool.Variables...)
		if each.runtime != nil && each.Kind != walk.Followed && each.Role != walk.Neutral {
			// Only the project's own code cares about the time zone.
			names = append(names, slices.DeleteFunc(slices.Clone(each.runtime.Variables), func(name string) bool { return name == "TZ" })...)
		}
	}
	for _, each := range s.running {
		if each.runtime != nil {
			names = append(names, each.runtime.Variables...)
		}
		if s.actsOnCI(each, found, end) {
			names = append(names, "CI")
		}
	}
	return names
}

// actsOnCI reports whether a JavaScript test runner could give another verdict only because CI is set.
func (s *sources) actsOnCI(each step, found variable.Found, end Ending) bool {
	if each.language() != tool.JavaScript {
		return false
	}
	if found.Focused && (!each.Tool.Interpreter || each.Role.Checks()) {
		return true
	}
	hasSnapshots := slices.ContainsFunc(s.search.Below(each.dir), func(file string) bool { return path.Ext(file) == ".snap" })
	if found.Snapshots && !hasSnapshots { // outside CI it writes them, where git ignores them
		return true
	}
	sign := each.Tool.ObsoleteSnapshots
	return sign != nil && hasSnapshots && (!end.shows(sign.Summary) || end.shows(sign.Text))
}

// isOverridden reports whether the check's own words give a variable its value for every program that could read it.
func (s *sources) isOverridden(name string) bool {
	overridden := false
	for _, each := range s.plan.steps {
		if each.Kind == walk.Followed || each.Kind == walk.Inert {
			continue
		}
		value, set := each.Lookup(name)
		if !set || !expr.Known(value) || each.Context.Has(shell.Branch) || len(s.plan.scripts) > 0 {
			return false
		}
		overridden = true
	}
	return overridden && !s.search.Expands(name)
}
