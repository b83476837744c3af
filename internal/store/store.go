// Package store defines where results are kept, and joins this machine's results
// with those that a team shares. The packages local, gitref and remote are the three stores.
package store

import (
	"context"
	"fmt"
	"io"

	"github.com/hushrun/hushrun/internal/check"
)

// Store keeps results by key. Its methods are safe to call from many
// goroutines and processes at once.
type Store interface {
	// Lookup returns the results of each key, oldest first in the store's own
	// order, ready for check.Decide. A store may drop a pass at any time, but
	// never drops a failure while it keeps an older pass of the same key.
	Lookup(ctx context.Context, keys ...check.Key) (Histories, error)
	// Recent returns the newest results that have parts of one series, whatever
	// their keys: up to check.RecentResults, oldest first. It leaves out a pass
	// that a failure without parts has followed, and all from before a failure that it has lost.
	Recent(ctx context.Context, series check.Key) ([]check.Result, error)
	// Record adds a result. Recording the same ID twice adds it once.
	Record(ctx context.Context, result check.Result) error
}

// Histories holds the results of several keys. A key without results is absent.
type Histories = map[check.Key][]check.Result

// Shared is a Store that other machines use too. Record keeps a result that it
// can't deliver in an outbox, and Lookup includes what waits there.
//
// It takes a result's blobs from the cache when it sends the result, which
// then names only the outputs and the log that went with it.
type Shared interface {
	Store
	// Sync delivers the outbox and, where the store keeps a copy on this
	// machine, brings that copy up to date.
	Sync(ctx context.Context) error
	// MaxOutputs is the size of the largest outputs that it takes.
	MaxOutputs() int64
	// Fetch writes a blob of one of key's results to w. The caller verifies it.
	Fetch(ctx context.Context, key check.Key, kind check.BlobKind, b check.Blob, w io.Writer) error
	// FetchManifests brings the manifests of results to this machine's cache, together. One that is gone is no error.
	FetchManifests(ctx context.Context, results []check.Result) error
}

// NotSharedError says why a Shared store didn't answer or didn't take a result.
type NotSharedError struct {
	Team   string // an organisation's name, or the git remote's
	Cause  string
	Remedy string // may be empty
	// SignedOut means that this machine has no credential for the store.
	SignedOut bool
	// Repeated means that the user has been told already, so nothing is printed.
	Repeated bool
	// Damaged means that failures which this machine had fetched can't be read, so its own passes are in doubt.
	Damaged bool
}

func (e *NotSharedError) Error() string {
	if e.Remedy == "" {
		return fmt.Sprintf("results aren't shared with %s: %s", e.Team, e.Cause)
	}
	return fmt.Sprintf("results aren't shared with %s: %s. %s", e.Team, e.Cause, e.Remedy)
}
