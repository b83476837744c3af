package tool

import (
	"slices"
	"strings"
)

// Flags is a list of options or subcommands, any one of which gives a command away.
type Flags []string

// anyCall, among flags, matches every call of a tool, whatever its arguments.
const anyCall = "*"

var always = Flags{anyCall}

// In reports whether one of the flags is among args, alone or as name=value.
func (f Flags) In(args []string) bool {
	return slices.Contains(f, anyCall) || slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(f, name)
	})
}

// Given returns the first of the flags that is among args and isn't set to false.
func (f Flags) Given(args []string) (flag string, found bool) {
	for name, value := range Options(args) {
		if slices.Contains(f, name) && value != "false" {
			return name, true
		}
	}
	return "", slices.Contains(f, anyCall)
}

func (f Flags) on(args []string) bool {
	_, found := f.Given(args)
	return found
}

// Value returns the value of the last of the options that is among args, or "".
func (f Flags) Value(args []string) (last string) {
	for name, value := range Options(args) {
		if slices.Contains(f, name) {
			last = value
		}
	}
	return last
}

// Options yields each argument's name, and what its value would be if it took one:
// the text after =, or else the argument that follows an option.
func Options(args []string) func(yield func(name, value string) bool) {
	return func(yield func(name, value string) bool) {
		for i, arg := range args {
			name, value, attached := strings.Cut(arg, "=")
			if !attached && i+1 < len(args) && strings.HasPrefix(name, "-") {
				value = args[i+1]
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// Any holds the flags that count for every program, which covers those that are passed on, as in
// npm test -- --changed. A mistaken match only costs a skip. Short flags belong in their tool's
// entry: -w is tsc's watch, but Jest's workers and npm's workspace.
var Any = Tool{
	Watch: Flags{"--watch", "--watchAll", "--watch-all", "--watch-path", "--looponfail", "--listen-on-stdin"},
	Fix:   Flags{"--fix", "--write", "--apply", "--autocorrect", "--update-snapshots", "--updateSnapshot"},
	History: Flags{
		"--changed", "--affected", "--since", "--staged", "--uncommitted", "--onlyChanged", "--only-changed", "--changedSince",
		"--changed-since", "--lastCommit", "--last-commit", "--changedFilesWithAncestor", "--changed-files-with-ancestor",
		"--new-from-rev", "--new-from-merge-base", "--new-from-patch", "--from-ref", "--to-ref", "--baseline-commit",
		"--compare-branch", "--picked", "--baseline-rev", "--compare-with", "--since-commit", "--git-diff-filter", "--git-diff-lines",
	},
	Rerun: Flags{
		"--last-failed", "--lf", "--onlyFailures", "--only-failures", "--next-failure", "--stepwise", "--sw", "--stepwise-skip",
		"--sw-skip", "--testmon", "--testmon-forceselect", "--testmon-nocollect", "--rerun-failed",
	},
	ReportOptions: Flags{
		"-coverprofile", "--coverprofile", "--junitxml", "--junit-xml", "--junitfile", "--jsonfile", "--outputFile", "--outputFile.junit",
		"--outputFile.json", "--output-file", "--output-path", "--coverageDirectory", "--coverage.reportsDirectory", "--report-dir",
		"--reports-dir", "--coverage-clover", "--coverage-cobertura", "--coverage-html", "--coverage-xml", "--log-junit",
		"--results-directory", "-resultBundlePath", "--xunit-output", "--test-reporter-destination", "--report-log", "--html", "--out",
	},
}

// checkOnly keeps a Formatter from rewriting files.
var checkOnly = Flags{"--check", "--check-only", "--diff"}

// Fixes reports whether a command is told to rewrite files.
func Fixes(words []string) bool {
	use := Find(words)
	return Any.Fix.In(words) || use.Fix.In(words) || use.Kind == Formatter && !checkOnly.In(words)
}

// CheckOptions turn a Formatter or a Rewriter into a check.
var CheckOptions = Flags{
	"--check", "--check-only", "--diff", "-diff", "-check", "check", "--dry-run", "--test", "--lint", "--verify-no-changes", "-d",
}

// Named returns the tasks that a runner's arguments name, or NoTask alone.
func (t *Tasks) Named(args []string) (tasks []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		option, value, attached := strings.Cut(args[i], "=")
		names := slices.Contains(t.Naming, option)
		if (names || slices.Contains(t.Valued, option)) && !attached && i+1 < len(args) {
			i++
			value = args[i]
		}
		if names {
			tasks = append(tasks, strings.Split(value, ",")...)
		} else if t.Naming == nil && !attached && !strings.HasPrefix(option, "-") && !slices.Contains(t.Verbs, option) {
			tasks = append(tasks, option)
		}
	}
	if tasks == nil {
		return []string{NoTask}
	}
	return tasks
}
