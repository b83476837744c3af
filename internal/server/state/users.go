package state

import (
	"context"
	"crypto/rand"
	"net/mail"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 14 * 24 * time.Hour

// User is a person's account.
type User struct {
	ID          int64
	Email, Name string
	// PasswordHash is empty for someone who signs in by OpenID Connect alone.
	PasswordHash string
	// Subject is the OpenID Connect issuer and subject, or empty.
	Subject string
}

const userColumns = `u.id, u.email, u.name, u.password_hash, coalesce(u.oidc_subject, '')`

func userFields(u *User) []any { return []any{&u.ID, &u.Email, &u.Name, &u.PasswordHash, &u.Subject} }

// NormalEmail gives every spelling of an address the same text.
func NormalEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

// label tidies a name that someone typed.
func label(text string) string { return strings.TrimSpace(api.Printable(text, 100)) }

// CreateUser makes an account, and uses up the invitation if there is one.
// The caller decides whether an account may be made without.
func (d *DB) CreateUser(ctx context.Context, u User, invitation string) (User, error) {
	u.Email = NormalEmail(u.Email)
	u.Name = label(u.Name)
	if parsed, err := mail.ParseAddress(u.Email); err != nil || parsed.Address != u.Email || len(u.Email) > 254 {
		return u, api.Refuse(api.Invalid, "%q isn't an email address", label(u.Email))
	}
	if u.Name == "" {
		return u, api.Refuse(api.Invalid, "an account needs a name")
	}
	err := d.changeAccess(ctx, func(t *tx) (err error) {
		u.ID, err = db.One(t, db.Column[int64], `INSERT INTO users (email, name, password_hash, oidc_subject, created_at)
			VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING id`,
			u.Email, u.Name, u.PasswordHash, db.Optional(u.Subject), t.now.UnixMilli())
		if err != nil {
			return db.OrElse(err, api.Refuse(api.Conflict, "%s has an account already", u.Email).
				Advise("Sign in to it. Single sign-on can be linked from the account's page"))
		}
		if invitation != "" {
			if err := t.accept(u, invitation); err != nil {
				return err
			}
		}
		t.Exec(`DELETE FROM invitations WHERE org_id IS NULL`)
		return nil
	})
	return u, err
}

func (d *DB) userWhere(ctx context.Context, rest string, args ...any) (User, error) {
	u, err := db.One(d.sql.Read(ctx), userFields, `SELECT `+userColumns+` FROM users u `+rest, args...)
	return u, db.OrElse(err, api.Refuse(api.NotFound, "there is no such account"))
}

// UserByEmail finds an account, or refuses with NotFound.
func (d *DB) UserByEmail(ctx context.Context, email string) (User, error) {
	return d.userWhere(ctx, `WHERE u.email = $1`, NormalEmail(email))
}

// UserBySubject finds the account linked to an OpenID Connect identity.
func (d *DB) UserBySubject(ctx context.Context, subject string) (User, error) {
	return d.userWhere(ctx, `WHERE u.oidc_subject = $1`, subject)
}

// UserBySession finds the account that a browser is signed in to.
func (d *DB) UserBySession(ctx context.Context, secret string) (User, error) {
	return d.userWhere(ctx, `JOIN sessions s ON s.user_id = u.id WHERE s.hash = $1 AND s.expires_at > $2`,
		hash(secret), d.Now().UnixMilli())
}

// LinkSubject lets an OpenID Connect identity sign in to an account. It never replaces another.
func (d *DB) LinkSubject(ctx context.Context, user User, subject string) error {
	return d.write(ctx, func(t *tx) error {
		linked := t.Exec(`UPDATE users SET oidc_subject = $1 WHERE id = $2 AND coalesce(oidc_subject, $1) = $1
			AND NOT EXISTS (SELECT 1 FROM users WHERE oidc_subject = $1 AND id <> $2)`, subject, user.ID)
		switch {
		case linked > 0:
			return nil
		case user.Subject != "":
			return api.Refuse(api.Conflict, "this account is linked to another identity").Advise("Unlink that one first")
		}
		return api.Refuse(api.Conflict, "that identity is linked to another account")
	})
}

// UnlinkSubject stops an account's OpenID Connect identity from signing in, and signs every browser out of the account.
func (d *DB) UnlinkSubject(ctx context.Context, user User) error {
	return d.write(ctx, func(t *tx) error {
		t.Exec(`UPDATE users SET oidc_subject = NULL WHERE id = $1`, user.ID)
		t.endSessions(user)
		return nil
	})
}

// SetPassword changes a password and signs every browser out of the account.
func (d *DB) SetPassword(ctx context.Context, user User, passwordHash string) error {
	return d.changeAccess(ctx, func(t *tx) error {
		t.Exec(`UPDATE users SET password_hash = $1 WHERE id = $2`, passwordHash, user.ID)
		t.endSessions(user)
		return nil
	})
}

// StartSession returns the secret of a new browser session.
func (d *DB) StartSession(ctx context.Context, user User) (string, error) {
	secret := rand.Text()
	return secret, d.write(ctx, func(t *tx) error {
		t.Exec(`INSERT INTO sessions (hash, user_id, expires_at) VALUES ($1, $2, $3)`,
			hash(secret), user.ID, t.now.Add(SessionLife).UnixMilli())
		return nil
	})
}

// EndSession signs a browser out.
func (d *DB) EndSession(ctx context.Context, secret string) error {
	return d.write(ctx, func(t *tx) error {
		t.Exec(`DELETE FROM sessions WHERE hash = $1`, hash(secret))
		return nil
	})
}

// EndSessions signs every browser out of an account.
func (d *DB) EndSessions(ctx context.Context, user User) error {
	return d.write(ctx, func(t *tx) error {
		t.endSessions(user)
		return nil
	})
}

func (t *tx) endSessions(user User) { t.Exec(`DELETE FROM sessions WHERE user_id = $1`, user.ID) }
