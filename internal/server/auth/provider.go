package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/hushrun/hushrun/internal/team/api"
)

// provider is an OpenID Connect issuer that the operator named. The server
// calls no other address. It is discovered on first use, so the server starts
// while an issuer is down.
type provider struct {
	issuer string
	found  atomic.Pointer[oidc.Provider]
}

func newProvider(issuer string) (*provider, error) {
	u, err := url.Parse(issuer)
	if err == nil {
		_, err = api.ParseServer(u.Scheme + "://" + u.Host)
	}
	if err != nil {
		return nil, fmt.Errorf("the issuer %q isn't an https address", issuer)
	}
	return &provider{issuer: issuer}, nil
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if found := p.found.Load(); found != nil {
		return found, nil
	}
	found, err := oidc.NewProvider(withClient(ctx), p.issuer)
	if err != nil {
		return nil, fmt.Errorf("discovering %s: %w", p.issuer, err)
	}
	p.found.Store(found)
	return found, nil
}
