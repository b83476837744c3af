package state

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const maxPolicyNames = 200

// Settings is what can be changed of a repository. A Connection without an Issuer is none.
type Settings struct {
	Policy     api.Policy
	Connection api.Connection
}

// ChangeSettings gives a repository the settings that change returns, all or
// none. change sees the repository as it is while nobody else can change it.
func (d *DB) ChangeSettings(ctx context.Context, m Member, id int64, change func(Repository) (Settings, error)) error {
	return d.act(ctx, m, func(t *tx, m Member) error {
		r, err := repositoryByID(t, m.OrgID, id)
		if err != nil {
			return err
		}
		settings, err := change(r)
		if err != nil {
			return err
		}
		if err := t.setPolicy(m, r, settings.Policy); err != nil {
			return err
		}
		if settings.Connection.Issuer == "" {
			return t.disconnect(m, r)
		}
		return t.connect(m, r, settings.Connection)
	})
}

func (t *tx) setPolicy(m Member, r Repository, policy api.Policy) error {
	if toJSON(policy) == toJSON(r.Policy) {
		return nil
	}
	if err := m.needAdmin(); err != nil {
		return err
	}
	names := slices.Concat(policy.CIOnlyChecks, policy.CIOnlyStages)
	if len(names) > maxPolicyNames {
		return api.Refuse(api.Invalid, "at most %d checks and stages can be named", maxPolicyNames)
	}
	if policy.RerunPercent < 0 || policy.RerunPercent > 100 {
		return api.Refuse(api.Invalid, "the share of skips to re-run is a whole number from 0 to 100")
	}
	for _, name := range names {
		if err := check.ValidateName(name); err != nil {
			return api.Refuse(api.Invalid, "%v", err)
		}
	}
	t.Exec(`UPDATE repositories SET policy = $1 WHERE id = $2`, toJSON(policy), r.ID)
	t.audit(m, "repository.settings", "%s: CI-only %t; CI-only checks %v; CI-only stages %v; logs shared %t; skips re-run in CI %d%%",
		r.Name, policy.CIOnly, policy.CIOnlyChecks, policy.CIOnlyStages, policy.ShareLogs, policy.RerunPercent)
	return nil
}

// Connect pins a repository to a CI. The caller checks that the issuer is trusted.
func (d *DB) Connect(ctx context.Context, m Member, c api.Connection) error {
	return d.act(ctx, m, func(t *tx, m Member) error {
		r, err := t.repository(m.OrgID, c.Repository)
		if err != nil {
			return err
		}
		return t.connect(m, r, c)
	})
}

// NormalConnection returns a connection as ID tokens would spell it, or refuses one that no job could match.
func NormalConnection(c api.Connection) (api.Connection, error) {
	id, err := strconv.ParseUint(strings.TrimSpace(c.ID), 10, 64)
	if err != nil || id == 0 {
		return c, api.Refuse(api.Invalid, "the id is a number above 0: GitHub's repository id, or GitLab's project ID")
	}
	c.ID = strconv.FormatUint(id, 10)
	c.DefaultBranch = cmp.Or(strings.TrimPrefix(strings.TrimSpace(c.DefaultBranch), "refs/heads/"), "main")
	if !validBranch(c.DefaultBranch) {
		return c, api.Refuse(api.Invalid, "git allows no branch called %q", label(c.DefaultBranch))
	}
	return c, nil
}

// connect lets any member make the first connection. Changing it takes an admin.
func (t *tx) connect(m Member, r Repository, c api.Connection) error {
	if r.connectedAs(c) { // even if it was saved before today's checks of its form
		return nil
	}
	c, err := NormalConnection(c)
	if err != nil || r.connectedAs(c) {
		return err
	}
	if r.CIIssuer != "" && !m.Admin() {
		return api.Refuse(api.Forbidden, "%s is connected already, and only an admin can change that", r.Name)
	}
	others, err := db.All(t, repositoryFields, selectRepositories+`AND ci_issuer = $2 AND ci_id = $3 AND id <> $4`,
		m.OrgID, c.Issuer, c.ID, r.ID)
	if len(others) > 0 {
		return api.Refuse(api.Conflict, "that id is connected to %s", others[0].Name)
	}
	var withdrawn int64
	if r.CIIssuer == c.Issuer && r.CIID == c.ID {
		// What ran on the branch that was taken for the default no longer opens a stage.
		t.Exec(`UPDATE results SET on_default_branch = FALSE WHERE repo_id = $1 AND on_default_branch`, r.ID)
	} else {
		withdrawn = t.cutOffCI(m.OrgID, r.ID)
	}
	t.Exec(`UPDATE repositories SET ci_issuer = $1, ci_id = $2, default_branch = $3 WHERE id = $4`, c.Issuer, c.ID, c.DefaultBranch, r.ID)
	t.audit(m, "repository.connect", "%s to id %s of %s, default branch %s; passes withdrawn: %d",
		r.Name, c.ID, c.Issuer, c.DefaultBranch, withdrawn)
	return err
}

func (r Repository) connectedAs(c api.Connection) bool {
	return r.CIIssuer == c.Issuer && r.CIID == c.ID && r.DefaultBranch == c.DefaultBranch
}

// disconnect stops a repository's CI from signing in, and withdraws its passes.
func (t *tx) disconnect(m Member, r Repository) error {
	if r.CIIssuer == "" {
		return nil
	}
	if err := m.needAdmin(); err != nil {
		return err
	}
	t.Exec(`UPDATE repositories SET ci_issuer = '', ci_id = '', default_branch = '' WHERE id = $1`, r.ID)
	withdrawn := t.cutOffCI(m.OrgID, r.ID)
	t.audit(m, "repository.disconnect", "%s; passes withdrawn: %d", r.Name, withdrawn)
	return nil
}

func (t *tx) cutOffCI(orgID, repoID int64) (withdrawn int64) {
	t.Exec(`UPDATE credentials SET state = 'revoked' WHERE org_id = $1 AND kind = 'ci' AND repo_id = $2`, orgID, repoID)
	return t.withdraw(orgID, `repo_id = $2 AND kind = 'ci'`, repoID)
}

// ConnectedRepository finds the repository that a CI is pinned to. It refuses
// with NotFound, whether or not the organization exists.
func (d *DB) ConnectedRepository(ctx context.Context, org, issuer, ciID string) (int64, error) {
	id, err := db.One(d.sql.Read(ctx), db.Column[int64], `SELECT r.id FROM repositories r JOIN orgs o ON o.id = r.org_id
		WHERE o.name = $1 AND r.ci_issuer = $2 AND r.ci_id = $3 AND r.ci_issuer <> ''`, org, issuer, label(ciID))
	return id, db.OrElse(err, notConnected(ciID))
}

func notConnected(ciID string) error {
	return api.Refuse(api.NotFound, "this CI isn't connected to a repository there").
		Advise("A member connects it in the repository's settings, with the id %s", label(ciID))
}
