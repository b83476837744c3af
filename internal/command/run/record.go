package run

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/run/active"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

func (r *run) result(done finished, tools []check.Tool) check.Result {
	here := r.project.Here
	result := check.Result{
		ID: rand.Text(), Key: r.check.Key, Name: r.call.Name, Args: r.call.Args,
		Outcome: outcomeOf(done.exit), ExitCode: done.exit.Code, At: time.Now().UTC().Truncate(time.Millisecond), Duration: done.took,
		By: here.Runner, Platform: here.Platform, Tools: tools,
		Place: r.decision.Place, Setup: r.decision.Setup,
		Nesting: r.outer.Nesting(), Deployment: r.check.Settings.Deployment,
	}
	if r.decision.Reason == check.Retested {
		result.WouldSkip = r.decision.Result.ID
	}
	return result
}

// record returns why no store took the result, or "".
func (r *run) record(ctx context.Context, result check.Result) string {
	if why := r.keepOutputs(ctx, &result); why != "" {
		return why
	}
	localErr, sharedErr := r.project.Results.Record(ctx, result)
	r.tellNotShared(sharedErr)
	r.followUp(ctx, result)
	if localErr != nil && (sharedErr != nil || r.project.Results.Shared == nil) {
		return localErr.Error()
	}
	return ""
}

// note leaves for `ready`, and for the next run, what a run without a result has shown.
func (r *run) note(end message.Ending, changed changedFiles) {
	earlier := r.project.Results.Local.Note(r.check.Key)
	note := local.Note{Unmet: end.Unmet, Touched: changed.touched}
	if recorded := end.Unmet == "" && end.Unrecorded == "" && !end.FilesChanged; !recorded {
		failedAmidChanges := end.Code != 0 && end.Unrecorded == ""
		note.FailedAt = earlier.FailedAt
		if end.Unmet == "" && (failedAmidChanges || r.contradicts) {
			note.FailedAt = &r.decision.Place
		}
	}
	switch {
	case end.Interrupted:
		return
	case (end.Code == proc.NotFound || end.Code == proc.CannotStart) && end.Unmet == "":
		note.Unmet = message.NotInstalled("one of its programs")
	case end.Code != 0 || end.Unmet != "":
	case changed.switched, changed.touched != "" && earlier.Touched == "": // the next run may be recorded
	case end.FilesChanged:
		note.Unrecorded = "it changes " + message.List(changed.paths)
	default:
		note.Unrecorded = end.Unrecorded
	}
	err := r.project.Results.Local.SetNote(r.check.Key, note)
	if err != nil && note.Unmet != "" && r.check.Settings.Rule.NamesTools() {
		r.out.Say("%s: the cache keeps nothing, so ready can't learn that this run didn't count", r.call.Name)
	}
}

// remember adds to an event what `why` needs to compare a later key with this one.
func (r *run) remember(event *local.Event) {
	event.Call = r.check.Journaled()
	if event.Kind == local.Passed {
		event.Tree = r.project.Files.Keep()
	}
	if r.check.Key[0] < 16 { // now and then
		active.Sweep(r.project.Cache)
	}
}
