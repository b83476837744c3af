package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// A gate is a run in two processes, around steps that the CI runner starts. Gate does all that
// comes before the command, and Record all that comes after it.

// ticket is what Gate leaves for Record.
type ticket struct {
	// Result lacks only how the steps ended. Its key and conditions are those of the machine
	// before the steps, as the next gate will find it. The steps may install tools and set variables.
	Result check.Result `json:"result"`
	Args   []string     `json:"args"`
	// Files is the fingerprint before the steps.
	Files string `json:"files"`
}

// Gate reports whether the steps behind a gate can be skipped, and sets the step's output "skip" to say so.
// If anything goes wrong it sets no output, so the steps run and nothing is recorded.
func Gate(ctx context.Context, name string, out message.Printer) (skips bool) {
	if project.Off() {
		return false
	}
	r := &run{call: catalog.Call{Name: name, Gate: true}, env: os.Environ(), out: out}
	defer r.close()
	if err := safely.Do(func() (err error) {
		skips, err = r.gate(ctx)
		return err
	}); err != nil {
		out.Say("%s", message.WithoutSkipping(name, err.Error()))
		return false
	}
	if skips {
		place.AppendTo("GITHUB_OUTPUT", "skip=true")
	}
	return skips
}

func (r *run) gate(ctx context.Context) (skips bool, err error) {
	if err := r.open(ctx); err != nil {
		return false, err
	}
	gate, err := r.project.Catalog.Gate(r.project.Here, r.call.Name)
	if err != nil {
		return false, err
	}
	r.call = gate.Call
	for _, v := range gate.Env {
		if v.Known {
			r.env = append(r.env, v.Name+"="+v.Value)
		}
	}
	if err := r.decide(ctx, true); err != nil {
		return false, err
	}
	decide := r.skipSteps
	if gate.Inner != nil {
		decide = func(ctx context.Context) string { return r.skipJob(ctx, gate) }
	}
	why := decide(ctx)
	if why == "" {
		return true, nil
	}
	if wontCount := r.leaveTicket(ctx); wontCount != "" {
		why = message.WontCount(wontCount)
	}
	r.out.Say("%s", message.Running(r.call.Name, why))
	return false, nil
}

// skipSteps skips on the gate's own pass. It returns why it didn't, or "".
func (r *run) skipSteps(ctx context.Context) (why string) {
	r.restoreOutputs(ctx)
	if !r.decision.Skip() {
		return message.Why(r.decision)
	}
	r.skip(ctx)
	return ""
}

// skipJob skips steps that hold checks of their own. It returns why it didn't, or "".
//
// Each of those checks must skip, so that the gate trusts no pass more than its check would.
// If the steps do anything else that can fail, such as a build, they must also have passed together.
func (r *run) skipJob(ctx context.Context, gate catalog.Gate) (why string) {
	passedWhole := r.decision.Skip()
	if !passedWhole && (!gate.OnlyInner || r.decision.MustRun.Exists() || r.decision.Reason == check.LastFailed) {
		return message.Why(r.decision)
	}
	for _, install := range gate.Installs {
		if !passedWhole && !r.project.WouldInstall(install) {
			return message.InstallUnproved(install.Dir)
		}
	}
	ahead, err := r.project.LookAhead(ctx, gate.Inner)
	if err != nil {
		return err.Error()
	}
	r.tellNotShared(ahead.SharedErr)
	var passes []check.Result
	for i, c := range ahead.Checks {
		decision, err := ahead.Decide(i, passedWhole)
		if err != nil {
			return err.Error()
		}
		if !decision.Skip() {
			return c.Name + " has to run: " + message.Why(decision)
		}
		passes = append(passes, decision.Result)
	}
	for i, c := range ahead.Checks {
		line := message.Skipped(c.Name, passes[i], r.decision.Now)
		r.out.Say("%s", line)
		r.tellCI("skipped", line)
		r.project.Skipped(ctx, c, passes[i])
	}
	r.out.Say("%s", message.JobSkipped(r.call.Name))
	return ""
}

