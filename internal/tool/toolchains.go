package tool

import (
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// Toolchains is a set of those whose settings or packages a command may use.
type Toolchains uint8

// The toolchains.
const (
	Go Toolchains = 1 << iota
	Node
	Python
	Rust
	pytest // and tox
	makes
	rspec
	runners // such as Nox, Rake and Maven

	none     Toolchains = 0
	anything            = Go | Node | Python | Rust | pytest | makes | rspec | runners
)

// knownPrograms is the programs that keep to one toolchain. Any other, such as
// make, npm test or a script, could start anything.
var knownPrograms = [...]struct {
	uses     Toolchains
	programs string
}{
	{Go, "go gofmt gofumpt goimports golangci-lint gotestsum ginkgo staticcheck govulncheck"},
	{Node, "vitest jest mocha ava eslint tsc tsgo vue-tsc svelte-check prettier biome oxlint stylelint knip markdownlint cspell"},
	{Python | pytest, "pytest py.test"},
	{Python, "mypy pyright flake8 pylint"},
	{Rust, "cargo rustc rustfmt cargo-clippy cargo-nextest"},
	{rspec, "rspec"},
	{none, "ruff black isort rubocop swiftlint shellcheck actionlint yamllint"},
	{none, "cd export set unset echo printf true false exit test [ :"},
}

// Uses returns the toolchains that a command may use.
func Uses(argv []string) Toolchains { return toolchainsOf(shell.Started(argv)) }

func toolchainsOf(commands []shell.Command) Toolchains {
	uses := none
	for _, c := range commands {
		uses |= toolchainOf(c)
	}
	return uses
}

func toolchainOf(c shell.Command) Toolchains {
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
			return known.uses
		}
	}
	return anything
}
