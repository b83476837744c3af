package remote

import (
	"context"
	"io"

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

// upload sends a pass's outputs and, only where the repository is known to share
// them, its log. It returns the result with the blobs that arrived, and why its outputs didn't.
func (s *Store) upload(ctx context.Context, r check.Result) (_ check.Result, outputsErr error) {
	if r.Outputs.Exists() {
		if outputsErr = s.put(ctx, check.OutputsBlob, r.Outputs); outputsErr != nil {
			r.Outputs = check.Blob{}
		}
	}
	if r.Log.Exists() && (r.Outcome != check.Passed || !s.Policy().ShareLogs || s.put(ctx, check.LogBlob, r.Log) != nil) {
		r.Log = check.Blob{}
	}
	return r, outputsErr
}

// put never marks the server as down: a proxy may refuse a large body and pass the result.
func (s *Store) put(ctx context.Context, kind check.BlobKind, b check.Blob) error {
	session, err := s.link.sessionIfUp(ctx)
	if err != nil {
		return err
	}
	client, err := session.Signing()
	if err != nil {
		return err
	}
	file, err := blob.In(s.options.Blobs, kind).Open(b)
	if err != nil {
		return err
	}
	defer file.Close()
	return client.PutBlob(ctx, s.address(kind, b), io.NewSectionReader(file, 0, b.Size))
}
