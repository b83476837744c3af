package remote

import (
	"cmp"
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/team/api"
)

// MaxOutputs implements store.Shared.
func (s *Store) MaxOutputs() int64 { return check.OutputsBlob.MaxSize() }

func (s *Store) address(kind check.BlobKind, b check.Blob) api.BlobAddress {
	return api.BlobAddress{Org: s.options.Backend.Org, Repository: s.options.Repository, Kind: kind, ID: b.ID}
}

// Fetch implements store.Shared.
func (s *Store) Fetch(ctx context.Context, _ check.Key, kind check.BlobKind, b check.Blob, w io.Writer) error {
	session, err := s.link.sessionIfUp(ctx)
	if err != nil {
		return err
	}
	return session.GetBlob(ctx, s.address(kind, b), w)
}

// FetchManifests implements store.Shared.
func (s *Store) FetchManifests(ctx context.Context, results []check.Result) error {
	manifests := blob.In(s.options.Blobs, check.PartsBlob)
	var group errgroup.Group
	group.SetLimit(8)
	for _, r := range results {
		if !r.Manifest().Exists() || manifests.Has(r.Manifest()) {
			continue
		}
		group.Go(func() error {
			err := manifests.Receive(r.Manifest(), func(w io.Writer) error { return s.Fetch(ctx, r.Key, check.PartsBlob, r.Manifest(), w) })
			if api.Is(err, api.NotFound) {
				return nil
			}
			return err
		})
	}
	return s.link.explain(group.Wait())
}

// upload sends a result's manifest, a pass's outputs and, only where the repository is known
// to share them, its log. It returns the result with the blobs that arrived, and why its outputs didn't.
func (s *Store) upload(ctx context.Context, r check.Result) (_ check.Result, outputsErr error) {
	if r.Outputs.Exists() {
		outputsErr = s.put(ctx, check.OutputsBlob, r.Outputs)
	}
	if outputsErr != nil {
		r.Outputs = check.Blob{}
	}
	sharesLog := r.Log.Exists() && r.Outcome == check.Passed && s.Policy().ShareLogs
	if !sharesLog || s.put(ctx, check.LogBlob, r.Log) != nil {
		r.Log = check.Blob{}
	}
	if r.Manifest().Exists() {
		// It stays named if it doesn't arrive: for a failure, readers must know that some part failed.
		_ = s.put(ctx, check.PartsBlob, r.Manifest())
	}
	return r, outputsErr
}

// put never marks the server as down: a proxy may refuse a large body and pass the result.
func (s *Store) put(ctx context.Context, kind check.BlobKind, b check.Blob) error {
	session, err := s.link.sessionIfUp(ctx)
	client, keyErr := session.Signing()
	if err := cmp.Or(err, keyErr); err != nil {
		return err
	}
	file, err := blob.In(s.options.Blobs, kind).Open(b)
	if err != nil {
		return err
	}
	defer file.Close()
	return client.PutBlob(ctx, s.address(kind, b), io.NewSectionReader(file, 0, b.Size))
}
