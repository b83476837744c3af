package state

import (
	"context"
	"database/sql"
	"errors"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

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
func (d *DB) AddRepository(ctx context.Context, m Member, typed string) (r Repository, err error) {
	name, err := typedRepositoryName(typed)
	if err != nil {
		return r, err
	}
	err = d.act(ctx, m, func(t *tx, m Member) (err error) {
		r, err = t.repository(m.OrgID, name)
		return err
	})
	return r, err
}
