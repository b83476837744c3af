package tool

import (
	"path"
	"slices"
	"strings"
)

// IndexUse is how much a command learns from git's index. That isn't in a check's files, so it has to join the key.
type IndexUse uint8

// The uses, from least to most.
const (
	NoIndex      IndexUse = iota
	TrackedNames          // which files are tracked, as git ls-files shows
	Uncommitted           // how the files differ from the index and from the last commit, as git status shows
)

// readGit says what a call of git learns besides the files. history is the word that shows it to read more than the index.
func readGit(args []string) (use IndexUse, history string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if len(args) > 1 && slices.Contains(list{"-C", "-c", "--git-dir", "--work-tree"}, args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return NoIndex, ""
	}
	verb := args[0]
	args = args[1:]
	if dashes := slices.Index(args, "--"); dashes >= 0 { // only paths follow
		args = args[:dashes]
	}
	has := func(flags ...string) bool {
		return Flags(flags).In(args) || slices.ContainsFunc(args, inCluster(flags))
	}
	switch verb {
	case "ls-files":
		switch {
		case has("--with-tree"):
			return NoIndex, verb
		case has("-s", "--stage", "-m", "--modified", "-u", "--unmerged", "-v", "-t", "--eol", "--format", "--recurse-submodules"):
			return Uncommitted, ""
		}
		return TrackedNames, ""
	case "grep":
		if has("--cached") {
			return Uncommitted, ""
		}
		if !slices.ContainsFunc(args, isRevision) {
			return TrackedNames, ""
		}
	case "check-ignore", "clean":
		return TrackedNames, ""
	case "add", "update-index", "write-tree", "checkout-index", "diff-files":
		return Uncommitted, ""
	case "status": // its long form names the branch
		if has("-s", "--short", "--porcelain", "-z") && !has("-b", "--branch", "--ignored", "--show-stash") {
			return Uncommitted, ""
		}
	case "checkout", "restore":
		if !has("--source") && !slices.ContainsFunc(args, func(arg string) bool { return arg != "HEAD" && isRevision(arg) }) {
			return Uncommitted, ""
		}
	case "diff", "diff-index":
		if has("--no-index") {
			return NoIndex, ""
		}
		if !slices.ContainsFunc(args, mayBeOtherCommit) {
			return Uncommitted, ""
		}
	case "rev-parse":
		asksOfCommit := func(arg string) bool {
			return !HoldsAny(arg, "--show-", "-dir", "--is-", "--git-", "--path-format", "--quiet", "-q")
		}
		if has("--git-path") || !slices.ContainsFunc(args, asksOfCommit) {
			return NoIndex, ""
		}
	default:
		if flag, found := Named("git").History.Given(append(list{verb}, args...)); found {
			return NoIndex, flag
		}
		return NoIndex, ""
	}
	return NoIndex, verb
}

// inCluster returns a test for short flags that are written together, as in -sb.
func inCluster(flags []string) func(arg string) bool {
	return func(arg string) bool {
		isCluster := len(arg) > 2 && arg[0] == '-' && arg[1] != '-'
		return isCluster && slices.ContainsFunc(flags, func(flag string) bool { return len(flag) == 2 && strings.Contains(arg, flag[1:]) })
	}
}

// mayBeOtherCommit reports whether an argument may name a commit other than HEAD. Only what is surely a path doesn't.
func mayBeOtherCommit(arg string) bool {
	if strings.HasPrefix(arg, "-") || arg == "HEAD" || strings.HasPrefix(arg, ":!") || strings.HasPrefix(arg, ":(") {
		return false
	}
	isPath := strings.HasPrefix(arg, ".") || strings.HasSuffix(arg, "/") || strings.Contains(arg, "*") || LanguageOf(arg) != nil ||
		slices.Contains(list{".mod", ".sum", ".lock", ".json", ".yaml", ".yml", ".toml", ".md", ".txt"}, path.Ext(arg))
	return !isPath || isRevision(arg) || strings.Contains(arg, ":")
}

// isRevision knows the usual ways to name a commit, where any other word may be a pattern or a path.
func isRevision(arg string) bool {
	isRange := strings.Contains(strings.ReplaceAll(arg, "../", ""), "..")
	return isRange || arg == "main" || arg == "master" || strings.HasPrefix(arg, "origin/") || HoldsAny(arg, "HEAD", "@{")
}
