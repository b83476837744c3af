package store

import (
	"context"
	"io"

	"github.com/hushrun/hushrun/internal/check"
)

// Carrier is a Shared store that also carries the blobs of results. It takes
// them from the cache when it sends a result, and a result names only those
// blobs that went with it.
type Carrier interface {
	// MaxOutputs is the size of the largest outputs that it takes.
	MaxOutputs() int64
	// Fetch writes a blob of one of key's results to w. The caller verifies it.
	Fetch(ctx context.Context, key check.Key, kind check.BlobKind, b check.Blob, w io.Writer) error
}