// leaveTicket prepares for Record. It returns why the steps can't be recorded, or "".
func (r *run) leaveTicket(ctx context.Context) string {
	p := r.project
	done := finished{survey: p.Outside(r.check).Survey(false)}
	measured := r.measure(ctx)
	if why := cmp.Or(measured.Unmet, r.unrecordedBefore(), r.untrusted(), done.survey.After(false), r.wrongInstall(done)); why != "" {
		return why
	}
	r.startRecording(ctx, done.survey.Ignored)
	r.recording.Detach()
	conditions, why := r.conditions(done)
	why = cmp.Or(why, r.verifyScope()())
	if why != "" {
		return why
	}
	result := r.result(done, measured.Tools)
	result.Conditions = conditions
	data, err := json.Marshal(ticket{Result: result, Args: r.call.Args, Files: r.check.Spec.Fingerprint})
	if err == nil {
		err = os.WriteFile(r.ticketPath(), data, 0o600)
	}
	if err != nil {
		return err.Error()
	}
	place.AppendTo("GITHUB_OUTPUT", "skip=false")
	return ""
}

// ticketPath is a file of this run of this job alone.
func (r *run) ticketPath() string {
	here := r.project.Here
	name := cache.Name(r.project.Repo.Root, here.RunID, here.Workflow, here.Job, here.Variant, r.call.Name)
	return filepath.Join(cmp.Or(os.Getenv("RUNNER_TEMP"), os.TempDir()), "hushrun-gate-"+name)
}

// takeTicket reads the ticket and removes it, so that it is recorded once.
func (r *run) takeTicket() (t ticket, err error) {
	data, err := os.ReadFile(r.ticketPath())
	if err != nil {
		return t, fmt.Errorf("no `hushrun gate %s` came before it in this job", r.call.Name)
	}
	return t, errors.Join(os.Remove(r.ticketPath()), json.Unmarshal(data, &t))
}

// Record records how the steps behind a gate ended. If it can't, it says why.
func Record(ctx context.Context, name string, outcome check.Outcome, out message.Printer) {
	if project.Off() {
		return
	}
	r := &run{call: catalog.Call{Name: name, Gate: true}, env: os.Environ(), out: out}
	defer r.close()
	defer r.share(ctx)
	if err := safely.Do(func() error { return r.recordSteps(ctx, outcome) }); err != nil {
		out.Say("%s wasn't recorded: %v", name, err)
	}
}

func (r *run) recordSteps(ctx context.Context, outcome check.Outcome) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	t, err := r.takeTicket()
	if err != nil {
		return err
	}
	p, result := r.project, t.Result
	result.Args = t.Args
	r.call.Args = t.Args
	r.call.Dir = "."
	r.check, err = p.Keys.Make(r.call, &p.Files.Tree, r.env)
	if err != nil {
		return err
	}
	r.check.Key = result.Key
	r.decision.NeedsOutputs = len(r.check.Settings.Outputs) > 0
	now := time.Now().UTC().Truncate(time.Millisecond)
	result.Duration = now.Sub(result.At)
	result.At = now
	result.Outcome = outcome
	if outcome == check.Failed {
		result.ExitCode = 1
	}
	end := message.Ending{Name: result.Name, Took: result.Duration, Code: result.ExitCode}
	event := local.Event{
		At: now, Name: result.Name, Key: result.Key, Kind: local.Unrecorded, Duration: result.Duration,
		WouldSkip: result.WouldSkip != "", Checkout: p.CheckoutID(), ExitCode: result.ExitCode,
	}
	// Only the steps themselves can have changed files, so their failure stands even then.
	end.FilesChanged = outcome == check.Passed && r.check.Spec.Fingerprint != t.Files
	if !end.FilesChanged {
		end.Unrecorded = r.record(ctx, result)
	}
	if !end.FilesChanged && end.Unrecorded == "" {
		event.Kind = local.EventKind(outcome)
	}
	r.out.Say("%s", end)
	p.Results.Local.Log(event)
	r.tellCI(string(outcome), end.String())
	return nil
}
