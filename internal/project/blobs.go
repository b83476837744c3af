package project

import (
	"context"
	"io"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/outputs"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Blobs returns this machine's store of one kind.
func (p *Project) Blobs(kind check.BlobKind) blob.Store { return blob.In(p.Work(), kind) }

// Obtain brings a blob of one of key's results to this machine, unless it is here.
func (p *Project) Obtain(ctx context.Context, key check.Key, kind check.BlobKind, b check.Blob) error {
	blobs := p.Blobs(kind)
	if blobs.Has(b) {
		return nil
	}
	if p.Results.Shared == nil || b.Unshared {
		return blob.ErrGone
	}
	return blobs.Receive(b, func(w io.Writer) error { return p.Results.Shared.Fetch(ctx, key, kind, b, w) })
}

// Outputs returns the outputs that a check declares, in the working tree as last scanned.
func (p *Project) Outputs(c *keyed.Check) outputs.Declared {
	code := p.Files.Select(source.Scope{})
	return outputs.Declared{
		Repo: p.Repo, Globs: c.Settings.Outputs, Optional: c.Settings.OutputsOptional, IsCode: code.Has, Notes: p.Cache.Sub("placed"),
	}
}

// CheckoutID stands for this working tree in the journal, which all clones of a repository share.
func (p *Project) CheckoutID() string { return cache.Name(p.Repo.Root)[:8] }
