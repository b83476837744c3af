package db

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/api"
	"github.com/hushrun/hushrun/internal/check"
)

const (
	// recent is how many of a key's newest passes, and of its newest failures,
	// a lookup returns besides each place's newest.
	recent = 32
	// keysPerQuery keeps the number of different statements at two.
	keysPerQuery = 32
)

// Standing says whether a stored result counts.
type Standing string

// The standings. Only a pass can have another than Counts.
const (
	Counts    Standing = "counts"
	Withdrawn Standing = "withdrawn"
	Overtaken Standing = "overtaken" // it came late, after a failure that its run didn't know of
)

// stored is a row of results. Until decode is called, its Result has only an ID, a key and an outcome.
type stored struct {
	check.Result
	body            []byte
	standing        Standing
	byCI            bool
	onDefaultBranch bool
}

func decode(history []stored) error {
	for i := range history {
		if err := json.Unmarshal(history[i].body, &history[i].Result); err != nil {
			return err
		}
	}
	return nil
}

// Answer is an api.Answer whose results are the JSON that they were stored as.
type Answer struct {
	Results []json.RawMessage `json:"results"`
	api.Answer
}

// Lookup returns what a caller may know of some keys.
func (d *DB) Lookup(ctx context.Context, c Caller, lookup api.Lookup) (Answer, error) {
	answer := Answer{Results: []json.RawMessage{}}
	if len(lookup.Keys) > api.MaxKeys {
		return answer, api.Refuse(api.TooLarge, "one lookup takes up to %d keys", api.MaxKeys)
	}
	q := d.read(ctx)
	repo, err := c.repository(lookup.Repository, func(key repositoryKey) (Repository, error) {
		return d.repositories.get(c.epoch, key, func() (Repository, error) { return key.read(q) })
	})
	if err != nil || repo.ID == 0 {
		return answer, err
	}
	answer.Policy = repo.Policy
	histories, err := histories(q, repo.ID, lookup.Keys)
	for _, key := range lookup.Keys {
		history := histories[key]
		delete(histories, key)                           // a key may be asked for twice
		if c.Kind == check.CI || len(history) > recent { // only then do places matter
			if err := decode(history); err != nil {
				return answer, err
			}
		}
		for i, r := range history {
			if r.standing == Counts && !c.mayUse(r, repo, lookup.Names[key], lookup.InCI) {
				history[i].standing = Withdrawn
			}
			if history[i].standing != Counts {
				answer.Withdrawn = append(answer.Withdrawn, r.ID)
			}
		}
		for _, r := range deciding(history) {
			answer.Results = append(answer.Results, r.body)
			if r.onDefaultBranch && r.Outcome == check.Passed {
				answer.OnDefaultBranch = append(answer.OnDefaultBranch, r.ID)
			}
		}
	}
	return answer, err
}

func (k repositoryKey) read(q querier) (Repository, error) {
	if k.id != 0 {
		return repositoryByID(q, k.orgID, k.id)
	}
	return one(q, repositoryFields, selectRepositories+`AND name = $2`, k.orgID, k.name)
}

func (t *tx) readRepository(key repositoryKey) (Repository, error) { return key.read(t) }

// repository finds the repository that a request is for. It is the zero
// Repository if nothing was ever recorded under that name.
func (c Caller) repository(name string, read func(repositoryKey) (Repository, error)) (Repository, error) {
	if c.Kind == check.CI {
		return read(repositoryKey{orgID: c.OrgID, id: c.RepoID})
	}
	name, err := repositoryName(name)
	if err != nil {
		return Repository{}, err
	}
	repo, err := read(repositoryKey{orgID: c.OrgID, name: name})
	if err = orElse(err, nil); err == nil && c.RepoID != 0 && repo.ID != c.RepoID {
		return Repository{}, api.Refuse(api.Forbidden, "the token isn't for %s", name).Advise("%s", renewal(c.Kind))
	}
	return repo, err
}

// mayUse applies the repository's policy to one result. name is the check that
// the caller asked about, if it said.
func (c Caller) mayUse(r stored, repo Repository, name string, inCI bool) bool {
	policy := repo.Policy
	switch {
	case r.Outcome != check.Passed, c.Kind != check.CI && !inCI:
		return true
	case c.onDefaultBranch(repo) && len(policy.CIOnlyStages) > 0:
		// If this job skipped on any other pass, no stage would ever have its evidence.
		return r.onDefaultBranch
	case r.byCI:
		return true
	case c.Kind == check.CI && r.Place.InCI():
		return false // a token's holder can name any job
	case name == "":
		return !policy.CIOnly && len(policy.CIOnlyChecks) == 0
	}
	return !policy.CIOnlyFor(name)
}

func (c Caller) onDefaultBranch(repo Repository) bool {
	return c.Job.Branch != "" && c.Job.Branch == repo.DefaultBranch
}

// histories returns each key's results in the order of their arrival.
func histories(q querier, repoID int64, keys []check.Key) (map[check.Key][]stored, error) {
	found := make(map[check.Key][]stored, len(keys))
	for chunk := range slices.Chunk(keys, keysPerQuery) {
		size := keysPerQuery
		if len(chunk) == 1 {
			size = 1
		}
		args, marks := []any{repoID}, make([]string, size)
		for i := range size {
			args, marks[i] = append(args, chunk[i%len(chunk)][:]), "$"+strconv.Itoa(i+2)
		}
		rows, err := all(q, func(r *stored) []any {
			return []any{keyColumn{&r.Key}, &r.ID, (*string)(&r.Outcome), &r.body, (*string)(&r.standing), &r.byCI, &r.onDefaultBranch}
		}, `SELECT check_key, uid, CASE WHEN passed THEN 'passed' ELSE 'failed' END, body, standing, kind = 'ci', on_default_branch FROM results
			WHERE repo_id = $1 AND check_key IN (`+strings.Join(marks, ", ")+`) ORDER BY check_key, id`, args...)
		if err != nil {
			return nil, err
		}
		for _, key := range chunk {
			delete(found, key) // an earlier chunk may have had it too
		}
		for _, r := range rows {
			found[r.Key] = append(found[r.Key], r)
		}
	}
	return found, nil
}

// keyColumn scans a key.
type keyColumn struct{ key *check.Key }

func (c keyColumn) Scan(value any) error {
	if bytes, ok := value.([]byte); !ok || copy(c.key[:], bytes) != len(c.key) {
		return errors.New("a stored key is damaged")
	}
	return nil
}

// deciding leaves out what doesn't count, and old results that a newer one of
// the same outcome and origin speaks for, so that an answer stays small however
// often a check ran.
func deciding(history []stored) []stored {
	type origin struct {
		place                 check.Place
		setup                 string
		outcome               check.Outcome
		byCI, onDefaultBranch bool
	}
	history = slices.DeleteFunc(history, func(r stored) bool { return r.standing != Counts })
	if len(history) <= recent {
		return history
	}
	var kept []stored
	seen, count := map[origin]bool{}, map[check.Outcome]int{}
	for _, r := range slices.Backward(history) {
		from := origin{r.Place, r.Setup, r.Outcome, r.byCI, r.onDefaultBranch}
		if count[r.Outcome] < recent || !seen[from] {
			kept, seen[from] = append(kept, r), true
			count[r.Outcome]++
		}
	}
	slices.Reverse(kept)
	return kept
}
