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
func (co *course) findGenerators() {
	if slices.ContainsFunc(co.acts, func(a act) bool { return a.tool.Is("git") && a.role == walk.Publisher }) {
		return // the job commits what is generated
	}
	for i := range co.acts {
		if co.failsOnChanges(i) {
			co.markGenerators(i)
		}
	}
}

// failsOnChanges reports whether an act asks git for uncommitted changes, in a step that then fails if there are any.
func (co *course) failsOnChanges(i int) bool {
	git := co.acts[i]
	if !git.tool.Is("git") || !hasWord(git.words, "diff", "diff-index", "diff-files", "status") || tool.Read(git.Words, nil).NeverSkips != "" {
		return false
	}
	if hasWord(git.words, "--exit-code", "--quiet") && !git.Context.Has(shell.Condition) {
		return true
	}
	for _, a := range co.acts[i+1:] {
		if a.Step != git.Step {
			break
		}
		if a.role == walk.Asserts && a.Kind == walk.Check && !a.tool.Is("git") {
			return true
		}
	}
	return false
}

// markGenerators marks the commands that write files just before an act, in the nearest step that has any.
func (co *course) markGenerators(git int) {
	var found []*act
	for i := git - 1; i >= 0; i-- {
		a := &co.acts[i]
		if a.Line == nil || found != nil && a.Step != found[0].Step {
			break
		}
		if a.role == walk.Neutral || a.role == walk.Asserts || a.tool.Is("git") || a.movesFiles() {
			continue
		}
		writes := a.role == walk.Fixer || a.role == walk.Builds || a.role == walk.Unknown && a.isOwnProgram()
		if !writes || a.Nested {
			break
		}
		found = append(found, a)
	}
	for _, a := range found {
		rewritesOnly := a.tool.Kind == tool.Rewriter || a.tool.Kind == tool.Formatter || a.tool.Kind == tool.Linter
		a.role = walk.Lints
		a.generates = true
		a.leavesFiles = !rewritesOnly || a.Line.Writes()
	}
}

// findFixingLinters finds the linters and formatters that may rewrite files inside a script, in a job that keeps
// nothing but their verdict. Like a generator's, a pass of theirs shows that they change nothing on this code.
func (co *course) findFixingLinters() {
	lastSender := -1
	for i, a := range co.acts {
		if a.sendsAway() {
			lastSender = i
		}
	}
	for _, c := range co.calls {
		if c.from <= lastSender || c.first().Kind != walk.Followed || tool.Fixes(c.first().Words) {
			continue
		}
		for i := c.from; i < c.to; i++ {
			a := &co.acts[i]
			rewritesOnly := a.tool.Kind == tool.Linter || a.tool.Kind == tool.Formatter
			formatsPackages := a.tool.Tasks != nil && a.tool.Tasks.Scripts && hasWord(a.words, "format", "fmt")
			isAsked := c.checks() || c.startsCheck() || hasWord(c.first().Words, "format", "fmt")
			if a.role == walk.Fixer && !a.Nested && isAsked && (rewritesOnly || formatsPackages) {
				a.role = walk.Lints
				a.generates = true
			}
		}
	}
}

// sendsAway reports whether a command may carry the job's files or results elsewhere.
func (a act) sendsAway() bool {
	return a.role == walk.Publisher || a.Line == nil && a.Kind == walk.Other
}

// movesFiles reports whether a command only copies, packs or removes files.
func (a act) movesFiles() bool {
	return a.tool.Kind == tool.Builder && a.tool.Runtime == nil && a.tool.Operands != tool.ReadsOperands
}

// isOwnProgram reports whether an unknown command is a tool or script of the project's, and no way to do anything at all.
func (a act) isOwnProgram() bool {
	if a.Line == nil || a.Context.Has(shell.Background) || a.words[0] == "" || a.Kind == walk.Runner && a.tool.Names == nil {
		return false
	}
	return !a.tool.General || a.tool.NamedByVerb || a.tool.Is("docker") && hasWord(a.words, "run", "exec", "--exit-code-from")
}

// presumeChecks takes unknown commands for part of a check where names say that they are.
// Each may leave anything behind, so a call that holds one is wrapped only if nothing after it could need that.
func (co *course) presumeChecks() {
	if co.hasHistoryOrToken() {
		return
	}
	last := co.lastWork()
	for _, c := range co.calls {
		if !c.checks() && (c != last || !c.namedAsTest() && !c.isAllOfACheckJob()) {
			continue
		}
		for i := c.from; i < c.to; i++ {
			a := &co.acts[i]
			if a.role == walk.Unknown && a.isOwnProgram() && !a.isFormatter() && !a.Nested {
				a.role = walk.Compiles
				a.leavesFiles = true
			}
		}
	}
}

// findComparingScripts finds the scripts that are named as checks, and only search and compare files.
func (co *course) findComparingScripts() {
	for _, c := range co.calls {
		doesMore := slices.ContainsFunc(c.acts(), func(a act) bool { return a.role > walk.Asserts })
		verdict := slices.IndexFunc(c.acts(), func(a act) bool { return a.role == walk.Asserts })
		if c.first().Kind == walk.Followed && c.startsCheck() && !doesMore && verdict >= 0 {
			co.acts[c.from+verdict].role = walk.Lints
		}
	}
}

// isAllOfACheckJob reports whether the last call of a job that is named as a check, or whose workflow is,
// starts a script or a dependency of the project's for nothing but its verdict.
func (c *call) isAllOfACheckJob() bool {
	co := c.course
	named := co.namedAsCheck() || soundsLikeCheck(stem(co.leg.Node.File.Path))
	isProjects := c.first().Kind == walk.Followed || tool.Named(c.Program()).Launcher != nil
	return named && isProjects && co.onlyGivesVerdict()
}

// hasHistoryOrToken reports whether a job gives its programs the means to check more than the files.
func (co *course) hasHistoryOrToken() bool {
	for i := range co.leg.Steps {
		step := &co.leg.Steps[i]
		if depth, given := step.Input("fetch-depth"); given && depth != "1" || step.Uses == "" && namesToken(step.Node) {
			return true
		}
	}
	return namesToken(co.leg.Node.Get("env"))
}

// lastWork returns the last call that works, or nil.
func (co *course) lastWork() *call {
	for _, c := range slices.Backward(co.calls) {
		if c.works() {
			return c
		}
	}
	return nil
}

// works reports whether a call does more than print, report or tidy up.
func (c *call) works() bool {
	return slices.ContainsFunc(c.acts(), func(a act) bool { return !a.needsNoBuild() })
}

// namedAsTest reports whether a call's words, or its step's name, speak of tests or linting.
// "Check" alone is enough only without secrets: with them, steps of that name often look at a service.
func (c *call) namedAsTest() bool {
	words := c.first().words
	for _, name := range []string{strings.Join(words[:min(3, len(words))], " "), c.Step.Node.Get("name").String()} {
		isPlain := mentions(name, "test", "lint", "spec", "type", "e2e", "format", "style")
		if walk.SoundsLikeCheck(name) && (isPlain || soundsLikeCheck(name) && !c.course.hasSecrets()) {
			return true
		}
	}
	return false
}

// hasSecrets reports whether any command of a job is given a secret.
func (co *course) hasSecrets() bool {
	isSecret := func(v pipeline.Variable) bool { return strings.Contains(v.Value, expr.Secret) }
	return slices.ContainsFunc(co.acts, func(a act) bool {
		return a.Line != nil && (slices.ContainsFunc(a.Env(), isSecret) || strings.Contains(strings.Join(a.Words, ""), expr.Secret))
	})
}
