package tool

import (
	"os"
	"slices"
	"strings"
)

// ActionCheck is the check that an action runs.
type ActionCheck struct {
	// Command is the shell command that it amounts to. ${input} stands for an input, and ${input:text} has a default.
	Command string
	// With one of Unless set to anything but false, it fixes, only installs, reads git's history or writes a report.
	Unless []string
	// Needs are inputs that must be false for it to check every file.
	Needs []string
	// Installs says that it leaves its program on PATH, where later steps may use it.
	Installs bool
	// Exact is set if a person who types the command gets the action's verdict.
	Exact *ExactCheck
}

// ExactCheck accounts for the inputs that ActionCheck.Command doesn't name. With any other, nobody can type what the action runs.
type ExactCheck struct {
	// Options become words of the command, and Harmless inputs change no verdict.
	Options  []InputOption
	Harmless []string
	// The tool's version is in the input "version", or in the file that the input "version-file" or else VersionFile names.
	// With VersionInRef it is the action's own.
	VersionFile  string
	VersionInRef bool
}

// InputOption is an input that the action passes on as an option, with its value unless it is a Switch.
type InputOption struct {
	Input, Option string
	Switch        bool
}

// exactly is the entry of an action that has no such inputs.
var exactly ExactCheck

// checkingActions leaves out those that post a status or a review of their own, since a skip would post none.
var checkingActions = []Action{
	{
		Names: list{"golangci/golangci-lint-action"}, Kind: Linter,
		Check: &ActionCheck{
			Command: "golangci-lint run ${args}", Installs: true, Unless: list{"only-new-issues", "install-only"},
			Exact: &ExactCheck{Harmless: list{"install-mode", "verify", "problem-matchers", "debug"}, VersionFile: "go.mod"},
		},
	},
	{
		Names: list{"dominikh/staticcheck-action"},
		Check: &ActionCheck{Command: "staticcheck ./...", Installs: true, Unless: list{"output-file", "merge-files"}},
	},
	{
		Names: list{"crate-ci/typos"}, Kind: Linter,
		Check: &ActionCheck{
			Command: "typos ${files:.}", Unless: list{"write_changes"},
			Exact: &ExactCheck{Options: []InputOption{{Input: "config", Option: "--config"}}, VersionInRef: true},
		},
	},
	{
		Names: list{"codespell-project/actions-codespell"}, Kind: Linter,
		Check: &ActionCheck{Command: "codespell ${path}", Exact: &ExactCheck{Options: []InputOption{
			{Input: "check_filenames", Option: "--check-filenames", Switch: true},
			{Input: "check_hidden", Option: "--check-hidden", Switch: true},
			{Input: "exclude_file", Option: "--exclude-file"},
			{Input: "skip", Option: "--skip"},
			{Input: "builtin", Option: "--builtin"},
			{Input: "ignore_words_file", Option: "--ignore-words"},
			{Input: "ignore_words_list", Option: "--ignore-words-list"},
		}}},
	},
	{
		Names: list{"streetsidesoftware/cspell-action"}, Kind: Linter,
		Check: &ActionCheck{Command: "cspell", Needs: list{"incremental_files_only"}},
	},
	{
		Names: list{"astral-sh/ruff-action"}, Kind: Linter,
		Check: &ActionCheck{
			Command: "ruff ${args:check} ${src}", Installs: true,
			Exact: &ExactCheck{Harmless: list{"checksum"}, VersionFile: "pyproject.toml"},
		},
	},
	{Names: list{"psf/black"}, Check: &ActionCheck{Command: "black ${options:--check} ${src:.}", Unless: list{"output-file"}}},
	{
		Names: list{"jakebailey/pyright-action"}, Kind: Linter,
		Check: &ActionCheck{Command: "pyright ${extra-args}", Unless: list{"create-stub"}},
	},
	{
		Names: list{"pre-commit/action"},
		Check: &ActionCheck{Command: "pre-commit run ${extra_args:--all-files}", Installs: true, Exact: &exactly},
	},
	{
		Names: list{"j178/prek-action"},
		Check: &ActionCheck{
			Command: "prek run ${extra-args:--all-files}", Installs: true, Unless: list{"install-only", "extra_args"},
			Exact: &ExactCheck{Harmless: list{"prek-version"}},
		},
	},
	{
		Names: list{"hadolint/hadolint-action"}, Kind: Linter,
		Check: &ActionCheck{Command: "hadolint ${dockerfile:Dockerfile}", Unless: list{"output-file"}},
	},
	{Names: list{"ludeeus/action-shellcheck"}, Kind: Linter, Check: &ActionCheck{Command: "shellcheck ${scandir:.}"}},
	{
		Names: list{"davidanson/markdownlint-cli2-action"}, Kind: Linter,
		Check: &ActionCheck{Command: "markdownlint-cli2", Unless: list{"fix"}},
	},
	{Names: list{"ibiqlik/action-yamllint"}, Kind: Linter, Check: &ActionCheck{Command: "yamllint ${file_or_dir:.}"}},
	{Names: list{"raven-actions/actionlint"}, Kind: Linter, Check: &ActionCheck{Command: "actionlint ${flags}", Installs: true}},
	{Names: list{"docker://rhysd/actionlint"}, Kind: Linter, Check: &ActionCheck{Command: "actionlint ${args}"}},
	{Names: list{"dprint/check"}, Kind: Linter, Check: &ActionCheck{Command: "dprint check ${args}", Installs: true}},
	{Names: list{"bufbuild/buf-lint-action"}, Kind: Linter, Check: &ActionCheck{Command: "buf lint ${input:.}", Exact: &exactly}},
	{Names: list{"actions-rs/cargo"}, Check: &ActionCheck{Command: "cargo ${command} ${args}", Exact: &exactly}},
	{Names: list{"actions-rust-lang/rustfmt"}, Kind: Linter, Check: &ActionCheck{Command: "cargo fmt --all -- --check", Exact: &exactly}},
	{Names: list{"bnjbvr/cargo-machete"}, Kind: Linter, Check: &ActionCheck{Command: "cargo machete ${args}"}},
	{Names: list{"johnnymorganz/stylua-action"}, Check: &ActionCheck{Command: "stylua ${args}", Installs: true, Exact: &exactly}},
	{Names: list{"jidicula/clang-format-action"}, Kind: Linter, Check: &ActionCheck{Command: "clang-format --dry-run ${check-path:.}"}},
	{Names: list{"fsfe/reuse-action"}, Kind: Linter, Check: &ActionCheck{Command: "reuse ${args:lint}"}},
	{
		Names: list{"nick-fields/retry"},
		Check: &ActionCheck{
			Command: "${command}", Unless: list{"on_retry_command", "new_command_on_retry", "continue_on_error"},
			Exact: &ExactCheck{Harmless: list{"timeout_minutes", "timeout_seconds", "max_attempts", "retry_wait_seconds", "retry_on"}},
		},
	},
	{Names: list{"coactions/setup-xvfb"}, Check: &ActionCheck{Command: "${run}"}},
}

