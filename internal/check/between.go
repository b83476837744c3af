package check

import "slices"

// ConflictsBetween lists the conflicts of a pass for a later run, as far as that run's own conditions show them.
func ConflictsBetween(pass, run Result) []Conflict {
	if run.Conditions == nil {
		return nil
	}
	here := Surroundings{Machine: run.Conditions.Machine, Checkout: run.Conditions.Checkout, Ignored: run.Conditions.Ignored}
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
		here.Program = func(name string) Reading {
			if slices.Contains(run.Conditions.Missing, name) {
				return Reading{State: Absent}
			}
			return Found(name)
		}
		here.File = func(path string) Reading { return compare(fact{FileConflict, path}) }
		here.Packages = func(p Packages) Reading { return compare(fact{PackagesConflict, string(p.Language) + " " + p.Dir}) }
		here.Stamp = func(s Stamp) Reading { return compare(fact{ProgramConflict, here.Machine + " " + s.Name}) }
	}
	return slices.DeleteFunc(Conflicts(pass, run.Place, here), func(c Conflict) bool { return c.Difference == NotKnown })
}

// DifferentConditions reports whether two runs are known to have rested on different
// things. A failure under other conditions than a pass doesn't show that the check is flaky.
func DifferentConditions(a, b *Conditions) bool {
	if a == nil || b == nil {
		return false
	}
	if !slices.Equal(a.Stays, b.Stays) || !slices.Equal(a.Missing, b.Missing) {
		return true
	}
	inB := b.facts()
	for what, value := range a.facts() {
		if other, known := inB[what]; known && other != value {
			return true
		}
	}
	return false
}

// fact names one condition, for comparing two results.
type fact struct {
	kind ConflictKind
	name string
}

func (c *Conditions) facts() map[fact]string {
	facts := map[fact]string{}
	for _, v := range c.Versions {
		if v.Series != "" {
			facts[fact{RuntimeConflict, v.Name}] = v.Series
		}
	}
	for _, name := range c.Unset {
		facts[fact{VariableConflict, name}] = "unset"
	}
	for _, v := range c.Set {
		facts[fact{VariableConflict, v.Name}] = v.Digest
	}
	for _, p := range c.Packages {
		facts[fact{PackagesConflict, string(p.Language) + " " + p.Dir}] = p.Digest
	}
	for _, f := range c.Files {
		facts[fact{FileConflict, f.Path}] = f.Digest
	}
	for _, s := range c.Stamps {
		facts[fact{ProgramConflict, c.Machine + " " + s.Name}] = s.Digest
	}
	return facts
}
