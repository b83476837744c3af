package run

import (
	"context"
	"fmt"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/store/logs"
	"github.com/hushrun/hushrun/internal/store/outputs"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// kept is what a run leaves beside its result.
type kept struct {
	// transcript is nil where the output isn't being kept.
	transcript *logs.Transcript
	before     outputs.Survey
	surveyErr  error
	// restored is how many files a skip put back.
	restored int
}

// startKeeping prepares to keep the command's output and its outputs.
// At a terminal the check keeps the terminal, unless it would never know, and others can take its pass only if its output was seen.
func (r *run) startKeeping() {
	if !term.IsTerminal(1) && !term.IsTerminal(2) || r.project.Results.Shared != nil && r.recording.WantsOutput() {
		r.kept.transcript = new(logs.Transcript)
	}
	if r.decision.NeedsOutputs {
		r.kept.before, r.kept.surveyErr = r.project.Outputs(r.check).Survey()
	}
}

func (r *run) recorder() proc.Recorder {
	if r.kept.transcript == nil {
		return nil
	}
	return r.kept.transcript
}

// keepLog stores the output in the background, and returns a function that waits for that.
func (r *run) keepLog() func() (check.Blob, check.NoLog) {
	transcript := r.kept.transcript
	if transcript == nil {
		return func() (check.Blob, check.NoLog) { return check.Blob{}, check.AtTerminal }
	}
	var log check.Blob
	var none check.NoLog
	store := r.project.Blobs(check.LogBlob)
	stored := safely.Start(func() (err error) {
		if text := transcript.Text(); len(text) == 0 {
			none = check.Silent
		} else {
			log, err = logs.Keep(store, mask.Output(text, r.call.Args, r.env))
		}
		return err
	})
	return func() (check.Blob, check.NoLog) {
		_ = stored() // a result counts without its log
		return log, none
	}
}

// keepOutputs adds the declared outputs to a pass. It returns why it can't, or "".
func (r *run) keepOutputs(ctx context.Context, result *check.Result) string {
	if !r.decision.NeedsOutputs || result.Outcome != check.Passed {
		return ""
	}
	p, err := r.project, r.kept.surveyErr
	if err == nil {
		result.Outputs, err = p.Outputs(r.check).Keep(ctx, r.kept.before, p.Blobs(check.OutputsBlob))
	}
	if err != nil {
		return fmt.Sprintf("its outputs can't be kept: %v", err)
	}
	if shared := p.Results.Shared; shared != nil && result.Outputs.Size > shared.MaxOutputs() {
		r.out.Say("%s", message.OutputsTooLarge(r.call.Name, result.Outputs.Size, shared.MaxOutputs()))
	}
	return ""
}

// restoreOutputs puts back the outputs of the pass that a skip would rest on. If it can't, there is no skip.
func (r *run) restoreOutputs(ctx context.Context) {
	if !r.decision.Skip() || !r.decision.NeedsOutputs {
		return
	}
	ctx, resume := proc.PutOffSignals(ctx) // so that nothing half unpacked stays behind
	defer resume()
	p, pass := r.project, r.decision.Result
	restore := func() (err error) {
		if err = p.Obtain(ctx, pass.Key, check.OutputsBlob, pass.Outputs); err == nil {
			r.kept.restored, err = p.Outputs(r.check).Restore(ctx, p.Blobs(check.OutputsBlob), pass.Outputs)
		}
		return err
	}
	if err := safely.Do(restore); err != nil {
		r.decision.MustRun = check.Cause{Kind: check.RestoreFailed, Detail: err.Error()}
		r.decision.Verdict = check.Verdict{Reason: check.Barred}
	}
}
