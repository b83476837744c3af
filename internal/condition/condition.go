// Package condition records what a run rested on besides its key, and reads the
// same things from this machine when someone wants to skip. check.Conflicts compares the two.
package condition

import (
	"context"
	"crypto/rand"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/files"
	"github.com/hushrun/hushrun/internal/condition/installed"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/tool"
)

// ForCIVariable marks a run that is made so that CI can skip. It takes no pass that stays on
// this machine, and its command runs as it would there: with CI set, and without inner caches.
const ForCIVariable = "HUSHRUN_FOR_CI"

// ForCI reports whether an environment is that of such a run.
func ForCI(env []string) bool {
	value, _ := shell.LookupEnv(env, ForCIVariable)
	return value != ""
}

// WithCI returns the environment that a check gets: in such a run, one with CI set.
func WithCI(env []string) []string {
	if value, _ := shell.LookupEnv(env, "CI"); value != "" || !ForCI(env) {
		return env
	}
	return append(slices.Clip(env), "CI=true")
}

// Machine is where a check would run.
type Machine struct {
	// Root is the repository's root, and Dir the check's folder from there, with slashes.
	Root, Dir string
	Tree      *source.Worktree
	Env       []string
	Cache     cache.Dir
	InCI      bool
	// IgnoredEnv are the variables that the check's settings call harmless.
	IgnoredEnv []string
}

// Here returns the surroundings of a check on this machine. It reads nothing until a pass is compared, and nothing twice.
// With startsNothing, a runtime's version is what it said last, and what can't be known so stops no pass.
func (m Machine) Here(ctx context.Context, startsNothing bool) check.Surroundings {
	finder := m.finder(ctx)
	finder.StartsNothing = startsNothing
	var installs safely.Once[check.Packages, check.Reading]
	here := check.Surroundings{
		Predicted: startsNothing,
		Runtime:   func(recorded check.Version) check.Reading { return seriesHere(finder, recorded) },
		Variable:  m.variables(),
		Program:   finder.Presence,
		File:      files.Reader(m.disk()),
		Packages: func(recorded check.Packages) check.Reading {
			which := check.Packages{Language: recorded.Language, Dir: recorded.Dir, Route: recorded.Route, Only: recorded.Only}
			return installs.Get(which, func() check.Reading { return installed.Find(finder, which).Reading })
		},
		Stamp: func(recorded check.Stamp) check.Reading {
			reading := readStamp(finder, recorded)
			if recorded.Kind == check.Program && reading.State == check.Absent { // whoever lacks a tool may skip
				return check.Reading{State: check.AsRecorded}
			}
			return reading
		},
	}
	here.Machine = m.name(false)
	if !ForCI(m.Env) {
		here.Checkout = checkoutName(here.Machine, m.Root)
	}
	return here
}

// variables reads those of the check. The ignored ones count as unset, also for a condition such as VITE_*.
func (m Machine) variables() func(name string) check.Reading {
	return variable.Reader(m.Root, slices.DeleteFunc(slices.Clone(m.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(m.IgnoredEnv, name)
	}))
}

func (m Machine) disk() files.Disk { return files.Disk{Root: m.Root, Tree: m.Tree, Cache: m.Cache} }

func (m Machine) finder(ctx context.Context) *program.Finder {
	return &program.Finder{Context: ctx, Root: m.Root, Dir: m.Dir, Env: m.Env, Cache: m.Cache}
}

func seriesHere(finder *program.Finder, recorded check.Version) check.Reading {
	runtime := tool.RuntimeNamed(recorded.Name)
	if runtime == nil {
		return check.Reading{}
	}
	reading := finder.Version(runtime, recorded.Route)
	reading.Value = program.Series(runtime, reading.Value)
	return reading
}

func readStamp(finder *program.Finder, which check.Stamp) check.Reading {
	if which.Kind == check.Program {
		return finder.Stamp(which.Name)
	}
	return settingsStamp(finder, which.Name)
}

// name returns the random name that the cache keeps for this machine, or "". With create it makes one if there is none.
// A CI job has none, since it may get the cache of another machine.
func (m Machine) name(create bool) string {
	const file, length = "machine", 12
	if m.InCI {
		return ""
	}
	name, _ := os.ReadFile(m.Cache.Path(file))
	if len(name) == length {
		return string(name)
	}
	if !create {
		return ""
	}
	// A link can't replace a file, so of two runs that make a name at once, both keep the first.
	fresh := rand.Text()[:length]
	if len(name) > 0 {
		_ = os.Remove(m.Cache.Path(file)) // it is damaged
	}
	if m.Cache.WriteFile(fresh, []byte(fresh)) == nil {
		if err := m.Cache.Link(m.Cache.Path(fresh), file); err != nil && !os.IsExist(err) {
			_ = os.Rename(m.Cache.Path(fresh), m.Cache.Path(file)) // this disk has no links
		}
		_ = os.Remove(m.Cache.Path(fresh))
	}
	return m.name(false)
}

func checkoutName(machine, root string) string {
	if machine == "" {
		return ""
	}
	return cache.Name(machine, root)[:12]
}

// Excuse returns surroundings in which all holds that a check's settings take out of its conditions.
// That is decided when comparing, since the settings may change while the key doesn't.
func Excuse(here check.Surroundings, settings config.Settings) check.Surroundings {
	ignoresVariable := func(name string) bool { return slices.Contains(settings.Ignore.Env, name) }
	here.Job.Variables = slices.DeleteFunc(slices.Clone(here.Job.Variables), ignoresVariable)
	here.Job.Files = slices.DeleteFunc(slices.Clone(here.Job.Files), func(file string) bool { return IgnoresFile(settings, file) })
	here.Ignored = slices.Concat(settings.Ignore.Env, settings.Ignore.Files)
	here.Variable = excuse(here.Variable, ignoresVariable)
	here.File = excuse(here.File, func(file string) bool { return IgnoresFile(settings, file) })
	here.Runtime = excuse(here.Runtime, func(check.Version) bool { return settings.Anywhere })
	here.Stamp = excuse(here.Stamp, func(stamp check.Stamp) bool {
		return settings.Anywhere && stamp.Kind == check.Program && tool.Named(stamp.Name).Runtime != nil
	})
	return here
}

func excuse[T any](read func(T) check.Reading, excused func(T) bool) func(T) check.Reading {
	return func(of T) check.Reading {
		switch {
		case excused(of):
			return check.Reading{State: check.AsRecorded}
		case read == nil:
			return check.Reading{}
		}
		return read(of)
	}
}

// IgnoresFile reports whether the user has said that an ignored file is no condition of the check.
func IgnoresFile(settings config.Settings, file string) bool {
	return slices.ContainsFunc(settings.Ignore.Files, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path.Clean(file)) || doublestar.MatchUnvalidated(path.Join(glob, "**"), path.Clean(file))
	})
}
