package tool

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// Behaviour is what is known of a command before it runs.
type Behaviour struct {
	// Watcher says that it runs until someone quits it, so its exit code says
	// nothing of the code.
	Watcher bool
	// WatchesAtTerminal says that it is a watcher if its stdin is a terminal,
	// as a bare vitest is outside CI.
	WatchesAtTerminal bool
	// NeverSkips is a clause that says why no earlier pass can stand in for it,
	// such as "it reads git history (--changed)". It is empty otherwise.
	NeverSkips string
	// OnlyForCoverage says that the one reason is a coverage tool around it,
	// which needs it to run. Its result still depends on nothing but the code.
	OnlyForCoverage bool
	// Index is how much it learns from git's index.
	Index IndexUse
}

// The reasons why a command never skips.
const (
	readsHistory = "it reads git history"
	readsState   = "it reads what earlier runs left"
)

// coverageVariables is what coverage tools hand to the processes under them: c8 and node --test, nyc, deno test,
// coverage.py, pytest-cov before 7, go test -cover and cargo-llvm-cov. A skip would leave the tool with no data.
var coverageVariables = list{
	"NODE_V8_COVERAGE", "NYC_CONFIG", "DENO_COVERAGE_DIR", "COVERAGE_RUN", "COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG",
	"COV_CORE_DATAFILE", "GOCOVERDIR", "LLVM_PROFILE_FILE",
}

// Read returns the behaviour of a command that is run with env.
func Read(argv, env []string) Behaviour {
	var b Behaviour
	commands := Started(argv)
	for _, c := range commands {
		args := c.Args()[min(1, len(c.Words)):]
		b.readFlags(c.Program(), args)
		b.readDefaults(c.Program(), args, inCI(c, env))
		b.readNested(args)
		b.readStarted(c.Program(), args, inCI(c, env))
		for _, a := range c.Env {
			b.readVariable(a.Name, a.Value.Text)
		}
	}
	if options := getenv(env, "PYTEST_ADDOPTS"); options != "" && slices.Contains(hiddenVariablesOf(commands), "PYTEST_ADDOPTS") {
		b.readVariable("PYTEST_ADDOPTS", options)
	}
	for _, name := range coverageVariables {
		if b.NeverSkips == "" && getenv(env, name) != "" {
			b.neverSkips("it runs under a coverage tool", name)
			b.OnlyForCoverage = true
		}
	}
	return b
}

func (b *Behaviour) readFlags(program string, args []string) {
	own := Named(program)
	if own.Is("git") {
		use, history := readGit(args)
		b.Index = max(b.Index, use)
		if history != "" {
			b.neverSkips(readsHistory, "git "+history)
		}
		return
	}
	if own.ListsTracked.on(args) {
		b.Index = max(b.Index, TrackedNames)
	}
	if own.Is("sbt") { // as in "core/testQuick Parser"
		args = strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" ;/+", r) })
	}
	note := func(reason string, ofAny, ofOwn Flags) {
		if flag, found := ofAny.Given(args); found {
			b.neverSkips(reason, flag)
		}
		if flag, found := ofOwn.Given(args); found {
			b.neverSkips(reason, strings.TrimSpace(program+" "+flag))
		}
	}
	b.Watcher = b.Watcher || Any.Watch.on(args) || own.Watch.on(args)
	note(readsHistory, Any.History, own.History)
	note(readsState, Any.Rerun, own.Rerun)
	for name, value := range Options(args) {
		if slices.Contains(own.Filters, name) && HoldsAny(value, "[", "git:") { // as in ...[origin/main]
			b.neverSkips(readsHistory, own.Filters[0]+" with a git ref")
		}
	}
}

// readDefaults finds the programs that need an argument in order not to watch, or to check every file.
func (b *Behaviour) readDefaults(program string, args []string, inCI bool) {
	own := Named(program)
	if own.Whole.on(args) || slices.Contains(args, "--version") {
		return
	}
	if flag, found := own.ChangedOnly.Given(args); found {
		b.neverSkips(readsHistory, strings.TrimSpace(program+" "+flag)+" without "+own.Whole[0])
	}
	// A command that mentions --watch has said which it wants.
	if !inCI && !(Flags{"--watch", "--watchAll", "--no-watch", "--no-watchAll"}).In(args) {
		b.Watcher = b.Watcher || own.WatchOutsideCI.on(args)
		b.WatchesAtTerminal = b.WatchesAtTerminal || own.WatchAtTerminal.on(args)
	}
}

// inCI reports whether a command finds CI set, as after cross-env CI=true.
func inCI(c shell.Command, env []string) bool {
	for _, a := range slices.Backward(c.Env) {
		if a.Name == "CI" {
			return a.Value.Text != ""
		}
	}
	return getenv(env, "CI") != "" && !c.ClearsEnv && !slices.Contains(c.Unset, "CI")
}

// readNested finds options inside an argument, as in make ARGS=--changed or
// concurrently "tsc --watch".
func (b *Behaviour) readNested(args []string) {
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "=-"); ok {
			b.readFlags("", strings.Fields("-"+value))
		}
		if strings.Contains(arg, " -") {
			b.readFlags("", strings.Fields(arg))
		}
	}
}

// readStarted finds a known tool among the arguments of one that may start it, as in xargs git log or php vendor/bin/pint --diff.
func (b *Behaviour) readStarted(program string, args []string, inCI bool) {
	own := Named(program)
	picksVersion := own.Picks.In(args) && own.Launcher == nil && own.Kind != TaskRunner // as mise exec does
	if !own.Starts && !own.Interpreter && !picksVersion {
		return
	}
	for i, arg := range args {
		if inner := Named(arg); inner.Names != nil && !inner.Is("watch", "test") {
			b.readFlags(check.ProgramName(arg), args[i+1:])
			if !own.Interpreter { // a script's own words may mean anything
				b.readDefaults(check.ProgramName(arg), args[i+1:], inCI)
			}
			return
		}
	}
}

func (b *Behaviour) readVariable(name, value string) {
	if name == "PYTEST_ADDOPTS" {
		b.readFlags("pytest", strings.Fields(value))
	}
}

// neverSkips keeps the first reason. evidence comes from the tables, never from the user.
func (b *Behaviour) neverSkips(reason, evidence string) {
	if b.NeverSkips == "" {
		b.NeverSkips = reason + " (" + evidence + ")"
	}
}

func getenv(env []string, name string) string {
	value, _ := shell.LookupEnv(env, name)
	return value
}
