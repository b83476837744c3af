package tool

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// MayUse reports whether a command may use a runtime's settings or packages.
func MayUse(argv []string, runtime *Runtime) bool {
	tools, all := toolsOf(Started(argv))
	return !all || slices.ContainsFunc(tools, func(t *Tool) bool { return t.Runtime == runtime })
}

// MayStartOthers reports whether a command may start programs that its words don't name, as make or a script may.
func MayStartOthers(argv []string) bool {
	_, all := toolsOf(Started(argv))
	return !all
}

// toolsOf returns the tools that the commands name. all is false if they may
// start others too, as make, npm test or a script may.
func toolsOf(commands []shell.Command) (tools []*Tool, all bool) {
	all = true
	for _, c := range commands {
		if usesVariable(c) {
			all = false
		}
		if len(c.Words) == 0 || c.Launcher {
			continue
		}
		t := Named(c.Words[0].Text)
		tools = append(tools, t)
		// ./scripts/eslint is someone's script, whatever it is called.
		folder, _ := filepath.Split(c.Words[0].Text)
		isScript := folder != "" && !strings.HasSuffix(filepath.ToSlash(folder), "node_modules/.bin/")
		if isScript || !t.OneToolchain {
			all = false
		}
	}
	return tools, all
}

func usesVariable(c shell.Command) bool {
	expands := func(w shell.Word) bool { return !w.Literal && strings.Contains(w.Text, "$") }
	return slices.ContainsFunc(c.Words, expands) || slices.ContainsFunc(c.Env, func(a shell.Assignment) bool { return expands(a.Value) })
}
