package setup

// A job says more about a command than its words do. These raise some commands to checks from what surrounds them.

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// findGenerators finds each command that writes files for git to compare, as go mod tidy before git diff --exit-code.
//
// Wrapping that command alone is enough. A run that changes a file is never recorded, so its
// pass shows that it changes nothing on this code, and git still gives the verdict itself.
func (seq *sequence) findGenerators() {
	if slices.ContainsFunc(seq.commands, func(cmd command) bool { return cmd.tool.Is("git") && cmd.role == walk.Publisher }) {
		return // the job commits what is generated
	}
	for i := range seq.commands {
		if seq.failsOnChanges(i) {
			seq.markGenerators(i)
		}
	}
}

// failsOnChanges reports whether a command asks git for uncommitted changes, in a step that then fails if there are any.
func (seq *sequence) failsOnChanges(i int) bool {
	git := seq.commands[i]
	if !git.tool.Is("git") || !hasWord(git.words, "diff", "diff-index", "diff-files", "status") || tool.Read(git.Words, nil).NeverSkips != "" {
		return false
	}
	if hasWord(git.words, "--exit-code", "--quiet") && !git.Context.Has(shell.Condition) {
		return true
	}
	for _, cmd := range seq.commands[i+1:] {
		if cmd.Step != git.Step {
			break
		}
		if cmd.role == walk.Asserts && cmd.Kind == walk.Check && !cmd.tool.Is("git") {
			return true
		}
	}
	return false
}

// markGenerators marks the commands that write files just before a command, in the nearest step that has any.
func (seq *sequence) markGenerators(git int) {
	var found []*command
	for i := git - 1; i >= 0; i-- {
		cmd := &seq.commands[i]
		if cmd.Line == nil || found != nil && cmd.Step != found[0].Step {
			break
		}
		if cmd.role == walk.Neutral || cmd.role == walk.Asserts || cmd.tool.Is("git") || cmd.movesFiles() {
			continue
		}
		writes := cmd.role == walk.Fixer || cmd.role == walk.Builds || cmd.role == walk.Unknown && cmd.isOwnProgram()
		if !writes || cmd.Nested {
			break
		}
		found = append(found, cmd)
	}
	for _, cmd := range found {
		rewritesOnly := cmd.tool.Kind == tool.Rewriter || cmd.tool.Kind == tool.Formatter || cmd.tool.Kind == tool.Linter
		cmd.role = walk.Lints
		cmd.generates = true
		cmd.leavesFiles = !rewritesOnly || cmd.Line.Writes()
	}
}

// findFixingLinters finds the linters and formatters that may rewrite files inside a script, in a job that keeps
// nothing but their verdict. Like a generator's, a pass of theirs shows that they change nothing on this code.
func (seq *sequence) findFixingLinters() {
	lastSender := -1
	for i, cmd := range seq.commands {
		if cmd.sendsAway() {
			lastSender = i
		}
	}
	for _, c := range seq.calls {
		if c.from <= lastSender || c.first().Kind != walk.Followed || tool.Fixes(c.first().Words) {
			continue
		}
		for i := c.from; i < c.to; i++ {
			cmd := &seq.commands[i]
			rewritesOnly := cmd.tool.Kind == tool.Linter || cmd.tool.Kind == tool.Formatter
			formatsPackages := cmd.tool.Tasks != nil && cmd.tool.Tasks.Scripts && hasWord(cmd.words, "format", "fmt")
			isAsked := c.checks() || c.startsCheck() || hasWord(c.first().Words, "format", "fmt")
			if cmd.role == walk.Fixer && !cmd.Nested && isAsked && (rewritesOnly || formatsPackages) {
				cmd.role = walk.Lints
				cmd.generates = true
			}
		}
	}
}

// sendsAway reports whether a command may carry the job's files or results elsewhere.
func (cmd command) sendsAway() bool {
	return cmd.role == walk.Publisher || cmd.Line == nil && cmd.Kind == walk.Other
}

// movesFiles reports whether a command only copies, packs or removes files.
func (cmd command) movesFiles() bool {
	return cmd.tool.Kind == tool.Builder && cmd.tool.Runtime == nil && cmd.tool.Operands != tool.ReadsOperands
}

