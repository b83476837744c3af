package state

import (
	"cmp"
	"context"
	"strings"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// repositoryTables are the tables with a repo_id, and orgTables those with an
// org_id. A table comes before those that it refers to.
var (
	repositoryTables = []string{
		"results", "skips", "blobs", "credentials", "activity", "repository_activity", "repository_weeks", "check_weeks", "runner_activity",
	}
	orgTables = []string{"barred_machines", "credentials", "invitations", "members", "monthly_usage", "org_activity", "runner_weeks",
		"audit", "repositories"}
)

// confirmName refuses unless someone typed the name of what they are about to delete.
func confirmName(typed, name string) error {
	if !strings.EqualFold(strings.TrimSpace(typed), name) {
		return api.Refuse(api.Invalid, "nothing was deleted, since the name that you typed isn't %s", name)
	}
	return nil
}

// DeleteRepository deletes a repository with all that it holds, and the tokens that work only there.
func (d *DB) DeleteRepository(ctx context.Context, m Member, id int64, typedName string) error {
	return d.administer(ctx, m, func(t *tx) error {
		r, err := repositoryByID(t, m.OrgID, id)
		if err != nil {
			return err
		}
		if err := confirmName(typedName, r.Name); err != nil {
			return err
		}
		t.uncountSavings(r)
		t.emptyRepositories(`repo_id = $1`, id)
		t.Exec(`DELETE FROM repositories WHERE id = $1`, id)
		t.Exec(`DELETE FROM org_activity WHERE org_id = $1`, m.OrgID)
		t.Exec(`INSERT INTO org_activity (org_id, day, kind, `+totalColumns+`)
			SELECT $1, day, kind, `+totalSums+` FROM repository_activity WHERE `+inOrg+` GROUP BY day, kind`, m.OrgID)
		t.audit(m, "repository.delete", "%s", r.Name)
		return nil
	})
}

// DeleteOrg deletes m's organization with all that it holds. Its members keep their accounts and machines.
func (d *DB) DeleteOrg(ctx context.Context, m Member, typedName string) error {
	return d.act(ctx, m, func(t *tx, m Member) error {
		if err := cmp.Or(m.needOwner(), confirmName(typedName, m.Org)); err != nil {
			return err
		}
		t.retireOrgName(m)
		t.emptyRepositories(inOrg, m.OrgID)
		for _, table := range orgTables {
			t.Exec(`DELETE FROM `+table+` WHERE org_id = $1`, m.OrgID)
		}
		t.Exec(`DELETE FROM orgs WHERE id = $1`, m.OrgID)
		return nil
	})
}

// emptyRepositories deletes the rows whose repo_id meets a condition, with id as $1.
func (t *tx) emptyRepositories(condition string, id int64) {
	t.Exec(`INSERT INTO discarded_objects (object, discarded_at) SELECT object, $2 FROM blobs WHERE `+condition, id, t.now.UnixMilli())
	for _, table := range repositoryTables {
		t.Exec(`DELETE FROM `+table+` WHERE `+condition, id)
	}
}

// SweepDiscarded has remove delete the objects of deleted repositories, once no upload of one can be under way.
func (d *DB) SweepDiscarded(ctx context.Context, remove func(context.Context, string) error) error {
	for {
		objects, err := db.All(d.sql.Read(ctx), db.Column[string], `SELECT object FROM discarded_objects WHERE discarded_at < $1 LIMIT $2`,
			d.Now().Add(-uploadTime).UnixMilli(), sweepBatch)
		if err != nil || len(objects) == 0 {
			return err
		}
		for _, object := range objects {
			if err := remove(ctx, object); err != nil {
				return err
			}
		}
		err = d.write(ctx, func(t *tx) error {
			for _, object := range objects {
				t.Exec(`DELETE FROM discarded_objects WHERE object = $1`, object)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
