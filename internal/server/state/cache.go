package state

import (
	"sync"
	"time"

	"github.com/hushrun/hushrun/internal/server/db"
)

// cacheSize bounds each cache. A full one starts again.
const cacheSize = 4096

// cache remembers rows that every lookup reads, for as long as the epoch stands.
// Each request reads the epoch from the database first, so a change on any
// replica still takes effect on the next request.
type cache[K comparable, V any] struct {
	mu    sync.Mutex
	epoch int64
	rows  map[K]V
}

// get returns the row that was read in this epoch, or else reads it. Errors aren't remembered.
func (m *cache[K, V]) get(epoch int64, key K, read func() (V, error)) (V, error) {
	m.mu.Lock()
	row, found := m.rows[key]
	found = found && m.epoch == epoch
	m.mu.Unlock()
	if found {
		return row, nil
	}
	row, err := read() // The epoch was read first, so the row is at least as new.
	if err != nil {
		return row, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows == nil || m.epoch != epoch || len(m.rows) >= cacheSize {
		m.epoch = epoch
		m.rows = map[K]V{}
	}
	m.rows[key] = row
	return row, nil
}

type callerKey struct{ tokenHash, org string }

// epochReuse is how long a reading of the epoch serves on SQLite, unless this
// process writes. The only other writers there are the operator's commands.
const epochReuse = 2 * time.Millisecond

// epochReading is the epoch as it was at a time, after some number of this process's writes.
type epochReading struct {
	epoch, writes int64
	at            time.Time
}

func (d *DB) readEpoch(q db.Querier) (int64, error) {
	now := epochReading{writes: d.accessChanges.Load(), at: time.Now()}
	if last := d.lastEpoch.Load(); last != nil && last.writes == now.writes && now.at.Sub(last.at) < epochReuse {
		return last.epoch, nil
	}
	epoch, err := db.One(q, db.Column[int64], `SELECT n FROM epoch`)
	now.epoch = epoch
	if err == nil && !d.sql.Postgres {
		d.lastEpoch.Store(&now)
	}
	return epoch, db.OrElse(err, nil)
}
