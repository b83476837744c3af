package check

import "slices"

// ConflictsBetween lists the conflicts of a pass for a later run, as far as that run's own conditions show them.
func ConflictsBetween(pass, run Result) []Conflict {
	if run.Conditions == nil {
		return nil
	}
	here := Surroundings{Machine: run.Conditions.Machine, Checkout: run.Conditions.Checkout}
	if pass.Conditions != nil {
		inPass := pass.Conditions.facts()
		inRun := run.Conditions.facts()
		compare := func(what fact) Reading {
			value, known := inRun[what]
			switch {
			case !known:
				return Reading{}
			case what.kind == RuntimeConflict:
				return Found(value)
			case value == inPass[what]:
				return Reading{State: AsRecorded}
			case what.kind == VariableConflict && value == "unset", what.kind != VariableConflict && value == "":
				return Reading{State: Absent}
			case run.Conditions.Salt != pass.Conditions.Salt:
				return Reading{}
			}
			return Found(value)
		}
		here.Runtime = func(v Version) Reading { return compare(fact{RuntimeConflict, v.Name}) }
		here.Variable = func(name string) Reading { return compare(fact{VariableConflict, name}) }
		here.File = func(path string) Reading { return compare(fact{FileConflict, path}) }
		here.Packages = func(p Packages) Reading { return compare(fact{PackagesConflict, string(p.Language) + " " + p.Dir}) }
		here.Stamp = func(s Stamp) Reading { return compare(fact{ProgramConflict, here.Machine + " " + s.Name}) }
	}
	return slices.DeleteFunc(Conflicts(pass, run.Place, here), func(c Conflict) bool { return c.Difference == NotKnown })
}
