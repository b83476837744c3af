package db

import (
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/api"
	"github.com/hushrun/hushrun/internal/check"
)

// Entry is a stored result, with what only the pages show.
type Entry struct {
	check.Result
	// Seq is its position in the order of arrival.
	Seq                     int64
	Standing                Standing
	ReceivedAt              time.Time
	Command, Commit, RunURL string
}

// History returns a page of a repository's results, newest first, with Seq below before.
func (d *DB) History(ctx context.Context, repo Repository, before int64) ([]Entry, error) {
	return all(d.read(ctx), func(e *Entry) []any {
		return []any{jsonColumn[check.Result]{&e.Result}, &e.Seq, &e.Standing, millis{&e.ReceivedAt}, &e.Command, &e.Commit, &e.RunURL}
	}, `SELECT body, id, standing, received_at, command, commit_id, run_url FROM results
		WHERE repo_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, repo.ID, before, PageSize)
}

// withdraw stops an organization's passes from counting, where condition holds
// with value as $2. Failures stay: taking one away could uncover an older pass.
func (t *tx) withdraw(orgID int64, condition string, value int64) int64 {
	return t.exec(`UPDATE results SET standing = 'withdrawn' WHERE passed AND standing = 'counts' AND `+condition+`
		AND (SELECT org_id FROM repositories r WHERE r.id = repo_id) = $1`, orgID, value)
}

// Withdraw stops one pass from counting.
func (d *DB) Withdraw(ctx context.Context, m Member, seq int64) error {
	return d.administer(ctx, m, func(t *tx) error {
		if t.withdraw(m.OrgID, `id = $2`, seq) == 0 {
			return api.Refuse(api.NotFound, "there is no such pass, or it no longer counts")
		}
		detail, err := one(t, column[string], `SELECT x.name || ' in ' || r.name || ', result ' || x.uid
			FROM results x JOIN repositories r ON r.id = x.repo_id WHERE x.id = $1`, seq)
		t.audit(m, "result.withdraw", "%s", detail)
		return err
	})
}

// Totals adds up runs and skips.
type Totals struct {
	Passes, Failures, RunMS int64
	Skips, SavedMS          int64
	// WouldSkips and WouldSaveMS are the runs that shadow mode kept from skipping.
	WouldSkips, WouldSaveMS int64
}

func totalsOf(r check.Result) Totals {
	totals := Totals{Passes: 1, RunMS: r.Duration.Milliseconds()}
	if r.Outcome != check.Passed {
		totals.Passes, totals.Failures = 0, 1
	}
	if r.WouldSkip != "" {
		totals.WouldSkips, totals.WouldSaveMS = 1, totals.RunMS
	}
	return totals
}

func day(at time.Time) int64 { return at.Unix() / (24 * 60 * 60) }

func (t *tx) tally(repoID int64, at time.Time, name string, kind check.RunnerKind, add Totals) {
	t.exec(`INSERT INTO activity AS a (repo_id, day, name, kind, passes, failures, run_ms, skips, saved_ms, would_skips, would_save_ms)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (repo_id, day, name, kind) DO UPDATE SET
		passes = a.passes + $5, failures = a.failures + $6, run_ms = a.run_ms + $7, skips = a.skips + $8,
		saved_ms = a.saved_ms + $9, would_skips = a.would_skips + $10, would_save_ms = a.would_save_ms + $11`,
		repoID, day(at), name, kind, add.Passes, add.Failures, add.RunMS, add.Skips, add.SavedMS, add.WouldSkips, add.WouldSaveMS)
}

// Totals adds up a repository's last days, today included.
func (d *DB) Totals(ctx context.Context, repo Repository, days int64) (Totals, error) {
	return one(d.read(ctx), func(s *Totals) []any {
		return []any{&s.Passes, &s.Failures, &s.RunMS, &s.Skips, &s.SavedMS, &s.WouldSkips, &s.WouldSaveMS}
	}, `SELECT coalesce(sum(passes), 0), coalesce(sum(failures), 0), coalesce(sum(run_ms), 0), coalesce(sum(skips), 0),
			coalesce(sum(saved_ms), 0), coalesce(sum(would_skips), 0), coalesce(sum(would_save_ms), 0)
		FROM activity WHERE repo_id = $1 AND day > $2`, repo.ID, day(d.Now())-days)
}
