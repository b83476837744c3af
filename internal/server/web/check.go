package web

import (
	"errors"
	"strconv"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

func (s *Site) checkPage(p *page) error {
	filter := state.Filter{Name: p.PathValue("name"), Show: state.Show(p.FormValue("show")), By: check.RunnerKind(p.FormValue("by"))}
	if check.ValidateName(filter.Name) != nil {
		return api.Refuse(api.NotFound, "there is no such check")
	}
	since := s.since(p)
	days, daysErr := s.DB.CheckDays(p.Context(), p.Repo, filter.Name, since)
	events, next, err := s.DB.History(p.Context(), p.Repo, filter, state.Cursor{Result: p.below("results"), Skip: p.below("skips")})
	if err := errors.Join(daysErr, err); err != nil {
		return err
	}
	return s.render(p, "check", struct {
		Name   string
		Period period
		Events []state.Event
		Pager  pager
	}{
		filter.Name, newPeriod(days, since, p.Days()), events,
		p.pager(next != state.Cursor{}, "results", strconv.FormatInt(next.Result, 10), "skips", strconv.FormatInt(next.Skip, 10)),
	})
}
