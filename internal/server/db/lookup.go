package db

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Answer is an api.Answer whose results are the JSON that they were stored as.
type Answer struct {
	results []string
	api.Answer
}

// JSON encodes the answer. Unlike json.Marshal, it doesn't read the results again.
func (a Answer) JSON() []byte {
	text := append(make([]byte, 0, 512), `{"results":[`...)
	for i, result := range a.results {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, result...)
	}
	a.Results = []check.Result{}
	rest, _ := json.Marshal(&a.Answer) // it holds nothing that can't be marshalled
	return append(text, rest[len(`{"results":[`):]...)
}

// Lookup returns what a caller may know of some keys.
func (d *DB) Lookup(ctx context.Context, c Caller, lookup api.Lookup) (answer Answer, err error) {
	if len(lookup.Keys) > api.MaxKeys {
		return answer, api.Refuse(api.TooLarge, "one lookup takes up to %d keys", api.MaxKeys)
	}
	repo, err := d.RepositoryOf(ctx, c, lookup.Repository)
	if err != nil || repo.ID == 0 {
		return answer, err
	}
	answer.Policy, answer.NoCI = repo.Policy, repo.CIIssuer == ""
	asked, seen := make([]resultsOf, 0, len(lookup.Keys)), map[check.Key]bool{}
	for _, key := range lookup.Keys {
		if !seen[key] {
			asked, seen[key] = append(asked, resultsOf{repo.ID, key}), true
		}
	}
	for chunk := range slices.Chunk(asked, keysPerQuery) {
		found, err := d.readTogether(ctx, chunk)
		if err != nil {
			return answer, err
		}
		for i, history := range found {
			for _, r := range history {
				answer.add(r, c.mayUse(r, repo, lookup.Names[chunk[i].key], lookup.InCI))
			}
		}
	}
	return answer, nil
}

func (a *Answer) add(r stored, usable bool) {
	if !usable {
		a.Withdrawn = append(a.Withdrawn, r.id)
		return
	}
	a.results = append(a.results, r.body)
	if r.is(onDefaultBranch) && r.is(passed) {
		a.OnDefaultBranch = append(a.OnDefaultBranch, r.id)
	}
}

// mayUse applies the repository's policy to one result. name is the check that
// the caller asked about, if it said.
func (c Caller) mayUse(r stored, repo Repository, name string, inCI bool) bool {
	policy := repo.Policy
	switch {
	case !r.is(counts):
		return false
	case !r.is(passed), c.Kind != check.CI && !inCI:
		return true
	case c.onDefaultBranch(repo) && len(policy.CIOnlyStages) > 0:
		// If this job skipped on any other pass, no stage would ever have its evidence.
		return r.is(onDefaultBranch)
	case r.is(byCI):
		return true
	case c.Kind == check.CI && r.namesAJob():
		return false // a token's holder can name any job
	case name == "":
		return !policy.CIOnly && len(policy.CIOnlyChecks) == 0
	}
	return !policy.CIOnlyFor(name)
}

func (c Caller) onDefaultBranch(repo Repository) bool {
	return c.Job.Branch != "" && c.Job.Branch == repo.DefaultBranch
}
