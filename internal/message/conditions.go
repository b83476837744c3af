package message

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// Conflicts gives the first of a pass's conflicts as a clause, and counts the others. Sure ones go first.
func Conflicts(conflicts []check.Conflict) string {
	if !check.Holds(conflicts) {
		conflicts = slices.DeleteFunc(slices.Clone(conflicts), func(c check.Conflict) bool { return c.Unsure })
	}
	switch len(conflicts) {
	case 0:
		return ""
	case 1:
		return Conflict(conflicts[0])
	}
	return fmt.Sprintf("%s (and %s)", Conflict(conflicts[0]), Count(len(conflicts)-1, "more difference"))
}

// Conflict gives one conflict as a clause, as in "its pass was on node 22, and this is node 24".
func Conflict(c check.Conflict) string {
	switch c.Kind {
	case check.StaysConflict:
		return "its pass counts only where it ran, because " + Stay(check.Stay{Reason: c.Stay, Name: c.Name})
	case check.SystemConflict:
		return fmt.Sprintf("its pass was on %s, and this job tests %s", c.Pass, c.Here)
	case check.NotWatched:
		return "the job builds or downloads files first, and its pass can't say which ignored files it read"
	case check.NotIgnored:
		return fmt.Sprintf("its pass didn't record %s, which hushrun.yaml no longer ignores", c.Name)
	case check.NoConditions:
		return "its pass comes from an older hushrun outside CI, which didn't record what it rested on"
	case check.NewerConditions:
		return "its pass has conditions that only a newer hushrun can compare"
	case check.RuntimeConflict, check.ToolConflict:
		return versionConflict(c)
	}
	what := conflictSubject(c)
	switch {
	case c.Unsure:
		return "only the job can compare " + what
	case c.Difference == check.NotKnown:
		return fmt.Sprintf("its pass rests on %s, which can't be compared here", what)
	case c.Difference == check.NotRecorded:
		return fmt.Sprintf("the job needs %s compared, which its pass didn't record", what)
	case c.Kind == check.PackagesConflict && c.Difference == check.OnlyInPass:
		return fmt.Sprintf("its pass had %s, and none are installed here yet", what)
	case c.Kind == check.PackagesConflict:
		return fmt.Sprintf("its pass had other %s than these", strings.TrimPrefix(what, "the "))
	case c.Kind == check.VariableConflict && c.Difference == check.OnlyHere:
		return fmt.Sprintf("its pass was without %s, and here that is set", c.Name)
	case c.Kind == check.VariableConflict && c.Difference == check.OnlyInPass:
		return fmt.Sprintf("its pass had %s set, and here it isn't", c.Name)
	case c.Kind == check.VariableConflict:
		return fmt.Sprintf("its pass had another value of %s", c.Name)
	case c.Difference == check.OnlyHere:
		return fmt.Sprintf("its pass was without %s", what)
	case c.Difference == check.OnlyInPass:
		return fmt.Sprintf("its pass read %s, which isn't here", what)
	}
	return what + " isn't the same as for its pass"
}

func versionConflict(c check.Conflict) string {
	switch {
	case c.Unsure:
		return fmt.Sprintf("only the job can tell whether it has %s %s", c.Name, c.Pass)
	case c.Difference == check.NotKnown:
		return fmt.Sprintf("its pass was on %s %s, and which this is can't be told", c.Name, c.Pass)
	case c.Difference == check.NotRecorded && c.Here == "":
		return fmt.Sprintf("its legs differ in %s, and its pass didn't record a version", c.Name)
	case c.Difference == check.NotRecorded:
		return fmt.Sprintf("the job pins %s %s, and its pass didn't record a version", c.Name, c.Here)
	case c.Kind == check.ToolConflict:
		return fmt.Sprintf("its pass was with %s %s, and the job pins %s", c.Name, c.Pass, c.Here)
	}
	return fmt.Sprintf("its pass was on %[1]s %[2]s, and this is %[1]s %[3]s", c.Name, c.Pass, c.Here)
}

