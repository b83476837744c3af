package state

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"database/sql"
	"errors"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
)

// formLife is how long a second copy of a form gets the first one's outcome.
const formLife = 10 * time.Minute

// BeginForm notes that a form was sent. secret stands for the form, and nobody else can guess it.
// For any copy but the first it returns the first one's outcome, which is nil until there is one.
func (d *DB) BeginForm(ctx context.Context, secret string) (first bool, outcome []byte, err error) {
	sealed, err := db.One(d.sql.Read(ctx), db.Column[[]byte], `SELECT outcome FROM sent_forms WHERE hash = $1 AND expires_at > $2`,
		hash(secret), d.Now().UnixMilli())
	if errors.Is(err, sql.ErrNoRows) {
		err = d.write(ctx, func(t *tx) error {
			t.Exec(`DELETE FROM sent_forms WHERE hash = $1 AND expires_at <= $2`, hash(secret), t.now.UnixMilli())
			added := t.Exec(`INSERT INTO sent_forms (hash, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
				hash(secret), t.now.Add(formLife).UnixMilli())
			first = added > 0
			return nil
		})
	}
	if len(sealed) > 0 {
		outcome, err = formCipher(secret).Open(nil, nil, sealed, nil)
	}
	return first, outcome, err
}

// EndForm keeps a form's outcome. With none, the form may be sent again.
func (d *DB) EndForm(ctx context.Context, secret string, outcome []byte) error {
	return d.write(ctx, func(t *tx) error {
		if outcome == nil {
			t.Exec(`DELETE FROM sent_forms WHERE hash = $1`, hash(secret))
		} else {
			t.Exec(`UPDATE sent_forms SET outcome = $1 WHERE hash = $2`, formCipher(secret).Seal(nil, nil, outcome, nil), hash(secret))
		}
		return nil
	})
}

// formCipher has a key that only the form's sender can make. An outcome may hold a session or a new token.
func formCipher(secret string) cipher.AEAD {
	block, _ := aes.NewCipher(hash("key of " + secret)) // a SHA-256 is a key's size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}
