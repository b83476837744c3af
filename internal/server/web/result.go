package web

import (
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
)

type resultView struct {
	state.Detail
	logTail
	// SameCode is runs of the same key, perhaps with this one.
	SameCode            []state.Entry
	Skips               []state.Skip
	MoreRuns, MoreSkips pager
	Conflicts           []conflict
	// Sources are the runs whose parts it reused.
	Sources []state.Entry
}

// conflict is a pass that a later run of the same code couldn't take, and why.
type conflict struct {
	Pass, Run state.Entry
	Reasons   []check.Conflict
}

func (s *Site) resultPage(p *page) error {
	detail, err := s.DB.Result(p.Context(), p.Repo, p.id("id"))
	if err != nil {
		return err
	}
	runs, runsErr := s.DB.SameCode(p.Context(), p.Repo, detail.Result, p.span("runs"))
	before, beforeErr := s.DB.SameCode(p.Context(), p.Repo, detail.Result, state.Span{Before: detail.Seq, Limit: shortList})
	skips, skipsErr := s.DB.SkipsOn(p.Context(), p.Repo, detail.Result, p.span("skips"))
	sources, sourcesErr := s.DB.Sources(p.Context(), p.Repo, detail.Result)
	if err := errors.Join(runsErr, beforeErr, skipsErr, sourcesErr); err != nil {
		return err
	}
	view := resultView{Detail: detail, logTail: s.logTail(p, detail.Result), Sources: sources}
	view.SameCode, view.MoreRuns = spanned(p, "runs", runs, entrySeq)
	view.Skips, view.MoreSkips = spanned(p, "skips", skips, func(s state.Skip) int64 { return s.Seq })
	for _, later := range view.SameCode {
		view.addConflict(detail.Entry, later)
	}
	for _, earlier := range before {
		view.addConflict(earlier, detail.Entry)
	}
	return s.render(p, "result", &view)
}

// LostASource reports whether a pass whose parts it reused no longer counts. It doesn't count either then.
func (v *resultView) LostASource() bool {
	return slices.ContainsFunc(v.Sources, func(source state.Entry) bool { return source.Standing != state.Counts })
}

func (v *resultView) addConflict(pass, run state.Entry) {
	if pass.Outcome != check.Passed || pass.Seq >= run.Seq {
		return
	}
	if found := check.ConflictsBetween(pass.Result, run.Result); len(found) > 0 {
		v.Conflicts = append(v.Conflicts, conflict{pass, run, found})
	}
}

func (s *Site) withdraw(p *page) error {
	return p.then(p.path, s.DB.Withdraw(p.Context(), p.Member, p.Repo, p.id("id"), p.PostFormValue("all") != ""))
}
