package web

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// shortList is how many rows a list has that isn't its page's subject.
const shortList = 10

func (s *site) addRepository(p *page) error {
	repo, err := s.DB.AddRepository(p.Context(), p.Member, p.PostFormValue("name"))
	return p.then(p.settings(repo.ID), err)
}

type checkRow struct {
	state.CheckTotals
	Strip strip
}

func (s *site) repositoryPage(p *page) error {
	since := s.since(p)
	days, daysErr := s.DB.RepositoryDays(p.Context(), p.Repo, since)
	checks, checksErr := s.DB.Checks(p.Context(), p.Repo, since)
	latest, err := s.DB.Latest(p.Context(), p.Repo, shortList)
	if err := errors.Join(daysErr, checksErr, err); err != nil {
		return err
	}
	checks, more := ranked(p, "from", checks)
	rows := make([]checkRow, len(checks))
	for i, c := range checks {
		rows[i].CheckTotals = c
		rows[i].Strip, err = s.DB.Runs(p.Context(), p.Repo, c.Name, stripRuns)
		if err != nil {
			return err
		}
	}
	return s.render(p, "repository", struct {
		Period  period
		Checks  []checkRow
		Pager   pager
		Latest  []state.Entry
		Backend string
	}{newPeriod(days, since, p.Days()), rows, more, latest, s.Origin + p.Org()})
}

func (p *page) settings(repo int64) string { return p.Repository(repo) + "/settings" }

// policyForm is a policy as its form shows it.
type policyForm struct {
	CIOnly, ShareLogs     bool
	Checks, Stages, Rerun string
}

func (p *page) postedPolicy() policyForm {
	value := p.PostFormValue
	return policyForm{value("ci_only") != "", value("share_logs") != "", value("checks"), value("stages"), value("rerun")}
}

func (s *site) settingsPage(p *page) error {
	policy := p.Repo.Policy
	return s.showSettings(p, policyForm{
		policy.CIOnly, policy.ShareLogs, strings.Join(policy.CIOnlyChecks, ", "), strings.Join(policy.CIOnlyStages, ", "),
		strconv.Itoa(policy.RerunPercent),
	})
}

func (s *site) retryPolicy(p *page) error { return s.showSettings(p, p.postedPolicy()) }

func (s *site) showSettings(p *page, form policyForm) error {
	return s.render(p, "settings", struct {
		policyForm
		Issuers []string
	}{form, s.CI.Issuers()})
}

func (s *site) setPolicy(p *page) error {
	names := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	form := p.postedPolicy()
	rerun, err := strconv.Atoi(cmp.Or(strings.TrimSpace(form.Rerun), "0"))
	if err != nil {
		rerun = -1 // refused, as any number out of range is
	}
	return p.saved(s.DB.SetPolicy(p.Context(), p.Member, p.Repo.ID, api.Policy{
		CIOnly: form.CIOnly, CIOnlyChecks: names(form.Checks), CIOnlyStages: names(form.Stages), ShareLogs: form.ShareLogs,
		RerunPercent: rerun,
	}))
}

func (p *page) saved(err error) error { return p.then(p.settings(p.Repo.ID)+"?saved=1", err) }

func (s *site) connect(p *page) error {
	return p.saved(s.CI.Connect(p.Context(), p.Member, api.Connection{
		Repository: p.Repo.Name, Issuer: p.PostFormValue("issuer"), ID: p.PostFormValue("id"), DefaultBranch: p.PostFormValue("branch"),
	}))
}

func (s *site) disconnect(p *page) error {
	return p.saved(s.DB.Disconnect(p.Context(), p.Member, p.Repo.ID))
}
