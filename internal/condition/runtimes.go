package condition

import (
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// versions finds those of the runtimes that counts_from doesn't name, and of the tools that a job pins.
func (r *Recording) versions(finder *program.Finder, inner []check.Version) (versions []check.Version, stays []check.Stay) {
	var wanted []check.Version
	for _, s := range r.plan.steps {
		if s.runtime != nil && !r.check.Settings.Rule.Names(s.runtime.Name) {
			wanted = append(wanted, check.Version{Name: s.runtime.Name, Route: s.route})
		}
	}
	for _, name := range r.pinned {
		runtime := tool.RuntimeNamed(name)
		switch {
		case slices.ContainsFunc(wanted, func(v check.Version) bool { return v.Name == name }):
		case runtime != nil && !r.check.Settings.Rule.Names(name):
			wanted = append(wanted, check.Version{Name: name, Route: check.Route{Dir: r.check.Dir}})
		default:
			if reading := r.pinnedVersion(finder, name, runtime); reading.State == check.Present && reading.Value != program.NoVersion {
				versions = append(versions, check.Version{Name: name, Version: reading.Value})
			}
		}
	}
	for _, v := range append(wanted, inner...) {
		runtime := tool.RuntimeNamed(v.Name)
		if runtime == nil {
			versions = append(versions, v)
			continue
		}
		switch reading := finder.Version(runtime, v.Route); {
		case reading.State == check.Unknown:
			stays = append(stays, check.Stay{Reason: check.UnknownRuntime, Name: v.Name})
		case reading.State == check.Present:
			v.Version = reading.Value
			v.Series = program.Series(runtime, reading.Value)
			// A package script finds the same runtime in every folder of a workspace, so one route stands for all.
			if !slices.ContainsFunc(versions, func(other check.Version) bool { return sameRuntime(other, v) }) {
				versions = append(versions, v)
			}
		case v.Version != "": // an inner run skipped without it
			versions = append(versions, v)
		}
	}
	return versions, stays
}

// pinnedVersion asks for a version that only a CI job will compare: of the program as the check names it, or else of the one on PATH.
func (r *Recording) pinnedVersion(finder *program.Finder, name string, runtime *tool.Runtime) check.Reading {
	if runtime != nil {
		return finder.Version(runtime, check.Route{Dir: r.check.Dir})
	}
	for _, s := range r.plan.steps {
		if check.ProgramName(s.Own[0]) == name && expr.Known(s.Own[0]) {
			return finder.ToolVersion(s.dir, s.Own[0])
		}
	}
	return finder.ToolVersion(r.check.Dir, name)
}

func sameRuntime(a, b check.Version) bool {
	return a.Name == b.Name && a.Version == b.Version && (a.Name != tool.Python.Name || a.Route.Manager == b.Route.Manager)
}
