package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// maxAnswer bounds what a server can make the client hold.
const maxAnswer = 64 << 20

// Client calls one server. It follows no redirect, and sends a token only to
// the server that issued it. Every error is an *Error or an *UnreachableError.
type Client struct {
	Origin string
	Token  string
	// Key signs the requests that need it.
	Key ed25519.PrivateKey
	// Transport is http.DefaultTransport when nil.
	Transport http.RoundTripper
}

// UnreachableError means that no hushrun server answered.
type UnreachableError struct {
	Origin string
	Err    error
}

func (e *UnreachableError) Unwrap() error { return e.Err }

func (e *UnreachableError) Error() string {
	var network *net.OpError
	switch {
	case errors.Is(e.Err, context.DeadlineExceeded):
		return e.Origin + " didn't answer in time"
	case errors.As(e.Err, &network):
		return fmt.Sprintf("%s didn't answer (%v)", e.Origin, network.Err)
	}
	return fmt.Sprintf("%s didn't answer (%v)", e.Origin, e.Err)
}

// AnswerHeader is on every answer of a hushrun server, and tells it from that
// of a proxy, a captive portal or another service.
const AnswerHeader = "Hushrun-Api"

// Lookup returns what the server knows of some keys.
func (c Client) Lookup(ctx context.Context, org string, lookup Lookup) (Answer, error) {
	return call[Answer](ctx, c, request{http.MethodPost, "/orgs/" + org + "/lookup", lookup, false})
}

// Record returns once the result is on the server's disk.
func (c Client) Record(ctx context.Context, org string, submission Submission) error {
	return c.do(ctx, request{http.MethodPost, "/orgs/" + org + "/results", submission, true})
}

// ReportSkips returns once the server has read the report.
func (c Client) ReportSkips(ctx context.Context, org string, report SkipReport) error {
	return c.do(ctx, request{http.MethodPost, "/orgs/" + org + "/skips", report, false})
}

// ExchangeCI trades a CI job's ID token for a token.
func (c Client) ExchangeCI(ctx context.Context, org string, exchange CIExchange) (Issued, error) {
	return call[Issued](ctx, c, request{http.MethodPost, "/orgs/" + org + "/ci", exchange, false})
}

// StartDevice starts a sign-in.
func (c Client) StartDevice(ctx context.Context, device DeviceRequest) (DeviceGrant, error) {
	return call[DeviceGrant](ctx, c, request{http.MethodPost, "/device", device, false})
}

// PollDevice returns the token of an approved sign-in, or the error Pending.
func (c Client) PollDevice(ctx context.Context, deviceCode string) (Issued, error) {
	return call[Issued](ctx, c, request{http.MethodPost, "/device/token", DevicePoll{deviceCode}, false})
}

// Whoami says whom the token stands for.
func (c Client) Whoami(ctx context.Context) (Identity, error) {
	return call[Identity](ctx, c, request{http.MethodGet, "/self", nil, false})
}

// Logout ends the token. Its passes still count.
func (c Client) Logout(ctx context.Context) error {
	return c.do(ctx, request{http.MethodDelete, "/self", nil, true})
}

// CreateToken makes an agent token.
func (c Client) CreateToken(ctx context.Context, org string, token TokenRequest) (Issued, error) {
	return call[Issued](ctx, c, request{http.MethodPost, "/orgs/" + org + "/tokens", token, true})
}

// Tokens lists agent tokens.
func (c Client) Tokens(ctx context.Context, org string) (TokenList, error) {
	return call[TokenList](ctx, c, request{http.MethodGet, "/orgs/" + org + "/tokens", nil, true})
}

// RevokeToken ends an agent token and withdraws its passes.
func (c Client) RevokeToken(ctx context.Context, org string, id int64) (Revoked, error) {
	return call[Revoked](ctx, c, request{http.MethodDelete, fmt.Sprintf("/orgs/%s/tokens/%d", org, id), nil, true})
}

// Connect pins a repository to its CI.
func (c Client) Connect(ctx context.Context, org string, connection Connection) error {
	return c.do(ctx, request{http.MethodPost, "/orgs/" + org + "/connections", connection, true})
}

type request struct {
	method, path string
	body         any
	signed       bool
}

func (c Client) do(ctx context.Context, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

func call[T any](ctx context.Context, c Client, r request) (answer T, err error) {
	body, serverTime, err := c.send(ctx, r, time.Now())
	if Is(err, Stale) { // this machine's clock is wrong
		body, _, err = c.send(ctx, r, serverTime)
	}
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = &UnreachableError{c.Origin, errors.New("its answer can't be read")}
	}
	return answer, err
}

// send makes one request. It returns the answer's body and the server's time.
func (c Client) send(ctx context.Context, r request, now time.Time) ([]byte, time.Time, error) {
	req, err := c.prepare(ctx, r, now)
	if err != nil {
		return nil, now, err
	}
	var body bytes.Buffer
	serverTime, err := c.exchange(req, &body, maxAnswer)
	return body.Bytes(), serverTime, err
}

// exchange writes up to limit bytes of a good answer to w. With a refusal it returns the server's time.
func (c Client) exchange(req *http.Request, w io.Writer, limit int64) (serverTime time.Time, err error) {
	resp, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(req)
	if err != nil {
		return serverTime, &UnreachableError{c.Origin, err}
	}
	defer resp.Body.Close()
	if resp.Header.Get(AnswerHeader) == "" {
		return serverTime, &UnreachableError{c.Origin, fmt.Errorf("HTTP %d came from something other than hushrun-server", resp.StatusCode)}
	}
	if resp.StatusCode/100 == 2 {
		if _, err := io.Copy(w, io.LimitReader(resp.Body, limit)); err != nil {
			return serverTime, &UnreachableError{c.Origin, err}
		}
		return serverTime, nil
	}
	var refusal Error
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&refusal); err != nil || refusal.Code == "" {
		return serverTime, &UnreachableError{c.Origin, fmt.Errorf("HTTP %d", resp.StatusCode)}
	}
	refusal.Cause = Printable(refusal.Cause, 500)
	refusal.Remedy = Printable(refusal.Remedy, 500)
	serverTime, _ = http.ParseTime(resp.Header.Get("Date"))
	return serverTime, &refusal
}

func (c Client) prepare(ctx context.Context, r request, now time.Time) (*http.Request, error) {
	if c.Token != "" && !IssuedBy(c.Token, c.Origin) {
		return nil, Refuse(BadToken, "the token wasn't issued by %s, so it wasn't sent", c.Origin)
	}
	signed := Signed{Method: r.method, Path: "/api/v1" + r.path, Token: c.Token}
	if r.body != nil {
		signed.Body, _ = json.Marshal(r.body) // the protocol's types always marshal
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.Origin+signed.Path, bytes.NewReader(signed.Body))
	if err != nil {
		return nil, Refuse(Invalid, "the request can't be made: %v", err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "hushrun")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if r.signed && c.Key != nil {
		req.Header.Set(SignatureHeader, signed.Sign(c.Key, now))
	}
	return req, nil
}

// Printable cuts text to limit characters, and turns into spaces those that
// could steer a terminal or reorder a line. A database takes the rest as it is.
func Printable(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		if check.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", limit, text))
}
