package state

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"math/big"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const (
	deviceLife  = 15 * time.Minute
	machineLife = 366 * 24 * time.Hour
)

// Device is a sign-in from a terminal.
type Device struct {
	UserCode string
	// Machine and Org are the terminal's own word. Address is where it called from.
	Machine, Org, Address string
	// ApprovedAt is zero until someone approves. Collected says that the terminal has had its token since.
	ApprovedAt time.Time
	Collected  bool
}

// newUserCode returns eight consonants, which spell no word: 34 bits.
func newUserCode() string {
	const letters = "BCDFGHJKLMNPQRSTVWXZ"
	code := make([]byte, 8)
	for i := range code {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(letters)))) // rand.Reader doesn't fail
		code[i] = letters[n.Int64()]
	}
	return normalCode(string(code))
}

// normalCode gives a code as it is shown, however it was typed.
func normalCode(typed string) string {
	code := strings.Map(func(r rune) rune {
		if r < 'A' || r > 'Z' {
			return -1
		}
		return r
	}, strings.ToUpper(typed))
	half := len(code) / 2
	return code[:half] + "-" + code[half:]
}

func checkKey(key []byte) error {
	if len(key) != ed25519.PublicKeySize {
		return api.Refuse(api.Invalid, "the public key isn't the %d bytes of an Ed25519 key", ed25519.PublicKeySize)
	}
	return nil
}

// StartDevice opens a sign-in, and returns its secret and the code to show.
func (d *DB) StartDevice(ctx context.Context, r api.DeviceRequest, address string) (deviceCode, userCode string, err error) {
	if err := checkKey(r.PublicKey); err != nil {
		return "", "", err
	}
	deviceCode, userCode = rand.Text(), newUserCode()
	return deviceCode, userCode, d.write(ctx, func(t *tx) error {
		t.Exec(`INSERT INTO devices (hash, user_code, public_key, machine, org, address, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			hash(deviceCode), userCode, r.PublicKey, label(r.Machine), label(r.Org), label(address), t.now.Add(deviceLife).UnixMilli())
		return nil
	})
}

func unknownCode() error {
	return api.Refuse(api.NotFound, "no sign-in is waiting with that code").Advise("Check the code, or run hushrun login again")
}

func (d *DB) deviceWhere(ctx context.Context, userCode, condition string, args ...any) (Device, error) {
	fields := func(v *Device) []any {
		return []any{&v.UserCode, &v.Machine, &v.Org, &v.Address, db.Millis(&v.ApprovedAt), &v.Collected}
	}
	device, err := db.One(d.sql.Read(ctx), fields, `SELECT user_code, machine, org, address, approved_at, collected FROM devices
		WHERE user_code = $1 AND expires_at > $2 AND `+condition, append([]any{normalCode(userCode), d.Now().UnixMilli()}, args...)...)
	return device, db.OrElse(err, unknownCode())
}

// WaitingDevice finds a sign-in that waits for approval.
func (d *DB) WaitingDevice(ctx context.Context, userCode string) (Device, error) {
	return d.deviceWhere(ctx, userCode, `approved_by IS NULL`)
}

// ApprovedDevice finds a sign-in that user has approved.
func (d *DB) ApprovedDevice(ctx context.Context, user User, userCode string) (Device, error) {
	return d.deviceWhere(ctx, userCode, `approved_by = $3`, user.ID)
}

// ApproveDevice approves a sign-in as user.
func (d *DB) ApproveDevice(ctx context.Context, user User, device Device) error {
	return d.write(ctx, func(t *tx) error {
		approved := t.Exec(`UPDATE devices SET approved_by = $1, approved_at = $2 WHERE user_code = $3 AND coalesce(approved_by, $1) = $1`,
			user.ID, t.now.UnixMilli(), device.UserCode)
		if approved == 0 {
			return unknownCode()
		}
		return nil
	})
}

// DenyDevice ends a sign-in whose terminal has no token yet.
func (d *DB) DenyDevice(ctx context.Context, device Device) error {
	return d.write(ctx, func(t *tx) error {
		denied := t.Exec(`DELETE FROM devices WHERE user_code = $1 AND NOT collected`, device.UserCode)
		if denied == 0 {
			return unknownCode()
		}
		return nil
	})
}

// ClaimDevice binds token to the machine of an approved sign-in, once.
func (d *DB) ClaimDevice(ctx context.Context, deviceCode, token string) (issued api.Issued, err error) {
	gone := api.Refuse(api.NotFound, "the sign-in was denied, or wasn't approved within %.0f minutes", deviceLife.Minutes()).
		Advise("Run hushrun login again")
	approved, err := db.One(d.sql.Read(ctx), db.Column[bool],
		`SELECT approved_by IS NOT NULL FROM devices WHERE hash = $1 AND expires_at > $2`, hash(deviceCode), d.Now().UnixMilli())
	if err != nil {
		return issued, db.OrElse(err, gone)
	}
	if !approved {
		return issued, api.Refuse(api.Pending, "the sign-in isn't approved yet")
	}
	err = d.changeAccess(ctx, func(t *tx) error {
		var address string
		c, err := db.One(t, func(c *Caller) []any { return []any{&c.PublicKey, &c.Name, &c.UserID, &address} },
			`UPDATE devices SET collected = TRUE WHERE hash = $1 AND NOT collected RETURNING public_key, machine, approved_by, address`,
			hash(deviceCode))
		if err != nil {
			return db.OrElse(err, gone)
		}
		memberships, err := t.lockMemberships(c.UserID)
		if err != nil {
			return err
		}
		c.Kind = check.Person
		issued, err = t.issue(token, c, machineLife)
		for _, m := range memberships {
			t.audit(m, "machine.signin", "%s (%d), from %s", c.Name, issued.ID, address)
		}
		return err
	})
	return issued, err
}
