package walk

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// hasAny reports whether one of the flags is among the words, alone or as name=value.
func hasAny(words []string, flags ...string) bool { return tool.Flags(flags).In(words) }

// isOneOf reports whether word is one of the choices.
func isOneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }

// runs reports whether a command's program is one of those given.
func runs(words []string, programs ...string) bool {
	return isOneOf(check.ProgramName(words[0]), programs...)
}

// runsVerb reports whether a command is a program with one of the subcommands.
func runsVerb(words []string, program string, verbs ...string) bool {
	return len(words) > 1 && runs(words, program) && isOneOf(words[1], verbs...)
}

// classify gives the kind of a command that isn't followed. What the table of tools lacks is Other.
func (t *walker) classify(words []string, s scope) Kind {
	use := tool.Find(words)
	afterSetup := len(t.Commands) > 0 && t.Commands[len(t.Commands)-1].Kind == Setup
	switch {
	case afterSetup && s.context.Has(shell.Stdin) && runs(words, "sh", "bash", "tar"): // the far end of an installer's pipe
		return Setup
	case use.Kind == tool.Printer, onlyPrints(words):
		return Inert
	case use.Kind == tool.Comparer && (s.context.Has(shell.Condition) || slices.Equal(words, []string{"exit", "0"})):
		return Inert
	case use.Kind == tool.Comparer:
		return Check
	case use.Kind == tool.Setup, t.installsPinned(use, words, s.dir), installsTool(words):
		return Setup
	case tool.Fixes(words):
		return Other
	case isTidyCheck(use, words, s.via):
		return Check
	case use.Kind == tool.TaskRunner, !expr.Known(check.ProgramName(words[0])):
		return Runner
	}
	return Other
}

// onlyPrints knows the uses of other tools that change nothing.
func onlyPrints(words []string) bool {
	isKept := func(file string) bool { return file != "-a" && !isReport(file) }
	switch {
	case len(words) == 2 && isOneOf(words[1], "--version", "-version", "version", "-V"), slices.Equal(words, []string{"node", "-v"}):
		return true
	case runsVerb(words, "go", "env"):
		return !hasAny(words, "-w")
	case words[0] == "find":
		return !hasAny(words, "-delete", "-exec", "-execdir")
	}
	return words[0] == "tee" && !slices.ContainsFunc(words[1:], isKept)
}

// isTidyCheck reports whether a command checks, and leaves nothing behind for the checks after it.
func isTidyCheck(use tool.Use, words []string, via *Via) bool {
	switch {
	case runsVerb(words, "go", "build"):
		return strings.HasSuffix(words[len(words)-1], "./...") && !hasAny(words, "-o")
	case use.Kind == tool.Formatter, use.Kind == tool.Rewriter, use.Kind == tool.TypeScript:
		inTypeCheck := via != nil && hasAny(nameParts(via.Name), "typecheck", "check", "lint")
		return use.Tidy && (inTypeCheck || hasAny(words, "--check", "--check-only", "--diff", "check", "--noEmit"))
	}
	return use.Tidy
}
