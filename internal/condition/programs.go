package condition

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// stamps adds those of the programs and of the user's settings. A CI job has none, since no later run shares its machine.
func (r *Recording) stamps(finder *program.Finder, c *check.Conditions, inner []check.Stamp) {
	if c.Machine == "" {
		return
	}
	wanted := slices.Clone(inner)
	for _, name := range r.settings.names {
		wanted = append(wanted, check.Stamp{Kind: check.UserSettings, Name: name})
	}
	for _, name := range r.programs() {
		wanted = append(wanted, check.Stamp{Kind: check.Program, Name: name})
		if finder.IsShim(name) {
			for _, settings := range tool.ShimSettings {
				wanted = append(wanted, check.Stamp{Kind: check.UserSettings, Name: settings})
			}
		}
	}
	for _, stamp := range distinct(wanted, func(s check.Stamp) string { return s.Name }) {
		stamp.Digest = ""
		reading := readStamp(finder, stamp)
		if reading.State == check.Present {
			stamp.Digest = c.Digest(stamp.Name, reading.Value)
		}
		if reading.State == check.Present || stamp.Kind == check.UserSettings {
			c.Stamps = append(c.Stamps, stamp)
		}
	}
}

// programs returns those that the check takes from PATH or from outside the repository, and that decide anything.
func (r *Recording) programs() (names []string) {
	for _, s := range r.plan.steps {
		onlyHelps := s.Kind == walk.Inert || s.Tool.Kind == tool.Printer || s.Tool.Kind == tool.Filter
		if onlyHelps || s.runtime != nil && r.check.Settings.Rule.Names(s.runtime.Name) {
			continue
		}
		if s.runtime != nil && s.runtime != tool.Python {
			names = append(names, s.runtime.Programs[0])
		}
		if s.guessed || s.route.Manager != "" && s.route.Manager != program.NPM {
			continue
		}
		word := cmp.Or(s.route.Program, s.word)
		fromPackages := s.Launched && isInPackages(r.check.Root, s.dir, word)
		if expr.Known(word) && !fromPackages {
			names = append(names, r.fromCheck(s, word))
		}
		script := slices.IndexFunc(s.Own[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) + 1
		if s.Tool.Interpreter && script > 0 && expr.Known(s.Own[script]) && leadsOut(s.Own[script]) {
			names = append(names, r.fromCheck(s, s.Own[script]))
		}
	}
	return sortedOnce(names)
}

// leadsOut reports whether a path may lead out of the repository.
func leadsOut(word string) bool { return filepath.IsAbs(word) || strings.HasPrefix(word, "..") }

// fromCheck spells a step's program as it is found from the check's own folder.
func (r *Recording) fromCheck(s step, word string) string {
	if filepath.IsAbs(word) || !strings.ContainsAny(word, `/\`) {
		return word
	}
	name, _ := filepath.Rel(r.check.Dir, filepath.Join(s.dir, word)) // both are from the root
	return "./" + filepath.ToSlash(name)
}

// missing returns the programs that the check looks for, and that this machine lacks. A test may skip itself for want
// of any. A script's search counts for a program that the check goes on to start, since Makefiles search for all at once.
func (r *Recording) missing(finder *program.Finder, sought map[string]bool, inner []string) []string {
	names := slices.Clone(inner)
	for name, byTest := range sought {
		startsIt := slices.ContainsFunc(r.plan.steps, func(s step) bool {
			return s.Role != walk.Neutral && (check.ProgramName(s.Own[0]) == name || s.guessed && tool.Named(name).Kind == tool.Linter)
		})
		if byTest || startsIt {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return finder.Presence(name).State == check.Present })
}
