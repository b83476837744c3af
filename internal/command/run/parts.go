package run

import (
	"context"
	"errors"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/plan"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// planParts chooses the parts that a change can reach. It returns nil for a check that has none.
// Whatever goes wrong with parts, the check runs whole.
func (r *run) planParts(ctx context.Context) (planned *plan.Plan) {
	if r.decision.MustRun.LeavesNoResult() {
		return nil
	}
	r.tellWhyWhole(safely.Do(func() (err error) {
		planned, err = plan.Make(ctx, r.project, r.check, r.decision)
		return err
	}))
	return planned
}

// prepareParts arranges for the runner to leave out the reused parts, and to report on the others.
func (r *run) prepareParts(ctx context.Context, planned *plan.Plan, env []string) {
	if planned == nil {
		return
	}
	r.tellWhyWhole(safely.Do(func() (err error) {
		r.parts, err = planned.Prepare(ctx, env)
		return err
	}))
}

// tellWhyWhole says why a check has no parts, but not on every run.
func (r *run) tellWhyWhole(why error) {
	if why == nil || errors.Is(why, plan.ErrNoRunner) {
		return
	}
	line := message.RunsWhole(r.call.Name, why.Error())
	if !r.project.Cache.Recently("parts", r.project.Name+" "+line) {
		r.out.Say("%s", line)
	}
}

// reusesEverything reports whether every part is reused, so that the command isn't started.
func (r *run) reusesEverything() bool { return r.parts != nil && r.parts.StartsNothing() }

// sayRunning prints the line before the command starts.
func (r *run) sayRunning(wontCount string) {
	switch {
	case r.reusesEverything():
		r.out.Say("%s", r.skippedLine())
	case r.parts != nil && len(r.parts.Reused) > 0:
		r.out.Say("%s", message.RunningParts(r.call.Name, len(r.parts.Running), len(r.parts.Reused), r.parts.Noun(), wontCount))
	case wontCount != "":
		r.out.Say("%s", message.Running(r.call.Name, message.WontCount(wontCount)))
	case r.parts != nil && r.parts.Whole != "" && !r.decision.MustRun.Exists():
		r.out.Say("%s", message.Running(r.call.Name, r.parts.Whole))
	default:
		r.out.Say("%s", message.Running(r.call.Name, message.Why(r.decision)))
	}
}

// startParts runs the command, narrowed to its parts if it has any.
func (r *run) startParts(env []string) proc.Exit {
	switch {
	case r.parts == nil:
		return r.start(r.call.Args, env)
	case r.parts.StartsNothing():
		return proc.Exit{}
	}
	return r.start(r.parts.Command, r.parts.Env)
}

func (r *run) skippedLine() string {
	return message.SkippedParts(r.call.Name, len(r.parts.Reused), r.parts.Noun(), r.parts.WholeTook())
}

// lineForCI is what the job is told of a run that has ended.
func (r *run) lineForCI(exit proc.Exit, end message.Ending) (outcome, line string) {
	if r.reusesEverything() {
		return "skipped", r.skippedLine()
	}
	return string(outcomeOf(exit)), end.String()
}

// finishParts keeps what the parts that ran rest on. The outcome is zero for a check without parts.
func (r *run) finishParts(done finished) plan.Outcome {
	if r.parts == nil {
		return plan.Outcome{}
	}
	seen := part.Observed{Failed: done.exit.Code != 0}
	seen.Opened, seen.Watched = r.recording.Files.Opened()
	outcome := r.parts.Finish(done.took, seen)
	if !seen.Failed { // a failure may have stopped the runner before it could report
		r.tellWhyWhole(outcome.Unaccounted)
	}
	return outcome
}

// ownConditions returns those of the command. Where that didn't start, the run rests on its sources' alone.
func (r *run) ownConditions(done finished) (*check.Conditions, error) {
	end := r.ending(done)
	end.Variables = done.parts.Variables
	end.Uncached = r.parts != nil && done.parts.Unaccounted == nil
	own, err := r.recording.Finish(end)
	if err != nil {
		return nil, err
	}
	if r.reusesEverything() {
		own = &check.Conditions{Format: own.Format, Salt: own.Salt, Machine: own.Machine, Learned: check.Watched}
	}
	for _, source := range done.parts.Sources {
		condition.Merge(own, source.Conditions)
	}
	return own, nil
}

// countParts tells the last line and the journal what reusing parts has saved.
func (r *run) countParts(recorded *check.Parts, end *message.Ending, event *local.Event) {
	if recorded != nil && recorded.Reused > 0 {
		end.Saved = recorded.Saved
		event.Parts = &local.Parts{Ran: recorded.Ran, Reused: recorded.Reused, Saved: recorded.Saved}
	}
}
