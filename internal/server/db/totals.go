package db

import (
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// Totals adds up runs and skips.
type Totals struct {
	Passes, Failures, RunMS int64
	Skips, SavedMS          int64
	// WouldSkips are the runs made in place of a skip, in shadow mode or as CI's
	// re-runs. They took WouldSaveMS, and WrongSkips of them failed.
	WouldSkips, WouldSaveMS, WrongSkips int64
	// Contradicted counts the passes that any later run contradicted.
	Contradicted int64
	// Flakes are the failures on code that also passed. They took WastedMS.
	Flakes, WastedMS int64
}

// These list the columns of Totals in the order of its counters.
const (
	totalColumns = `passes, failures, run_ms, skips, saved_ms, would_skips, would_save_ms, wrong_skips, contradicted, flakes, wasted_ms`
	totalSums    = `sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips), sum(would_save_ms),
		sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms)`
	totalMarks   = `$4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14`
	totalUpdates = `passes = a.passes + $4, failures = a.failures + $5, run_ms = a.run_ms + $6, skips = a.skips + $7, saved_ms = a.saved_ms + $8,
		would_skips = a.would_skips + $9, would_save_ms = a.would_save_ms + $10, wrong_skips = a.wrong_skips + $11,
		contradicted = a.contradicted + $12, flakes = a.flakes + $13, wasted_ms = a.wasted_ms + $14`
)

func (s *Totals) counters() []*int64 {
	return []*int64{
		&s.Passes, &s.Failures, &s.RunMS, &s.Skips, &s.SavedMS, &s.WouldSkips, &s.WouldSaveMS, &s.WrongSkips, &s.Contradicted, &s.Flakes, &s.WastedMS,
	}
}

// after returns the given columns, and then the counters.
func (s *Totals) after(columns ...any) []any {
	for _, counter := range s.counters() {
		columns = append(columns, counter)
	}
	return columns
}

// Add adds other to s.
func (s *Totals) Add(other Totals) {
	more := other.counters()
	for i, counter := range s.counters() {
		*counter += *more[i]
	}
}

// Runs counts the passes and the failures.
func (s Totals) Runs() int64 { return s.Passes + s.Failures }

// Calls counts the runs and the skips.
func (s Totals) Calls() int64 { return s.Runs() + s.Skips }

// Confirmed counts the runs that passed in place of a skip.
func (s Totals) Confirmed() int64 { return s.WouldSkips - s.WrongSkips }

// InShadow reports whether every skip was run instead.
func (s Totals) InShadow() bool { return s.WouldSkips > 0 && s.Skips == 0 }

func totalsOf(r check.Result) Totals {
	totals := Totals{Passes: 1, RunMS: r.Duration.Milliseconds()}
	if r.Outcome != check.Passed {
		totals.Passes, totals.Failures = 0, 1
	}
	if r.WouldSkip != "" {
		totals.WouldSkips, totals.WouldSaveMS, totals.WrongSkips = 1, totals.RunMS, totals.Failures
	}
	return totals
}

// Day counts UTC days since 1970.
type Day int64

const daySeconds = 24 * 60 * 60

func day(at time.Time) Day { return Day(at.Unix() / daySeconds) }

// Start returns the day's first moment.
func (d Day) Start() time.Time { return time.Unix(int64(d)*daySeconds, 0).UTC() }

// Today returns the day by the database's clock.
func (d *DB) Today() Day { return day(d.Now()) }

func (t *tx) tally(repoID int64, at time.Time, name string, kind check.RunnerKind, add Totals) {
	args := add.after(repoID, int64(day(at)), kind)
	t.exec(`INSERT INTO repository_activity AS a (repo_id, day, kind, `+totalColumns+`) VALUES ($1, $2, $3, `+totalMarks+`)
		ON CONFLICT (repo_id, day, kind) DO UPDATE SET `+totalUpdates, args...)
	t.exec(`INSERT INTO activity AS a (repo_id, day, kind, `+totalColumns+`, name) VALUES ($1, $2, $3, `+totalMarks+`, $15)
		ON CONFLICT (repo_id, day, name, kind) DO UPDATE SET `+totalUpdates, append(args, name)...)
}

// DayTotals is what one kind of runner did on one day.
type DayTotals struct {
	Day  Day
	Kind check.RunnerKind
	Totals
}

const inOrg = `repo_id IN (SELECT id FROM repositories WHERE org_id = $1)`

func (d *DB) days(ctx context.Context, from string, args ...any) ([]DayTotals, error) {
	return all(d.read(ctx), func(s *DayTotals) []any { return s.after((*int64)(&s.Day), (*string)(&s.Kind)) },
		`SELECT day, kind, `+totalSums+` FROM `+from+` AND day >= $2 GROUP BY day, kind`, args...)
}

// OrgDays returns an organization's days, from since on.
func (d *DB) OrgDays(ctx context.Context, m Member, since Day) ([]DayTotals, error) {
	return d.days(ctx, `repository_activity WHERE `+inOrg, m.OrgID, int64(since))
}

// RepositoryDays returns a repository's days, from since on.
func (d *DB) RepositoryDays(ctx context.Context, repo Repository, since Day) ([]DayTotals, error) {
	return d.days(ctx, `repository_activity WHERE repo_id = $1`, repo.ID, int64(since))
}

// CheckDays returns a check's days, from since on.
func (d *DB) CheckDays(ctx context.Context, repo Repository, name string, since Day) ([]DayTotals, error) {
	return d.days(ctx, `activity WHERE repo_id = $1 AND name = $3`, repo.ID, int64(since), name)
}

// HasActivity reports whether an organization has ever recorded a result.
func (d *DB) HasActivity(ctx context.Context, m Member) (bool, error) {
	return one(d.read(ctx), column[bool], `SELECT EXISTS (SELECT 1 FROM repository_activity WHERE `+inOrg+`)`, m.OrgID)
}

// RepositoryTotals returns, by their IDs, the totals of the repositories that were used from since on.
func (d *DB) RepositoryTotals(ctx context.Context, m Member, since Day) (map[int64]Totals, error) {
	type row struct {
		id int64
		Totals
	}
	rows, err := all(d.read(ctx), func(r *row) []any { return r.after(&r.id) },
		`SELECT repo_id, `+totalSums+` FROM repository_activity WHERE `+inOrg+` AND day >= $2 GROUP BY repo_id`, m.OrgID, int64(since))
	totals := make(map[int64]Totals, len(rows))
	for _, r := range rows {
		totals[r.id] = r.Totals
	}
	return totals, err
}

// CheckTotals is what one check did.
type CheckTotals struct {
	Name string
	Totals
}

// Checks returns the checks that were used from since on, with those that saved the most first.
func (d *DB) Checks(ctx context.Context, repo Repository, since Day) ([]CheckTotals, error) {
	return all(d.read(ctx), func(c *CheckTotals) []any { return c.after(&c.Name) }, `SELECT name, `+totalSums+` FROM activity
		WHERE repo_id = $1 AND day >= $2 GROUP BY name ORDER BY sum(saved_ms) DESC, sum(run_ms) DESC, name`, repo.ID, int64(since))
}
