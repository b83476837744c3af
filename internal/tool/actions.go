package tool

import (
	"slices"
	"strings"
)

// Action is an entry for GitHub actions.
type Action struct {
	// Names are in lower case, without a version.
	Names []string
	// Kind is Setup, Printer, or Linter for one that leaves nothing behind for a check, though its job exists for it too.
	Kind Kind
	// Tokenless says that it does no more with a job's token than read the repository.
	Tokenless bool
	// Check is set if it runs a check, and does nothing else that a job needs.
	Check *ActionCheck
}

var actions = []Action{
	{
		Names: list{
			"pnpm/action-setup", "oven-sh/setup-bun", "denoland/setup-deno", "astral-sh/setup-uv", "hynek/setup-cached-uv", "ruby/setup-ruby",
			"dtolnay/rust-toolchain", "actions-rs/toolchain", "actions-rust-lang/setup-rust-toolchain", "jdx/mise-action", "volta-cli/action",
			"asdf-vm/actions/install", "swift-actions/setup-swift", "maxim-lobanov/setup-xcode", "shivammathur/setup-php", "erlef/setup-beam",
			"snok/install-poetry", "pdm-project/setup-pdm", "extractions/setup-just", "arduino/setup-task", "go-task/setup-task",
			"taiki-e/install-action", "bahmutov/npm-install",
		},
		Kind: Setup, Tokenless: true,
	},
	{Names: list{"gradle/actions/setup-gradle"}, Kind: Setup}, // it can submit a dependency graph, and comment on a pull request
	{Names: list{"swatinem/rust-cache", "gradle/actions/wrapper-validation", "actions/cache/save"}, Kind: Printer, Tokenless: true},
	{
		Names: list{
			"step-security/harden-runner", "mozilla-actions/sccache-action", "dorny/paths-filter", "tj-actions/changed-files",
			"styfle/cancel-workflow-action",
		},
		Kind: Printer,
	},
	{Names: list{"actions/upload-artifact", "codecov/codecov-action"}, Kind: Linter, Tokenless: true},
	{Names: list{"coverallsapp/github-action", "actions/dependency-review-action"}, Kind: Linter},
	{Names: list{"actions/checkout", "actions/cache", "actions/cache/restore", "actions/download-artifact"}, Tokenless: true},
}

// ActionNamed returns the entry of an action. That of an unknown one is empty.
func ActionNamed(name string) Action {
	name = strings.ToLower(name)
	for _, entries := range [...][]Action{actions, checkingActions} {
		for _, a := range entries {
			if slices.Contains(a.Names, name) {
				return a
			}
		}
	}
	if strings.HasPrefix(name, "actions/setup-") || strings.Contains(name, "hushrun") {
		return Action{Kind: Setup, Tokenless: true}
	}
	return Action{}
}

// Downloads are the folders in which package managers and builders keep what they can fetch or make again.
var Downloads = list{
	"node_modules", ".npm", ".pnpm-store", ".yarn", ".bun", ".turbo", ".nx", "vendor", ".venv", "venv", ".pip", ".cargo", "target",
	".go", ".gradle", ".m2", ".build",
}

// InstallHelpers are what a package's install script may start without building anything.
var InstallHelpers = list{"husky", "lefthook", "simple-git-hooks", "patch-package", "only-allow", "is-ci"}
