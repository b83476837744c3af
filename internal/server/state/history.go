package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// The lists here are newest first. Several name a value as a range and sort by
// it too. Given an equality, PostgreSQL would walk the whole table backwards by
// id, hoping to meet the rows soon, which is slow for a repository gone quiet.

// Entry is a stored result, with what only the pages show.
type Entry struct {
	check.Result
	// Seq is its position in the order of arrival.
	Seq                     int64
	Standing                Standing
	ReceivedAt              time.Time
	Command, Commit, RunURL string
	// Flaky marks a failure on code that also passed.
	Flaky bool
	// Contradicts is the ID of the earlier pass that a failure calls into doubt.
	Contradicts string

	onDefaultBranch bool
}

const (
	entryColumns = `x.body, x.id, x.standing, x.received_at, x.command, x.commit_id, x.run_url,
		x.flaky, x.contradicts, x.on_default_branch`
	selectEntries = `SELECT ` + entryColumns + ` FROM results x `
)

func entryFields(e *Entry) []any {
	return []any{
		db.JSON(&e.Result), &e.Seq, (*string)(&e.Standing), db.Millis(&e.ReceivedAt), &e.Command, &e.Commit, &e.RunURL,
		&e.Flaky, &e.Contradicts, &e.onDefaultBranch,
	}
}

// Reference is a pass that something rests on. Its Seq is 0 if the server doesn't have it.
type Reference struct {
	check.Result
	Seq int64
}

const referenceColumns = `coalesce(p.body, ''), coalesce(p.id, 0)`

func (r *Reference) fields() []any { return []any{db.JSON(&r.Result), &r.Seq} }

// Skip is a stored skip.
type Skip struct {
	Seq            int64
	At             time.Time
	By             check.Runner
	SavedMS        int64
	Commit, RunURL string
	Pass           Reference
}

const selectSkips = `SELECT ` + referenceColumns + `, x.id, x.skipped_at, x.kind, x.runner, x.saved_ms, x.commit_id, x.run_url
	FROM skips x LEFT JOIN results p ON p.repo_id = x.repo_id AND p.uid = x.pass_uid `

func skipFields(s *Skip) []any {
	return append(s.Pass.fields(), &s.Seq, db.Millis(&s.At), (*string)(&s.By.Kind), &s.By.Name, &s.SavedMS, &s.Commit, &s.RunURL)
}

// Latest returns a repository's newest results.
func (d *DB) Latest(ctx context.Context, repo Repository, limit int) ([]Entry, error) {
	return db.All(d.sql.Read(ctx), entryFields, selectEntries+`WHERE repo_id BETWEEN $1 AND $1 ORDER BY repo_id DESC, id DESC LIMIT $2`,
		repo.ID, limit)
}

// Run is the outline of a result.
type Run struct {
	Seq, DurationMS int64
	Passed          bool
	At              time.Time
}

// Runs returns a check's newest results.
func (d *DB) Runs(ctx context.Context, repo Repository, name string, limit int) ([]Run, error) {
	return db.All(d.sql.Read(ctx), func(r *Run) []any { return []any{&r.Seq, &r.DurationMS, &r.Passed, db.Millis(&r.At)} },
		`SELECT id, duration_ms, passed, received_at FROM results WHERE repo_id = $1 AND name BETWEEN $2 AND $2
		ORDER BY name DESC, id DESC LIMIT $3`,
		repo.ID, name, limit)
}

// Detail is a result, and what bears on it.
type Detail struct {
	Entry
	// SameCode is the newest results of its key, perhaps with itself.
	SameCode []Entry
	// Tested is the pass that it contradicts, or would have skipped on.
	Tested Reference
	// Skips is the newest of the SkipCount skips that rested on it.
	Skips     []Skip
	SkipCount int64
}

