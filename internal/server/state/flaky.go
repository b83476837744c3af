package state

import (
	"context"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
)

// compare marks what the new result r shows of the earlier results on the same code, and of itself.
func (t *tx) compare(repo Repository, r check.Result, earlier []Entry) error {
	opposed := slices.DeleteFunc(slices.Clone(earlier), func(e Entry) bool { return !check.Flaky([]check.Result{e.Result}, r) })
	if r.Outcome == check.Passed {
		for _, failure := range opposed {
			if !failure.Flaky {
				t.mark(repo, failure, true, "")
			}
		}
		return nil
	}
	if r.Parts != nil && len(r.Parts.Contradicted) > 0 {
		t.Exec(`UPDATE results SET contradicts_parts = TRUE WHERE repo_id = $1 AND uid = $2`, repo.ID, r.ID)
	}
	contradicts := r.WouldSkip
	if contradicts == "" && len(opposed) > 0 {
		contradicts = opposed[len(opposed)-1].ID
	}
	if contradicts != "" {
		counted, err := t.isContradicted(repo, contradicts)
		if err != nil {
			return err
		}
		if counted { // however many runs contradict a pass, it counts once
			contradicts = ""
		}
	}
	if len(opposed) > 0 || contradicts != "" {
		t.mark(repo, Entry{Result: r, ReceivedAt: t.now}, len(opposed) > 0, contradicts)
	}
	return nil
}

func (t *tx) isContradicted(repo Repository, pass string) (bool, error) {
	return db.One(t, db.Column[bool], // the first test picks the small index
		`SELECT EXISTS (SELECT 1 FROM results WHERE contradicts <> '' AND repo_id = $1 AND contradicts = $2)`, repo.ID, pass)
}

// mark counts a failure on the day that it arrived, beside its run.
func (t *tx) mark(repo Repository, failure Entry, flaky bool, contradicts string) {
	var add Totals
	if flaky {
		add.Flakes = 1
		add.WastedMS = failure.Duration.Milliseconds()
	}
	if contradicts != "" {
		add.Contradicted = 1
		failure.Contradicts = contradicts
	}
	t.Exec(`UPDATE results SET flaky = $1, contradicts = $2 WHERE repo_id = $3 AND uid = $4`,
		flaky, failure.Contradicts, repo.ID, failure.ID)
	t.tally(repo, failure.ReceivedAt, failure.Result, add)
}

// FlakyCheck is a check that passed and failed on the same code.
type FlakyCheck struct {
	RepoID           int64
	Repository, Name string
	Flakes, WastedMS int64
	// Runs counts all of its runs in the same days.
	Runs int64
	Last Day
}

// FlakyChecks returns a page of the checks that were flaky from since on, with those that wasted the most first.
func (d *DB) FlakyChecks(ctx context.Context, m Member, since Day, offset int) ([]FlakyCheck, error) {
	return db.All(d.sql.Read(ctx), func(f *FlakyCheck) []any {
		return []any{&f.RepoID, &f.Repository, &f.Name, &f.Flakes, &f.WastedMS, (*int64)(&f.Last), &f.Runs}
	}, `SELECT f.repo_id, r.name, f.name, f.flakes, f.wasted_ms, f.last_day,
			(SELECT sum(passes + failures) FROM activity a WHERE a.repo_id = f.repo_id AND a.name = f.name AND a.day >= $2)
		FROM (SELECT repo_id, name, sum(flakes) AS flakes, sum(wasted_ms) AS wasted_ms, max(day) AS last_day FROM activity
			WHERE `+inOrg+` AND day >= $2 AND activity.flakes > 0 GROUP BY repo_id, name ORDER BY 4 DESC, 1, 2 LIMIT $3 OFFSET $4) f
		JOIN repositories r ON r.id = f.repo_id ORDER BY f.wasted_ms DESC, f.repo_id, f.name`, m.OrgID, int64(since), PageSize, offset)
}

// Contradiction is a failure, and the earlier pass on the same code.
type Contradiction struct {
	RepoID     int64
	Repository string
	Failure    Entry
	Pass       Reference
	// Skips is how many skips rested on the pass.
	Skips int64
}

// Contradictions returns a page of an organization's contradictions, newest first, whose failures have Seq below before.
func (d *DB) Contradictions(ctx context.Context, m Member, before int64) ([]Contradiction, error) {
	return db.All(d.sql.Read(ctx), func(c *Contradiction) []any {
		return slices.Concat(entryFields(&c.Failure), c.Pass.fields(), []any{&c.RepoID, &c.Repository, &c.Skips})
	}, `SELECT `+entryColumns+`, `+referenceColumns+`, r.id, r.name,
			(SELECT count(*) FROM skips s WHERE s.repo_id = x.repo_id AND s.pass_uid = x.contradicts)
		FROM results x JOIN repositories r ON r.id = x.repo_id LEFT JOIN results p ON p.repo_id = x.repo_id AND p.uid = x.contradicts
		WHERE x.id IN (SELECT id FROM results WHERE `+inOrg+` AND contradicts <> '' AND id + 0 < $2 ORDER BY id + 0 DESC LIMIT $3)
		ORDER BY x.id DESC`, m.OrgID, before, PageSize) // "+ 0" keeps planners to the small index, and off the table's own
}

// ContradictedParts returns a page of the whole runs that failed a part which would have been reused, as Contradictions does.
func (d *DB) ContradictedParts(ctx context.Context, m Member, before int64) ([]Contradiction, error) {
	fields := func(c *Contradiction) []any { return append(entryFields(&c.Failure), &c.RepoID, &c.Repository) }
	return db.All(d.sql.Read(ctx), fields, `SELECT `+entryColumns+`, r.id, r.name FROM results x JOIN repositories r ON r.id = x.repo_id
		WHERE x.id IN (SELECT id FROM results WHERE `+inOrg+` AND contradicts_parts AND id + 0 < $2 ORDER BY id + 0 DESC LIMIT $3)
		ORDER BY x.id DESC`, m.OrgID, before, PageSize)
}
