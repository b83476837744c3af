package condition

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// step is one program that a check starts, with what it runs on.
type step struct {
	walk.Program
	// dir is where it starts, from the root. Where that isn't known, it is the check's own folder.
	dir string
	// word is how the command spells the program that chooses its runtime.
	word    string
	runtime *tool.Runtime
	route   check.Route
	// ownEnvironment says that a manager makes an environment for it from the repository's files, as tox and uvx do.
	ownEnvironment bool
	// guessed marks the stand-in for whatever a task that couldn't be read may start.
	guessed bool
}

// language returns that of the code which the step may load, or nil.
func (s step) language() *tool.Language {
	if s.Tool.Language != nil || s.runtime == nil {
		return s.Tool.Language
	}
	return tool.Named(s.runtime.Programs[0]).Language
}

func (s step) isKnownCheck() bool { return s.Role.Checks() && len(s.Tool.Names) > 0 }

// plan is all that a check starts, but for the checks that are wrapped inside it, which answer for themselves.
type plan struct {
	walk  walk.Walk
	steps []step
	// scripts are the Makefiles and shell scripts that were followed.
	scripts []string
	// installs says that it may install packages itself.
	installs bool
}

func makePlan(finder *program.Finder, argv []string) plan {
	started := walk.NewReader(os.DirFS(finder.Root)).Start(finder.Dir, argv)
	p := plan{walk: started, installs: !started.Complete}
	p.scripts = slices.DeleteFunc(slices.Clone(started.Files), func(file string) bool { return path.Base(file) == "package.json" })
	launchers := map[*walk.Line][]walk.Program{}
	activated := false
	for _, each := range started.Programs {
		if each.Nested || each.Kind == walk.Wrapped || len(each.Own) == 0 {
			continue
		}
		each = behindWrapper(each)
		s := step{Program: each, dir: each.Dir, word: wordOf(each), runtime: each.Tool.Runtime}
		if !expr.Known(s.dir) {
			s.dir = finder.Dir
		}
		var chain []walk.Program // the nearest first
		for line := each.Line; line != nil; line = line.Outer {
			chain = append(chain, launchers[line]...)
		}
		s.findRuntime(finder, chain, activated)
		if each.Kind == walk.Followed {
			launchers[each.Line] = slices.Insert(launchers[each.Line], 0, each)
		}
		activated = activated || len(each.Words) == 2 && path.Base(each.Words[1]) == "activate"
		p.installs = p.installs || each.Role == walk.Prepares || each.Tool.Kind == tool.Installer || each.Tool.Picks.In(each.Own[1:])
		p.steps = append(p.steps, s)
	}
	if !started.Complete || p.runsUnknownTasks() {
		p.guess(finder)
	}
	return p
}

// behindWrapper finds the interpreter in a command such as xargs -n1 node. The walker looks there only for checks.
func behindWrapper(p walk.Program) walk.Program {
	at := slices.IndexFunc(p.Own, func(word string) bool { return tool.Named(word).Interpreter })
	if p.Tool.Starts && at > 0 && p.Role == walk.Unknown {
		p.Own = p.Own[at:]
		p.Tool = tool.Find(p.Own)
	}
	return p
}

// wordOf returns a command's first word, unless that is unknown or only starts the real program, as xvfb-run does.
func wordOf(p walk.Program) string {
	first := tool.Named(p.Words[0])
	if !expr.Known(p.Words[0]) || first.Starts && first.Runtime == nil {
		return p.Own[0]
	}
	return p.Words[0]
}

