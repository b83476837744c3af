package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
)

// Totals adds up runs and skips.
type Totals struct {
	Passes, Failures, RunMS int64
	// SavedMS is the time of the skips, and of the parts that runs reused.
	Skips, SavedMS int64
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
	totalUpdates = `passes = a.passes + $1, failures = a.failures + $2, run_ms = a.run_ms + $3, skips = a.skips + $4,
		saved_ms = a.saved_ms + $5, would_skips = a.would_skips + $6, would_save_ms = a.would_save_ms + $7,
		wrong_skips = a.wrong_skips + $8, contradicted = a.contradicted + $9, flakes = a.flakes + $10, wasted_ms = a.wasted_ms + $11`
)

func (s *Totals) counters() []*int64 {
	return []*int64{
		&s.Passes, &s.Failures, &s.RunMS, &s.Skips, &s.SavedMS, &s.WouldSkips, &s.WouldSaveMS, &s.WrongSkips, &s.Contradicted, &s.Flakes,
		&s.WastedMS,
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
func (s Totals) InShadow() bool { return s.WouldSkips > 0 && s.Skips == 0 && s.SavedMS == 0 }

func totalsOf(r check.Result) Totals {
	totals := Totals{RunMS: r.Duration.Milliseconds()}
	if r.Outcome == check.Passed {
		totals.Passes = 1
	} else {
		totals.Failures = 1
	}
	if r.WouldSkip != "" {
		totals.WouldSkips = 1
		totals.WouldSaveMS = totals.RunMS
		totals.WrongSkips = totals.Failures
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

func (d Day) week() int64 { return int64(d) / 7 }

// firstWholeWeek returns the first week that starts on d or later.
func (d Day) firstWholeWeek() int64 { return (d + 6).week() }

// tally adds to the totals of r's check, its repository and its organization.
func (t *tx) tally(repo Repository, at time.Time, r check.Result, add Totals) {
	into := func(add Totals, table, key string, values ...any) {
		args := append(add.after(), values...)
		t.Exec(`INSERT INTO `+table+` AS a (`+totalColumns+`, `+key+`) VALUES (`+db.Marks(1, len(args))+`)
			ON CONFLICT (`+key+`) DO UPDATE SET `+totalUpdates, args...)
	}
	on := day(at)
	into(add, "activity", "repo_id, day, name, kind", repo.ID, int64(on), r.Name, r.By.Kind)
	into(add, "check_weeks", "repo_id, week, name", repo.ID, on.week(), r.Name)
	once := add.besideOuterRun(r.Nesting)
	into(once, "org_activity", "org_id, day, kind", repo.orgID, int64(on), r.By.Kind)
	into(once, "repository_activity", "repo_id, day, kind", repo.ID, int64(on), r.By.Kind)
	into(once, "repository_weeks", "repo_id, week", repo.ID, on.week())
}

// besideOuterRun leaves out the time of a nested run that the run around it counts too.
func (s Totals) besideOuterRun(nesting check.Nesting) Totals {
	if nesting != "" {
		s.RunMS = 0
		s.WastedMS = 0
	}
	if nesting == check.NestedInRetest {
		s.WouldSaveMS = 0
	}
	return s
}

// countRun adds a new result to the totals.
func (t *tx) countRun(repo Repository, c Caller, r check.Result) {
	t.tally(repo, t.now, r, totalsOf(r))
	if r.Parts != nil && r.Parts.Saved > 0 {
		t.countSaving(repo, c, r.By, r.Name, t.now, Totals{SavedMS: min(r.Parts.Saved, maxDuration).Milliseconds()})
	}
}

// DayTotals is what one kind of runner did on one day.
type DayTotals struct {
	Day  Day
	Kind check.RunnerKind
	Totals
}

const inOrg = `repo_id IN (SELECT id FROM repositories WHERE org_id = $1)`

func (d *DB) days(ctx context.Context, from string, args ...any) ([]DayTotals, error) {
	return db.All(d.sql.Read(ctx), func(s *DayTotals) []any { return s.after((*int64)(&s.Day), (*string)(&s.Kind)) },
		`SELECT day, kind, `+totalSums+` FROM `+from+` AND day >= $2 GROUP BY day, kind`, args...)
}

// OrgDays returns an organization's days, from since on.
func (d *DB) OrgDays(ctx context.Context, m Member, since Day) ([]DayTotals, error) {
	return d.days(ctx, `org_activity WHERE org_id = $1`, m.OrgID, int64(since))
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
	return db.One(d.sql.Read(ctx), db.Column[bool], `SELECT EXISTS (SELECT 1 FROM org_activity WHERE org_id = $1)`, m.OrgID)
}

// sumBy adds up from since on, for each value of a column, the rows that meet a
// condition on id as $1. It reads days only until the first whole week.
func sumBy[K comparable](q db.Querier, column, days, weeks, condition string, id int64, since Day) (map[K]Totals, error) {
	type row struct {
		key K
		Totals
	}
	sum := func(table, period string, args ...any) ([]row, error) {
		return db.All(q, func(r *row) []any { return r.after(&r.key) },
			`SELECT `+column+`, `+totalSums+` FROM `+table+` WHERE `+condition+` AND `+period+` GROUP BY `+column, args...)
	}
	week := since.firstWholeWeek()
	early, earlyErr := sum(days, `day >= $2 AND day < $3`, id, int64(since), 7*week)
	late, err := sum(weeks, `week >= $2`, id, week)
	totals := make(map[K]Totals, len(late))
	for _, r := range append(late, early...) {
		r.Add(totals[r.key])
		totals[r.key] = r.Totals
	}
	return totals, errors.Join(earlyErr, err)
}

// RepositoryTotals returns, by their IDs, the totals of the repositories that were used from since on.
func (d *DB) RepositoryTotals(ctx context.Context, m Member, since Day) (map[int64]Totals, error) {
	return sumBy[int64](d.sql.Read(ctx), "repo_id", "repository_activity", "repository_weeks", inOrg, m.OrgID, since)
}

// CheckTotals is what one check did.
type CheckTotals struct {
	Name string
	Totals
}

// Checks returns the checks that were used from since on, with those that saved the most first.
func (d *DB) Checks(ctx context.Context, repo Repository, since Day) ([]CheckTotals, error) {
	// "|| ''" keeps SQLite off the index by name, which holds every day that there has been.
	totals, err := sumBy[string](d.sql.Read(ctx), "name || ''", "activity", "check_weeks", `repo_id = $1`, repo.ID, since)
	checks := make([]CheckTotals, 0, len(totals))
	for name, sum := range totals {
		checks = append(checks, CheckTotals{name, sum})
	}
	slices.SortFunc(checks, func(a, b CheckTotals) int {
		return cmp.Or(cmp.Compare(b.SavedMS, a.SavedMS), cmp.Compare(b.RunMS, a.RunMS), cmp.Compare(a.Name, b.Name))
	})
	return checks, err
}
