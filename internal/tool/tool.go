// Package tool holds all that hushrun knows of other programs, as one table with
// an entry for each, and reads a command's words and environment by it. It starts nothing.
//
// To add a tool, add its entry to the file of its language. A field that is left
// out means that nothing is known, which can cost a skip and never causes one.
package tool

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// Tool is one entry of the table. Programs of which the same is known share one.
type Tool struct {
	// Names are its programs, as check.ProgramName spells them.
	Names []string
	// Runtime is the one whose version can change its verdict, and Language that of the files it works on.
	Runtime  *Runtime
	Language *Language

	Kind        Kind
	Runs        Runs
	Reads       Reads
	Operands    Operands
	Subcommands []Subcommand
	// Tidy says that it leaves nothing behind that could change a later check's verdict.
	Tidy bool
	// OneToolchain says that it starts no tool of another runtime, as make or a script may.
	OneToolchain bool
	// General says that it does so many things that a script's name can't tell whether it checks.
	General bool
	// Interpreter says that its first operand is a file to run.
	Interpreter bool
	// Starts says that its arguments may end with another command.
	Starts bool
	// NamedByVerb says that a check is named after its first operand too, as in go-test.
	NamedByVerb bool
	// Updates says that it brings a build up to date before it uses one.
	Updates bool
	// SameOffTerminal says that it acts and looks the same when its output is a pipe.
	SameOffTerminal bool
	// OpensAllSources says that it reads every source file, whether it runs it or not.
	OpensAllSources bool
	// UsesProjectEnvironment says that it starts programs in the project's one virtualenv.
	UsesProjectEnvironment bool
	// RunsScripts says that it runs the scripts of a package.json.
	RunsScripts bool
	// Launcher is set if it starts a program that it provides, as npx does.
	Launcher *shell.Launcher
	// Parallel is set if its arguments are commands that it runs side by side.
	Parallel *Parallel
	// Pure says that it prints only what its arguments and the files that they name decide.
	Pure bool
	// Tasks is set if its arguments name tasks.
	Tasks *Tasks

	// With one of these arguments it watches, rewrites files, reads git's history, or runs what earlier runs left to do.
	Watch, Fix, History, Rerun Flags
	// It checks only with one of ChecksWith, if that is set. With one of Lists it checks nothing, and with one of Timed it measures time.
	ChecksWith, Lists, Timed Flags
	// With one of these it watches unless CI is set: always, or only at a terminal.
	WatchOutsideCI, WatchAtTerminal Flags
	// With one of these it checks only the files that git calls changed.
	ChangedOnly Flags
	// Whole undoes the three fields above, as in vitest run or pre-commit run --all-files. Messages name the first.
	Whole Flags
	// With one of these it asks git which files are tracked.
	ListsTracked Flags
	// Filters are the options that choose packages, and may do so by a commit.
	Filters Flags
	// With one of Picks, it chooses a version of the runtimes in PicksFor, or of any if that is empty.
	Picks    Flags
	PicksFor []*Runtime

	// Variables are those that it reads and that can change its verdict, besides its runtime's.
	Variables []string
	// Arguments are the variables that act as its arguments. They join the key wherever it may be started.
	Arguments []string
	// OwnArguments have names that other programs use too, so they join the key only if the command's words name this tool.
	OwnArguments []string
	// Settings are the files that it looks for in its folder and above, as patterns for path.Match.
	Settings []string
	// UserSettings are those outside the repository, as patterns. ~/.config stands for XDG_CONFIG_HOME too.
	UserSettings []string
	// Narrowing are the settings in them that change what a check checks.
	Narrowing []string
	// FallsBack says that it takes all its rules from a folder above the repository, or from
	// UserSettings, if the repository has none of Settings, and otherwise reads neither.
	FallsBack bool
	// Sweeps says that it opens each file of its kind that it finds, needed or not.
	Sweeps bool
	// ChecksIgnored are patterns for the names of the files that it checks even if git ignores them.
	ChecksIgnored []string
	// Incremental says that, with a warm cache, it doesn't open the source that it depends on.
	Incremental bool
	// Caches are the files and folders in which it keeps its own state, as patterns for a name at any depth.
	Caches []string
	// InnerCache is set if it may answer from a cache that is known to miss inputs.
	InnerCache *InnerCache
	// ObsoleteSnapshots is set if it fails on one only where CI is set.
	ObsoleteSnapshots *Sign
	// Reports are where it leaves reports: surely with one of ReportsWith, and otherwise if its settings say so.
	Reports     []string
	ReportsWith Flags
	// ReportOptions take the path of a report.
	ReportOptions Flags
}

// Subcommand is what differs when a tool's arguments start with certain words.
type Subcommand struct {
	// Names may have two words, as in "mod download". The first Subcommand that matches counts.
	Names []string
	Kind  Kind
	Runs  Runs
	Tidy  bool
	// Lockfile pins all that it installs.
	Lockfile string
	// Requirements says that it installs Python's requirements, as pip install does.
	Requirements bool
}

// Tasks says how a task runner's arguments name its tasks.
type Tasks struct {
	// Verbs are words that name no task, and Valued are the options that take a value.
	Verbs, Valued []string
	// Naming are the options whose value lists tasks. With any, bare words name none.
	Naming []string
	// Checks are the tasks that run the checks without being named so. NoTask may be among them.
	Checks []string
	// Skips are the options with which it only builds.
	Skips Flags
	// Compiles says that its checks may leave a build behind.
	Compiles bool
	// Scripts says that its tasks are the scripts of a workspace's packages.
	Scripts bool
	// Files may define its tasks, under a key called tasks or scripts.
	Files []string
}