// Result returns one result of a repository, with lists of at most limit.
func (d *DB) Result(ctx context.Context, repo Repository, seq int64, limit int) (r Detail, err error) {
	q := d.sql.Read(ctx)
	r, err = db.One(q, func(r *Detail) []any {
		return slices.Concat(entryFields(&r.Entry), r.Tested.fields(), []any{&r.SkipCount})
	},
		`SELECT `+entryColumns+`, `+referenceColumns+`, (SELECT count(*) FROM skips s WHERE s.repo_id = x.repo_id AND s.pass_uid = x.uid)
		FROM results x LEFT JOIN results p ON p.repo_id = x.repo_id AND p.uid = coalesce(nullif(x.would_skip, ''), x.contradicts)
		WHERE x.repo_id = $1 AND x.id = $2`, repo.ID, seq)
	if err != nil {
		return r, db.OrElse(err, api.Refuse(api.NotFound, "there is no such result, or it is older than the server keeps"))
	}
	var skipsErr error
	r.SameCode, err = db.All(q, entryFields,
		selectEntries+`WHERE repo_id = $1 AND check_key = $2 AND NOT superseded ORDER BY id DESC LIMIT $3`, repo.ID, r.Key[:], limit)
	r.Skips, skipsErr = db.All(q, skipFields, selectSkips+`WHERE x.repo_id = $1 AND x.pass_uid = $2 ORDER BY x.id DESC LIMIT $3`,
		repo.ID, r.ID, limit)
	return r, errors.Join(err, skipsErr)
}

// Show picks events by what happened. The zero value picks all.
type Show string

// The values of Show.
const (
	ShowPassed  Show = "passed"
	ShowFailed  Show = "failed"
	ShowSkipped Show = "skipped"
	ShowFlaky   Show = "flaky"
)

// Filter picks events of one check. An empty By means everyone's.
type Filter struct {
	Name string
	Show Show
	By   check.RunnerKind
}

// Cursor is where a page of events starts: below these Seqs.
type Cursor struct{ Result, Skip int64 }

// Event is a result or a skip. The other is nil.
type Event struct {
	Result *Entry
	Skip   *Skip
}

// History returns a page of a check's events, and where the next starts. That is the zero Cursor if there is none.
func (d *DB) History(ctx context.Context, repo Repository, f Filter, from Cursor) (events []Event, next Cursor, err error) {
	ofResults, ofSkips := f.stretches()
	var results []Entry
	var skips []Skip
	if len(ofResults) > 0 {
		results, err = db.All(d.sql.Read(ctx), entryFields, selectEntries+d.newestOf("results", ofResults), repo.ID, f.Name, from.Result)
	}
	if len(ofSkips) > 0 && err == nil {
		skips, err = db.All(d.sql.Read(ctx), skipFields, selectSkips+d.newestOf("skips", ofSkips), repo.ID, f.Name, from.Skip)
	}
	for next = from; len(results)+len(skips) > 0; {
		switch {
		case len(events) == PageSize:
			return events, next, err
		case len(skips) == 0 || len(results) > 0 && results[0].ReceivedAt.After(skips[0].At):
			events = append(events, Event{Result: &results[0]})
			next.Result = results[0].Seq
			results = results[1:]
		default:
			events = append(events, Event{Skip: &skips[0]})
			next.Skip = skips[0].Seq
			skips = skips[1:]
		}
	}
	return events, Cursor{}, err
}

// stretches returns conditions that each pick one stretch of an index, so that
// a filter which matches little reads little. They hold none of f's own text.
func (f Filter) stretches() (results, skips []string) {
	for _, kind := range []check.RunnerKind{check.CI, check.Person, check.Agent} {
		if f.By != "" && f.By != kind {
			continue
		}
		by := "kind = '" + string(kind) + "'"
		if f.Show == "" || f.Show == ShowPassed {
			results = append(results, by+" AND passed = TRUE")
		}
		if f.Show == "" || f.Show == ShowFailed {
			results = append(results, by+" AND passed = FALSE")
		}
		if f.Show == ShowFlaky {
			results = append(results, by+" AND flaky")
		}
		if f.Show == "" || f.Show == ShowSkipped {
			skips = append(skips, by)
		}
	}
	return results, skips
}

// newestOf picks a page and one more of the rows x in any of the stretches, for the repository $1, the check $2 and Seqs below $3.
func (d *DB) newestOf(table string, stretches []string) string {
	below := `name = $2 AND id < $3` // SQLite can't seek by a pair that ends in its row's id
	if d.sql.Postgres {
		below = `name >= $2 AND (name, id) < ($2, $3)`
	}
	selects := make([]string, len(stretches))
	for i, stretch := range stretches {
		selects[i] = fmt.Sprintf(`SELECT id FROM (SELECT id FROM %s WHERE repo_id = $1 AND %s AND %s
			ORDER BY name DESC, id DESC LIMIT %d) s`,
			table, stretch, below, PageSize+1)
	}
	return fmt.Sprintf(`WHERE x.id IN (%s ORDER BY id DESC LIMIT %d) ORDER BY x.id DESC`, strings.Join(selects, " UNION ALL "), PageSize+1)
}
