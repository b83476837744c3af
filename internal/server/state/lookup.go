package state

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// keysPerQuery bounds one query, and with it the number of different statements.
const keysPerQuery = 32

// maxAnswer bounds the results of one lookup, in bytes.
const maxAnswer = 32 << 20

// Answer is an api.Answer whose results are the JSON that they were stored as.
type Answer struct {
	Results []json.RawMessage `json:"results"`
	api.Answer
}

// stored is a result as a lookup reads it.
type stored struct {
	id, standing, kind      string
	key, body               []byte
	passed, onDefaultBranch bool
}

// Lookup returns what a caller may know of some keys.
func (d *DB) Lookup(ctx context.Context, c Caller, lookup api.Lookup) (Answer, error) {
	answer := Answer{Results: []json.RawMessage{}}
	if len(lookup.Keys) > api.MaxKeys {
		return answer, api.Refuse(api.TooLarge, "one lookup takes up to %d keys", api.MaxKeys)
	}
	repo, err := d.RepositoryOf(ctx, c, lookup.Repository)
	if err != nil || repo.ID == 0 {
		return answer, err
	}
	answer.Policy = repo.Policy
	answer.NoCI = repo.CIIssuer == ""
	slices.SortFunc(lookup.Keys, func(a, b check.Key) int { return bytes.Compare(a[:], b[:]) })
	size := 0
	for keys := range slices.Chunk(slices.Compact(lookup.Keys), keysPerQuery) {
		found, err := readStored(d.sql.Read(ctx), repo, keys)
		if err != nil {
			return answer, err
		}
		for _, r := range found {
			size += len(r.id) + len(r.body)
			if size > maxAnswer {
				return answer, api.Refuse(api.TooLarge, "the results of these keys take over %d MiB", maxAnswer>>20).Advise("Ask for fewer at once")
			}
			if !c.mayUse(r, repo, lookup.Names[check.Key(r.key)], lookup.InCI) {
				answer.Withdrawn = append(answer.Withdrawn, r.id)
				continue
			}
			answer.Results = append(answer.Results, r.body)
			if r.passed && r.onDefaultBranch {
				answer.OnDefaultBranch = append(answer.OnDefaultBranch, r.id)
			}
		}
	}
	return answer, nil
}

// readStored returns the results of each key, in the order of their arrival.
func readStored(q db.Querier, repo Repository, keys []check.Key) ([]stored, error) {
	args := []any{repo.ID}
	for _, key := range keys {
		args = append(args, key[:])
	}
	fields := func(r *stored) []any {
		return []any{&r.id, &r.standing, &r.kind, &r.key, &r.passed, &r.onDefaultBranch, &r.body}
	}
	return db.All(q, fields, `SELECT uid, standing, kind, check_key, passed, on_default_branch,
			CASE WHEN standing = 'counts' THEN body ELSE '' END
		FROM results WHERE repo_id = $1 AND check_key IN (`+db.Marks(2, len(keys))+`) AND NOT superseded ORDER BY check_key, id`, args...)
}

// namesAJob is also true of a result that can't be read.
func (r stored) namesAJob() bool {
	var result struct{ Place check.Place }
	return json.Unmarshal(r.body, &result) != nil || result.Place.InCI()
}

// mayUse applies the repository's policy to one result. name is the check that
// the caller asked about, if it said.
func (c Caller) mayUse(r stored, repo Repository, name string, inCI bool) bool {
	policy := repo.Policy
	switch {
	case r.standing != string(Counts):
		return false
	case !r.passed, c.Kind != check.CI && !inCI:
		return true
	case c.onDefaultBranch(repo) && len(policy.CIOnlyStages) > 0:
		// If this job skipped on any other pass, no stage would ever have its evidence.
		return r.onDefaultBranch
	case r.kind == string(check.CI):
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