// findRuntime works out what the step runs on, and the way there.
func (s *step) findRuntime(finder *program.Finder, chain []walk.Program, activated bool) {
	word := s.word
	launchedByPython := len(chain) > 0 && chain[0].Line == s.Line && chain[0].Tool.Is("python")
	if launchedByPython {
		word = chain[0].Words[0]
		s.runtime = tool.Python
	}
	if s.runtime == nil && len(s.Tool.Names) == 0 && expr.Known(word) {
		s.runtime = tool.Named(finder.Interpreter(s.dir, word)).Runtime
	}
	if s.runtime == nil && len(s.Tool.Names) == 0 && s.Launched && isInPackages(finder.Root, s.dir, word) {
		s.runtime = tool.Node
	}
	if s.dir != "." {
		s.route.Dir = s.dir
	}
	switch byPath := strings.ContainsAny(word, `/\`); {
	case !expr.Known(word), s.language() == tool.PythonSource && s.Kind == walk.Followed && s.runtime == nil:
	case s.language() == tool.PythonSource:
		s.route.Program = word
		s.findManager(chain, activated && !byPath)
	case s.runtime == tool.Java, s.runtime != nil && byPath && slices.Contains(s.runtime.Programs, check.ProgramName(word)):
		s.route.Program = word
	case s.runtime != nil && s.runtime.OnNPM && s.Launched:
		s.route.Manager = program.NPM
	}
}

func isInPackages(root, dir, word string) bool {
	for ; ; dir = path.Dir(dir) {
		if _, err := os.Stat(filepath.Join(root, dir, "node_modules", ".bin", word)); err == nil {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// findManager looks for whatever chooses the step's Python in place of PATH.
func (s *step) findManager(chain []walk.Program, activated bool) {
	s.ownEnvironment = s.Tool.Picks.In(s.Own[1:])
	if activated {
		s.route = check.Route{Dir: s.route.Dir, Manager: program.Activated}
	}
	for _, launcher := range chain {
		if !launcher.Tool.Picks.In(launcher.Own[1:]) {
			continue
		}
		if launcher.Tool.UsesProjectEnvironment && !slices.Contains(launcher.Own, "tool") {
			s.route = check.Route{Dir: s.route.Dir, Manager: launcher.Tool.Names[0]}
		} else if slices.Contains(launcher.Tool.PicksFor, tool.Python) && !launcher.Tool.Is("pyenv") {
			s.ownEnvironment = true
			s.runtime = nil
		}
		return
	}
}

// runsUnknownTasks reports whether the check starts no known check, and a program that runs a project's tasks or hooks.
func (p plan) runsUnknownTasks() bool {
	unknown := false
	for _, s := range p.steps {
		if s.isKnownCheck() {
			return false
		}
		if s.runtime == nil && s.Role == walk.Unknown && s.Kind != walk.Followed {
			unknown = unknown || s.Tool.Reads == tool.ReadsRepository || s.Tool.Picks.In(s.Own)
		}
	}
	return unknown
}

// guess adds a step for the language of each project in the check's folder, unless a known check has shown which it is about.
func (p *plan) guess(finder *program.Finder) {
	if slices.ContainsFunc(p.steps, func(s step) bool { return s.Role.Checks() && s.runtime != nil }) {
		return
	}
	for _, runtime := range []*tool.Runtime{tool.Node, tool.Go, tool.Python, tool.Rust} {
		language := cmp.Or(tool.Named(runtime.Programs[0]).Language, tool.OtherSource)
		isProject := slices.ContainsFunc(language.Manifests, func(name string) bool {
			_, err := os.Stat(filepath.Join(finder.Root, finder.Dir, name))
			return err == nil
		})
		if !isProject {
			continue
		}
		s := step{dir: finder.Dir, runtime: runtime, guessed: true}
		s.Program = walk.Program{Command: &walk.Command{Kind: walk.Other}, Own: []string{""}, Tool: tool.Find(nil), Role: walk.Unknown}
		if s.dir != "." {
			s.route.Dir = s.dir
		}
		if _, err := os.Stat(filepath.Join(finder.Root, s.dir, ".venv")); err == nil && runtime == tool.Python {
			s.route.Manager = program.Activated
		}
		p.steps = append(p.steps, s)
	}
}
