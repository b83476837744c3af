package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/run/active"
	"github.com/hushrun/hushrun/internal/condition/outside"
	"github.com/hushrun/hushrun/internal/config/rule"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/part/plan"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// finished is a command that has run.
type finished struct {
	exit   proc.Exit
	took   time.Duration
	nested []active.Report
	// wrongInstall is how the installed packages differed from the lockfile before it ran.
	wrongInstall string
	survey       outside.Survey
	parts        plan.Outcome
}

// execute runs the command, and records its result if that says something of the code.
func (r *run) execute(ctx context.Context) proc.Exit {
	var done finished
	var nest *active.Nest
	if err := safely.Do(func() (err error) {
		// The checks inside a re-run are forced too, or it would test nothing.
		forced := r.call.Force || r.outer.Forced() || r.decision.MustRun.Kind == check.Sampled
		retest := r.decision.Reason == check.Retested || r.outer.Nesting() == check.NestedInRetest
		nest, err = active.NewNest(r.project.Work(), forced, retest)
		if err != nil {
			r.unwritable = fmt.Errorf("the cache can't be written: %w", err)
		}
		r.outer.Tell(active.Report{Name: r.call.Name})
		done.survey = r.project.Outside(r.check).Survey(term.IsTerminal(0))
		done.wrongInstall = r.wrongInstall(done)
		r.input = r.input.Settled()
		r.unrecorded = r.unrecordedBefore()
		planned := r.planParts(ctx) // before the watch starts, since it reads files
		r.startRecording(ctx, done.survey.Ignored)
		r.prepareParts(ctx, planned, nest.Env(r.recording.Env()))
		r.sayRunning(cmp.Or(r.measure(ctx).Unmet, r.unrecorded, done.survey.Doubt, done.wrongInstall))
		r.startKeeping()
		r.leavesScope = r.verifyScope()
		return nil
	}); err != nil {
		exit := r.bare(err.Error())
		if exit.Code != 0 {
			r.project.Results.Local.Drop(r.check.Key) // the failure can't be recorded, so no pass may outlive it
		}
		return exit
	}
	start := time.Now()
	done.exit = r.startParts(nest.Env(r.recording.Env()))
	done.took = time.Since(start)
	if err := safely.Do(func() (err error) {
		done.nested, err = nest.Close()
		if err != nil {
			r.unrecorded = err.Error()
		}
		r.finish(ctx, done)
		return nil
	}); err != nil {
		r.out.Say("%s wasn't recorded: %v", r.call.Name, err)
	}
	return done.exit
}

func (r *run) measure(ctx context.Context) rule.Measurement {
	if r.check.Settings.Rule.IsZero() {
		return rule.Measurement{}
	}
	return r.check.Settings.Rule.Measure(ctx, rule.Target{Root: r.project.Repo.Root, Dir: r.call.Dir, Args: r.call.Args, Env: r.env})
}

func (r *run) wrongInstall(done finished) string {
	return lockfile.Find(r.project.Repo.Root, done.survey.Dirs...)
}

// finish decides what becomes of the result, and says so.
func (r *run) finish(ctx context.Context, done finished) {
	exit := done.exit
	if exit.StartErr != nil {
		r.note(message.Ending{Code: exit.Code, Unrecorded: exit.StartErr.Error()}, changedFiles{})
		r.tellCI(string(check.Failed), r.call.Name+" couldn't start")
		return
	}
	end := message.Ending{Name: r.call.Name, Took: done.took, Code: exit.Code, Interrupted: exit.Interrupted}
	if exit.Signal != nil {
		end.Signal = exit.Signal.String()
	}
	event := local.Event{
		At: time.Now().UTC(), Name: r.call.Name, Key: r.check.Key, Kind: local.Unrecorded, Duration: done.took,
		WouldSkip: r.decision.Reason == check.Retested, Checkout: r.project.CheckoutID(), ExitCode: exit.Code,
		Nesting: r.outer.Nesting(),
	}
	log := r.keepLog()
	r.recording.Detach()
	var conditions *check.Conditions
	var changed changedFiles
	if !exit.Interrupted {
		measured := r.measure(ctx)
		end.Measured = measured.Summary
		end.Unmet = cmp.Or(measured.Unmet, r.lacksItsTool(exit))
		end.Unrecorded = r.unrecordedAfter(done)
		var err error
		changed, err = r.changedFiles(ctx)
		if err != nil {
			end.Unrecorded = cmp.Or(end.Unrecorded, err.Error())
		}
		end.FilesChanged = len(changed.paths) > 0
		if end.Unmet == "" && end.Unrecorded == "" && !end.FilesChanged {
			done.parts = r.finishParts(done)
			conditions, end.Unrecorded = r.conditions(done)
		}
		if end.Unmet == "" && end.Unrecorded == "" && !end.FilesChanged {
			result := r.result(done, measured.Tools)
			result.Conditions = conditions
			result.Parts = done.parts.Parts
			r.countParts(result.Parts, &end, &event)
			end.Flaky = check.Flaky(r.history, result)
			result.Log, result.NoLog = log()
			end.Unrecorded = r.record(ctx, result)
			if end.Unrecorded == "" {
				event.Kind = local.EventKind(result.Outcome)
				event.Flaky = end.Flaky
				r.tellOuter(result)
			}
		}
	}
	if !r.reusesEverything() { // then the first line has said it all
		r.out.Say("%s", end)
	}
	if end.FilesChanged && end.Unmet == "" {
		r.out.Say("%s", changed.line())
	}
	if event.Kind == local.Passed && len(conditions.Stays) > 0 && r.project.Results.Shared != nil && !r.project.Here.InCI() {
		r.out.Say("%s", message.StaysHere(r.call.Name, conditions.Stays))
	}
	r.note(end, changed)
	r.remember(&event)
	event.Log, event.NoLog = log()
	r.project.Results.Local.Log(event)
	r.tellCI(r.lineForCI(exit, end))
}
