package tool

import (
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// HiddenVariables returns the variables that are in a key wherever they can matter: the Arguments of every entry.
func HiddenVariables() []string { return slices.Clone(hiddenVariables()) }

var hiddenVariables = sync.OnceValue(func() (names []string) {
	for _, r := range Runtimes {
		names = append(names, r.Arguments...)
	}
	for t := range All() {
		names = append(names, t.Arguments...)
	}
	return names
})

// hiddenVariablesOf returns, sorted, the variables that may act as arguments of the commands.
func hiddenVariablesOf(commands []shell.Command) (names []string) {
	tools, all := toolsOf(commands)
	if !all {
		names = HiddenVariables()
	}
	for _, t := range tools {
		names = append(append(names, t.Arguments...), t.OwnArguments...)
		if t.Runtime != nil {
			names = append(names, t.Runtime.Arguments...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Hidden returns what acts as an argument of the command from outside its
// words, so that a narrowed run never stands in for a full one, and the
// environment that it is in. What is unset or empty, or can't reach the
// command, is left out.
//
// root is absolute, and dir is absolute or relative to it. fingerprinted says
// whether a file, given from the root with slashes, is already in the check's
// fingerprint. It is asked only about a go.work that exists.
func Hidden(root, dir string, argv, env []string, fingerprinted func(relPath string) bool) []check.Input {
	commands := Started(argv)
	names := hiddenVariablesOf(commands)
	dir = shell.Resolve(root, dir)
	inputs := environment(root, dir, env)
	var settings goSettings
	if slices.Contains(names, "GOFLAGS") {
		settings = readGoSettings(env)
	}
	for _, name := range names {
		value := getenv(env, name)
		switch name {
		case "MAKEFLAGS", "GNUMAKEFLAGS":
			value = makeArguments(value)
		case "GOOS", "GOARCH":
			value = settings.get(name)
		case "GOFLAGS":
			value = withoutBookkeeping(settings.get(name))
		case "GOWORK":
			var files []string
			value, files = workspaces(settings.get(name), root, shell.Visited(dir, commands))
			inputs = append(inputs, workspaceInputs(root, files, fingerprinted)...)
		}
		if value != "" {
			inputs = append(inputs, variable(name, value))
		}
	}
	return inputs
}

func variable(name, value string) check.Input {
	return check.Input{Kind: check.Variable, Name: name, Digest: check.Digest(value)}
}
