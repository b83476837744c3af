// Package store defines where results are kept. Its sub-packages implement Store.
package store

import (
	"context"

	"github.com/hushrun/hushrun/internal/check"
)

// Store keeps results by key. Its methods are safe to call from many
// goroutines and processes at once.
type Store interface {
	// Lookup returns the results of each key, oldest first in the store's own
	// order, ready for check.Decide. A store may drop a pass at any time, but
	// never drops a failure while it keeps an older pass of the same key.
	Lookup(ctx context.Context, keys ...check.Key) (Histories, error)
	// Record adds a result. Recording the same ID twice adds it once.
	Record(ctx context.Context, result check.Result) error
}

// Histories holds the results of several keys. A key without results is absent.
type Histories map[check.Key][]check.Result
