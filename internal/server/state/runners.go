package state

import (
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
)

// countSaving adds a skip, or a run's reused parts, to the totals of the check and of whoever was spared the time.
func (t *tx) countSaving(repo Repository, c Caller, by check.Runner, name string, at time.Time, add Totals) {
	t.tally(repo, at, check.Result{Name: name, By: by}, add)
	t.Exec(`INSERT INTO runner_activity AS a (skips, saved_ms, repo_id, day, kind, user_id, name) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (repo_id, day, kind, user_id, name) DO UPDATE SET skips = a.skips + $1, saved_ms = a.saved_ms + $2`,
		add.Skips, add.SavedMS, repo.ID, int64(day(at)), by.Kind, c.UserID, by.Name)
	t.addToRunnerWeeks(`VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		repo.orgID, day(at).week(), by.Kind, c.UserID, by.Name, add.Skips, add.SavedMS)
}

func (t *tx) addToRunnerWeeks(rows string, args ...any) {
	t.Exec(`INSERT INTO runner_weeks AS w (org_id, week, kind, user_id, name, skips, saved_ms) `+rows+`
		ON CONFLICT (org_id, week, kind, user_id, name)
		DO UPDATE SET skips = w.skips + excluded.skips, saved_ms = w.saved_ms + excluded.saved_ms`, args...)
}

// uncountSavings takes what was saved in a repository out of its organization's weeks.
func (t *tx) uncountSavings(repo Repository) {
	t.addToRunnerWeeks(`SELECT CAST($1 AS BIGINT), day / 7, kind, user_id, name, -sum(skips), -sum(saved_ms)
		FROM runner_activity WHERE repo_id = $2 GROUP BY 2, 3, 4, 5`, repo.orgID, repo.ID)
	t.Exec(`DELETE FROM runner_weeks WHERE org_id = $1 AND skips = 0 AND saved_ms = 0`, repo.orgID)
}

// RunnerTotals is the time that one person, agent or CI was spared.
type RunnerTotals struct {
	By check.Runner
	// Email is the person's, or that of the agent's owner.
	Email          string
	Skips, SavedMS int64
}

// Runners lists everyone who saved time from since on, with those who saved the most first.
func (d *DB) Runners(ctx context.Context, m Member, since Day) ([]RunnerTotals, error) {
	fields := func(r *RunnerTotals) []any { return []any{&r.By.Kind, &r.By.Name, &r.Email, &r.Skips, &r.SavedMS} }
	week := since.firstWholeWeek()
	return db.All(d.sql.Read(ctx), fields, `SELECT a.kind, a.name, coalesce(u.email, ''), a.skips, a.saved_ms
		FROM (SELECT kind, user_id, name, sum(skips) AS skips, sum(saved_ms) AS saved_ms
			FROM (SELECT kind, user_id, name, skips, saved_ms FROM runner_activity WHERE `+inOrg+` AND day >= $2 AND day < $3
				UNION ALL SELECT kind, user_id, name, skips, saved_ms FROM runner_weeks WHERE org_id = $1 AND week >= $4) periods
			GROUP BY kind, user_id, name) a
		LEFT JOIN users u ON u.id = a.user_id ORDER BY a.saved_ms DESC, a.name, a.user_id, a.kind`, m.OrgID, int64(since), 7*week, week)
}
