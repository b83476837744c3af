package web

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

func (s *site) orgPeriod(p *page) (period, error) {
	since := s.since(p)
	rows, err := s.DB.OrgDays(p.Context(), p.Member, since)
	return newPeriod(rows, since, p.Days()), err
}

type repositoryRow struct {
	state.Repository
	state.Totals
}

// repositoryRows lists the repositories, with those that saved the most first.
func (s *site) repositoryRows(p *page) ([]repositoryRow, error) {
	repositories, err := s.DB.Repositories(p.Context(), p.Member)
	totals, totalsErr := s.DB.RepositoryTotals(p.Context(), p.Member, s.since(p))
	rows := make([]repositoryRow, len(repositories))
	for i, repo := range repositories {
		rows[i] = repositoryRow{repo, totals[repo.ID]}
	}
	slices.SortStableFunc(rows, func(a, b repositoryRow) int { return cmp.Compare(b.SavedMS, a.SavedMS) })
	return rows, errors.Join(err, totalsErr)
}

func (s *site) orgPage(p *page) error {
	p.path = p.Org()
	days, daysErr := s.orgPeriod(p)
	repositories, reposErr := s.repositoryRows(p)
	usage, usageErr := s.DB.Usage(p.Context(), p.Member)
	started, startedErr := s.DB.HasActivity(p.Context(), p.Member)
	machines, machinesErr := s.DB.OwnMachines(p.Context(), p.User)
	if err := errors.Join(daysErr, reposErr, usageErr, startedErr, machinesErr); err != nil {
		return err
	}
	signedIn := slices.ContainsFunc(machines, func(m api.TokenInfo) bool { return m.State == "active" })
	repositories, more := ranked(p, "from", repositories)
	return s.render(p, "org", struct {
		Period                  period
		Repositories            []repositoryRow
		Pager                   pager
		Used                    int64
		Limit                   *int64
		Full, Started, SignedIn bool
		Backend                 string
	}{days, repositories, more, usage.Results, usage.Limit, usage.Full(), started, signedIn, s.Origin + p.Org()})
}

func (s *site) flakyPage(p *page) error {
	checks, err := s.DB.FlakyChecks(p.Context(), p.Member, s.since(p), p.offset("from"))
	if err != nil {
		return err
	}
	return s.render(p, "flaky", struct {
		Checks []state.FlakyCheck
		Pager  pager
	}{checks, p.lower("from", len(checks) == state.PageSize)})
}

func (s *site) trustPage(p *page) error {
	days, daysErr := s.orgPeriod(p)
	repositories, reposErr := s.repositoryRows(p)
	contradictions, err := s.DB.Contradictions(p.Context(), p.Member, p.below("before"))
	if err := errors.Join(daysErr, reposErr, err); err != nil {
		return err
	}
	since := s.since(p).Start()
	contradictions = slices.DeleteFunc(contradictions, func(c state.Contradiction) bool { return c.Failure.ReceivedAt.Before(since) })
	repositories = slices.DeleteFunc(repositories, func(r repositoryRow) bool { return r.WouldSkips == 0 && r.Policy.RerunPercent == 0 })
	slices.SortStableFunc(repositories, func(a, b repositoryRow) int { return cmp.Compare(b.WrongSkips, a.WrongSkips) })
	repositories, more := ranked(p, "from", repositories)
	olderOnes := older(p, contradictions, func(c state.Contradiction) int64 { return c.Failure.Seq })
	return s.render(p, "trust", struct {
		Period                  period
		Repositories            []repositoryRow
		Contradictions          []state.Contradiction
		MoreRepositories, Pager pager
	}{days, repositories, contradictions, more.at("repositories"), olderOnes})
}
