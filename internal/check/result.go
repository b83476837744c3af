package check

import (
	"encoding/json"
	"time"
)

// Result is one finished run of a check. It never changes once recorded. Stored,
// it holds none of the command's words, which may contain secrets.
type Result struct {
	// ID is random, and tells a result from its copies in other stores.
	ID       string        `json:"id"`
	Key      Key           `json:"key"`
	Name     string        `json:"name"`
	Outcome  Outcome       `json:"outcome"`
	ExitCode int           `json:"exitCode,omitempty"`
	At       time.Time     `json:"at"` // when the run ended, by its machine's clock
	Duration time.Duration `json:"durationNs"`
	By       Runner        `json:"by"`
	Platform string        `json:"platform"` // such as linux/arm64
	Tools    []Tool        `json:"tools,omitempty"`
	// Place is where in CI it ran. It is the zero Place outside CI.
	Place Place `json:"place,omitzero"`
	// Setup is a digest of the files that defined the CI job, where hushrun reads them.
	Setup string `json:"setup,omitempty"`
	// Conditions is what the run rested on besides its key. It is nil in a result from
	// before conditions existed; a run that rested on nothing has empty ones.
	Conditions *Conditions `json:"conditions,omitempty"`
	// WouldSkip is the ID of the pass that this run would have skipped on, had
	// shadow mode not made it run.
	WouldSkip string `json:"wouldSkip,omitempty"`
	// Outputs is the files that a pass wrote, of those that its check declares.
	Outputs Blob `json:"outputs,omitzero"`
	// Log is what the command printed, and NoLog why there is none.
	Log   Blob  `json:"log,omitzero"`
	NoLog NoLog `json:"noLog,omitempty"`
	// Parts is set where the check is split into parts.
	Parts *Parts `json:"parts,omitempty"`
	// Nesting and Deployment keep figures honest. No skip depends on them.
	Nesting Nesting `json:"nesting,omitempty"`
	// Deployment marks a check of a live system, whose outcome may change while the code doesn't.
	Deployment bool `json:"deployment,omitempty"`
	// Args are the command's words. They are never stored: a team server is
	// sent a redacted copy to show.
	Args []string `json:"-"`
}

// Outcome is how a run ended.
type Outcome string

// The outcomes that are recorded.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
)

// passedOnConditions is how JSON spells the outcome of a pass that has conditions. A
// reader that knows nothing of conditions would drop them, so it must not see a pass.
const passedOnConditions Outcome = "passed-on-conditions"

// MarshalJSON writes a result, with the outcome "passed-on-conditions" for a pass that has conditions.
func (r Result) MarshalJSON() ([]byte, error) {
	type fields Result // the same fields, without this method
	if r.Outcome == Passed && r.Conditions != nil {
		r.Outcome = passedOnConditions
	}
	return json.Marshal(fields(r))
}

// UnmarshalText reads either spelling of a pass as Passed.
func (o *Outcome) UnmarshalText(text []byte) error {
	*o = Outcome(text)
	if *o == passedOnConditions {
		*o = Passed
	}
	return nil
}

// Nesting says whether a run was inside another check's, whose time includes its own. It is empty if not.
type Nesting string

// The ways of being nested.
const (
	Nested Nesting = "nested"
	// NestedInRetest means that a run around it was made in place of a skip, which would have saved this one too.
	NestedInRetest Nesting = "in-retest"
)

// Runner is who ran a check.
type Runner struct {
	Kind RunnerKind `json:"kind"`
	// Name is a person's name, an agent's product name or a CI provider's name.
	Name string `json:"name,omitempty"`
}

// RunnerKind tells people, coding agents and CI apart.
type RunnerKind string

// The kinds of runner. An agent is outside CI even when a CI job hosts it.
const (
	Person RunnerKind = "person"
	Agent  RunnerKind = "agent"
	CI     RunnerKind = "ci"
)

// Tool is a tool that a counts_from rule measured.
type Tool struct {
	Name    string `json:"name"`    // the rule's key, such as "go"
	Version string `json:"version"` // such as "1.25.14"
}

// Place is one leg of one CI job. The event and the ref aren't part of it, so
// a pull request, the merge queue and the push to main share a place.
type Place struct {
	Provider string `json:"provider"` // "github", "gitlab" or "ci"
	Workflow string `json:"workflow,omitempty"`
	Job      string `json:"job,omitempty"`
	Variant  string `json:"variant,omitempty"` // the matrix leg, normalised
	Platform string `json:"platform"`
	// Repeat counts the earlier calls of the same key in the same run of the
	// job. A job that calls a check twice has changed something in between.
	Repeat int `json:"repeat,omitempty"`
}

// InCI reports whether p is a place at all, and not the zero value.
func (p Place) InCI() bool { return p.Provider != "" }
