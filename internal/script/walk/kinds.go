package walk

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// The tables list programs, and programs with their verb as program:verb.
const (
	inert = "echo printf true : pwd ls cat which type command date env printenv uname nproc df du free sleep head tail wc sort cut tr " +
		"dirname basename jq whoami id shopt trap ulimit umask mkdir chmod return " +
		"go:list git:status git:log git:show git:rev-parse git:describe git:branch git:ls-files git:config git:fetch apt-get:update apt:update apk:update rustup:show"
	asserts = "test [ grep false exit diff cmp sha256sum shasum git:diff"
	setup   = "corepack nvm fnm go:mod:download go:mod:verify cargo:fetch rustup:toolchain rustup:component rustup:default rustup:update rustup:target " +
		"rustup:install rustup:override git:submodule git:lfs uv:python uv:venv venv virtualenv mise:install asdf:install playwright:install " +
		"playwright:install-deps cypress:install dotnet:restore dotnet:tool:restore swift:package:resolve xcode-select"
	linters = "eslint oxlint biome prettier stylelint markdownlint markdownlint-cli2 cspell knip publint xo standard tsd svelte-check " +
		"jshint dtslint tstyche attw editorconfig-checker lockfile-lint flow:check astro:check deno:lint deno:check next:lint ng:lint " +
		"go:vet golangci-lint staticcheck revive errcheck golint gofmt gofumpt goimports cargo:check cargo:clippy cargo:machete " +
		"mypy pyright basedpyright ty:check pyrefly:check flake8 pylint pyflakes pycodestyle pydocstyle bandit ruff:check codespell " +
		"rubocop standardrb erb_lint srb:tc steep:check phpstan psalm phpcs parallel-lint composer:validate ktlint detekt " +
		"swiftlint swift-format:lint swift:format:lint shellcheck actionlint yamllint hadolint typos buf:lint"
	testers = "vitest jest mocha ava tap tape uvu borp jasmine node:--test bun:test deno:test playwright:test " +
		"go:test gotestsum richgo:test ginkgo pytest py.test unittest nose2 rspec phpunit pest paratest bats"
	// compilers leave a build behind, beside their result.
	compilers = "cargo:test cargo:nextest swift:test"
	audits    = "govulncheck npm:audit pnpm:audit"
	checks    = linters + " " + testers + " " + compilers + " " + audits + " cargo:build cargo:doc"
	// formatters are checks only when told to be.
	formatters = "black isort ruff:format cargo:fmt deno:fmt dprint oxfmt tsc vue-tsc tsgo"
	runners    = "turbo nx lerna moon wireit concurrently just task mage rake tox nox mise:run"
)

// listed reports whether a table has the command's program, or that with its verbs.
func listed(table string, words []string) bool {
	entry := check.ProgramName(words[0])
	for _, verb := range words[1:min(3, len(words))] {
		if !strings.Contains(table, entry) {
			return false
		}
		if shell.Listed(table, entry) {
			return true
		}
		entry += ":" + verb
	}
	return shell.Listed(table, entry)
}

func hasAny(words []string, list string) bool {
	return slices.ContainsFunc(words, func(w string) bool {
		name, _, _ := strings.Cut(w, "=")
		return shell.Listed(list, name)
	})
}

// usage is all that a command's kind depends on.
type usage struct {
	line, dir           string
	tested, inTypeCheck bool
}

// classify gives the kind of a command that isn't followed. What no table has is Other.
func (t *tracer) classify(words []string, s scope) Kind {
	if s.context.Has(shell.Stdin) && listed("sh bash tar", words) && len(t.Commands) > 0 && t.Commands[len(t.Commands)-1].Kind == Setup {
		return Setup // the far end of an installer's pipe
	}
	u := usage{strings.Join(words, " "), s.dir, s.context.Has(shell.Condition), s.via != nil && isTypeCheck(s.via.Name)}
	return t.kinds.Get(u, func() Kind { return t.lookUp(words, u) })
}

func (r *Reader) lookUp(words []string, u usage) Kind {
	switch line := u.line; {
	case len(words) == 2 && shell.Listed("--version -version version -V", words[1]), line == "node -v",
		strings.HasPrefix(line, "go env") && !hasAny(words, "-w"), listed(inert, words),
		words[0] == "find" && !hasAny(words, "-delete -exec -execdir"), words[0] == "tee" && allReports(words[1:]):
		return Inert
	case listed(asserts, words):
		if u.tested || line == "exit 0" {
			return Inert
		}
		return Check
	case listed(setup, words), r.installsPinned(words, u.dir), installsTool(words):
		return Setup
	case Fixes(words):
		return Other
	case listed(checks, words), strings.HasPrefix(line, "go build") && strings.HasSuffix(line, "./...") && !hasAny(words, "-o"),
		listed(formatters, words) && (hasAny(words, "--check --check-only --diff check --noEmit") || u.inTypeCheck):
		return Check
	case listed(runners, words), !expr.Known(check.ProgramName(words[0])):
		return Runner
	}
	return Other
}

