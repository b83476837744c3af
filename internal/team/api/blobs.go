package api

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// BlobAddress names a blob on a server. Each repository has blobs of its own.
type BlobAddress struct {
	Org, Repository string
	Kind            check.BlobKind
	ID              check.BlobID
}

// Path is the address below /api/v1. The name is encoded because proxies rewrite escaped slashes.
func (a BlobAddress) Path() string {
	return fmt.Sprintf("/orgs/%s/blobs/%s/%s/%s", a.Org, base64.RawURLEncoding.EncodeToString([]byte(a.Repository)), a.Kind, a.ID)
}

// PutBlob sends a blob. The signature covers it through the hash in its path.
func (c Client) PutBlob(ctx context.Context, at BlobAddress, content *io.SectionReader) error {
	return c.transfer(ctx, request{http.MethodPut, at.Path(), nil, true}, content, io.Discard)
}

// GetBlob writes a blob to w. The caller verifies it.
func (c Client) GetBlob(ctx context.Context, at BlobAddress, w io.Writer) error {
	return c.transfer(ctx, request{http.MethodGet, at.Path(), nil, false}, nil, w)
}

// stall is how long a transfer may go without moving a byte. It may take any time in all.
const stall = 10 * time.Second

func (c Client) transfer(ctx context.Context, r request, content *io.SectionReader, answer io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	moving := progress{time.AfterFunc(stall, func() { cancel(context.DeadlineExceeded) })}
	defer moving.Stop()
	try := func(now time.Time) (time.Time, error) {
		req, err := c.prepare(ctx, r, now)
		if err != nil {
			return now, err
		}
		if content != nil {
			req.Body = io.NopCloser(io.TeeReader(io.NewSectionReader(content, 0, content.Size()), moving))
			req.ContentLength = content.Size()
			req.GetBody = nil
			req.Header.Set("Content-Type", "application/octet-stream")
		}
		return c.exchange(req, io.MultiWriter(moving, answer), check.OutputsBlob.MaxSize())
	}
	serverTime, err := try(time.Now())
	if Is(err, Stale) { // this machine's clock is wrong
		_, err = try(serverTime)
	}
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return &UnreachableError{c.Origin, context.DeadlineExceeded}
	}
	return err
}

// progress puts a timer back with each write.
type progress struct{ *time.Timer }

func (p progress) Write(data []byte) (int, error) {
	p.Reset(stall)
	return len(data), nil
}
