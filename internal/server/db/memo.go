package db

import (
	"sync"
	"time"
)

// memoSize bounds each memo. A full one starts again.
const memoSize = 4096

// memo remembers rows that every lookup reads, for as long as the epoch stands.
// Each request reads the epoch from the database first, so a change on any
// replica still takes effect on the next request.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	epoch int64
	rows  map[K]V
}

// get returns the row that was read in this epoch, or else reads it. Errors aren't remembered.
func (m *memo[K, V]) get(epoch int64, key K, read func() (V, error)) (V, error) {
	m.mu.Lock()
	row, found := m.rows[key]
	found = found && m.epoch == epoch
	m.mu.Unlock()
	if found {
		return row, nil
	}
	row, err := read() // after the epoch was, so it is at least as new
	if err != nil {
		return row, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows == nil || m.epoch != epoch || len(m.rows) >= memoSize {
		m.epoch, m.rows = epoch, map[K]V{}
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

func (d *DB) readEpoch(q querier) (int64, error) {
	now := epochReading{writes: d.writes.Load(), at: time.Now()}
	if last := d.lastEpoch.Load(); last != nil && last.writes == now.writes && now.at.Sub(last.at) < epochReuse {
		return last.epoch, nil
	}
	epoch, err := one(q, column[int64], `SELECT n FROM epoch`)
	if now.epoch = epoch; err == nil && !d.postgres {
		d.lastEpoch.Store(&now)
	}
	return epoch, orElse(err, nil)
}