func allReports(files []string) bool {
	return !slices.ContainsFunc(files, func(file string) bool { return file != "-a" && !isReport(file) })
}

// Fixes reports whether a command is told to rewrite files.
func Fixes(words []string) bool {
	return hasAny(words, "--fix --write --apply --autocorrect --update-snapshots --updateSnapshot") ||
		listed("gofmt gofumpt goimports prettier", words) && hasAny(words, "-w") || listed("jest vitest", words) && hasAny(words, "-u --update") ||
		listed("rubocop standardrb", words) && hasAny(words, "-a -A --autocorrect-all --auto-correct") || listed("ktlint", words) && hasAny(words, "-F --format") ||
		listed("black isort ruff:format cargo:fmt deno:fmt go:fmt", words) && !hasAny(words, "--check --check-only --diff")
}

// installsPinned reports whether a command installs what a file of the repository pins.
func (r *Reader) installsPinned(words []string, dir string) bool {
	if hasAny(words, "-U --upgrade --upgrade-package --resolution --prerelease") {
		return listed("pip:install pip3:install", words) && len(words) == 4 && slices.Contains(words, "pip")
	}
	for _, tool := range [...]struct{ commands, lockfile string }{
		{"uv:sync", "uv.lock"}, {"poetry:install poetry:sync", "poetry.lock"}, {"pdm:install pdm:sync", "pdm.lock"},
		{"pipenv:sync", "Pipfile.lock"}, {"bundle:install bundle:config", "Gemfile.lock"}, {"composer:install", "composer.lock"}, {"deno:install", "deno.lock"},
	} {
		if listed(tool.commands, words) {
			return r.Packages.HasAbove(dir, tool.lockfile)
		}
	}
	if !listed("pip:install pip3:install uv:pip:install pipx:install uv:tool:install", words) {
		return false
	}
	for i := slices.Index(words, "install") + 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-r" && i+1 < len(words):
			i++
			if file := r.file(dir, words[i]); file == nil || !allPinned(file.Text) {
				return false
			}
		case !strings.HasPrefix(word, "-") && !strings.Contains(word, "==") && !shell.Listed("pip uv poetry pdm pipenv", word):
			return false
		}
	}
	return true
}

func allPinned(requirements string) bool {
	for line := range strings.Lines(requirements) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "==") && !strings.HasPrefix(line, "--hash") {
			return false
		}
	}
	return true
}

// installsTool reports whether a command is part of installing hushrun, git or a pinned tool.
func installsTool(words []string) bool {
	last := words[len(words)-1]
	names := func(parts ...string) bool {
		line := strings.ToLower(strings.Join(words[1:], " "))
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
	}
	switch {
	case listed("curl wget tar unzip install mv cp ln sh bash go:install go:build gh:release:download", words) && names("hushrun") && !slices.Contains(words, "run"):
		return true
	case listed("curl wget", words):
		return names("/download/install.sh", "astral.sh/uv", "sh.rustup.rs", "bun.sh/install", "get.pnpm.io")
	case listed("go:install", words):
		return strings.Contains(last, "@v") || last == "tool"
	case listed("cargo:install", words):
		return hasAny(words, "--locked") && (hasAny(words, "--version") || names("@"))
	case listed("apt-get apt apk", words):
		return !slices.ContainsFunc(words[1:], func(w string) bool {
			return !strings.HasPrefix(w, "-") && !shell.Listed("install add update git git-lfs curl wget ca-certificates make bash", w)
		})
	}
	return false
}

// installsHushrun reports whether a command is plumbing of hushrun's own
// install step, which works outside the repository.
func (t *tracer) installsHushrun(words []string, s scope) bool {
	if t.step == nil || s.via != nil || !strings.Contains(t.step.Script, "command -v hushrun") {
		return false
	}
	return listed("mktemp mkdir echo chmod command exit [", words) || listed("cp", words) && path.Base(words[len(words)-1]) == "hushrun" ||
		listed("sh", words) && hasAny(words, "--from") || s.dir == expr.Opaque && listed("cat cp rm curl wget gzip tar git go:build", words)
}

const checkWords = "test tests lint check checks typecheck types vet spec unit verify"

func nameParts(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
}

// NamesCheck reports whether a script, target or task is named as checks are.
func NamesCheck(name string) bool {
	parts := nameParts(name)
	return hasAny(parts, checkWords) && !hasAny(parts, "build fix publish release deploy")
}

func isTypeCheck(name string) bool { return hasAny(nameParts(name), "typecheck check lint") }

func isBuild(name string) bool {
	return hasAny(nameParts(name), "build compile generate codegen bundle") && !hasAny(nameParts(name), "check lint")
}

// onlyChecks reports whether a task runner is given checks and nothing else.
func onlyChecks(words []string) bool {
	tasks := slices.DeleteFunc(slices.Clone(words[1:]), func(w string) bool {
		return strings.HasPrefix(w, "-") || shell.Listed("run run-many affected", w)
	})
	return len(tasks) > 0 && !slices.ContainsFunc(tasks, func(task string) bool { return !NamesCheck(task) })
}
