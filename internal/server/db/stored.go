package db

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	// keysPerQuery bounds a batch, and with it the number of different statements.
	keysPerQuery = 16
	// batchTime bounds a batch's query on PostgreSQL. It serves several requests, so none of them may cancel it.
	batchTime = 30 * time.Second
)

// resultsOf names a key in a repository.
type resultsOf struct {
	repoID int64
	key    check.Key
}

// stored is a result as a lookup reads it. Its body is empty unless it counts.
type stored struct {
	seq      int64
	facts    facts
	id, body string
}

// facts is several columns in one, since the driver's cost is by the column.
// Above the bits is the position of the result's key in the query.
type facts int64

const (
	counts facts = 1 << iota
	passed
	byCI
	onDefaultBranch
	position
)

func (r stored) is(fact facts) bool { return r.facts&fact != 0 }

// namesAJob is also true of a result that can't be read.
func (r stored) namesAJob() bool {
	var result struct{ Place check.Place }
	return json.Unmarshal([]byte(r.body), &result) != nil || result.Place.InCI()
}

// selectStored holds the query for each number of keys.
var selectStored = func() (queries [keysPerQuery + 1]string) {
	var selects []string
	for i := range keysPerQuery {
		selects = append(selects, fmt.Sprintf(`SELECT id, %d + CASE WHEN standing = 'counts' THEN %d ELSE 0 END + CASE WHEN passed THEN %d ELSE 0 END
				+ CASE WHEN kind = 'ci' THEN %d ELSE 0 END + CASE WHEN on_default_branch THEN %d ELSE 0 END,
				uid, CASE WHEN standing = 'counts' THEN body ELSE '' END
			FROM results WHERE repo_id = $%d AND check_key = $%d AND NOT superseded`, facts(i)*position, counts, passed, byCI, onDefaultBranch, 2*i+1, 2*i+2))
		queries[i+1] = strings.Join(selects, " UNION ALL ")
	}
	return queries
}()

// readStored returns the results of each of up to keysPerQuery keys, in the order of their arrival.
func readStored(q querier, keys []resultsOf) ([][]stored, error) {
	args := make([]any, 0, 2*len(keys))
	for i := range keys {
		args = append(args, keys[i].repoID, keys[i].key[:])
	}
	rows, err := all(q, func(r *stored) []any { return []any{&r.seq, (*int64)(&r.facts), &r.id, &r.body} }, selectStored[len(keys)], args...)
	slices.SortFunc(rows, func(a, b stored) int { return cmp.Compare(a.seq, b.seq) })
	found := make([][]stored, len(keys))
	for _, r := range rows {
		found[r.facts/position] = append(found[r.facts/position], r)
	}
	return found, err
}

// batch is the keys of lookups that share one query.
type batch struct {
	keys []resultsOf
	// done is closed once found and err are set.
	done  chan struct{}
	found [][]stored
	err   error
}

// errUnfinished is what the others get if the lookup that runs their batch panics.
var errUnfinished = errors.New("a shared query didn't finish")

// batches holds the batch whose query hasn't begun, if there is one.
type batches struct {
	mu   sync.Mutex
	open *batch
}

// join adds keys to the open batch at the position it returns. At 0 the batch is new, and the caller must run it.
func (s *batches) join(keys []resultsOf) (b *batch, at int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil || len(s.open.keys)+len(keys) > keysPerQuery {
		s.open = &batch{done: make(chan struct{}), err: errUnfinished}
	}
	b, at = s.open, len(s.open.keys)
	b.keys = append(b.keys, keys...)
	return b, at
}

func (s *batches) close(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == b {
		s.open = nil
	}
}

// readTogether is readStored, in one query with the other lookups that are
// ready to run. Most of a small query's cost is in starting it, so a busy server
// does less for each lookup, and an idle one waits for nothing. No lookup joins
// a query that has begun, so each sees all that was written before it came.
func (d *DB) readTogether(ctx context.Context, keys []resultsOf) ([][]stored, error) {
	b, at := d.batches.join(keys)
	if at == 0 {
		d.runBatch(ctx, b)
	}
	if <-b.done; b.err != nil {
		return nil, b.err
	}
	return b.found[at : at+len(keys)], nil
}

func (d *DB) runBatch(ctx context.Context, b *batch) {
	defer close(b.done)
	runtime.Gosched() // lets the others join
	d.batches.close(b)
	if d.postgres {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), batchTime)
		defer cancel()
	}
	b.found, b.err = readStored(d.read(ctx), b.keys)
}
