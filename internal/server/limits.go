package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/hushrun/hushrun/internal/team/api"
)

// bodyLimit bounds a request's JSON. Bytes alone aren't enough: a list's entry can take 2 bytes to send and 200 to hold.
type bodyLimit struct {
	bytes int64
	// entries bounds the entries of all its lists and objects together, whatever their names and depth.
	entries int
}

var (
	smallBody = bodyLimit{bytes: 64 << 10, entries: 1000}
	// usualBody holds the largest result, or api.MaxSkips skips.
	usualBody = bodyLimit{bytes: 256 << 10, entries: 16_000}
	// largeBody holds api.MaxKeys keys, each with a name and a series, beside the skips.
	largeBody = bodyLimit{bytes: api.MaxBody, entries: 3*api.MaxKeys + 2000}
)

const (
	// largeTurns is how many requests over usualBody are held in memory at once.
	largeTurns = 4
	// maxCause bounds a refusal, which may quote the request.
	maxCause = 500
)

// awaitTurn makes a large request wait until few others are in memory. The caller ends the turn.
func (s *Server) awaitTurn(r *http.Request, limit bodyLimit) (end func(), err error) {
	size := r.ContentLength
	if size < 0 { // it isn't known
		size = limit.bytes
	}
	if size > limit.bytes {
		return nil, limit.tooManyBytes()
	}
	if size <= usualBody.bytes {
		return func() {}, nil
	}
	select {
	case s.large <- struct{}{}:
		return func() { <-s.large }, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func (l bodyLimit) tooManyBytes() error {
	return api.Refuse(api.TooLarge, "the request is over %d KiB", l.bytes>>10)
}

func (l bodyLimit) read(r *http.Request) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(nil, r.Body, l.bytes))
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return nil, l.tooManyBytes()
	case err != nil:
		return nil, api.Refuse(api.Unavailable, "the request's body was cut short")
	}
	return body.Bytes(), nil
}

// decode counts before it builds anything. Every entry but a list's first follows a comma.
func (l bodyLimit) decode(body []byte, into any) error {
	if bytes.Count(body, []byte(",")) >= l.entries {
		return api.Refuse(api.TooLarge, "the request's lists have over %d entries", l.entries)
	}
	err := json.Unmarshal(body, into)
	if err == nil || api.Is(err, api.TooLarge) {
		return err
	}
	return api.Refuse(api.Invalid, "the request's body can't be read: %v", err)
}
