package tool

import (
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

var hiddenVariables = [...]struct {
	name   string
	reader Toolchains
}{
	{"GOFLAGS", Go},
	{"GOOS", Go},
	{"GOARCH", Go},
	{"GOWORK", Go},
	{"PYTEST_ADDOPTS", pytest},
	{"TOXENV", pytest},
	{"TOX_SKIP_ENV", pytest},
	{"RUSTFLAGS", Rust},
	{"CARGO_ENCODED_RUSTFLAGS", Rust},
	{"MAKEFLAGS", makes},
	{"GNUMAKEFLAGS", makes},
	{"MOCHA_OPTIONS", Node},
	{"SPEC_OPTS", rspec},
	{"TESTOPTS", runners},
	{"MAVEN_ARGS", runners},
	{"NOXSESSION", runners},
	{"NOXPYTHON", runners},
	{"NOXEXTRAPYTHON", runners},
	{"NOXFORCEPYTHON", runners},
}

// commonNames is the hidden arguments whose names other programs use too. They
// join a key only when the command's own words name their reader.
var commonNames = [...]struct{ name, programs string }{
	{"SKIP", "pre-commit pre_commit prek"},
	{"TEST", "rake rails"},
	{"SPEC", "rake rails"},
}

// HiddenVariables returns the variables that are in a key wherever they can
// matter. A job that sets an environment's name or a common one isn't plain: the
// first installs other packages, and any program may read the second.
func HiddenVariables() []string {
	names := make([]string, len(hiddenVariables))
	for i, v := range hiddenVariables {
		names[i] = v.name
	}
	return names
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
	commands := shell.Started(argv)
	reads := toolchainsOf(commands)
	dir = shell.Resolve(root, dir)
	inputs := environment(root, dir, env)
	var settings goSettings
	if reads&Go != 0 {
		settings = readGoSettings(env)
	}
	for _, v := range hiddenVariables {
		if reads&v.reader == 0 {
			continue
		}
		value := getenv(env, v.name)
		switch v.reader {
		case Go:
			value = settings.get(v.name)
		case makes:
			value = makeArguments(value)
		}
		if v.name == "GOFLAGS" {
			value = withoutBookkeeping(value)
		}
		if v.name == "GOWORK" {
			var files []string
			value, files = workspaces(value, root, shell.Visited(dir, commands))
			inputs = append(inputs, workspaceInputs(root, files, fingerprinted)...)
		}
		if value != "" {
			inputs = append(inputs, variable(v.name, value))
		}
	}
	for _, v := range commonNames {
		value := getenv(env, v.name)
		if value != "" && slices.ContainsFunc(commands, func(c shell.Command) bool { return shell.Listed(v.programs, c.Program()) }) {
			inputs = append(inputs, variable(v.name, value))
		}
	}
	return inputs
}

func variable(name, value string) check.Input {
	return check.Input{Kind: check.Variable, Name: name, Digest: check.Digest(value)}
}
