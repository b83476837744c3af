package imports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// InstallSign is in every form of the step that installs hushrun.
const InstallSign = "command -v hushrun"

// AddCall takes what a call's own commands may read, and what its job may build or start from before it.
func (s *Set) AddCall(earlier, own []*walk.Command) {
	for i, c := range s.scripts.Programs(slices.Concat(earlier, own)) {
		before := i < len(earlier)
		switch {
		case c.Kind == walk.Wrapped, before && c.Step != nil && strings.Contains(c.Step.Script, InstallSign):
		case c.Line == nil:
			s.addAction(c.Command)
		case before && walk.Asserts <= c.Role && c.Role <= walk.Tests && !c.Line.Writes():
		case c.Role != walk.Neutral:
			s.addCommand(newProgram(c))
		case c.Words[0] == "cd": // the commands after it say where they run
		case c.Kind == walk.Followed && !strings.Contains(strings.Join(c.Words, " "), ".sh"):
		case !before, c.Line.Writes(), c.Line.Exports:
			s.addWords(newProgram(c))
		}
	}
}

// addAction takes everything for an action that may build or start a project, or bring what another job built.
func (s *Set) addAction(c *walk.Command) {
	name := c.Words[0]
	buildsNothing := tool.HoldsAny(strings.ToLower(name), "setup", "install", "lint", "toolchain", "login")
	switch {
	case !expr.Known(name):
		s.doubt("an earlier step can't be read")
	case c.Kind == walk.Other && !buildsNothing, c.Kind == walk.Runner:
		s.doubt("the job uses " + name + " first")
	}
}

// AddWrapped takes what the calls of hushrun that are accepted may read, wherever CI or a package script makes them.
func (s *Set) AddWrapped(walks [][]*walk.Command, accept func(*walk.Command) bool) {
	for _, commands := range walks {
		for i, c := range commands {
			if c.Kind != walk.Wrapped || !accept(c) {
				continue
			}
			end := i + 1
			for end < len(commands) && commands[end].Nested {
				end++
			}
			s.AddCall(commands[:i], commands[i+1:end])
		}
	}
}

// Outside says which file of the set a scope doesn't hold and what leads there, or is empty.
func (s *Set) Outside(holds func(name string) bool) string {
	s.complete()
	for _, name := range s.files {
		switch why, kept := s.kept[name]; {
		case s.everything != "" && !holds(name):
			return s.everything
		case kept && !holds(name):
			return fmt.Sprintf("%s, which leads to %s", why, name)
		}
	}
	return ""
}

// MayLeave says how a call may read a file that isn't among those held, or is empty. root is the checkout's path.
func (g *Graph) MayLeave(files *catalog.Catalog, root string, call catalog.Call, holds func(name string) bool) string {
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		args[i] = strings.ReplaceAll(arg, root, expr.Root)
	}
	s := g.NewSet(files.Scripts())
	s.AddCall(nil, s.scripts.TypedIn(call.Dir, shell.Quote(args)))
	var walks [][]*walk.Command
	onChange, every := files.Survey()
	for _, leg := range slices.Concat(onChange, every) {
		walks = append(walks, leg.Commands)
	}
	s.AddWrapped(walks, func(c *walk.Command) bool { return c.Name == call.Name && c.Scope == call.Scope && c.Dir == call.Dir })
	return s.Outside(holds)
}
