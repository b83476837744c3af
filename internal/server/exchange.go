package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// access is what a route of the API asks of its caller.
type access int

const (
	anyone    access = iota
	bearer           // a token that works in the route's organization
	keyHolder        // that, and a fresh signature by the token's key
	person           // that, from a person's machine
)

// call is a request that has passed its route's access check.
type call struct {
	*http.Request
	token  string
	caller state.Caller
	member state.Member // for access person
	// afterwards, if the handler sets it, runs once the answer has been sent.
	afterwards func(context.Context) error
}

// none is the body of a request or an answer that has nothing to say.
type none struct{}

// endpoint makes a handler that checks access, reads an In within a limit and answers an Out.
func endpoint[In, Out any](s *Server, needs access, limit bodyLimit, handle func(*call, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r}
		if err := s.authenticate(c, needs); err != nil {
			s.reply(w, r, nil, err)
			return
		}
		endTurn, err := s.awaitTurn(r, limit)
		if err != nil {
			s.reply(w, r, nil, err)
			return
		}
		defer endTurn()
		var in In
		var out Out
		body, err := limit.read(r)
		if err == nil {
			err = s.authorize(c, needs, body)
		}
		if _, empty := any(in).(none); err == nil && !empty {
			err = limit.decode(body, &in)
		}
		if err == nil {
			out, err = handle(c, in)
		}
		s.reply(w, r, out, err)
		if err == nil && c.afterwards != nil {
			_ = http.NewResponseController(w).Flush() // the caller may have gone, and needn't wait
			if err := c.afterwards(context.WithoutCancel(r.Context())); err != nil {
				s.log.Warn("work after an answer failed", "route", r.Pattern, "error", err)
			}
		}
	})
}

// authenticate fills in who is calling. It comes first, so that a stranger's body isn't read.
func (s *Server) authenticate(c *call, needs access) (err error) {
	if needs == anyone {
		return nil
	}
	token, ok := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return api.Refuse(api.BadToken, "the request has no token")
	}
	c.token = token
	c.caller, err = s.state.Authenticate(c.Context(), token, c.PathValue("org"))
	return err
}

// authorize checks what a route asks beyond a token.
func (s *Server) authorize(c *call, needs access, body []byte) error {
	if needs == anyone || needs == bearer {
		return nil
	}
	if needs == person && c.caller.Kind != check.Person {
		return api.Refuse(api.Forbidden, "only a person can do that, from a machine signed in with hushrun login")
	}
	signed := api.Signed{Method: c.Method, Path: c.URL.Path, Token: c.token, Body: body}
	nonce, err := signed.Verify(c.Header.Get(api.SignatureHeader), c.caller.PublicKey, s.state.Now())
	if err == nil {
		err = s.state.UseNonce(c.Context(), nonce)
	}
	if err == nil && needs == person {
		c.member, err = s.state.Member(c.Context(), c.caller.UserID, c.PathValue("org"))
	}
	return err
}

// reply writes answer or, if there is one, err. A fault is logged, and not shown.
func (s *Server) reply(w http.ResponseWriter, r *http.Request, answer any, err error) {
	status := http.StatusOK
	var body []byte
	if err == nil {
		body, err = json.Marshal(answer)
	}
	if err != nil {
		var refusal *api.Error
		if !errors.As(err, &refusal) {
			if r.Context().Err() == nil { // otherwise the caller gave up
				s.log.Error("request failed", "route", r.Pattern, "error", err)
			}
			refusal = api.Refuse(api.Unavailable, "the server has a fault, which is in its log")
		}
		refusal.Cause = api.Printable(refusal.Cause, maxCause)
		status = refusal.Code.Status()
		w.Header().Set("Date", s.state.Now().UTC().Format(http.TimeFormat)) // the time to sign by, for a client whose clock is wrong
		body, _ = json.Marshal(refusal)                                     // it holds only strings
	}
	header := w.Header()
	if len(body) > maxPlainAnswer && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		body = compressed(body)
	}
	header.Set(api.AnswerHeader, "1")
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // nobody is left to tell
}

// maxPlainAnswer is about what a new connection carries in one round trip.
const maxPlainAnswer = 14 << 10

// compressed shrinks a list of results many times over, since they repeat their conditions.
func compressed(body []byte) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer takes every write
	_, _ = packer.Write(body)
	_ = packer.Close()
	return packed.Bytes()
}