// isOwnProgram reports whether an unknown command is a tool or script of the project's, and no way to do anything at all.
func (cmd command) isOwnProgram() bool {
	if cmd.Line == nil || cmd.Context.Has(shell.Background) || cmd.words[0] == "" {
		return false
	}
	if cmd.Kind == walk.Runner && cmd.tool.Names == nil || cmd.tool.Parallel != nil { // it starts commands that couldn't be read
		return false
	}
	return !cmd.tool.General || cmd.tool.NamedByVerb || cmd.tool.Is("docker") && hasWord(cmd.words, "run", "exec", "--exit-code-from")
}

// presumeChecks takes unknown commands for part of a check where names say that they are.
// Each may leave anything behind, so a call that holds one is wrapped only if nothing after it could need that.
func (seq *sequence) presumeChecks() {
	if seq.hasHistoryOrToken() {
		return
	}
	last := seq.lastWork()
	for _, c := range seq.calls {
		if !c.checks() && (c != last || !c.namedAsTest() && !c.isAllOfACheckJob()) {
			continue
		}
		for i := c.from; i < c.to; i++ {
			cmd := &seq.commands[i]
			mayCheck := cmd.isOwnProgram() && !cmd.isFormatter() || cmd.Line != nil && hasWord(cmd.words, "--check")
			if cmd.role == walk.Unknown && mayCheck && !cmd.Nested {
				cmd.role = walk.Compiles
				cmd.leavesFiles = true
			}
		}
	}
}

// findComparingScripts finds the scripts that are named as checks, and only search and compare files.
func (seq *sequence) findComparingScripts() {
	for _, c := range seq.calls {
		doesMore := slices.ContainsFunc(c.commands(), func(cmd command) bool { return cmd.role > walk.Asserts })
		verdict := slices.IndexFunc(c.commands(), func(cmd command) bool { return cmd.role == walk.Asserts })
		if c.first().Kind == walk.Followed && c.startsCheck() && !doesMore && verdict >= 0 {
			seq.commands[c.from+verdict].role = walk.Lints
		}
	}
}

// isAllOfACheckJob reports whether the last call of a job that is named as a check, or whose workflow is,
// starts a script or a dependency of the project's for nothing but its verdict.
func (c *call) isAllOfACheckJob() bool {
	seq := c.sequence
	named := seq.namedAsCheck() || soundsLikeCheck(stem(seq.leg.Node.File.Path))
	isProjects := c.first().Kind == walk.Followed || tool.Named(c.Program()).Launcher != nil
	return named && isProjects && seq.onlyGivesVerdict()
}

// hasHistoryOrToken reports whether a job gives its programs the means to check more than the files.
func (seq *sequence) hasHistoryOrToken() bool {
	for i := range seq.leg.Steps {
		step := &seq.leg.Steps[i]
		if depth, given := step.Input("fetch-depth"); given && depth != "1" || step.Uses == "" && namesToken(step.Node) {
			return true
		}
	}
	return namesToken(seq.leg.Node.Get("env"))
}

// lastWork returns the last call that works, or nil.
func (seq *sequence) lastWork() *call {
	for _, c := range slices.Backward(seq.calls) {
		if c.works() {
			return c
		}
	}
	return nil
}

// works reports whether a call does more than print, report or tidy up.
func (c *call) works() bool {
	return slices.ContainsFunc(c.commands(), func(cmd command) bool { return !cmd.needsNoBuild() })
}

// namedAsTest reports whether a call's words, or its step's name, speak of tests or linting.
// "Check" alone is enough only without secrets: with them, steps of that name often look at a service.
func (c *call) namedAsTest() bool {
	words := c.first().words
	for _, name := range []string{strings.Join(words[:min(3, len(words))], " "), c.Step.Node.Get("name").String()} {
		isPlain := mentions(name, "test", "lint", "spec", "type", "e2e", "format", "style")
		if walk.SoundsLikeCheck(name) && (isPlain || soundsLikeCheck(name) && !c.sequence.hasSecrets()) {
			return true
		}
	}
	return false
}

// hasSecrets reports whether any command of a job is given a secret.
func (seq *sequence) hasSecrets() bool {
	isSecret := func(v pipeline.Variable) bool { return strings.Contains(v.Value, expr.Secret) }
	return slices.ContainsFunc(seq.commands, func(cmd command) bool {
		return cmd.Line != nil && (slices.ContainsFunc(cmd.Env(), isSecret) || strings.Contains(strings.Join(cmd.Words, ""), expr.Secret))
	})
}