// Inputs looks up what a step gives an action.
type Inputs func(name string) (value string, given bool)

// Line returns the command that the action amounts to.
func (a *ActionCheck) Line(inputs Inputs) string {
	return strings.TrimSpace(os.Expand(a.Command, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":")
		if value, given := inputs(name); given {
			return strings.TrimSpace(value)
		}
		return fallback
	}))
}

// Accounts reports whether the exact command, or the version that it is compared by, shows all that an input does.
func (a *ActionCheck) Accounts(input string) bool {
	isOption := func(o InputOption) bool { return o.Input == input }
	switch {
	case HoldsAny(a.Command, "${"+input+"}", "${"+input+":"), slices.ContainsFunc(a.Exact.Options, isOption):
		return true
	case slices.Contains(slices.Concat(a.Exact.Harmless, a.Unless, a.Needs), input): // Obstacle judges the last two
		return true
	}
	return slices.Contains(list{"version", "version-file", "working-directory"}, input) || HoldsAny(input, "cache", "token")
}

// Obstacle names the input for which the action is more than a check of every file, or is empty.
func (a *ActionCheck) Obstacle(inputs Inputs) string {
	for _, name := range a.Unless {
		if value, _ := inputs(name); value != "" && value != "false" {
			return name
		}
	}
	for _, name := range a.Needs {
		if value, _ := inputs(name); value != "false" {
			return name
		}
	}
	return ""
}
