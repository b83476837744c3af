package state

import (
	"context"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Standing says whether a stored result counts.
type Standing string

// The standings. Only a pass can have another than Counts.
const (
	Counts    Standing = "counts"
	Withdrawn Standing = "withdrawn"
	Overtaken Standing = "overtaken" // it came late, after a failure that its run didn't know of
)

// recent is how many of a key's newest passes, and of its newest failures,
// a lookup returns besides each place's newest. Up to varied, it also returns the
// newest pass on each set of conditions.
const (
	recent = 32
	varied = 128
)

// current returns a key's results that are neither superseded nor withdrawn, oldest first.
func (t *tx) current(repoID int64, key check.Key) ([]Entry, error) {
	return db.All(t, entryFields,
		selectEntries+`WHERE repo_id = $1 AND check_key = $2 AND NOT superseded AND standing <> 'withdrawn' ORDER BY id`, repoID, key[:])
}

func standingOf(s api.Submission, earlier []Entry) Standing {
	history := make([]check.Result, len(earlier))
	for i, e := range earlier {
		history[i] = e.Result
	}
	if s.Overtaken(history) {
		return Overtaken
	}
	return Counts
}

// supersede takes out of lookups the old results that a newer one of the same
// outcome and origin speaks for, so that an answer stays small however often a
// check ran. If that newer pass is withdrawn later, the check may run once more.
func (t *tx) supersede(history []Entry) {
	type origin struct {
		place                 check.Place
		setup                 string
		outcome               check.Outcome
		byCI, onDefaultBranch bool
		grounds               string
	}
	seen := map[origin]bool{}
	count := map[check.Outcome]int{}
	for _, e := range slices.Backward(history) {
		from := origin{e.Place, e.Setup, e.Outcome, e.By.Kind == check.CI, e.onDefaultBranch, ""}
		exactly := from
		if e.Outcome == check.Passed && len(history) > recent {
			exactly.grounds = e.Grounds()
		}
		switch {
		case e.Standing != Counts:
		case count[e.Outcome] < recent || !seen[from] || count[e.Outcome] < varied && !seen[exactly]:
			seen[from] = true
			seen[exactly] = true
			count[e.Outcome]++
		default:
			t.Exec(`UPDATE results SET superseded = TRUE WHERE id = $1`, e.Seq)
		}
	}
}

// withdraw stops an organization's passes from counting, where condition holds
// with value as $2. Failures stay: taking one away could uncover an older pass.
// The parts that passed in them stop counting.
// Lookups name every withdrawn pass, however old, since a machine may hold a copy.
func (t *tx) withdraw(orgID int64, condition string, value int64) int64 {
	t.Exec(`UPDATE results SET parts_withdrawn = TRUE WHERE NOT passed AND series IS NOT NULL AND `+condition+`
		AND (SELECT org_id FROM repositories r WHERE r.id = repo_id) = $1`, orgID, value)
	return t.Exec(`UPDATE results SET standing = 'withdrawn', superseded = FALSE WHERE passed AND standing = 'counts' AND `+condition+`
		AND (SELECT org_id FROM repositories r WHERE r.id = repo_id) = $1`, orgID, value)
}

// Withdraw stops one pass of a repository from counting or, with all, every pass of the same key.
func (d *DB) Withdraw(ctx context.Context, m Member, repo Repository, seq int64, all bool) error {
	return d.administer(ctx, m, func(t *tx) error {
		pass, err := db.One(t, entryFields, selectEntries+`WHERE repo_id = $1 AND id = $2 AND passed`, repo.ID, seq)
		if err != nil {
			return db.OrElse(err, api.Refuse(api.NotFound, "there is no such pass"))
		}
		condition := `id = $2`
		if all {
			condition = `(repo_id, check_key) = (SELECT repo_id, check_key FROM results WHERE id = $2)`
		}
		withdrawn := t.withdraw(m.OrgID, condition, seq)
		if withdrawn > 0 {
			t.audit(m, "result.withdraw", "%s in %s, result %s; passes withdrawn: %d", pass.Name, repo.Name, pass.ID, withdrawn)
		}
		return nil
	})
}
