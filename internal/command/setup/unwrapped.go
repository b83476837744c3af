package setup

// The plan lists every job that checks something. These find the ones in which init saw no check to wrap.

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// otherCheck says why a job with no known check is left, if it checks something all the same.
func (p *planner) otherCheck(seq *sequence) string {
	var lastUnfit string
	for _, c := range seq.calls {
		why := c.unfit()
		if c.first().role == walk.Builds && c.startsCheck() {
			why = cmp.Or(why, c.first().String()+" builds as well as checks")
		}
		if c.checks() {
			why = cmp.Or(why, c.first().String()+" is left as it is")
		}
		// A local action that sets many jobs up doesn't make each of them a check.
		inLocalAction := seq.leg.Provider == place.GitHub && c.Step.Node != c.Step.Written
		if why != "" && (c.checks() || c.looksLikeCheck() && (!inLocalAction || seq.namedAsCheck())) {
			return why
		}
		if c.works() {
			lastUnfit = cmp.Or(why, lastUnfit)
		}
	}
	for i, cmd := range seq.commands {
		switch {
		case seq.failsOnChanges(i):
			return cmd.String() + " checks what the commands before it wrote"
		case cmd.Line != nil, cmd.Step == nil:
		case cmd.Step.Unread != "" && (soundsLikeCheck(cmd.Step.Node.Get("name").String()) || seq.namedAsCheck()):
			return "it " + cmd.Step.Unread
		case cmd.Step.Uses != "" && cmd.Kind != walk.Setup && cmd.Kind != walk.Inert && seq.hasCheckout() && namesCheckingAction(cmd.Step):
			return "it checks through the action " + cmd.Step.Uses + ", which hushrun doesn't know to be a plain check"
		}
	}
	downloads := func(cmd command) bool { return strings.Contains(cmd.words[0], "download-artifact") }
	mergesReports := mentions(seq.leg.Key, "cover") && slices.ContainsFunc(seq.commands, downloads)
	if !seq.namedAsCheck() && !seq.onlyGivesVerdict() || !seq.hasCheckout() || mergesReports {
		return ""
	}
	for _, cmd := range slices.Backward(seq.commands) {
		isUnknownAction := cmd.Line == nil && cmd.Kind == walk.Other && !strings.Contains(cmd.words[0], "-artifact")
		if !cmd.readsReports() && (isUnknownAction || cmd.Line != nil && cmd.role > walk.Prepares) {
			return cmp.Or(lastUnfit, "hushrun sees no check in it that it knows, only "+cmd.String())
		}
	}
	return ""
}

// onlyGivesVerdict reports whether a job ends with an unknown program, and has no means to leave anything but its status.
func (seq *sequence) onlyGivesVerdict() bool {
	last := seq.lastWork()
	if last == nil || seq.hasHistoryOrToken() || seq.hasSecrets() || last.uploads() != nil || seq.leg.Leg.Does != "" {
		return false
	}
	words := last.first().words
	names := seq.leg.Key + " " + strings.Join(words[:min(3, len(words))], " ")
	if mentions(names, "build", "compile", "pack", "publish", "release", "deploy", "setup") {
		return false
	}
	isUnknown := func(cmd command) bool { return cmd.role == walk.Unknown && cmd.isOwnProgram() }
	return slices.ContainsFunc(last.commands(), isUnknown) && !slices.ContainsFunc(seq.commands[last.from:], command.sendsAway)
}

// startsCheck reports whether a call gives a script or task runner the name of a check.
func (c *call) startsCheck() bool {
	first := c.first()
	startsTasks := first.Kind == walk.Followed || first.Kind == walk.Runner || first.tool.Tasks != nil || first.runs("fastlane")
	return startsTasks && slices.ContainsFunc(first.Words, func(word string) bool {
		return !strings.HasPrefix(word, "-") && walk.SoundsLikeCheck(word)
	})
}

// looksLikeCheck reports whether a call that can't be wrapped is a check by its words, or by its step's name.
func (c *call) looksLikeCheck() bool {
	first := c.first()
	switch {
	case c.startsCheck(), first.Kind == walk.Check && (first.role != walk.Asserts || hasWord(first.words, "--exit-code")):
		return true
	case first.role == walk.Live:
		return !first.tool.Is("curl") && (first.tool.Names != nil || mentions(first.words[0], "test", "check", "lint"))
	}
	return first.role >= walk.Unknown && first.role != walk.Publisher && c.sequence.hasCheckout() && c.namedAsTest()
}

func (seq *sequence) hasCheckout() bool {
	return seq.leg.Provider != place.GitHub || slices.ContainsFunc(seq.leg.Steps, isCheckout)
}

// namedAsCheck reports whether a job's key or name is that of a check.
func (seq *sequence) namedAsCheck() bool {
	return soundsLikeCheck(seq.leg.Key) || soundsLikeCheck(seq.leg.Node.Get("name").String())
}

// soundsLikeCheck judges the name of a job or a step. "Check" alone is as often a question, as in check-changes.
func soundsLikeCheck(name string) bool {
	onlyAsks := mentions(name, "change", "label", "permission", "skip", "secret", "should", "release", "version")
	return (walk.NamesCheck(name) || walk.SoundsLikeCheck(name)) && (!onlyAsks || mentions(name, "test", "lint"))
}

func namesCheckingAction(step *pipeline.Step) bool {
	if mentions(step.Uses, "report", "upload", "publish", "summary", "comment", "setup", "cache") {
		return false
	}
	name := step.Uses[strings.IndexByte(step.Uses, '/')+1:]
	byStep := walk.SoundsLikeCheck(step.Node.Get("name").String()) && mentions(step.Node.Get("name").String(), "lint", "test")
	byTool := mentions(step.Uses, "lint", "pre-commit", "clippy", "ruff", "spell", "prettier", "fmt", "cypress", "zizmor", "vale-", "deny")
	return byTool || mentions(name, "audit") ||
		walk.SoundsLikeCheck(name) && mentions(name, "test", "format", "validate") || byStep && !mentions(name, "docker")
}

// listForeignJobs lists the jobs that call another repository's workflow, which may hold checks.
func (p *planner) listForeignJobs() {
	files, _ := fs.Glob(p.fsys, ".github/workflows/*.y*ml") // the pattern is valid
	for _, file := range files {
		root := p.document(file)
		if !hasWord(keysOf(root.Get("on")), "push", "pull_request") {
			continue
		}
		for key, job := range root.Get("jobs").Entries {
			uses, _, _ := strings.Cut(job.Get("uses").String(), "@")
			_, isLocal := pipeline.LocalPath(uses)
			switch {
			case uses == "", isLocal:
			case soundsLikeCheck(key), soundsLikeCheck(stem(uses)), stem(uses) == "ci":
				p.Jobs = append(p.Jobs, Job{File: file, Job: key, Why: "it calls " + uses + ", which is in another repository"})
			default:
				p.OtherJobs = append(p.OtherJobs, file+":"+key)
			}
		}
	}
}
