package web

import (
	"errors"

	"github.com/hushrun/hushrun/internal/server/state"
)

func (s *Site) addRepository(p *page) error {
	repo, err := s.DB.AddRepository(p.Context(), p.Member, p.PostFormValue("name"))
	return p.then(p.Repository(repo.ID)+"/settings", err)
}

func entrySeq(e state.Entry) int64 { return e.Seq }

type checkRow struct {
	state.CheckTotals
	Strip strip
}

func (s *Site) repositoryPage(p *page) error {
	since := s.since(p)
	days, daysErr := s.DB.RepositoryDays(p.Context(), p.Repo, since)
	checks, checksErr := s.DB.Checks(p.Context(), p.Repo, since)
	latest, err := s.DB.Latest(p.Context(), p.Repo, p.span("latest"))
	if err := errors.Join(daysErr, checksErr, err); err != nil {
		return err
	}
	latest, earlier := spanned(p, "latest", latest, entrySeq)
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
		Period         period
		Checks         []checkRow
		Pager, Earlier pager
		Latest         []state.Entry
		Backend        string
	}{newPeriod(days, since, p.Days()), rows, more, earlier, latest, s.Origin + p.Org()})
}

func (s *Site) renameRepository(p *page) error {
	return s.done(p, s.DB.RenameRepository(p.Context(), p.Member, p.Repo.ID, p.PostFormValue("name")), p.path, "Renamed.")
}

func (s *Site) deleteRepository(p *page) error {
	err := s.DB.DeleteRepository(p.Context(), p.Member, p.Repo.ID, p.PostFormValue("typed"))
	return s.done(p, err, p.Org(), "%s is deleted.", p.Repo.Name)
}
