package message

import (
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// causes holds the clause for each kind of cause. JOB and DETAIL stand for its fields.
var causes = [...]string{
	check.SwitchedOff:        "HUSHRUN_OFF is set",
	check.Forced:             "--force was given",
	check.InsideForcedRun:    "it is inside a forced run",
	check.GivenInput:         "it is given input on stdin",
	check.UnseenInput:        "it may read what stdin holds, which can't be looked at on this system",
	check.Watcher:            "it is a watcher",
	check.LinkedOutside:      "DETAIL",
	check.LiveSystem:         "it tests a live system (kind: deployment)",
	check.ReadsMoreThanCode:  "DETAIL",
	check.FailedUnrecorded:   "it failed here last time, though that wasn't recorded",
	check.CalledBefore:       "this job has called it before, and may have changed something since",
	check.Scheduled:          "this pipeline was scheduled or started by hand, or by something other than new code",
	check.ChildPipeline:      "a child pipeline can't tell whether it was scheduled",
	check.JobVaries:          "job JOB DETAIL",
	check.CallerVaries:       "DETAIL is called with a value that can change between runs",
	check.VariablesVary:      "job JOB is given other variables from run to run, which no file sets",
	check.Shadow:             "shadow is on",
	check.Sampled:            "CI re-runs DETAIL% of its skips and picked this one",
	check.RestoreFailed:      "the outputs of its pass can't be put back: DETAIL",
	check.CacheUnwritable:    "DETAIL",
	check.OutputsNeedAStep:   "only its own step can put its outputs back",
	check.JobDiffers:         "job JOB DETAIL",
	check.JobNotFound:        "DETAIL",
	check.UnlistedVariable:   "job JOB is given DETAIL, which no file sets: unset it, or list it in the check's inputs",
	check.PartialCheckout:    "job JOB checks out DETAIL, so it has other code than this",
	check.ServerReusesOnlyCI: "CI reuses only CI's results",
	check.ReusesOnlyCI:       "hushrun.yaml says ci_reuses: DETAIL",
	check.ChangesTrackedFile: "job JOB changes DETAIL first, so it has other code than this",
}

// Cause gives a cause as a clause. It is empty for none.
func Cause(c check.Cause) string {
	return strings.NewReplacer("JOB", c.Job, "DETAIL", c.Detail).Replace(causes[c.Kind])
}
