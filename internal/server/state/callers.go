package state

import (
	"context"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// jobLife is how long a CI job's token lasts. Its key never leaves the memory
// of one run of hushrun, so it need only outlast one check.
const jobLife = 24 * time.Hour

// Job is what a CI job's verified ID token says of it.
type Job struct {
	Issuer       string `json:"issuer"`
	RepositoryID string `json:"repositoryId"`
	Provider     string `json:"provider"`
	// Workflow is empty on GitLab, where a project has only one.
	Workflow string `json:"workflow,omitempty"`
	Event    string `json:"event"`
	// Branch is set only when the job is defined by that branch's own files,
	// and nobody could hand it other code or variables.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit"`
	RunURL string `json:"runUrl"`
	// Untrusted says why the job may not record, or is empty.
	Untrusted string `json:"untrusted,omitempty"`
}

// Caller is what a token stands for. It is all that the server trusts of a request.
type Caller struct {
	ID   int64
	Kind check.RunnerKind
	// Name is a machine's, an agent token's or a CI provider's.
	Name      string
	PublicKey []byte
	// UserID and Owner are the person, or whoever made an agent token.
	UserID int64
	Owner  string
	// OrgID is the organization that the request is for.
	OrgID int64
	// RepoID is the only repository that the token may use, or 0.
	RepoID    int64
	ReadOnly  bool
	Job       Job
	ExpiresAt time.Time

	epoch int64
	state string
	// admitted is whether the token works in the organization that was asked for.
	admitted, barred bool
}

// Authenticate returns the caller behind a token, if the token works in org.
// With org empty, it need only be a live token.
func (d *DB) Authenticate(ctx context.Context, token, org string) (Caller, error) {
	q := d.sql.Read(ctx)
	tokenHash := hash(token)
	epoch, err := d.readEpoch(q)
	if err != nil {
		return Caller{}, err
	}
	if len(org) > maxOrgName {
		return Caller{}, notMember(org)
	}
	c, err := d.callers.get(epoch, callerKey{string(tokenHash), org}, func() (Caller, error) {
		return db.One(q, callerFields, selectCaller+`o.name = $2 WHERE c.hash = $1`, tokenHash, org)
	})
	c.epoch = epoch
	if err != nil {
		return c, db.OrElse(err, api.Refuse(api.BadToken, "the server doesn't know this token").Advise("%s", renewal(api.KindOf(token))))
	}
	return c, c.admit(org, d.Now())
}

const selectCaller = `SELECT c.id, c.kind, c.name, c.public_key, coalesce(c.user_id, 0), coalesce(u.name, ''), coalesce(o.id, 0),
		coalesce(c.repo_id, 0), c.read_only, c.job, c.expires_at, c.state,
		coalesce(c.org_id = o.id, EXISTS (SELECT 1 FROM members m WHERE m.org_id = o.id AND m.user_id = c.user_id)),
		EXISTS (SELECT 1 FROM barred_machines b WHERE b.org_id = o.id AND b.credential_id = c.id)
	FROM credentials c LEFT JOIN users u ON u.id = c.user_id LEFT JOIN orgs o ON `

func callerFields(c *Caller) []any {
	return []any{
		&c.ID, (*string)(&c.Kind), &c.Name, &c.PublicKey, &c.UserID, &c.Owner, &c.OrgID,
		&c.RepoID, &c.ReadOnly, db.JSON(&c.Job), db.Millis(&c.ExpiresAt), &c.state, &c.admitted, &c.barred,
	}
}

func (c Caller) admit(org string, now time.Time) error {
	switch {
	case c.state != "active":
		return api.Refuse(api.BadToken, "the token was %s", c.state).Advise("%s", renewal(c.Kind))
	case !now.Before(c.ExpiresAt):
		return api.Refuse(api.BadToken, "the token expired on %s", c.ExpiresAt.Format(time.DateOnly)).Advise("%s", renewal(c.Kind))
	case c.barred:
		return api.Refuse(api.BadToken, "this machine was revoked").Advise("%s", renewal(c.Kind))
	case c.admitted || org == "":
		return nil
	case c.Kind == check.Person:
		return notMember(org)
	}
	return api.Refuse(api.NotFound, "the token is for another organization").Advise("%s", renewal(c.Kind))
}

func renewal(kind check.RunnerKind) string {
	switch kind {
	case check.Person:
		return "Run hushrun login"
	case check.Agent:
		return "Ask a person for a new one, from hushrun token create"
	}
	return ""
}

// readmit checks a caller again, under the locks that revoking takes, so that
// no pass slips in behind the withdrawal of its token's passes.
func (t *tx) readmit(c Caller) error {
	t.lockOrg(c.OrgID)
	t.Exec(`UPDATE credentials SET recorded_at = $1 WHERE id = $2`, t.now.UnixMilli(), c.ID)
	return t.stillAdmitted(c)
}

func (t *tx) stillAdmitted(c Caller) error {
	current, err := db.One(t, callerFields, selectCaller+`o.id = $2 WHERE c.id = $1`, c.ID, c.OrgID)
	if err != nil {
		return db.OrElse(err, api.Refuse(api.BadToken, "the token was deleted"))
	}
	return current.admit("the organization", t.now)
}

// UseNonce refuses a signature that was used before, on any replica.
func (d *DB) UseNonce(ctx context.Context, nonce string) error {
	return d.write(ctx, func(t *tx) error {
		expires := t.now.Add(3 * api.SignatureWindow).UnixMilli()
		added := t.Exec(`INSERT INTO nonces (hash, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash(nonce), expires)
		if added == 0 {
			return api.Refuse(api.BadSignature, "this signature was used before")
		}
		return nil
	})
}

func (t *tx) issue(token string, c Caller, life time.Duration) (issued api.Issued, err error) {
	if err := checkKey(c.PublicKey); err != nil {
		return issued, err
	}
	job := ""
	if c.Kind == check.CI {
		job = toJSON(c.Job)
	}
	issued = api.Issued{Token: token, ExpiresAt: t.now.Add(life).UTC().Truncate(time.Second)}
	issued.ID, err = db.One(t, db.Column[int64],
		`INSERT INTO credentials (hash, kind, name, public_key, user_id, org_id, repo_id, read_only, job, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		hash(token), c.Kind, c.Name, c.PublicKey, db.Optional(c.UserID), db.Optional(c.OrgID), db.Optional(c.RepoID),
		c.ReadOnly, job, t.now.UnixMilli(), issued.ExpiresAt.UnixMilli())
	return issued, err
}

// IssueToJob binds token to a CI job whose ID token was verified.
func (d *DB) IssueToJob(ctx context.Context, token string, repoID int64, name string, job Job, publicKey []byte) (api.Issued, error) {
	var issued api.Issued
	err := d.write(ctx, func(t *tx) error {
		orgID, err := db.One(t, db.Column[int64], `SELECT org_id FROM repositories WHERE id = $1`, repoID)
		if err != nil {
			return err
		}
		t.lockOrg(orgID)
		if r, err := repositoryByID(t, orgID, repoID); err != nil || r.CIIssuer != job.Issuer || r.CIID != job.RepositoryID {
			return notConnected(job.RepositoryID) // it was disconnected while the ID token was verified
		}
		c := Caller{Kind: check.CI, Name: name, PublicKey: publicKey, OrgID: orgID, RepoID: repoID, Job: job}
		c.ReadOnly = job.Untrusted != ""
		issued, err = t.issue(token, c, jobLife)
		return err
	})
	return issued, err
}

// Identity describes a caller to itself.
func (d *DB) Identity(ctx context.Context, c Caller) (api.Identity, error) {
	q := d.sql.Read(ctx)
	who := api.Identity{Kind: c.Kind, Name: c.Name, ReadOnly: c.ReadOnly, ExpiresAt: c.ExpiresAt}
	_, err := db.One(q, func(*struct{}) []any { return []any{&who.Email, &who.Repository} },
		`SELECT coalesce(u.email, ''), coalesce(r.name, '')
		FROM credentials c LEFT JOIN users u ON u.id = c.user_id AND c.kind = 'person'
		LEFT JOIN repositories r ON r.id = c.repo_id WHERE c.id = $1`, c.ID)
	if err != nil {
		return who, err
	}
	if c.Kind == check.Person {
		who.Name = c.Owner
		who.Machine = c.Name
	}
	orgs, err := db.All(q, db.Column[string], `SELECT o.name FROM credentials c, orgs o WHERE c.id = $1
		AND coalesce(c.org_id = o.id, EXISTS (SELECT 1 FROM members m WHERE m.org_id = o.id AND m.user_id = c.user_id))
		AND NOT EXISTS (SELECT 1 FROM barred_machines b WHERE b.org_id = o.id AND b.credential_id = c.id) ORDER BY o.name`, c.ID)
	who.Orgs = append([]string{}, orgs...)
	return who, err
}

// SignOut ends a token at its holder's wish. Its passes still count.
func (d *DB) SignOut(ctx context.Context, c Caller) error {
	return d.changeAccess(ctx, func(t *tx) error {
		memberships, err := t.lockMemberships(c.UserID)
		ended := t.Exec(`UPDATE credentials SET state = 'signed out' WHERE id = $1 AND state = 'active'`, c.ID)
		if ended > 0 && c.Kind == check.Person {
			for _, m := range memberships {
				t.audit(m, "machine.signout", "%s (%d)", c.Name, c.ID)
			}
		}
		return err
	})
}
