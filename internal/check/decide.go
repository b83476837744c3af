package check

import (
	"slices"
	"strings"
	"time"
)

// DefaultMaxAge is how long a pass counts unless max_age says otherwise.
const DefaultMaxAge = 30 * 24 * time.Hour

// clockSlack is how far in the future a pass may be dated and still count.
// Past it, nothing can be said of its age.
const clockSlack = 5 * time.Minute

// Asker is whoever wants to skip. The zero value is a person or an agent, who takes a pass from anywhere.
type Asker struct {
	// Place is the asking CI job.
	Place Place
	// Setup is a digest of the files that define the job. They may lie outside
	// the check's scope, so the job's own passes count only while it matches.
	// WithVariables adds what the job was given besides.
	Setup string
	// OwnPassesOnly says why the job takes no pass from people and agents.
	OwnPassesOnly Cause
	// MustRun says why no pass is taken at all.
	MustRun Cause
}

// WithVariables adds to a Setup the digest of variables that only the running job can see.
func WithVariables(setup, digest string) string { return setup + "." + digest }

// SameFiles reports whether two Setups differ at most in such variables.
func SameFiles(a, b string) bool {
	a, _, _ = strings.Cut(a, ".")
	b, _, _ = strings.Cut(b, ".")
	return a == b
}

// Question is what Decide needs besides the results.
type Question struct {
	Asker
	Now    time.Time
	MaxAge time.Duration
	// NeedsOutputs says that the check declares outputs, which a skip must put back.
	NeedsOutputs bool
	// Here is what a pass's conditions are compared with. It is nil for someone who only asks whether the check has passed.
	Here *Surroundings
}

// Reason is the ground of a verdict.
type Reason int

// The reasons. HasPass alone means a skip.
const (
	NoPass        Reason = iota // nothing passed on this key
	HasPass                     // Verdict.Result is the pass
	LastFailed                  // Verdict.Result is the failure that decides
	Expired                     // Verdict.Result is older than max_age
	FromFuture                  // Verdict.Result is dated after now
	PassElsewhere               // Verdict.Result is a pass that this job can't take
	Barred                      // Asker.MustRun says why
	Retested                    // Verdict.Result is a pass that is put to the test, and Asker.MustRun says why
	NoOutputs                   // Verdict.Result is a pass whose outputs the asker can't have
	Conflicted                  // Verdict.Result is a pass whose conditions don't hold here
)

// Verdict says whether a check skips, and on what ground.
type Verdict struct {
	Reason Reason
	Result Result
	// Conflicts are those of the pass. Beside a skip there can only be unsure ones.
	Conflicts []Conflict
}

// Decision is a question with its verdict.
type Decision struct {
	Question
	Verdict
}

// Skip reports whether the check may be skipped.
func (v Verdict) Skip() bool { return v.Reason == HasPass }

// Decide judges the results of one key, given oldest first in their store's
// order. Timestamps only expire passes; they never order results.
func Decide(history []Result, q Question) Verdict {
	if failure, ok := q.unclearedFailure(history); ok {
		return Verdict{Reason: LastFailed, Result: failure}
	}
	if q.MustRun.Exists() {
		return Verdict{Reason: Barred}
	}
	var verdict Verdict
	for _, r := range slices.Backward(history) {
		if r.Outcome != Passed {
			// No pass behind a failure counts. That holds for a failure under other
			// conditions too, since nothing shows that they were its cause.
			break
		}
		judged := q.judge(r)
		if judged.Skip() {
			return judged
		}
		if verdict.Reason == NoPass || verdict.Reason == PassElsewhere && judged.Reason != PassElsewhere {
			verdict = judged
		}
	}
	return verdict
}

// judge says whether the asker can take one pass. Conditions come last, since comparing them costs the most.
// A pass that reused parts is worth no more than any run that they came from.
func (q Question) judge(pass Result) Verdict {
	for _, source := range pass.AsSources() {
		if verdict := q.judge(source); !verdict.Skip() {
			return verdict
		}
	}
	verdict := Verdict{Reason: q.judgeRecord(pass), Result: pass}
	if verdict.Skip() {
		verdict.Conflicts = q.conflicts(pass)
	}
	if !Holds(verdict.Conflicts) {
		verdict.Reason = Conflicted
	}
	return verdict
}

func (q Question) conflicts(pass Result) []Conflict {
	if q.Here == nil {
		return nil
	}
	return Conflicts(pass, q.Place, *q.Here)
}

// judgeRecord goes by where and when a pass was recorded, and what it kept.
func (q Question) judgeRecord(pass Result) Reason {
	switch age := q.Now.Sub(pass.At); {
	case !q.takes(pass):
		return PassElsewhere
	case age > q.MaxAge:
		return Expired
	case age < -clockSlack:
		return FromFuture
	case q.NeedsOutputs && !q.hasOutputs(pass):
		return NoOutputs
	}
	return HasPass
}

// takes reports whether a pass comes from somewhere that the asker accepts.
func (a Asker) takes(pass Result) bool {
	switch {
	case !a.Place.InCI():
		return true
	case pass.Place.InCI():
		return pass.Place == a.Place && pass.Setup == a.Setup
	}
	return !a.OwnPassesOnly.Exists()
}

// unclearedFailure finds the newest failure that no later pass has cleared.
func (a Asker) unclearedFailure(history []Result) (Result, bool) {
	passedLater := map[Place]bool{} // the zero Place stands for everyone outside CI
	for _, r := range slices.Backward(history) {
		if r.Outcome == Passed {
			passedLater[r.Place] = true
		} else if !a.cleared(r.Place, passedLater) {
			return r, true
		}
	}
	return Result{}, false
}

// cleared reports whether, for this asker, a failure at one place is answered
// by the later passes.
func (a Asker) cleared(failedAt Place, passedLater map[Place]bool) bool {
	switch {
	case passedLater[failedAt]:
		return true
	case !failedAt.InCI():
		return len(passedLater) > 0
	case failedAt == a.Place:
		return false
	}
	// Another place failed. It stands until someone outside CI, or the asking job, has passed since.
	return passedLater[Place{}] || passedLater[a.Place]
}

// Flaky reports whether a result contradicts an earlier one of the same key.
// Legs that merely differ from each other aren't flaky, so one job is never compared with another.
// Nor are runs under different conditions.
func Flaky(history []Result, result Result) bool {
	if result.Deployment {
		return false
	}
	return slices.ContainsFunc(history, func(r Result) bool {
		if DifferentConditions(r.Conditions, result.Conditions) {
			return false
		}
		return r.Outcome != result.Outcome && (r.Place == result.Place || !r.Place.InCI() || !result.Place.InCI())
	})
}
