// Package run is `hushrun run`: fingerprint, look up, execute, fingerprint
// again, record. Whatever goes wrong on the way, the command runs once and its
// exit is what Run returns.
package run

import (
	"context"
	"errors"
	"os"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/command/run/active"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/part/plan"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/proc"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/stdin"
)

// run is the state of one call.
type run struct {
	call catalog.Call
	env  []string
	out  message.Printer

	project   *project.Project
	outer     active.Outer
	claim     active.Claim
	check     *keyed.Check
	input     stdin.State
	history   []check.Result
	decision  check.Decision
	recording *condition.Recording
	// parts is nil unless the check is split into parts.
	parts *plan.Run
	// unrecorded says why this run will leave no result, as far as that is known before it ends.
	unrecorded string
	// leavesScope waits for verifyScope's answer.
	leavesScope func() string
	// contradicts says that it failed in a way that casts doubt on a pass, even if it isn't recorded.
	contradicts bool
	// unwritable says what the cache refused. The check then runs, and only a failure is recorded.
	unwritable error
	toldShared bool
	// recorded and failed say what came of the run, and refreshed that it has fetched results if it needed to.
	recorded, failed, refreshed bool
	kept                        kept
}

// Run skips a check or runs it. The call's Dir is filled in here.
func Run(ctx context.Context, call catalog.Call, out message.Printer) proc.Exit {
	r := &run{call: call, env: os.Environ(), out: out}
	defer r.close()
	defer r.share(ctx)
	if project.Off() {
		return r.bare("")
	}
	if err := safely.Do(func() error { return r.prepare(ctx) }); err != nil {
		return r.bare(err.Error())
	}
	r.restoreOutputs(ctx)
	if r.decision.Skip() {
		_ = safely.Do(func() error { r.skip(ctx); return nil })
		return proc.Exit{}
	}
	return r.execute(ctx)
}

// Dry reports whether Run would skip, and why. It starts no command, waits for no other run and records nothing.
func Dry(ctx context.Context, call catalog.Call, out message.Printer) (skips bool, why string) {
	if project.Off() {
		return false, message.Cause(check.Cause{Kind: check.SwitchedOff})
	}
	r := &run{call: call, env: os.Environ(), out: out}
	defer r.close()
	if err := safely.Do(func() error {
		if err := r.open(ctx); err != nil {
			return err
		}
		return r.decide(ctx, false)
	}); err != nil {
		return false, err.Error()
	}
	return r.decision.Skip(), message.Why(r.decision)
}

func (r *run) close() {
	_ = safely.Do(func() error {
		r.claim.Release()
		if r.parts != nil {
			r.parts.Close()
		}
		if r.project != nil {
			r.project.Close()
		}
		return nil
	})
}

func (r *run) open(ctx context.Context) (err error) {
	r.project, err = project.Open(ctx, project.Options{})
	if err != nil {
		return err
	}
	p := r.project
	r.call.Dir = p.Dir
	r.env = condition.WithCI(r.env)
	r.outer = active.FindOuter(p.Cache)
	p.ReadAhead(r.call)
	if p.CacheErr != nil && !errors.Is(p.CacheErr, cache.ErrOff) && p.Results.Shared == nil {
		return p.CacheErr
	}
	return p.Files.Scan(ctx)
}

// prepare reaches the verdict. If another run of the same key is under way, it waits for that one's result.
func (r *run) prepare(ctx context.Context) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	if err := r.decide(ctx, true); err != nil || r.decision.Skip() || r.decision.MustRun.LeavesNoResult() || r.project.Here.InCI() {
		return err
	}
	dir, key := r.project.Cache, r.check.Key
	claim, holder, taken := active.TryClaim(dir, key)
	r.claim = claim
	// A nested run doesn't wait: the holder could be waiting for the run around this one.
	if r.decision.MustRun.Exists() || taken && (r.outer.Exists() || !active.WorthWaiting(holder)) {
		return nil
	}
	if !taken {
		// A holder may have finished between the lookup and the claim.
		if own, _ := r.project.Results.Local.Lookup(ctx, key); !hasNews(own[key], r.history) {
			return nil
		}
		return r.decide(ctx, false)
	}
	r.out.Say("%s", message.Waiting(r.call.Name, holder))
	active.Await(dir, key, holder)
	if _, err := r.project.Files.Rescan(ctx); err != nil {
		return err
	}
	if err := r.decide(ctx, false); err != nil || r.decision.Skip() {
		return err
	}
	r.claim, _, _ = active.TryClaim(dir, r.check.Key) // one wait is enough: after a failure, all run at once
	return nil
}

func (r *run) skip(ctx context.Context) {
	pass := r.decision.Result
	line := message.Skipped(r.call.Name, pass, r.decision.Now) + message.Restored(r.kept.restored)
	r.out.Say("%s", line)
	r.tellOuter(pass)
	r.tellCI("skipped", line)
	r.project.Skipped(ctx, r.check, pass)
}

// bare runs the command with nothing looked up and nothing recorded. With no cause it prints nothing.
func (r *run) bare(cause string) proc.Exit {
	line := message.WithoutSkipping(r.call.Name, cause)
	if cause != "" {
		r.out.Say("%s", line)
	}
	_ = safely.Do(func() error {
		if r.project == nil {
			r.outer = active.FindOuter("")
		}
		r.outer.Tell(active.Report{Name: r.call.Name})
		return nil
	})
	exit := r.start(r.call.Args, r.env)
	if cause != "" {
		r.tellCI(string(outcomeOf(exit)), line)
	}
	return exit
}

func (r *run) start(args, env []string) proc.Exit {
	exit := proc.Run(proc.Command{Args: args, Env: env, Recorder: r.recorder()})
	r.failed = exit.Code != 0
	if exit.StartErr != nil {
		r.out.Say("%s can't start %s: %v", r.call.Name, r.call.Args[0], exit.StartErr)
	}
	return exit
}

func outcomeOf(exit proc.Exit) check.Outcome {
	if exit.Code == 0 {
		return check.Passed
	}
	return check.Failed
}
