package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

// fresh is how long a connection is trusted to be alive. A router may drop one
// without a word while a check runs, which would look like an outage.
const fresh = 10 * time.Second

// warmTransport opens a connection before there is a request to send, so that
// DNS, TCP and TLS overlap with fingerprinting.
type warmTransport struct {
	*http.Transport
	// opened is closed once conn or err is set. It is nil if warm wasn't called.
	opened chan struct{}
	conn   *http.ClientConn
	err    error
	at     time.Time
}

func newWarmTransport() *warmTransport {
	return &warmTransport{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: fresh}}
}

func (t *warmTransport) warm(ctx context.Context, origin string, timeout time.Duration) {
	t.opened = make(chan struct{})
	t.at = time.Now().Round(0) // by the wall clock, which counts sleep
	go func() {
		defer close(t.opened)
		u, _ := url.Parse(origin) // a backend's origin was parsed before
		port := "443"
		if u.Scheme == "http" {
			port = "80"
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		t.conn, t.err = t.NewClientConn(ctx, u.Scheme, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	}()
}

func (t *warmTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.opened == nil || time.Since(t.at).Abs() > fresh {
		return t.Transport.RoundTrip(req)
	}
	<-t.opened // its time-out began before this request's
	if errors.Is(t.err, context.DeadlineExceeded) {
		return nil, t.err
	}
	if t.err != nil || t.conn.Err() != nil {
		return t.Transport.RoundTrip(req)
	}
	return t.conn.RoundTrip(req)
}

func (t *warmTransport) close() {
	t.CloseIdleConnections()
	select {
	case <-t.opened:
		if t.err == nil {
			_ = t.conn.Close()
		}
	default: // still connecting, or never asked to
	}
}
