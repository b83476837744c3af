package state

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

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
	Recent  []json.RawMessage `json:"recent,omitempty"`
	api.Answer
	size int
}

// stored is a result as a lookup reads it.
type stored struct {
	id, standing, kind      string
	key, body               []byte
	passed, onDefaultBranch bool
	// reuses says that it has sources. partsWithdrawn is for a failure what the standing "withdrawn" is for a pass.
	reuses, partsWithdrawn bool
}

const selectStored = `SELECT uid, standing, kind, check_key, passed, on_default_branch, reuses_parts, parts_withdrawn,
	CASE WHEN standing = 'counts' THEN body ELSE '' END FROM results WHERE repo_id = $1 AND `

func storedFields(r *stored) []any {
	return []any{&r.id, &r.standing, &r.kind, &r.key, &r.passed, &r.onDefaultBranch, &r.reuses, &r.partsWithdrawn, &r.body}
}

// Lookup returns what a caller may know of some keys.
func (d *DB) Lookup(ctx context.Context, c Caller, lookup api.Lookup) (Answer, error) {
	answer := Answer{Results: []json.RawMessage{}}
	if len(lookup.Keys) > api.MaxKeys || len(lookup.Sources) > api.MaxSources {
		return answer, api.Refuse(api.TooLarge, "one lookup takes up to %d keys and %d sources", api.MaxKeys, api.MaxSources)
	}
	repo, err := d.RepositoryOf(ctx, c, lookup.Repository)
	if err != nil || repo.ID == 0 {
		return answer, err
	}
	answer.Policy = repo.Policy
	answer.NoCI = repo.CIIssuer == ""
	a := asking{d.sql.Read(ctx), c, repo, lookup, &answer}
	slices.SortFunc(lookup.Keys, func(a, b check.Key) int { return bytes.Compare(a[:], b[:]) })
	for keys := range slices.Chunk(slices.Compact(lookup.Keys), keysPerQuery) {
		if err := a.addHistories(keys); err != nil {
			return answer, err
		}
	}
	if err := a.addWithdrawnSources(); err != nil {
		return answer, err
	}
	if err := a.addRecent(); err != nil {
		return answer, err
	}
	if lookup.Savings && c.UserID != 0 {
		answer.Savings, err = a.savings(d.Now().AddDate(0, 0, -api.SavingsDays))
	}
	return answer, err
}

func (a asking) savings(since time.Time) (*api.Savings, error) {
	savings, err := db.One(a, func(s *api.Savings) []any { return []any{&s.Skips, &s.SavedMS, &s.SkipsInCI} },
		`SELECT count(*), CAST(coalesce(sum(s.saved_ms), 0) AS BIGINT), count(*) FILTER (WHERE s.kind = 'ci')
		FROM results r JOIN skips s ON s.repo_id = r.repo_id AND s.pass_uid = r.uid
		WHERE r.repo_id = $1 AND r.user_id = $2 AND r.passed AND r.received_at > $3 AND coalesce(s.user_id, 0) <> $2`,
		a.repo.ID, a.caller.UserID, since.UnixMilli())
	return &savings, err
}

// asking is one lookup, and its answer so far.
type asking struct {
	db.Querier
	caller Caller
	repo   Repository
	lookup api.Lookup
	answer *Answer
}

// addHistories adds the results of each key, in the order of their arrival.
func (a asking) addHistories(keys []check.Key) error {
	args := []any{a.repo.ID}
	for _, key := range keys {
		args = append(args, key[:])
	}
	found, err := db.All(a, storedFields,
		selectStored+`check_key IN (`+db.Marks(2, len(keys))+`) AND NOT superseded ORDER BY check_key, id`, args...)
	if err != nil {
		return err
	}
	for _, r := range found {
		a.answer.size += len(r.id) + len(r.body)
		if a.answer.size > maxAnswer {
			return api.Refuse(api.TooLarge, "the results of these keys take over %d MiB", maxAnswer>>20).Advise("Ask for fewer at once")
		}
		sources, whole, err := a.sourcesOf(r)
		if err != nil {
			return err
		}
		// A pass is worth no more than the least of the results whose parts it reused.
		name := a.lookup.Names[check.Key(r.key)]
		usable := a.caller.mayUse(r, a.repo, name, a.lookup.InCI)
		for _, source := range sources {
			usable = usable && a.mayReuse(source, name)
			r.onDefaultBranch = r.onDefaultBranch && source.onDefaultBranch
		}
		if !usable {
			a.answer.Withdrawn = append(a.answer.Withdrawn, r.id)
		}
		if !usable || !whole {
			continue
		}
		a.answer.Results = append(a.answer.Results, r.body)
		if r.passed && r.onDefaultBranch {
			a.answer.OnDefaultBranch = append(a.answer.OnDefaultBranch, r.id)
		}
	}
	return nil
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