func conflictSubject(c check.Conflict) string {
	switch c.Kind {
	case check.VariableConflict:
		return "the variable " + c.Name
	case check.PackagesConflict:
		return "the " + c.Name + " packages" + inFolder(c.Dir)
	case check.FileConflict:
		return ignoredFile(c.Name)
	case check.ProgramConflict:
		return "the program " + c.Name
	}
	return c.Name
}

func inFolder(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return " in " + dir
}

func ignoredFile(path string) string {
	switch folder, name, isPattern := strings.Cut(path, "**/"); {
	case path == check.WholeTree:
		return "the code outside its scope"
	case isPattern:
		return "an ignored file " + name + inFolder(strings.TrimSuffix(folder, "/"))
	case strings.HasSuffix(path, "/"), strings.HasSuffix(path, "/*"):
		return "the ignored folder " + strings.TrimSuffix(path, "*")
	}
	return "the ignored file " + path
}

// Stay says why a pass counts only where it ran, and what would change that.
func Stay(s check.Stay) string {
	switch s.Reason {
	case check.UnlockedPackage:
		return s.Name + " is installed, but not as the repository names it; install the packages afresh"
	case check.MissingPatch:
		return "the installed packages lack " + s.Name + "; install them again"
	case check.NarrowSettings:
		return s.Name + " changes what it checks, and isn't in the repository"
	case check.InnerCache:
		return s.Name + " may have answered; hushrun run --missing runs without it"
	case check.WrongCase:
		return "the code names " + s.Name + " by the wrong case"
	case check.OlderPass:
		return "it relied on a pass from an older hushrun"
	case check.UnknownRuntime:
		return s.Name + " didn't give its version in time"
	}
	return "of " + s.Name
}

// StaysHere is the line after a pass that others can't take.
func StaysHere(name string, stays []check.Stay) string {
	return fmt.Sprintf("%s's pass counts only here, because %s", name, Stay(stays[0]))
}

// Conditions lists what a pass rests on, a line for each kind.
func Conditions(c *check.Conditions) []string {
	if c == nil {
		return []string{"nothing that was recorded: it comes from an older hushrun"}
	}
	var lines []string
	add := func(label string, items []string) {
		if len(items) > 0 {
			lines = append(lines, label+": "+longList(items))
		}
	}
	add("runtimes and tools", each(c.Versions, func(v check.Version) string {
		if v.Series == "" || v.Series == v.Version {
			return v.Name + " " + v.Version
		}
		return fmt.Sprintf("%s %s (it ran on %s)", v.Name, v.Series, v.Version)
	}))
	add("variables set", each(c.Set, func(v check.SetVariable) string {
		if v.Digest == "" {
			return v.Name + " (a secret)"
		}
		return v.Name
	}))
	add("variables unset", c.Unset)
	add("packages", each(c.Packages, func(p check.Packages) string {
		return cmp.Or(p.Only, fmt.Sprintf("%d for %s", p.Count, p.Language)) + inFolder(p.Dir)
	}))
	var files, absent []string
	for _, file := range c.Files {
		if file.Digest == "" {
			absent = append(absent, file.Path)
		} else {
			files = append(files, file.Path)
		}
	}
	if c.Learned != "" && len(files) == 0 {
		files = []string{"none"}
	}
	add(fmt.Sprintf("ignored files (%s)", c.Learned), files)
	add("ignored files that weren't there", absent)
	add("programs that it went without", c.Missing)
	add("left out by ignore", c.Ignored)
	add("on its own machine", each(c.Stamps, func(s check.Stamp) string { return withAbsence(s.Name, s.Digest) }))
	for _, stay := range c.Stays {
		lines = append(lines, "it counts only where it ran, because "+Stay(stay))
	}
	return lines
}

func withAbsence(name, digest string) string {
	if digest == "" {
		return name + " (absent)"
	}
	return name
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// longList is List for a line that is read at leisure.
func longList(items []string) string {
	const most = 20
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
