package state

import (
	"context"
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

// Source says which code a run or a skip was on, and in which run of CI.
type Source struct {
	Commit, RunURL string
	// Uncommitted says that the files differed from Commit's. Matched is then the first commit that skipped on the pass.
	Uncommitted bool
	Matched     string
}

// Entry is a stored result, with what only the pages show.
type Entry struct {
	check.Result
	// Seq is its position in the order of arrival.
	Seq        int64
	Standing   Standing
	ReceivedAt time.Time
	Command    string
	Source
	// Flaky marks a failure on code that also passed.
	Flaky bool
	// Contradicts is the ID of the earlier pass that a failure calls into doubt.
	Contradicts string

	onDefaultBranch bool
}

const (
	entryColumns = `x.body, x.id, x.standing, x.received_at, x.command, x.commit_id, x.run_url,
		x.flaky, x.contradicts, x.on_default_branch, x.uncommitted, x.matched_commit`
	selectEntries = `SELECT ` + entryColumns + ` FROM results x `
)

func entryFields(e *Entry) []any {
	return []any{
		db.JSON(&e.Result), &e.Seq, (*string)(&e.Standing), db.Millis(&e.ReceivedAt), &e.Command, &e.Commit, &e.RunURL,
		&e.Flaky, &e.Contradicts, &e.onDefaultBranch, &e.Uncommitted, &e.Matched,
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
	Seq     int64
	At      time.Time
	By      check.Runner
	SavedMS int64
	Source
	Pass Reference
}

const selectSkips = `SELECT ` + referenceColumns + `, x.id, x.skipped_at, x.kind, x.runner, x.saved_ms, x.commit_id, x.run_url,
		x.uncommitted
	FROM skips x LEFT JOIN results p ON p.repo_id = x.repo_id AND p.uid = x.pass_uid `

func skipFields(s *Skip) []any {
	return append(s.Pass.fields(), &s.Seq, db.Millis(&s.At), (*string)(&s.By.Kind), &s.By.Name, &s.SavedMS, &s.Commit, &s.RunURL,
		&s.Uncommitted)
}

// Span picks the newest Limit rows whose Seq is below Before.
type Span struct {
	Before int64
	Limit  int
}

// Latest returns results of a repository.
func (d *DB) Latest(ctx context.Context, repo Repository, span Span) ([]Entry, error) {
	where := `WHERE repo_id = $1 AND id < $2 `
	if d.sql.Postgres {
		where = `WHERE repo_id >= $1 AND (repo_id, id) < ($1, $2) `
	}
	return db.All(d.sql.Read(ctx), entryFields, selectEntries+where+`ORDER BY repo_id DESC, id DESC LIMIT $3`,
		repo.ID, span.Before, span.Limit)
}

// Run is the outline of a result.
type Run struct {
	Seq, DurationMS int64
	Outcome         check.Outcome
	Standing        Standing
	At              time.Time
}

// Ending is its outcome, or "void" for a pass that doesn't count.
func (r Run) Ending() string {
	if r.Standing != Counts {
		return "void"
	}
	return string(r.Outcome)
}

// Runs returns a check's newest results.
func (d *DB) Runs(ctx context.Context, repo Repository, name string, limit int) ([]Run, error) {
	return db.All(d.sql.Read(ctx), func(r *Run) []any { return []any{&r.Seq, &r.DurationMS, &r.Outcome, &r.Standing, db.Millis(&r.At)} },
		`SELECT id, duration_ms, CASE WHEN passed THEN 'passed' ELSE 'failed' END, standing, received_at
		FROM results WHERE repo_id = $1 AND name BETWEEN $2 AND $2 ORDER BY name DESC, id DESC LIMIT $3`,
		repo.ID, name, limit)
}

// Detail is a result, and what bears on it.
type Detail struct {
	Entry
	// Tested is the pass that it contradicts, or would have skipped on.
	Tested Reference
	// SkipCount is how many skips rested on it.
	SkipCount int64
	// OtherPasses says that another pass of its key counts.
	OtherPasses bool
}

// Result returns one result of a repository.
func (d *DB) Result(ctx context.Context, repo Repository, seq int64) (Detail, error) {
	fields := func(r *Detail) []any {
		return slices.Concat(entryFields(&r.Entry), r.Tested.fields(), []any{&r.SkipCount, &r.OtherPasses})
	}
	r, err := db.One(d.sql.Read(ctx), fields, `SELECT `+entryColumns+`, `+referenceColumns+`,
			(SELECT count(*) FROM skips s WHERE s.repo_id = x.repo_id AND s.pass_uid = x.uid),
			EXISTS (SELECT 1 FROM results o WHERE o.repo_id = x.repo_id AND o.check_key = x.check_key AND NOT o.superseded
				AND o.id <> x.id AND o.passed AND o.standing = 'counts')
		FROM results x LEFT JOIN results p ON p.repo_id = x.repo_id AND p.uid = coalesce(nullif(x.would_skip, ''), x.contradicts)
		WHERE x.repo_id = $1 AND x.id = $2`, repo.ID, seq)
	return r, db.OrElse(err, api.Refuse(api.NotFound, "there is no such result, or it is older than the server keeps"))
}

// SameCode returns results with the key of r, perhaps r itself. It reads through
// the check's results, since the index by key leaves out the superseded ones.
func (d *DB) SameCode(ctx context.Context, repo Repository, r check.Result, span Span) ([]Entry, error) {
	return db.All(d.sql.Read(ctx), entryFields, selectEntries+`WHERE repo_id = $1 AND name = $2 AND check_key = $3 AND id + 0 < $4
		ORDER BY id + 0 DESC LIMIT $5`, repo.ID, r.Name, r.Key[:], span.Before, span.Limit)
}

// Sources returns the results whose parts r reused, as far as the server has them.
func (d *DB) Sources(ctx context.Context, repo Repository, r check.Result) (found []Entry, err error) {
	for _, source := range r.Sources() {
		rows, err := db.All(d.sql.Read(ctx), entryFields, selectEntries+`WHERE repo_id = $1 AND uid = $2`, repo.ID, source.ID)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// SkipsOn returns skips that rested on a pass.
func (d *DB) SkipsOn(ctx context.Context, repo Repository, pass check.Result, span Span) ([]Skip, error) {
	return db.All(d.sql.Read(ctx), skipFields,
		selectSkips+`WHERE x.repo_id = $1 AND x.pass_uid = $2 AND x.id < $3 ORDER BY x.id DESC LIMIT $4`,
		repo.ID, pass.ID, span.Before, span.Limit)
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
