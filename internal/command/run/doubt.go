package run

import (
	"cmp"
	"slices"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

const givenInput = "it is given input on stdin"

// doubtBefore says why this run can neither take a pass nor leave one.
func (r *run) doubtBefore() string {
	traits := r.subject.Traits
	switch {
	case r.input.Given(), r.input.HoldsRefs() && r.project.Results.Local.Note(r.habitKey()).ReadsRefs:
		return givenInput
	case traits.Watcher, traits.WatchesAtTerminal && term.IsTerminal(0):
		return "it is a watcher"
	}
	return r.project.Beyond(r.subject, r.env).Linked()
}

// doubtAfter says why the command's exit says nothing of the code, or is empty.
func (r *run) doubtAfter(done finished) string {
	exit := done.exit
	switch {
	case r.doubt != "":
		return r.doubt
	case r.project.Here.Untrusted():
		return "a job that " + r.project.Here.Event + " starts may be running a fork's code"
	case exit.Signal != nil && !exit.Crashed:
		return "a signal ended it"
	case exit.Code == proc.NotFound || exit.Code == proc.CannotStart:
		return "that status means that a command couldn't start"
	case exit.Interactive:
		return "it took over the terminal, as a watcher does"
	case r.input.Changed():
		if r.input.HoldsRefs() {
			r.updateHabit(func(habit *local.Note) { habit.ReadsRefs = true })
		}
		return "it was given input on stdin"
	case r.input.Unseen() && exit.Code == 0:
		r.updateHabit(func(habit *local.Note) { habit.LeavesInput = true })
	}
	if exit.Code == 0 && r.beyond() != "" {
		return r.beyond()
	}
	for _, inner := range done.nested {
		if why := r.cantVouchFor(inner); why != "" {
			return "it wraps " + inner.Name + ", whose " + why
		}
	}
	if doubt := cmp.Or(done.survey.After(exit.Code != 0 && len(r.history) > 0), done.drifted, r.drift(done)); doubt != "" || exit.Code == 0 || r.project.Here.InCI() {
		return doubt
	}
	// Only a failure has CI's files read outside CI: it may be for want of what CI
	// provides. That is no sure excuse if the same code has passed outside CI.
	r.contradicts = slices.ContainsFunc(r.history, func(past check.Result) bool { return isPass(past) && !past.Place.InCI() })
	return r.project.Catalog.NeedsCI(r.call)
}
