package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// decide makes the key of the files as last scanned, and reaches a verdict.
// With count, the call is counted among those of this run of the CI job.
func (r *run) decide(ctx context.Context, count bool) (err error) {
	p := r.project
	if p.Files.Ignores(p.Dir) {
		return fmt.Errorf("git ignores %s, so its files aren't in the fingerprint", p.Dir)
	}
	if r.subject, err = p.Subject(r.call, &p.Files.Tree, r.env); err != nil {
		return err
	}
	found, sharedErr := p.Lookup(ctx, r.subject)
	r.history = found[r.subject.Key]
	if r.question, err = p.Question(r.subject, r.history); err != nil {
		return err
	}
	if r.question.Place.Repeat, err = r.earlierCalls(count); err != nil {
		return err
	}
	r.tellNotShared(sharedErr)
	r.input = proc.ReadInput() // as late as can be, for a producer that is slow to write
	r.doubt = r.doubtBefore()
	r.question.NeverSkip = cmp.Or(r.doubt, r.bar(), r.question.NeverSkip)
	if r.verdict = check.Decide(r.history, r.question); !r.verdict.Skip() {
		return nil
	}
	cause := "shadow is on"
	if !p.Config.Shadow {
		cause = p.Rerun(r.verdict.Result)
		r.rerun = cause != ""
	}
	if cause != "" {
		r.wouldSkip, r.question.NeverSkip = r.verdict.Result.ID, cause+", or it would skip: "+r.why()
		r.verdict = check.Verdict{Reason: check.Barred}
	}
	return nil
}

// bar says why this call takes no pass, though it may leave one.
func (r *run) bar() string {
	switch {
	case r.call.Force:
		return "--force was given"
	case r.outer.Forced():
		return "it is inside a forced run"
	case r.question.Place.Repeat > 0:
		return "this job has called it before, and may have changed something since"
	case r.input.Unseen() && !r.project.Results.Local.Note(r.habitKey()).LeavesInput:
		return "it may read what stdin holds, which can't be looked at on this system"
	}
	return ""
}

// why is the clause that goes with the verdict.
func (r *run) why() string {
	if r.call.Force || r.doubt != "" {
		return r.question.NeverSkip
	}
	if server := r.project.Server; server != nil && r.verdict.Reason == check.NoPass && r.project.Here.InCI() && server.Policy().CIOnlyFor(r.call.Name) {
		return "CI reuses only CI's results here, and has no pass yet for this exact code"
	}
	return message.Why(r.verdict, r.question)
}

// habitKey stands for the check on any version of the code.
func (r *run) habitKey() check.Key {
	return check.Spec{Name: r.project.Name + " " + r.call.Name, Args: r.call.Args, Dir: r.call.Dir}.Key()
}

// earlierCalls returns how often this run of the CI job has called this key.
// Each call appends a byte to a file.
func (r *run) earlierCalls(count bool) (int, error) {
	p, place := r.project, r.question.Place
	if p.Here.RunID == "" {
		return 0, nil
	}
	dir := cache.Dir(cmp.Or(string(p.Cache), os.Getenv("RUNNER_TEMP"), os.TempDir())).Sub("hushrun-calls")
	name := cache.Name(p.Here.RunID, place.Workflow, place.Job, place.Variant, r.subject.Key.String())
	if !count {
		info, err := os.Stat(dir.Path(name))
		if err != nil {
			return 0, nil
		}
		return int(info.Size()), nil
	}
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return 0, fmt.Errorf("can't tell whether this job has called it before: %w", err)
	}
	defer file.Close()
	_, writeErr := file.WriteString(".")
	calls, err := file.Seek(0, io.SeekCurrent)
	if r.subject.Key[0] < 16 { // now and then, on a runner that is kept
		dir.Trim(1024, 1<<20)
	}
	return int(calls) - 1, errors.Join(writeErr, err)
}

// hasNews reports whether own holds a result that known doesn't.
func hasNews(own, known []check.Result) bool {
	return slices.ContainsFunc(own, func(r check.Result) bool {
		return !slices.ContainsFunc(known, func(k check.Result) bool { return k.ID == r.ID })
	})
}
