// Package api is the protocol between hushrun and hushrun-server: the types on
// the wire, the format of tokens and signatures, and a client that speaks it.
package api

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// The limits of one request.
const (
	MaxBody  = 4 << 20
	MaxKeys  = 10_000
	MaxSkips = 100
	// MaxSources bounds the results whose parts one result reuses, and those that one lookup asks about.
	MaxSources = 500
	// MaxCommand is how many characters of a command are kept.
	MaxCommand = 2000
)

// Lookup asks for the results of some keys.
type Lookup struct {
	// Repository is a name such as github.com/acme/shop. For a CI identity the
	// server goes by the identity instead.
	Repository string      `json:"repository"`
	Keys       []check.Key `json:"keys"`
	// Names says which check each key is. The server can't tell from a key, and
	// a result may claim any name, so where some checks are CI-only a CI job
	// gets no other's pass for a key that it doesn't name.
	Names map[check.Key]string `json:"names,omitempty"`
	// Series asks for that series' recent results, under the name that Names gives it.
	Series check.Key `json:"series,omitzero"`
	// Sources asks which of these results are withdrawn. The caller holds a pass that reused their parts.
	Sources []string `json:"sources,omitempty"`
	// Savings asks what the caller's passes have saved others.
	Savings bool `json:"savings,omitempty"`
	// InCI asks for CI's policy on behalf of a job that signs in with an agent token.
	InCI bool `json:"inCI,omitempty"`
	// Skips are earlier skips that the server may not have heard of.
	Skips Skips `json:"skips,omitempty"`
}

// Answer is all that the server knows of the keys of a Lookup.
type Answer struct {
	// Results holds each key's results, oldest first.
	Results []check.Result `json:"results"`
	// Recent holds the newest results of the Series, oldest first.
	Recent []check.Result `json:"recent,omitempty"`
	// Withdrawn lists passes that don't count for this caller, in any copy, and failures whose passed parts don't.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// OnDefaultBranch lists the passes that CI recorded on the default branch.
	OnDefaultBranch []string `json:"onDefaultBranch,omitempty"`
	Policy          Policy   `json:"policy"`
	// NoCI says that no CI is connected to the repository.
	NoCI bool `json:"noCI,omitempty"`
	// Savings is there if it was asked for, unless the caller is a CI job.
	Savings *Savings `json:"savings,omitempty"`
}

// SavingsDays is how far back Savings goes.
const SavingsDays = 30

// Savings counts the skips of other people and of CI on the passes that one person, or their agents, recorded.
type Savings struct {
	Skips   int64 `json:"skips"`
	SavedMS int64 `json:"savedMs"`
	// SkipsInCI is how many of the skips were CI's.
	SkipsInCI int64 `json:"skipsInCI"`
}

// Policy is the settings of a repository that no pull request can reach.
type Policy struct {
	// CIOnly makes CI reuse only CI's results, for every check.
	CIOnly bool `json:"ciOnly,omitempty"`
	// CIOnlyChecks does the same for the named checks.
	CIOnlyChecks []string `json:"ciOnlyChecks,omitempty"`
	// CIOnlyStages take only passes that CI recorded on the default branch.
	CIOnlyStages []string `json:"ciOnlyStages,omitempty"`
	// ShareLogs lets the logs of passes leave the machines that ran them.
	ShareLogs bool `json:"shareLogs,omitempty"`
	// RerunPercent is the share of its skips, picked at random, that CI runs anyway.
	RerunPercent int `json:"rerunPercent,omitempty"`
}

// CIOnlyFor reports whether CI reuses only CI's results for the named check.
func (p Policy) CIOnlyFor(name string) bool {
	return p.CIOnly || slices.Contains(p.CIOnlyChecks, name)
}

// Submission is a result on its way to the server.
type Submission struct {
	Repository string       `json:"repository"`
	Result     check.Result `json:"result"`
	// Command is the command's words with secrets redacted.
	Command string `json:"command,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Uncommitted says that the files differed from Commit's.
	Uncommitted bool   `json:"uncommitted,omitempty"`
	RunURL      string `json:"runUrl,omitempty"`
	// Late means that the result wasn't sent when its run ended.
	Late bool `json:"late,omitempty"`
	// Seen lists the failures of this key that were known when the run ended.
	Seen []string `json:"seen,omitempty"`
}

// Overtaken reports whether s is a late pass that history has overtaken: it
// holds a failure that the run didn't know of, and which may be the newer of
// the two. No clock is consulted.
func (s Submission) Overtaken(history []check.Result) bool {
	return s.Late && s.Result.Outcome == check.Passed && slices.ContainsFunc(history, func(r check.Result) bool {
		return r.Outcome != check.Passed && !slices.Contains(s.Seen, r.ID)
	})
}

// Skip is a check that didn't run. Skips feed statistics, and never a verdict.
type Skip struct {
	// ID is random. A skip that is reported twice counts once.
	ID   string    `json:"id"`
	Key  check.Key `json:"key"`
	Name string    `json:"name"`
	// Pass is the ID of the result that the skip rested on.
	Pass   string        `json:"pass"`
	At     time.Time     `json:"at"`
	Saved  time.Duration `json:"savedNs"`
	By     check.Runner  `json:"by"`
	Commit string        `json:"commit,omitempty"`
	// Uncommitted says that the files differed from Commit's.
	Uncommitted bool   `json:"uncommitted,omitempty"`
	RunURL      string `json:"runUrl,omitempty"`
}

// Skips is a list of up to MaxSkips skips.
type Skips []Skip

// UnmarshalJSON refuses a longer list without keeping it: an empty skip takes 3 bytes to send, and 60 times that to hold.
func (s *Skips) UnmarshalJSON(text []byte) error {
	var first [MaxSkips + 1]*Skip // decoding passes over what doesn't fit
	if err := json.Unmarshal(text, &first); err != nil {
		return err
	}
	if first[MaxSkips] != nil {
		return Refuse(TooLarge, "one request takes up to %d skips", MaxSkips)
	}
	*s = nil
	for _, skip := range first {
		if skip != nil {
			*s = append(*s, *skip)
		}
	}
	return nil
}

// SkipReport tells the server of skips.
type SkipReport struct {
	Repository string `json:"repository"`
	Skips      Skips  `json:"skips"`
}
