package state

import (
	"context"
	"time"
)

// sweepBatch bounds one transaction, so that recording never waits long behind a sweep.
const sweepBatch = 1000

// Sweep deletes what has expired, and the results and skips older than
// retention. It returns the number of rows deleted.
func (d *DB) Sweep(ctx context.Context, retention time.Duration) (deleted int64, err error) {
	now := d.Now().UnixMilli()
	oldest := d.Now().Add(-retention).UnixMilli()
	for _, sweep := range []struct {
		table, key, condition string
		before                int64
	}{
		{"results", "id", `received_at < $1 AND passed`, oldest},
		// A failure outlives every pass before it, even if replicas' clocks differ.
		{"results", "id", `received_at < $1 AND NOT passed AND NOT EXISTS (SELECT 1 FROM results p
			WHERE p.repo_id = x.repo_id AND p.check_key = x.check_key AND p.id < x.id AND p.passed AND NOT p.superseded)`, oldest},
		{"skips", "id", `skipped_at < $1`, oldest},
		{"credentials", "id", `kind = 'ci' AND expires_at < $1`, now},
		{"invitations", "id", `expires_at < $1`, now},
		{"sessions", "hash", `expires_at < $1`, now},
		{"devices", "hash", `expires_at < $1`, now},
		{"sent_forms", "hash", `expires_at < $1`, now},
		{"nonces", "hash", `expires_at < $1`, now},
	} {
		for batch := int64(sweepBatch); batch == sweepBatch; deleted += batch {
			err := d.write(ctx, func(t *tx) error {
				batch = t.Exec(`DELETE FROM `+sweep.table+` WHERE `+sweep.key+` IN (SELECT `+sweep.key+` FROM `+sweep.table+` x
					WHERE `+sweep.condition+` LIMIT $2)`, sweep.before, sweepBatch)
				return nil
			})
			if err != nil {
				return deleted, err
			}
		}
	}
	return deleted, nil
}
