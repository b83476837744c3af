package walk

// Where a command can't be read, the name of its script, target or task is the best guess at what it does.

import (
	"slices"
	"strings"
	"unicode"
)

var (
	checkWords = []string{"test", "tests", "lint", "check", "checks", "typecheck", "types", "vet", "spec", "unit", "verify"}
	// likelyCheckWords are enough to report a check, and not to rely on one.
	likelyCheckWords = []string{
		"testing", "unittest", "unittests", "pytest", "doctest", "doctests", "specs", "linting", "linter", "validate", "typing", "mypy",
		"pyright", "clippy", "rubocop", "eslint", "phpstan", "phpunit", "psalm", "ruff", "flake", "e2e", "integration", "cov", "cover",
		"coverage", "richtest", "checkstyle", "detekt", "spellcheck", "shellcheck", "codespell", "typos", "linters", "lints",
	}
	liveWords = []string{
		"smoke", "live", "staging", "audit", "links", "linkcheck", "outdated", "fuzz", "perf", "bench", "benchmark", "benchmarks",
		"watch", "serve", "dev", "start", "connected", "commit", "commits",
	}
	buildWords = []string{
		"build", "compile", "generate", "gen", "codegen", "bundle", "assemble", "package", "install", "clean", "prepare", "setup", "docs",
	}
)

func nameParts(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
}

// NamesCheck reports whether a script, target or task is named as checks are.
func NamesCheck(name string) bool {
	parts := nameParts(name)
	return hasAny(parts, checkWords...) && !hasAny(parts, "build", "fix", "publish", "release", "deploy")
}

// SoundsLikeCheck is NamesCheck with a wider vocabulary, for reporting.
func SoundsLikeCheck(name string) bool { return roleOfName(name).Checks() }

// IsLifecycle reports whether a package manager runs a script by itself, on installing or publishing.
func IsLifecycle(script string) bool {
	return isOneOf(script, "preinstall", "install", "postinstall", "prepare") ||
		isOneOf(script, "prepack", "prepublish", "prepublishOnly", "preversion", "version")
}

func namesBuild(name string) bool {
	parts := nameParts(name)
	return hasAny(parts, "build", "compile", "generate", "codegen", "bundle") && !hasAny(parts, "check", "lint")
}

// namesState reports whether a script or an action is named after something that it leaves running, or fills with data.
func namesState(name string) bool {
	return hasAny(nameParts(name), "start", "serve", "server", "up", "db", "database", "seed", "migrate", "cluster", "emulator")
}

// onlyChecks reports whether a task runner is given checks and nothing else.
func onlyChecks(words []string) bool {
	tasks := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool {
		return strings.HasPrefix(word, "-") || isOneOf(word, "run", "run-many", "affected")
	})
	return len(tasks) > 0 && !slices.ContainsFunc(tasks, func(task string) bool { return !NamesCheck(task) })
}

// roleOfName judges a task, script or file by the words in its name, which may be in camel case.
func roleOfName(name string) Role {
	var spaced strings.Builder
	for i, r := range name {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	words := strings.NewReplacer("pre-commit", "lint", "pre_commit", "lint", "precommit", "lint").Replace(strings.ToLower(spaced.String()))
	parts := strings.FieldsFunc(words, func(r rune) bool { return !unicode.IsLetter(r) && r != '2' })
	has := func(words ...string) bool { return hasAny(parts, words...) }
	checks := has(checkWords...) || has(likelyCheckWords...)
	switch {
	case has("publish", "deploy", "upload", "push", "coveralls", "codecov"), !checks && has("release", "nightly", "sonar", "sonarqube", "jib"):
		return Publisher
	case has(liveWords...):
		return Live
	case has("fix", "update", "write", "apply"), has("upgrade", "sync", "bump", "format", "fmt") && !has("check", "lint", "test", "verify"):
		return Fixer
	case has(buildWords...) && (!checks || isOneOf(parts[0], buildWords...) && parts[0] != "docs"):
		return Builds
	case checks:
		return Tests
	}
	return Unknown
}
