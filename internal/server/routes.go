package server

import (
	"context"
	_ "embed" // for the API's description
	"net/http"
	"strconv"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

const apiPath = "/api/"

//go:embed openapi.yaml
var description []byte

func (s *Server) apiRoutes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /api/v1/openapi.yaml":              http.HandlerFunc(describe),
		"POST /api/v1/device":                   endpoint(s, anyone, smallBody, s.startDevice),
		"POST /api/v1/device/token":             endpoint(s, anyone, smallBody, s.pollDevice),
		"GET /api/v1/self":                      endpoint(s, bearer, smallBody, s.whoami),
		"DELETE /api/v1/self":                   endpoint(s, keyHolder, smallBody, s.logout),
		"POST /api/v1/orgs/{org}/ci":            endpoint(s, anyone, smallBody, s.exchangeCI),
		"POST /api/v1/orgs/{org}/lookup":        endpoint(s, bearer, largeBody, s.lookup),
		"POST /api/v1/orgs/{org}/skips":         endpoint(s, bearer, usualBody, s.reportSkips),
		"POST /api/v1/orgs/{org}/results":       endpoint(s, keyHolder, usualBody, s.record),
		"GET /api/v1/orgs/{org}/tokens":         endpoint(s, person, smallBody, s.listTokens),
		"POST /api/v1/orgs/{org}/tokens":        endpoint(s, person, smallBody, s.createToken),
		"DELETE /api/v1/orgs/{org}/tokens/{id}": endpoint(s, person, smallBody, s.revokeToken),
		"POST /api/v1/orgs/{org}/connections":   endpoint(s, person, smallBody, s.connect),

		"PUT /api/v1/orgs/{org}/blobs/{repository}/{kind}/{hash}": http.HandlerFunc(s.putBlob),
		"GET /api/v1/orgs/{org}/blobs/{repository}/{kind}/{hash}": http.HandlerFunc(s.getBlob),
	}
}

func (s *Server) noSuchRoute(w http.ResponseWriter, r *http.Request) {
	s.reply(w, r, nil, api.Refuse(api.NotFound, "the API has no route %s %s", r.Method, r.URL.EscapedPath()).
		Advise("Its routes are in /api/v1/openapi.yaml"))
}

func describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(description)
}

func (s *Server) startDevice(c *call, in api.DeviceRequest) (api.DeviceGrant, error) {
	address := auth.Address(c.Request, s.config.BehindProxy)
	if err := s.guesses.Allow("device " + address); err != nil {
		return api.DeviceGrant{}, err
	}
	deviceCode, userCode, err := s.state.StartDevice(c.Context(), in, address)
	return api.DeviceGrant{DeviceCode: deviceCode, UserCode: userCode, Server: s.config.Origin, IntervalSeconds: 1}, err
}

func (s *Server) pollDevice(c *call, in api.DevicePoll) (api.Issued, error) {
	return s.state.ClaimDevice(c.Context(), in.DeviceCode, api.NewToken(check.Person, s.config.Origin))
}

func (s *Server) whoami(c *call, _ none) (api.Identity, error) {
	return s.state.Identity(c.Context(), c.caller)
}

func (s *Server) logout(c *call, _ none) (none, error) {
	return none{}, s.state.SignOut(c.Context(), c.caller)
}

func (s *Server) exchangeCI(c *call, in api.CIExchange) (api.Issued, error) {
	return s.ci.Exchange(c.Context(), c.PathValue("org"), in)
}

func (s *Server) lookup(c *call, in api.Lookup) (state.Answer, error) {
	if len(in.Skips) > 0 {
		s.keepSkips(c, api.SkipReport{Repository: in.Repository, Skips: in.Skips})
	}
	return s.state.Lookup(c.Context(), c.caller, in)
}

func (s *Server) reportSkips(c *call, in api.SkipReport) (none, error) {
	s.keepSkips(c, in)
	_, err := s.state.RepositoryOf(c.Context(), c.caller, in.Repository) // refuses another repository's token
	return none{}, err
}

// keepSkips writes after the answer, so that a skip never waits for a disk.
func (s *Server) keepSkips(c *call, report api.SkipReport) {
	c.afterwards = func(ctx context.Context) error { return s.state.RecordSkips(ctx, c.caller, report) }
}

func (s *Server) record(c *call, in api.Submission) (none, error) {
	return none{}, s.state.Record(c.Context(), c.caller, in)
}

func (s *Server) listTokens(c *call, _ none) (api.TokenList, error) {
	tokens, err := s.state.Tokens(c.Context(), c.member, check.Agent)
	return api.TokenList{Tokens: tokens}, err
}

func (s *Server) createToken(c *call, in api.TokenRequest) (api.Issued, error) {
	return s.state.CreateToken(c.Context(), c.member, c.caller, api.NewToken(check.Agent, s.config.Origin), in)
}

func (s *Server) revokeToken(c *call, _ none) (api.Revoked, error) {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64) // no token has the ID 0
	revoked, err := s.state.Revoke(c.Context(), c.member, check.Agent, id)
	return api.Revoked{Withdrawn: revoked.Passes}, err
}

func (s *Server) connect(c *call, in api.Connection) (none, error) {
	return none{}, s.ci.Connect(c.Context(), c.member, in)
}
