package check

// Cause is something that keeps an asker from taking passes. The zero Cause is
// none. message.Cause puts it into words.
type Cause struct {
	Kind CauseKind
	// Job is the CI job that the cause is about, if any.
	Job string
	// Detail is what the kind's comment says.
	Detail string
}

// Exists reports whether c is a cause at all.
func (c Cause) Exists() bool { return c.Kind != 0 }

// LeavesNoResult reports whether a run with this cause can't be recorded either.
func (c Cause) LeavesNoResult() bool {
	return c.Kind == GivenInput || c.Kind == Watcher || c.Kind == LinkedOutside
}

// CauseKind tells causes apart.
type CauseKind int

// The kinds of cause.
const (
	// These make a check run, whatever has passed.
	SwitchedOff CauseKind = iota + 1
	Forced
	InsideForcedRun
	GivenInput
	UnseenInput // stdin may hold input, and this system can't tell
	Watcher
	LinkedOutside // Detail says which link leaves the repository
	LiveSystem
	ReadsMoreThanCode // Detail says what, such as git's history
	FailedUnrecorded
	CalledBefore
	Scheduled
	ChildPipeline
	JobVaries        // Detail says what Job does that can differ between two runs
	CallerVaries     // Detail is a workflow whose inputs can differ between two runs
	VariablesVary    // Job's results show other variables each time
	Shadow           // hushrun.yaml has shadow: true
	Sampled          // Detail is the percentage of its skips that CI runs anyway
	RestoreFailed    // Detail says why the pass's outputs can't be put back
	CacheUnwritable  // Detail says why, where a job can't count its calls
	OutputsNeedAStep // a whole job can't skip a check whose outputs must be put back

	// These make a CI job take only its own passes.
	JobDiffers         // Detail says what Job has or does that can't be compared
	JobNotFound        // Detail says why the job isn't in the CI files
	UnlistedVariable   // Detail names a variable that Job is given and no file sets
	PartialCheckout    // Detail is what Job checks out
	ServerReusesOnlyCI // the team server's setting
	ReusesOnlyCI       // Detail is the value of ci_reuses
	ChangesTrackedFile // Detail is a file that Job writes before the check
)
