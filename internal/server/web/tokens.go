package web

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

func (s *Site) tokensPage(p *page) error {
	tokens, tokensErr := s.DB.Tokens(p.Context(), p.Member, check.Agent)
	machines, machinesErr := s.DB.Tokens(p.Context(), p.Member, check.Person)
	repositories, reposErr := s.DB.Repositories(p.Context(), p.Member)
	if err := errors.Join(tokensErr, machinesErr, reposErr); err != nil {
		return err
	}
	text := func(t api.TokenInfo) string { return t.Name + " " + t.Owner + " " + t.Repository }
	tokens, moreTokens := ranked(p, "from", sought(p, tokens, text))
	machines, moreMachines := ranked(p, "machines", sought(p, machines, text))
	return s.render(p, "tokens", struct {
		Tokens, Machines         []api.TokenInfo
		MoreTokens, MoreMachines pager
		Repositories             []state.Repository
		MaxDays                  int
	}{tokens, machines, moreTokens, moreMachines.at("machines"), repositories, api.MaxTokenDays})
}

// createToken makes the machine key too, since pages run no script. Its private half is in the answer alone.
func (s *Site) createToken(p *page) error {
	key := credential.NewKey()
	token := api.NewToken(check.Agent, s.Origin)
	days, _ := strconv.Atoi(p.PostFormValue("life")) // 0 is refused
	_, err := s.DB.CreateToken(p.Context(), p.Member, state.Caller{}, token, api.TokenRequest{
		Name: p.PostFormValue("name"), Repository: p.PostFormValue("repository"), ReadOnly: p.PostFormValue("read_only") != "",
		Days: days, PublicKey: key.Public,
	})
	if err == nil {
		agent := credential.Agent{Backend: s.Origin + p.Org(), Token: token, Key: strings.TrimSpace(key.PEM)}
		s.leaveNotice(p, p.path, notice{Secret: agent.Encode()})
	}
	return p.then(p.path, err)
}

// Agent returns the agent token that was just made, or nil.
func (n notice) Agent() *credential.Agent {
	agent, err := credential.ParseAgent(n.Secret)
	if err != nil {
		return nil
	}
	return &agent
}

func (s *Site) revokeToken(p *page) error   { return s.revoke(p, check.Agent) }
func (s *Site) revokeMachine(p *page) error { return s.revoke(p, check.Person) }

func (s *Site) revoke(p *page, kind check.RunnerKind) error {
	revoked, err := s.DB.Revoke(p.Context(), p.Member, kind, p.id("id"))
	return s.revoked(p, revoked, err)
}

func (s *Site) revoked(p *page, revoked state.Revoked, err error) error {
	passes := count(revoked.Passes, "pass", "passes")
	if revoked.Tokens == 0 {
		return s.done(p, err, p.path, "Revoked, with %s withdrawn.", passes)
	}
	return s.done(p, err, p.path, "Revoked, with the %s that it made, and %s withdrawn.",
		count(revoked.Tokens, "agent token", "agent tokens"), passes)
}
