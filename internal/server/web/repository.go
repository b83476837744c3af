package web

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hushrun/hushrun/internal/api"
	"github.com/hushrun/hushrun/internal/server/db"
)

// Repository returns the path of a repository's page.
func (p *page) Repository(id int64) string { return fmt.Sprintf("%s/repositories/%d", p.Org(), id) }

func (s *site) addRepository(p *page) error {
	repo, err := s.DB.AddRepository(p.Context(), p.Member, p.PostFormValue("name"))
	return p.then(p.Repository(repo.ID), err)
}

func (s *site) repositoryPage(p *page) error {
	repo, err := s.DB.Repository(p.Context(), p.Member, p.id("repo"))
	if err != nil {
		return err
	}
	history, historyErr := s.DB.History(p.Context(), repo, p.before())
	totals, totalsErr := s.DB.Totals(p.Context(), repo, 30)
	if err := errors.Join(historyErr, totalsErr); err != nil {
		return err
	}
	var older int64
	if len(history) == db.PageSize {
		older = history[len(history)-1].Seq
	}
	return s.render(p, "repository", struct {
		db.Repository
		History []db.Entry
		Totals  db.Totals
		Issuers []string
		Older   int64
	}{repo, history, totals, s.CI.Issuers(), older})
}

func (s *site) setPolicy(p *page) error {
	names := func(field string) []string {
		return strings.Fields(strings.ReplaceAll(p.PostFormValue(field), ",", " "))
	}
	policy := api.Policy{CIOnly: p.PostFormValue("ci_only") != "", CIOnlyChecks: names("checks"), CIOnlyStages: names("stages")}
	policy.ShareLogs = p.PostFormValue("share_logs") != ""
	return p.then(p.Repository(p.id("repo")), s.DB.SetPolicy(p.Context(), p.Member, p.id("repo"), policy))
}

func (s *site) connect(p *page) error {
	repo, err := s.DB.Repository(p.Context(), p.Member, p.id("repo"))
	if err != nil {
		return err
	}
	return p.then(p.Repository(repo.ID), s.CI.Connect(p.Context(), p.Member, api.Connection{
		Repository: repo.Name, Issuer: p.PostFormValue("issuer"), ID: p.PostFormValue("id"), DefaultBranch: p.PostFormValue("branch"),
	}))
}

func (s *site) disconnect(p *page) error {
	return p.then(p.Repository(p.id("repo")), s.DB.Disconnect(p.Context(), p.Member, p.id("repo")))
}

func (s *site) withdraw(p *page) error {
	return p.then(p.Repository(p.id("repo")), s.DB.Withdraw(p.Context(), p.Member, p.id("id")))
}
