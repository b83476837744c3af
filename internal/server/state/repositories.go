package state

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const maxPolicyNames = 200

// Repository holds results, and the settings that govern them.
type Repository struct {
	ID     int64
	Name   string
	Policy api.Policy
	// CIIssuer and CIID name the CI that may speak for it. They are empty until it is connected.
	CIIssuer, CIID string
	DefaultBranch  string

	orgID int64
}

const selectRepositories = `SELECT id, name, policy, ci_issuer, ci_id, default_branch, org_id FROM repositories WHERE org_id = $1 `

func repositoryFields(r *Repository) []any {
	return []any{&r.ID, &r.Name, db.JSON(&r.Policy), &r.CIIssuer, &r.CIID, &r.DefaultBranch, &r.orgID}
}

// repositoryName is the form in which names are kept. Hosts ignore case in them.
func repositoryName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" || name != api.Printable(name, 255) || strings.Contains(name, "://") || strings.HasPrefix(name, "git@") {
		return "", api.Refuse(api.Invalid, "the repository has no usable name").
			Advise("Name it as in github.com/acme/shop, with repository in hushrun.yaml")
	}
	return name, nil
}

// repository finds a repository, and adds it if it is new.
func (t *tx) repository(orgID int64, name string) (Repository, error) {
	name, err := repositoryName(name)
	if err != nil {
		return Repository{}, err
	}
	key := repositoryKey{orgID: orgID, name: name}
	if r, err := key.read(t); !errors.Is(err, sql.ErrNoRows) {
		return r, err
	}
	t.Exec(`INSERT INTO repositories (org_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, orgID, name)
	return key.read(t)
}

// repositoryKey holds a name, or for a CI job an ID.
type repositoryKey struct {
	orgID, id int64
	name      string
}

func (k repositoryKey) read(q db.Querier) (Repository, error) {
	if k.id != 0 {
		return repositoryByID(q, k.orgID, k.id)
	}
	return db.One(q, repositoryFields, selectRepositories+`AND name = $2`, k.orgID, k.name)
}

func (t *tx) readRepository(key repositoryKey) (Repository, error) { return key.read(t) }

// RepositoryOf finds the repository that a caller's request is for. It is the
// zero Repository if nothing was ever recorded under that name.
func (d *DB) RepositoryOf(ctx context.Context, c Caller, name string) (Repository, error) {
	return c.repository(name, func(key repositoryKey) (Repository, error) {
		return d.repositories.get(c.epoch, key, func() (Repository, error) { return key.read(d.sql.Read(ctx)) })
	})
}

func (c Caller) repository(name string, read func(repositoryKey) (Repository, error)) (Repository, error) {
	if c.Kind == check.CI {
		return read(repositoryKey{orgID: c.OrgID, id: c.RepoID})
	}
	name, err := repositoryName(name)
	if err != nil {
		return Repository{}, err
	}
	repo, err := read(repositoryKey{orgID: c.OrgID, name: name})
	err = db.OrElse(err, nil)
	if err == nil && c.RepoID != 0 && repo.ID != c.RepoID {
		return Repository{}, api.Refuse(api.Forbidden, "the token isn't for %s", name).Advise("%s", renewal(c.Kind))
	}
	return repo, err
}

// Repositories lists an organization's repositories.
func (d *DB) Repositories(ctx context.Context, m Member) ([]Repository, error) {
	return db.All(d.sql.Read(ctx), repositoryFields, selectRepositories+`ORDER BY name`, m.OrgID)
}

// Repository returns one repository of m's organization.
func (d *DB) Repository(ctx context.Context, m Member, id int64) (Repository, error) {
	return repositoryByID(d.sql.Read(ctx), m.OrgID, id)
}

func repositoryByID(q db.Querier, orgID, id int64) (Repository, error) {
	r, err := db.One(q, repositoryFields, selectRepositories+`AND id = $2`, orgID, id)
	return r, db.OrElse(err, api.Refuse(api.NotFound, "there is no such repository"))
}

// AddRepository adds a repository ahead of its first result, which would add it too.
func (d *DB) AddRepository(ctx context.Context, m Member, name string) (r Repository, err error) {
	err = d.act(ctx, m, func(t *tx, m Member) (err error) {
		r, err = t.repository(m.OrgID, name)
		return err
	})
	return r, err
}

// SetPolicy changes a repository's settings.
func (d *DB) SetPolicy(ctx context.Context, m Member, id int64, policy api.Policy) error {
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
	return d.administer(ctx, m, func(t *tx) error {
		r, err := repositoryByID(t, m.OrgID, id)
		if err != nil {
			return err
		}
		t.Exec(`UPDATE repositories SET policy = $1 WHERE id = $2`, toJSON(policy), id)
		t.audit(m, "repository.settings", "%s: CI-only %t; CI-only checks %v; CI-only stages %v; logs shared %t; skips re-run in CI %d%%",
			r.Name, policy.CIOnly, policy.CIOnlyChecks, policy.CIOnlyStages, policy.ShareLogs, policy.RerunPercent)
		return nil
	})
}

// Connect pins a repository to a CI. Any member may make the first connection;
// changing it takes an admin. The caller checks that the issuer is trusted.
func (d *DB) Connect(ctx context.Context, m Member, c api.Connection) error {
	c.ID = strings.TrimSpace(c.ID)
	c.DefaultBranch = cmp.Or(strings.TrimPrefix(label(c.DefaultBranch), "refs/heads/"), "main")
	if c.ID == "" || len(c.ID) > 20 || strings.Trim(c.ID, "0123456789") != "" {
		return api.Refuse(api.Invalid, "the id is a number: GitHub's repository id, or GitLab's project ID")
	}
	return d.act(ctx, m, func(t *tx, m Member) error {
		r, err := t.repository(m.OrgID, c.Repository)
		if err != nil {
			return err
		}
		sameCI := r.CIIssuer == c.Issuer && r.CIID == c.ID
		if sameCI && r.DefaultBranch == c.DefaultBranch {
			return nil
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
		if sameCI {
			// What ran on the branch that was taken for the default no longer opens a stage.
			t.Exec(`UPDATE results SET on_default_branch = FALSE WHERE repo_id = $1 AND on_default_branch`, r.ID)
		} else {
			withdrawn = t.cutOffCI(m.OrgID, r.ID)
		}
		t.Exec(`UPDATE repositories SET ci_issuer = $1, ci_id = $2, default_branch = $3 WHERE id = $4`,
			c.Issuer, c.ID, c.DefaultBranch, r.ID)
		t.audit(m, "repository.connect", "%s to id %s of %s, default branch %s; passes withdrawn: %d", r.Name, c.ID, c.Issuer,
			c.DefaultBranch, withdrawn)
		return err
	})
}

// Disconnect stops a repository's CI from signing in, and withdraws its passes.
func (d *DB) Disconnect(ctx context.Context, m Member, id int64) error {
	return d.administer(ctx, m, func(t *tx) error {
		r, err := repositoryByID(t, m.OrgID, id)
		if err != nil {
			return err
		}
		t.Exec(`UPDATE repositories SET ci_issuer = '', ci_id = '', default_branch = '' WHERE id = $1`, id)
		t.audit(m, "repository.disconnect", "%s; passes withdrawn: %d", r.Name, t.cutOffCI(m.OrgID, id))
		return nil
	})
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
