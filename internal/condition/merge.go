package condition

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
)

// Merge adds to a run's conditions those of a result that it relies on, and that hold here.
// Both must be of one repository. Where both name a thing, the run's own stands.
func Merge(c, other *check.Conditions) {
	if other == nil {
		c.Stays = append(c.Stays, check.Stay{Reason: check.OlderPass})
		tidy(c)
		return
	}
	c.Versions = append(c.Versions, other.Versions...)
	c.Packages = append(c.Packages, other.Packages...)
	c.Files = append(c.Files, other.Files...)
	c.Stays = append(c.Stays, other.Stays...)
	c.Set = append(c.Set, slices.DeleteFunc(slices.Clone(other.Set), func(v check.SetVariable) bool { return c.HasVariable(v.Name) })...)
	c.Unset = append(c.Unset, slices.DeleteFunc(slices.Clone(other.Unset), c.HasVariable)...)
	if other.Machine == c.Machine {
		c.Stamps = append(c.Stamps, other.Stamps...)
	}
	if other.Learned != check.Watched && c.Learned == check.Watched {
		c.Learned = check.Inferred
	}
	tidy(c)
}

// tidy sorts the lists, and keeps the first of the conditions on each thing.
func tidy(c *check.Conditions) {
	c.Versions = distinct(c.Versions, func(v check.Version) string { return fmt.Sprint(v.Name, " ", v.Route) })
	c.Set = distinct(c.Set, func(v check.SetVariable) string { return v.Name })
	c.Unset = distinct(c.Unset, func(name string) string { return name })
	c.Packages = distinct(c.Packages, func(p check.Packages) string { return fmt.Sprint(p.Language, " ", p.Dir, " ", p.Only, " ", p.Route) })
	c.Files = distinct(c.Files, func(f check.IgnoredFile) string { return f.Path })
	c.Stamps = distinct(c.Stamps, func(s check.Stamp) string { return string(s.Kind) + " " + s.Name })
	c.Stays = distinct(c.Stays, func(s check.Stay) string { return string(s.Reason) + " " + s.Name })
}

func distinct[T any](list []T, key func(T) string) []T {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return slices.CompactFunc(list, func(a, b T) bool { return key(a) == key(b) })
}

// Binding returns a result's conditions without those that its check's settings excuse, for a run around it to carry.
func Binding(c *check.Conditions, settings config.Settings) *check.Conditions {
	if c == nil {
		return nil
	}
	binding := *c
	ignored := func(name string) bool { return slices.Contains(settings.Ignore.Env, name) }
	binding.Unset = slices.DeleteFunc(slices.Clone(c.Unset), ignored)
	binding.Set = slices.DeleteFunc(slices.Clone(c.Set), func(v check.SetVariable) bool { return ignored(v.Name) })
	binding.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f check.IgnoredFile) bool { return IgnoresFile(settings, f.Path) })
	if settings.Anywhere {
		binding.Versions = slices.DeleteFunc(slices.Clone(c.Versions), func(v check.Version) bool { return v.Series != "" })
	}
	return &binding
}
