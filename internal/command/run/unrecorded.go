package run

import (
	"cmp"
	"os/exec"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/tool"
)

// unrecordedBefore says why this run will leave no result, as far as that is known before it starts.
func (r *run) unrecordedBefore() string {
	if cause := r.mustRun(); cause.LeavesNoResult() {
		return message.Cause(cause)
	}
	return message.Cause(r.project.Unrecordable(r.check))
}

// unrecordedAfter says why the command's exit says nothing of the code, or is empty.
func (r *run) unrecordedAfter(done finished) string {
	exit := done.exit
	switch {
	case r.unrecorded != "":
		return r.unrecorded
	case r.untrusted() != "":
		return r.untrusted()
	case r.unwritable != nil && exit.Code == 0:
		return r.unwritable.Error()
	case exit.Signal != nil && !exit.Crashed:
		return "a signal ended it"
	case exit.Code == proc.NotFound || exit.Code == proc.CannotStart:
		return "that status means that a command couldn't start"
	case exit.Interactive:
		return "it took over the terminal, as a watcher does"
	case r.input.Changed():
		if r.input.HoldsRefs() {
			r.learn(func(note *local.Note) { note.ReadsRefs = true })
		}
		return "it was given input on stdin"
	case r.input.Unseen() && exit.Code == 0:
		r.learn(func(note *local.Note) { note.LeavesInput = true })
	}
	failed := exit.Code != 0
	if !failed && r.leavesScope() != "" {
		return r.leavesScope()
	}
	for _, inner := range done.nested {
		if why := r.cantVouchFor(inner); why != "" {
			return "it wraps " + inner.Name + ", whose " + why
		}
	}
	why := cmp.Or(done.survey.After(failed && len(r.history) > 0), done.wrongInstall, r.wrongInstall(done))
	if why != "" || !failed || r.project.Here.InCI() {
		return why
	}
	// A failure on a laptop may be for want of a secret or a service that CI provides.
	// That is no sure excuse if the same code has passed outside CI.
	r.contradicts = slices.ContainsFunc(r.history, func(past check.Result) bool { return isPass(past) && !past.Place.InCI() })
	return r.project.Catalog.NeedsCI(r.call)
}

// lacksItsTool says so if a failure outside CI is for want of a test runner or linter, which make and the like report as any other.
func (r *run) lacksItsTool(exit proc.Exit) string {
	if exit.Code == 0 || r.project.Here.InCI() {
		return ""
	}
	const mayNotRun = shell.Branch | shell.Condition | shell.Loop | shell.Function | shell.Guessed
	for _, p := range r.recording.Walk().Programs {
		name := p.Words[0]
		_, changesPath := p.Lookup("PATH")
		if changesPath || name == "source" || name == "." || p.Kind == walk.Followed && p.Tool.Launcher != nil {
			return "" // what comes next may be found elsewhere
		}
		if p.Role.Checks() && tool.Named(name).Is(name) && !p.Launched && !p.Context.Has(mayNotRun) {
			if _, err := exec.LookPath(name); err != nil {
				return message.NotInstalled(name)
			}
			return "" // it ran, and may be what failed
		}
	}
	return ""
}

// untrusted says why this CI job may record nothing, or is empty.
func (r *run) untrusted() string {
	if !r.project.Here.Untrusted() {
		return ""
	}
	return "a job that " + r.project.Here.Event + " starts may be running a fork's code"
}

// anyCodeKey stands for the check on any version of the code.
func (r *run) anyCodeKey() check.Key {
	return check.Spec{Name: r.project.Name + " " + r.call.Name, Args: r.call.Args, Dir: r.call.Dir}.Key()
}

// learned returns what earlier runs have shown that the check does, whatever the code.
func (r *run) learned() local.Note { return r.project.Results.Local.Note(r.anyCodeKey()) }

// learn adds to that.
func (r *run) learn(change func(*local.Note)) {
	note := r.learned()
	change(&note)
	_ = r.project.Results.Local.SetNote(r.anyCodeKey(), note) // if this fails, the next run learns it again
}
