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

func (s *site) tokensPage(p *page) error { return s.showTokens(p, nil) }

// showTokens shows the tokens and machines, and the secrets of a token that was just made.
func (s *site) showTokens(p *page, made *credential.Agent) error {
	tokens, tokensErr := s.DB.Tokens(p.Context(), p.Member, check.Agent)
	machines, machinesErr := s.DB.Tokens(p.Context(), p.Member, check.Person)
	repositories, reposErr := s.DB.Repositories(p.Context(), p.Member)
	if err := errors.Join(tokensErr, machinesErr, reposErr); err != nil {
		return err
	}
	p.path = p.Org() + "/tokens"
	text := func(t api.TokenInfo) string { return t.Name + " " + t.Owner + " " + t.Repository }
	tokens, moreTokens := ranked(p, "from", sought(p, tokens, text))
	machines, moreMachines := ranked(p, "machines", sought(p, machines, text))
	return s.render(p, "tokens", struct {
		Tokens, Machines         []api.TokenInfo
		MoreTokens, MoreMachines pager
		Repositories             []state.Repository
		Made                     *credential.Agent
		MaxDays                  int
	}{tokens, machines, moreTokens, moreMachines.at("machines"), repositories, made, api.MaxTokenDays})
}

// createToken makes the machine key too, since pages run no script. Its private half is in the answer alone.
func (s *site) createToken(p *page) error {
	key := credential.NewKey()
	token := api.NewToken(check.Agent, s.Origin)
	days, _ := strconv.Atoi(p.PostFormValue("life")) // 0 is refused
	if _, err := s.DB.CreateToken(p.Context(), p.Member, token, api.TokenRequest{
		Name: p.PostFormValue("name"), Repository: p.PostFormValue("repository"), ReadOnly: p.PostFormValue("read_only") != "", Days: days,
		PublicKey: key.Public,
	}); err != nil {
		return err
	}
	return s.showTokens(p, &credential.Agent{Backend: s.Origin + p.Org(), Token: token, Key: strings.TrimSpace(key.PEM)})
}

func (s *site) revokeToken(p *page) error   { return s.revoke(p, check.Agent) }
func (s *site) revokeMachine(p *page) error { return s.revoke(p, check.Person) }

func (s *site) revoke(p *page, kind check.RunnerKind) error {
	_, err := s.DB.Revoke(p.Context(), p.Member, kind, p.id("id"))
	return p.then(p.Org()+"/tokens", err)
}
