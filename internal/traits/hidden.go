package traits

import (
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/shell"
)

// readers is a set of toolchains that a command may start.
type readers uint8

const (
	golang readers = 1 << iota
	python
	rust
	makes

	none     readers = 0
	anything         = golang | python | rust | makes
)

// knownPrograms is the programs that keep to one toolchain. Any other, such as
// make, npm test or a script, could start anything.
var knownPrograms = [...]struct {
	reads    readers
	programs string
}{
	{golang, "go gofmt gofumpt goimports golangci-lint gotestsum ginkgo staticcheck govulncheck"},
	{python, "pytest py.test"},
	{rust, "cargo rustc rustfmt cargo-clippy cargo-nextest"},
	{none, "vitest jest mocha ava eslint tsc tsgo vue-tsc svelte-check prettier biome oxlint stylelint knip markdownlint cspell"},
	{none, "ruff mypy pyright black flake8 isort pylint rubocop rspec swiftlint shellcheck actionlint yamllint"},
	{none, "cd export set unset echo printf true false exit test [ :"},
}

var hiddenVariables = [...]struct {
	name   string
	reader readers
}{
	{"GOFLAGS", golang},
	{"GOOS", golang},
	{"GOARCH", golang},
	{"GOWORK", golang},
	{"PYTEST_ADDOPTS", python},
	{"TOXENV", python},
	{"TOX_SKIP_ENV", python},
	{"RUSTFLAGS", rust},
	{"CARGO_ENCODED_RUSTFLAGS", rust},
	{"MAKEFLAGS", makes},
	{"GNUMAKEFLAGS", makes},
}

// HiddenVariables returns the variables that Hidden may add to a key.
func HiddenVariables() []string {
	names := make([]string, len(hiddenVariables))
	for i, v := range hiddenVariables {
		names[i] = v.name
	}
	return names
}

// Hidden returns what acts as an argument of the command from outside its
// words, so that a narrowed run never stands in for a full one. What is unset
// or empty, or can't reach the command, is left out.
//
// root is absolute, and dir is absolute or relative to it. fingerprinted says
// whether a file, given from the root with slashes, is already in the check's
// fingerprint. It is asked only about a go.work that exists.
func Hidden(root, dir string, argv, env []string, fingerprinted func(relPath string) bool) []check.Input {
	commands := shell.Started(argv)
	reads := readersOf(commands)
	var inputs []check.Input
	var settings goSettings
	if reads&golang != 0 {
		settings = readGoSettings(env)
	}
	for _, v := range hiddenVariables {
		if reads&v.reader == 0 {
			continue
		}
		value := getenv(env, v.name)
		switch v.reader {
		case golang:
			value = settings.get(v.name)
		case makes:
			value = makeArguments(value)
		}
		if v.name == "GOFLAGS" {
			value = withoutBookkeeping(value)
		}
		if v.name == "GOWORK" {
			var files []string
			value, files = workspaces(value, root, directories(absolute(root, dir), commands))
			inputs = append(inputs, workspaceInputs(root, files, fingerprinted)...)
		}
		if value != "" {
			inputs = append(inputs, check.Input{Kind: check.Variable, Name: v.name, Digest: check.Digest(value)})
		}
	}
	return inputs
}

func readersOf(commands []shell.Command) readers {
	reads := none
	for _, c := range commands {
		reads |= readerOf(c)
	}
	return reads
}

func readerOf(c shell.Command) readers {
	expands := func(w shell.Word) bool { return !w.Literal && strings.Contains(w.Text, "$") }
	for _, a := range c.Env {
		if expands(a.Value) {
			return anything
		}
	}
	for _, w := range c.Words {
		if expands(w) {
			return anything
		}
	}
	if len(c.Words) == 0 || c.Launcher {
		return none
	}
	// ./scripts/eslint is someone's script, whatever it is called.
	if folder, _ := filepath.Split(c.Words[0].Text); folder != "" && !strings.HasSuffix(filepath.ToSlash(folder), "node_modules/.bin/") {
		return anything
	}
	program := c.Program()
	for _, known := range knownPrograms {
		if shell.Listed(known.programs, program) {
			return known.reads
		}
	}
	return anything
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
