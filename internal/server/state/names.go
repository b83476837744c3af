package state

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const maxOrgName = 40

// orgName returns a name as a backend's address spells it. A pasted address stands for its last part.
func orgName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if backend, err := config.ParseBackend(name); err == nil && backend.Org != "" {
		name = backend.Org
	}
	if name == "" || len(name) > maxOrgName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", api.Refuse(api.Invalid, "an organization's name is up to %d of a-z, 0-9, _ and -", maxOrgName)
	}
	return name, nil
}

// repositoryName is the form in which a client's name for a repository is kept. Hosts ignore case in them.
func repositoryName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" || name != api.Printable(name, 255) || strings.Contains(name, "://") || strings.HasPrefix(name, "git@") {
		return "", api.Refuse(api.Invalid, "the repository has no usable name").
			Advise("Name it as in github.com/acme/shop, with repository in hushrun.yaml")
	}
	return name, nil
}

// typedRepositoryName returns the name that hushrun would give the repository
// that someone typed or pasted: a name, a remote, or the address of one of its pages.
// A refusal doesn't repeat the text, since a remote may hold a password.
func typedRepositoryName(typed string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(typed))
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		text = u.Scheme + "://" + u.Host + u.Path
	}
	name := config.RepositoryName(text, "")
	name, _, _ = strings.Cut(name, "/-/") // what follows is one of GitLab's pages
	parts := strings.Split(name, "/")
	hasHost := strings.Contains(text, ":") || strings.Contains(parts[0], ".")
	if parts[0] == "github.com" {
		hasHost = len(parts) >= 3
		name = strings.Join(parts[:min(len(parts), 3)], "/")
	}
	if _, err := config.ParseRepository(name); err != nil || !hasHost || strings.HasPrefix(name, ".") {
		return "", api.Refuse(api.Invalid, "a repository's name is its host and its path, as in github.com/acme/shop").
			Advise("You can paste what git remote get-url origin prints")
	}
	return repositoryName(name)
}

// validBranch follows git check-ref-format --branch.
func validBranch(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	badPart := func(part string) bool { return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") }
	switch {
	case len(name) > 255, name == "HEAD", strings.HasPrefix(name, "-"), strings.HasSuffix(name, "."):
		return false
	case strings.Contains(name, ".."), strings.Contains(name, "@{"), strings.ContainsFunc(name, forbidden):
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), badPart)
}

// claimOrgName refuses a name that is in use, or that someone else gave up.
// Jobs may still name that one, and its new owner could make them skip.
func (t *tx) claimOrgName(user User, name string) error {
	t.Exec(`DELETE FROM retired_names WHERE name = $1 AND user_id = $2`, name, user.ID)
	taken, err := db.One(t, db.Column[bool],
		`SELECT EXISTS (SELECT 1 FROM orgs WHERE name = $1) OR EXISTS (SELECT 1 FROM retired_names WHERE name = $1)`, name)
	if taken {
		return nameTaken(name)
	}
	return err
}

func nameTaken(name string) error {
	return api.Refuse(api.Conflict, "the name %s is taken", name).Advise("If that is your team, ask one of its admins for an invitation")
}

// retireOrgName keeps the name for m. That of an organization without repositories is simply freed.
func (t *tx) retireOrgName(m Member) {
	t.Exec(`INSERT INTO retired_names (name, user_id) SELECT name, $1 FROM orgs
		WHERE id = $2 AND EXISTS (SELECT 1 FROM repositories WHERE org_id = $2)`, m.ID, m.OrgID)
}

// RenameOrg gives m's organization another name, which it returns.
func (d *DB) RenameOrg(ctx context.Context, m Member, typed string) (string, error) {
	name, err := orgName(typed)
	if err != nil {
		return "", err
	}
	return name, d.act(ctx, m, func(t *tx, m Member) error {
		if err := m.needOwner(); err != nil || name == m.Org {
			return err
		}
		if err := t.claimOrgName(m.User, name); err != nil {
			return err
		}
		t.retireOrgName(m)
		t.Exec(`UPDATE orgs SET name = $1 WHERE id = $2`, name, m.OrgID)
		t.audit(m, "organization.rename", "%s to %s", m.Org, name)
		return nil
	})
}

// RenameRepository gives a repository another name. It keeps its results, settings and tokens.
func (d *DB) RenameRepository(ctx context.Context, m Member, id int64, typed string) error {
	name, err := typedRepositoryName(typed)
	if err != nil {
		return err
	}
	return d.administer(ctx, m, func(t *tx) error {
		r, err := repositoryByID(t, m.OrgID, id)
		if err != nil || r.Name == name {
			return err
		}
		renamed := t.Exec(`UPDATE repositories SET name = $1 WHERE id = $2
			AND NOT EXISTS (SELECT 1 FROM repositories WHERE org_id = $3 AND name = $1)`, name, id, m.OrgID)
		if renamed == 0 {
			return api.Refuse(api.Conflict, "%s has the repository %s already", m.Org, name).Advise("Delete that one first")
		}
		t.audit(m, "repository.rename", "%s to %s", r.Name, name)
		return nil
	})
}
