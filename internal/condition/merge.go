package condition

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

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
	c.Missing = append(c.Missing, other.Missing...)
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
	c.Unset = sortedOnce(c.Unset)
	c.Missing = sortedOnce(c.Missing)
	c.Ignored = sortedOnce(c.Ignored)
	c.Packages = distinct(c.Packages, func(p check.Packages) string { return fmt.Sprintln(p.Language, p.Dir, p.Only, p.Route) })
	c.Files = distinct(c.Files, func(f check.IgnoredFile) string { return f.Path })
	c.Stamps = distinct(c.Stamps, func(s check.Stamp) string { return string(s.Kind) + " " + s.Name })
	c.Stays = distinct(c.Stays, func(s check.Stay) string { return string(s.Reason) + " " + s.Name })
}

func sortedOnce(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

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

// gather joins the conditions of inner runs, with their paths from the outer run's root.
// The outer run reads each thing for itself, since it is its surroundings that a later skip compares.
func gather(runs []Inner, salt string) *check.Conditions {
	all := &check.Conditions{}
	for _, run := range runs {
		if run.Conditions == nil {
			Merge(all, nil)
			continue
		}
		c := *run.Conditions
		c.Machine = all.Machine
		moved := func(dir string) string { return strings.TrimSuffix(path.Join(run.Dir, dir)+"/", "./") }
		c.Versions = slices.Clone(c.Versions)
		for i, v := range c.Versions {
			c.Versions[i].Route.Dir = strings.TrimSuffix(moved(v.Route.Dir), "/")
		}
		c.Files = slices.Clone(c.Files)
		for i, file := range c.Files {
			c.Files[i].Path = moved(".") + file.Path
		}
		c.Packages = slices.Clone(c.Packages)
		for i, p := range c.Packages {
			c.Packages[i].Dir = path.Join(run.Dir, p.Dir)
			c.Packages[i].Route.Dir = strings.TrimSuffix(moved(p.Route.Dir), "/")
			if c.Salt != salt {
				c.Packages[i].Count = 0 // its digest means nothing under another salt
			}
		}
		Merge(all, &c)
	}
	return all
}
