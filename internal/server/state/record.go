package state

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const (
	// maxResult bounds a result apart from its conditions and parts.
	maxResult   = 16 << 10
	maxDuration = 7 * 24 * time.Hour
)

// Record stores a result as the caller's, whoever it claims to be from. A
// result that is already there is acknowledged again.
func (d *DB) Record(ctx context.Context, c Caller, s api.Submission) error {
	if err := c.mayRecord(); err != nil {
		return err
	}
	r, err := c.stamp(s.Result, d.Now())
	if err != nil {
		return err
	}
	return d.write(ctx, func(t *tx) error {
		if err := t.readmit(c); err != nil {
			return err
		}
		repo, err := t.repositoryFor(c, s.Repository)
		if err != nil {
			return err
		}
		earlier, err := t.current(repo.ID, r.Key)
		if err != nil {
			return err
		}
		standing := standingOf(s, earlier)
		r = t.withKeptBlobs(repo, r)
		passed := r.Outcome == check.Passed
		commit, runURL := c.links(s.Commit, s.RunURL)
		added := t.Exec(`INSERT INTO results (repo_id, uid, check_key, name, passed, kind, user_id, credential_id, on_default_branch,
				standing, received_at, duration_ms, would_skip, command, commit_id, run_url, body, uncommitted)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18) ON CONFLICT DO NOTHING`,
			repo.ID, r.ID, r.Key[:], r.Name, passed, r.By.Kind, db.Optional(c.UserID), c.ID, c.onDefaultBranch(repo),
			standing, t.now.UnixMilli(), r.Duration.Milliseconds(), r.WouldSkip,
			api.Printable(s.Command, api.MaxCommand), commit, runURL, toJSON(r), s.Uncommitted)
		if added == 0 {
			return nil
		}
		t.addToSeries(repo, r)
		if passed {
			if err := t.withinLimit(c.OrgID); err != nil {
				return err
			}
		}
		t.Exec(`INSERT INTO monthly_usage (org_id, month, results) VALUES ($1, $2, 1)
			ON CONFLICT (org_id, month) DO UPDATE SET results = monthly_usage.results + 1`, c.OrgID, month(t.now))
		t.countRun(repo, c, r)
		if err := t.compare(repo, r, earlier); err != nil {
			return err
		}
		t.supersede(append(earlier, Entry{Result: r, Standing: standing, onDefaultBranch: c.onDefaultBranch(repo)}))
		return nil
	})
}

func (c Caller) mayRecord() error {
	if c.ReadOnly {
		return api.Refuse(api.Forbidden, "%s", cmp.Or(c.Job.Untrusted, "the token is read-only, so nothing is recorded"))
	}
	return nil
}

func (t *tx) repositoryFor(c Caller, name string) (Repository, error) {
	if c.RepoID != 0 {
		return c.repository(name, t.readRepository)
	}
	return t.repository(c.OrgID, name)
}

func validID(id string) bool {
	return id != "" && len(id) <= 64 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

// stamp checks a result's form, and replaces what it claims with what the
// credential says.
func (c Caller) stamp(r check.Result, now time.Time) (check.Result, error) {
	if err := check.ValidateName(r.Name); err != nil {
		return r, api.Refuse(api.Invalid, "%v", err)
	}
	switch {
	case !validID(r.ID), r.WouldSkip != "" && !validID(r.WouldSkip):
		return r, api.Refuse(api.Invalid, "a result's ID is 1 to 64 printable ASCII characters")
	case r.Outcome != check.Passed && r.Outcome != check.Failed:
		return r, api.Refuse(api.Invalid, "a result's outcome is passed or failed")
	}
	if err := r.Conditions.Validate(); err != nil {
		return r, api.Refuse(api.Invalid, "%v", err)
	}
	if err := validateParts(r); err != nil {
		return r, err
	}
	if r.At.After(now) { // a pass dated in the future would outlive max_age
		r.At = now
	}
	r.Duration = min(max(r.Duration, 0), maxDuration)
	r.By = c.runner(r.By)
	if c.Kind == check.CI {
		r.Place.Provider = c.Job.Provider
		r.Place.Workflow = cmp.Or(c.Job.Workflow, r.Place.Workflow)
	} else if !r.Place.InCI() {
		r.Place = check.Place{}
		r.Setup = ""
	}
	plain := r
	plain.Conditions = nil
	plain.Parts = nil
	if len(toJSON(plain)) > maxResult {
		return r, api.Refuse(api.TooLarge, "a result takes up to %d KiB", maxResult>>10)
	}
	return r, nil
}

// runner names the caller. The one claim that is believed is that an agent is
// using a person's machine, since that earns no more trust.
func (c Caller) runner(claimed check.Runner) check.Runner {
	switch {
	case c.Kind != check.Person:
		return check.Runner{Kind: c.Kind, Name: c.Name}
	case claimed.Kind == check.Agent:
		return check.Runner{Kind: check.Agent, Name: cmp.Or(api.Printable(claimed.Name, 40), "an agent") + " for " + c.Owner}
	}
	return check.Runner{Kind: check.Person, Name: c.Owner}
}

// links returns the commit and the run's address, from a CI identity if there
// is one, and otherwise as far as the client's are well formed.
func (c Caller) links(commit, runURL string) (string, string) {
	if c.Kind == check.CI {
		commit = c.Job.Commit
		runURL = c.Job.RunURL
	}
	if len(commit) > 64 || strings.Trim(commit, "0123456789abcdef") != "" {
		commit = ""
	}
	u, err := url.Parse(runURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || runURL != api.Printable(runURL, 500) {
		runURL = ""
	}
	return commit, runURL
}

// RecordSkips stores skips. It passes over any that is ill formed or known.
func (d *DB) RecordSkips(ctx context.Context, c Caller, report api.SkipReport) error {
	return d.write(ctx, func(t *tx) error {
		t.lockOrg(c.OrgID)
		repo, err := c.repository(report.Repository, t.readRepository)
		if err != nil || repo.ID == 0 { // an unsigned request adds no repository
			return err
		}
		for _, s := range report.Skips {
			if !validID(s.ID) || !validID(s.Pass) || check.ValidateName(s.Name) != nil {
				continue
			}
			if age := t.now.Sub(s.At); age < 0 || age > check.DefaultMaxAge {
				s.At = t.now
			}
			by := c.runner(s.By)
			saved := min(max(s.Saved, 0), maxDuration).Milliseconds()
			commit, runURL := c.links(s.Commit, s.RunURL)
			added := t.Exec(`INSERT INTO skips (repo_id, uid, check_key, name, pass_uid, kind, runner, user_id,
					skipped_at, saved_ms, commit_id, run_url, uncommitted)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT DO NOTHING`,
				repo.ID, s.ID, s.Key[:], s.Name, s.Pass, by.Kind, by.Name, db.Optional(c.UserID), s.At.UnixMilli(), saved, commit, runURL,
				s.Uncommitted)
			if added > 0 {
				t.countSaving(repo, c, by, s.Name, s.At, Totals{Skips: 1, SavedMS: saved})
			}
			if added > 0 && commit != "" && !s.Uncommitted {
				t.Exec(`UPDATE results SET matched_commit = $1 WHERE repo_id = $2 AND uid = $3 AND uncommitted AND matched_commit = ''`,
					commit, repo.ID, s.Pass)
			}
		}
		return nil
	})
}
