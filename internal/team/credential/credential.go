// Package credential finds what this process signs in with: an agent's token,
// a CI job's identity, or the token that hushrun login stored.
package credential

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Source is where a credential was found.
type Source string

// The sources, in the order in which Find tries them.
const (
	AgentVariable Source = "HUSHRUN_AGENT"
	TokenVariable Source = "HUSHRUN_TOKEN"
	GitHubActions Source = "GitHub Actions' ID token"
	GitLabCI      Source = "HUSHRUN_ID_TOKEN"
	StoredLogin   Source = "hushrun login"
)

// SignedOutError means that there is no credential for a server.
type SignedOutError struct{ Cause, Remedy string }

func (e *SignedOutError) Error() string { return e.Cause + ". " + e.Remedy }

// SignedOut reports whether err is a *SignedOutError.
func SignedOut(err error) bool {
	_, is := errors.AsType[*SignedOutError](err)
	return is
}

// Credential is a way to sign in to one server.
type Credential struct {
	Source Source
	// Owner tells this credential's unsent results from those of others who
	// share the cache folder, such as other jobs on one CI runner.
	Owner string

	backend config.Backend
	token   string
	key     string // PEM
	getenv  func(string) string
}

// Find returns the credential for a server, without using the network. Its
// error is a *SignedOutError or an *api.Error.
func Find(backend config.Backend, here place.Here, getenv func(string) string) (Credential, error) {
	with := func(source Source, token, key string) Credential {
		return Credential{Source: source, backend: backend, token: token, key: key, getenv: getenv}
	}
	c := with(TokenVariable, unquote(getenv(string(TokenVariable))), getenv("HUSHRUN_MACHINE_KEY"))
	switch {
	case getenv(string(AgentVariable)) != "":
		agent, err := ParseAgent(getenv(string(AgentVariable)))
		if err != nil {
			return with("", "", ""), err
		}
		c = with(AgentVariable, agent.Token, agent.Key)
	case getenv(string(TokenVariable)) != "":
	case here.InCI():
		return with("", "", "").findInCI(here)
	default:
		login, err := loadLogin(backend.Origin, getenv)
		return with(StoredLogin, login.Token, login.Key), err
	}
	if !api.IssuedBy(c.token, backend.Origin) {
		return c, api.Refuse(api.BadToken, "the token in %s wasn't issued by %s, so it wasn't sent", c.Source, backend.Origin).
			Advise("Check the repository's backend, or ask for a token of that server")
	}
	c.Owner = check.Digest(c.token)
	return c, nil
}

// findInCI never falls back on a stored login: a job on someone's own machine
// would speak as that person.
func (c Credential) findInCI(here place.Here) (Credential, error) {
	c.Owner = "job " + here.RunID
	missing := func(remedy string) error { return &SignedOutError{"this job has no identity", remedy} }
	switch here.Provider {
	case place.GitHub:
		c.Source = GitHubActions
		if c.getenv("ACTIONS_ID_TOKEN_REQUEST_URL") == "" {
			return c, missing("Give it the permission id-token: write. Pull requests from forks never get one")
		}
	case place.GitLab:
		c.Source = GitLabCI
		if c.getenv(string(GitLabCI)) == "" {
			return c, missing("Give it id_tokens: {HUSHRUN_ID_TOKEN: {aud: " + c.backend.String() + "}}")
		}
	default:
		return c, missing("Ask a person to set HUSHRUN_AGENT to an agent token, and HUSHRUN_PROVIDER=local if this is a sandbox and not CI")
	}
	return c, nil
}

// Session is a signed-in client. It can look results up at once; Signing
// reads its key, which takes a millisecond that a skip doesn't have.
type Session struct {
	api.Client
	pem string
}

// SignIn returns a session that uses transport, which may be nil. Only a CI
// identity needs the network for it.
func (c Credential) SignIn(ctx context.Context, transport http.RoundTripper) (Session, error) {
	client := api.Client{Origin: c.backend.Origin, Token: c.token, Transport: transport}
	if c.token != "" {
		return Session{client, c.key}, nil
	}
	idToken, err := c.idToken(ctx)
	if err != nil {
		return Session{}, err
	}
	key := NewKey()
	issued, err := client.ExchangeCI(ctx, c.backend.Org, api.CIExchange{IDToken: idToken, PublicKey: key.Public})
	client.Token = issued.Token
	return Session{client, key.PEM}, err
}

// Signing returns a client that can also record and manage tokens.
func (s Session) Signing() (api.Client, error) {
	const remedy = "Set HUSHRUN_MACHINE_KEY to the PEM block that came with the token"
	if strings.TrimSpace(s.pem) == "" {
		return s.Client, api.Refuse(api.BadSignature, "the result wasn't recorded for want of the token's machine key").Advise(remedy)
	}
	key, ok := parseKey(s.pem)
	if !ok {
		return s.Client, api.Refuse(api.BadSignature, "the machine key can't be read, so nothing is recorded").Advise(remedy)
	}
	s.Key = key
	return s.Client, nil
}

// unquote removes what a .env file or a paste leaves around a value.
func unquote(value string) string { return strings.Trim(value, "\"' \t\r\n\ufeff") }