// Parallel lists the options with which such a tool still runs every command to its end, or fails.
type Parallel struct {
	// Valued take a value, and Harmless take none.
	Valued, Harmless []string
}

// NoTask stands for a call that names no task.
const NoTask = "-"

// Kind is what a tool is for.
type Kind uint8

// The kinds.
const (
	Unknown         Kind = iota
	Printer              // prints, or changes nothing that a check reads
	Filter               // works on its input and the shell's own state
	Prettifier           // makes a test runner's output readable
	Comparer             // compares or searches, and says so by its exit code
	Setup                // installs a toolchain, or what the repository pins
	Installer            // installs packages that may not be pinned
	Linter               // gives a verdict, and writes only what its options name
	Formatter            // rewrites files, unless an option tells it to check
	Rewriter             // is a check only with such an option, and may do anything without
	TypeScript           // is a check if it emits nothing, and otherwise builds
	TestRunner           // may also write the reports that its settings name
	CompilingRunner      // a test runner that may leave a build behind
	Builder              // leaves files for later commands
	TaskRunner           // starts tasks that hushrun doesn't follow
	Wrapper              // only starts the command in its arguments
	Publisher            // changes something outside the machine
	Live                 // its result depends on the world outside the files
)

// Runs is how much of a project's code a tool runs.
type Runs uint8

// The answers, from most to least.
const (
	RunsSource   Runs = iota
	RunsSettings      // its settings and plugins are programs
	RunsNothing
)

// Reads is which of a repository's files a tool may read.
type Reads uint8

// The answers.
const (
	ReadsProject    Reads = iota // any file of the project that it runs in
	ReadsLanguage                // no file of another language, unless a path leads there
	ReadsWebFiles                // files of many kinds, and it runs none but JavaScript's
	ReadsArguments               // only what its arguments name
	ReadsRepository              // any file from any folder, or it drives a server that may be built from any
)

// Operands is what a tool does with the paths among its arguments.
type Operands uint8

// The answers.
const (
	ReadsOperands   Operands = iota
	IgnoresOperands          // it reads none
	WritesOperands           // it makes or removes them
	WritesLast               // it copies the others to the last
	LastIsFolder             // a bare last word may be a folder, and isn't a subcommand
)

// list keeps the entries short.
type list = []string

// table holds only constants and addresses, so the linker lays it out and nothing runs before main.
var table = [...][]Tool{javaScriptTools, goTools, pythonTools, rustTools, otherTools, systemTools}

// All yields every entry. None may be changed.
func All() iter.Seq[*Tool] {
	return func(yield func(*Tool) bool) {
		for _, tools := range table {
			for i := range tools {
				if !yield(&tools[i]) {
					return
				}
			}
		}
	}
}

var unknown Tool

// Named returns the entry of a program, which may be given by its path. That of an unknown program is empty.
func Named(program string) *Tool {
	name := check.ProgramName(program)
	if strings.TrimRight(name, "0123456789.") == "python" {
		name = "python"
	}
	return cmp.Or(byName()[name], &unknown)
}

var byName = sync.OnceValue(func() map[string]*Tool {
	entries := make(map[string]*Tool, 512)
	for t := range All() {
		for _, name := range t.Names {
			entries[name] = t
		}
	}
	return entries
})

// Use is a tool as one command uses it. Kind, Runs and Tidy are those of its subcommand.
type Use struct {
	*Tool
	Kind         Kind
	Runs         Runs
	Tidy         bool
	Lockfile     string
	Requirements bool
}

// Find returns what is known of a program with its arguments. It doesn't look behind launchers: Started does.
func Find(words []string) Use {
	if len(words) == 0 {
		return Use{Tool: &unknown}
	}
	t := Named(words[0])
	if t.Interpreter && len(words) > 1 && path.Ext(words[1]) != "" && Named(words[1]) != &unknown { // as in python manage.py test
		return Use{Tool: t, Kind: Find(words[1:]).Kind}
	}
	for _, sub := range t.Subcommands {
		if slices.ContainsFunc(sub.Names, func(name string) bool { return startsWith(words[1:], name) }) {
			return Use{t, sub.Kind, max(t.Runs, sub.Runs), sub.Tidy, sub.Lockfile, sub.Requirements}
		}
	}
	return Use{Tool: t, Kind: t.Kind, Runs: t.Runs, Tidy: t.Tidy}
}

func startsWith(args []string, subcommand string) bool {
	first, second, twoWords := strings.Cut(subcommand, " ")
	return len(args) > 0 && args[0] == first && (!twoWords || len(args) > 1 && args[1] == second)
}

// Is reports whether the entry is that of one of the programs.
func (t *Tool) Is(programs ...string) bool {
	return slices.ContainsFunc(programs, func(program string) bool { return slices.Contains(t.Names, program) })
}

// Started returns what an argument list starts, behind wrappers such as env and launchers such as npx.
// A launcher may choose what runs, so it stays in the list, before what it starts. No file is read.
func Started(argv []string) []shell.Command {
	return shell.Launch(argv, func(program string) *shell.Launcher { return Named(program).Launcher })
}

// OnlyReadsFiles reports whether a command just picks text out of its input or of the repository's files.
func OnlyReadsFiles(c shell.Command) bool {
	leaves := func(w shell.Word) bool {
		return strings.HasPrefix(w.Text, "/") || strings.HasPrefix(w.Text, "~") || strings.Contains(w.Text, "../")
	}
	return Named(c.Program()).Pure && !slices.ContainsFunc(slices.Concat(c.Words, c.Reads), leaves)
}
