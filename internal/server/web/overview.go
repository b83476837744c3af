package web

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

func (s *Site) orgPeriod(p *page) (period, error) {
	since := s.since(p)
	rows, err := s.DB.OrgDays(p.Context(), p.Member, since)
	return newPeriod(rows, since, p.Days()), err
}

type repositoryRow struct {
	state.Repository
	state.Totals
	CI ciStatus
}

// repositoryRows lists the repositories, with those that saved the most first.
func (s *Site) repositoryRows(p *page) ([]repositoryRow, error) {
	repositories, err := s.DB.Repositories(p.Context(), p.Member)
	totals, totalsErr := s.DB.RepositoryTotals(p.Context(), p.Member, s.since(p))
	rows := make([]repositoryRow, len(repositories))
	for i, repo := range repositories {
		rows[i] = repositoryRow{repo, totals[repo.ID], s.ciStatus(repo)}
	}
	slices.SortStableFunc(rows, func(a, b repositoryRow) int { return cmp.Compare(b.SavedMS, a.SavedMS) })
	return rows, errors.Join(err, totalsErr)
}

func (s *Site) orgPage(p *page) error {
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

func (s *Site) savedPage(p *page) error {
	runners, err := s.DB.Runners(p.Context(), p.Member, s.since(p))
	if err != nil {
		return err
	}
	var view struct {
		Runners []state.RunnerTotals
		// TotalMS is everyone's time, and MostMS the first one's.
		TotalMS, MostMS int64
		Pager           pager
	}
	for _, r := range runners {
		view.TotalMS += r.SavedMS
		view.MostMS = max(view.MostMS, r.SavedMS)
	}
	runners = sought(p, runners, func(r state.RunnerTotals) string { return r.By.Name + " " + r.Email })
	view.Runners, view.Pager = ranked(p, "from", runners)
	return s.render(p, "saved", view)
}

func (s *Site) flakyPage(p *page) error {
	checks, err := s.DB.FlakyChecks(p.Context(), p.Member, s.since(p), p.offset("from"))
	if err != nil {
		return err
	}
	return s.render(p, "flaky", struct {
		Checks []state.FlakyCheck
		Pager  pager
	}{checks, p.lower("from", len(checks) == state.PageSize)})
}

func (s *Site) trustPage(p *page) error {
	days, daysErr := s.orgPeriod(p)
	repositories, reposErr := s.repositoryRows(p)
	passes, passesErr := s.DB.Contradictions(p.Context(), p.Member, p.below("before"))
	parts, partsErr := s.DB.ContradictedParts(p.Context(), p.Member, p.below("parts"))
	if err := errors.Join(daysErr, reposErr, passesErr, partsErr); err != nil {
		return err
	}
	var view struct {
		Period                                  period
		Repositories                            []repositoryRow
		Passes, Parts                           []state.Contradiction
		MoreRepositories, MorePasses, MoreParts pager
	}
	view.Period = days

	repositories = slices.DeleteFunc(repositories, func(r repositoryRow) bool { return r.WouldSkips == 0 && r.Policy.RerunPercent == 0 })
	slices.SortStableFunc(repositories, func(a, b repositoryRow) int { return cmp.Compare(b.WrongSkips, a.WrongSkips) })
	view.Repositories, view.MoreRepositories = ranked(p, "from", repositories)
	view.MoreRepositories.Anchor = "repositories"

	since := s.since(p).Start()
	tooOld := func(c state.Contradiction) bool { return c.Failure.ReceivedAt.Before(since) }
	seq := func(c state.Contradiction) int64 { return c.Failure.Seq }
	view.Passes = slices.DeleteFunc(passes, tooOld)
	view.MorePasses = older(p, "before", view.Passes, seq)
	view.Parts = slices.DeleteFunc(parts, tooOld)
	view.MoreParts = older(p, "parts", view.Parts, seq).at("parts")
	return s.render(p, "trust", view)
}
