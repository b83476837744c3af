// Package tool says what a command's words and environment give away about
// it: that it watches, that its result depends on more than the code, or that
// something outside its words acts as an argument. It starts nothing.
package tool

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// Traits is what is known of a command before it runs.
type Traits struct {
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
}

// Read returns the traits of a command that is run with env.
func Read(argv, env []string) Traits {
	var t Traits
	commands := shell.Started(argv)
	for _, c := range commands {
		program, args := c.Program(), c.Args()
		if len(args) > 0 {
			args = args[1:]
		}
		t.readSigns(program, args)
		t.readDefaults(program, args, inCI(c, env))
		t.readNested(args)
		for _, a := range c.Env {
			t.readVariable(a.Name, a.Value.Text)
		}
	}
	if options := getenv(env, "PYTEST_ADDOPTS"); options != "" && toolchainsOf(commands)&pytest != 0 {
		t.readVariable("PYTEST_ADDOPTS", options)
	}
	for name := range strings.FieldsSeq(coverageVariables) {
		if t.NeverSkips == "" && getenv(env, name) != "" {
			t.neverSkips("it runs under a coverage tool", name)
			t.OnlyForCoverage = true
		}
	}
	return t
}

func (t *Traits) readSigns(program string, args []string) {
	for i := range signs {
		s := &signs[i]
		if s.programs != "" && !shell.Listed(s.programs, program) {
			continue
		}
		word, found := given(args, s.words)
		if !found && s.words != "" {
			continue
		}
		if s.programs != "" {
			word = strings.TrimSpace(program + " " + word)
		}
		if s.means == watches {
			t.Watcher = true
		} else {
			t.neverSkips(s.means, word)
		}
	}
	if shell.Listed("turbo pnpm npm yarn bun", program) && filtersByCommit(args) {
		t.neverSkips(readsHistory, "--filter with a git ref")
	}
}

// readDefaults finds the programs that need an argument in order not to have a trait.
func (t *Traits) readDefaults(program string, args []string, inCI bool) {
	has := func(words string) bool {
		_, found := given(args, words)
		return found
	}
	// A command that mentions --watch has said which it wants.
	watchesByDefault := func() bool {
		return !inCI && !slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return shell.Listed("--watch --watchAll --no-watch --no-watchAll", name)
		})
	}
	switch program {
	case "vitest":
		t.WatchesAtTerminal = t.WatchesAtTerminal || watchesByDefault() && !has("run list --run")
	case "ng":
		t.WatchesAtTerminal = t.WatchesAtTerminal || watchesByDefault() && has("test")
	case "react-scripts", "craco", "react-app-rewired":
		t.Watcher = t.Watcher || watchesByDefault() && has("test")
	case "pre-commit", "pre_commit", "prek", "lefthook":
		if has("run") && !has("-a --all-files --files") {
			t.neverSkips(readsHistory, program+" run without --all-files")
		}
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
func (t *Traits) readNested(args []string) {
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "=-"); ok {
			t.readSigns("", strings.Fields("-"+value))
		}
		if strings.Contains(arg, " -") {
			t.readSigns("", strings.Fields(arg))
		}
	}
}

func (t *Traits) readVariable(name, value string) {
	if name == "PYTEST_ADDOPTS" {
		t.readSigns("pytest", strings.Fields(value))
	}
}

// neverSkips keeps the first reason. evidence comes from the tables, never from the user.
func (t *Traits) neverSkips(reason, evidence string) {
	if t.NeverSkips == "" {
		t.NeverSkips = reason + " (" + evidence + ")"
	}
}

// given returns the first of words that is among args and isn't set to false.
func given(args []string, words string) (string, bool) {
	for i, arg := range args {
		name, value, attached := strings.Cut(arg, "=")
		if !shell.Listed(words, name) {
			continue
		}
		if !attached && i+1 < len(args) && name[0] == '-' {
			value = args[i+1]
		}
		if value != "false" {
			return name, true
		}
	}
	return "", false
}

// filtersByCommit finds a package selector such as ...[origin/main].
func filtersByCommit(args []string) bool {
	for i, arg := range args {
		name, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		if shell.Listed("--filter --filter-prod -F", name) && strings.Contains(value, "[") {
			return true
		}
	}
	return false
}

func getenv(env []string, name string) string {
	value, _ := shell.LookupEnv(env, name)
	return value
}
