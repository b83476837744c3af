package server

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/team/api"
)

// transferTime is how long a caller who has been admitted may take over one blob.
const transferTime = 20 * time.Minute

// admitBlob checks access without reading the body, which is signed as if it were empty.
func (s *Server) admitBlob(w http.ResponseWriter, r *http.Request, needs access) (state.Caller, api.BlobAddress, error) {
	c := &call{Request: r}
	if err := s.authenticate(c, needs); err != nil {
		return state.Caller{}, api.BlobAddress{}, err
	}
	if err := s.authorize(c, needs, nil); err != nil {
		return state.Caller{}, api.BlobAddress{}, err
	}
	repository, err := base64.RawURLEncoding.DecodeString(r.PathValue("repository"))
	at := api.BlobAddress{Repository: string(repository), Kind: check.BlobKind(r.PathValue("kind"))}
	if err != nil || at.Kind.MaxSize() == 0 || at.ID.UnmarshalText([]byte(r.PathValue("hash"))) != nil {
		return c.caller, at, api.Refuse(api.Invalid,
			"a blob's address is a repository's name in base64url, outputs, logs or parts, and a SHA-256")
	}
	controller := http.NewResponseController(w)
	deadline := time.Now().Add(transferTime)
	_, _ = controller.SetReadDeadline(deadline), controller.SetWriteDeadline(deadline) // otherwise the usual ones apply
	return c.caller, at, nil
}

func (s *Server) putBlob(w http.ResponseWriter, r *http.Request) {
	caller, at, err := s.admitBlob(w, r, keyHolder)
	if err == nil {
		err = s.storeBlob(r, caller, at)
	}
	s.reply(w, r, none{}, err)
}

func (s *Server) storeBlob(r *http.Request, caller state.Caller, at api.BlobAddress) error {
	ctx := r.Context()
	want := check.Blob{ID: at.ID, Size: r.ContentLength}
	switch limit := at.Kind.MaxSize(); {
	case want.Size <= 0:
		return api.Refuse(api.Invalid, "a blob needs a Content-Length")
	case want.Size > limit:
		return api.Refuse(api.TooLarge, "%s take up to %d MiB", at.Kind, limit>>20)
	}
	object, err := s.state.BeginBlob(ctx, caller, at, want.Size)
	if err != nil {
		return err
	}
	if object == "" {
		_, _ = io.Copy(io.Discard, r.Body) // a client that is still sending would miss the answer
		return nil
	}
	err = blob.Expect(want, io.Discard, func(w io.Writer) error {
		return s.config.Objects.Put(ctx, object, io.TeeReader(r.Body, w), want.Size)
	})
	if err == nil {
		return s.state.MarkWhole(ctx, object, true)
	}
	_ = s.config.Objects.Delete(context.WithoutCancel(ctx), object) // or a sweep does
	if errors.Is(err, blob.ErrDamaged) {
		return api.Refuse(api.Invalid, "%v", err)
	}
	return err
}

func (s *Server) getBlob(w http.ResponseWriter, r *http.Request) {
	content, size, err := s.openBlob(w, r)
	if err != nil {
		s.reply(w, r, nil, err)
		return
	}
	defer content.Close()
	header := w.Header()
	header.Set(api.AnswerHeader, "1")
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Length", strconv.FormatInt(size, 10))
	header.Set("Cache-Control", "no-store")
	_, _ = io.Copy(w, content) // the caller sees that it is short
}

func (s *Server) openBlob(w http.ResponseWriter, r *http.Request) (io.ReadCloser, int64, error) {
	caller, at, err := s.admitBlob(w, r, bearer)
	if err != nil {
		return nil, 0, err
	}
	object, err := s.state.Blob(r.Context(), caller, at)
	if err != nil {
		return nil, 0, err
	}
	content, err := s.config.Objects.Open(r.Context(), object.Name)
	if errors.Is(err, fs.ErrNotExist) { // as after a restore from a backup. The next upload is then taken.
		err = s.state.MarkWhole(r.Context(), object.Name, false)
		if err == nil {
			err = state.NoSuchBlob()
		}
	}
	return content, object.Size, err
}
