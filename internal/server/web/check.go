package web

import (
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/store/logs"
	"github.com/hushrun/hushrun/internal/team/api"
)

// shownLog is how many of a log's last bytes a result's page shows.
const shownLog = 32 << 10

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func (s *site) checkPage(p *page) error {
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

func (s *site) resultPage(p *page) (err error) {
	var data struct {
		state.Detail
		// Tail is the end of the log, Cut whether there is more, and Missing why there is none.
		Tail, Missing string
		Cut           bool
	}
	data.Detail, err = s.DB.Result(p.Context(), p.Repo, p.id("id"), shortList)
	if err != nil {
		return err
	}
	text, err := s.readLog(p, data.Result)
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		data.Missing = refusal.Error()
	} else if err != nil { // the rest of the page doesn't need the storage
		s.Log.Error("reading a log failed", "error", err)
		data.Missing = "the server's storage doesn't answer"
	}
	data.Cut = len(text) > shownLog
	if data.Cut {
		text = text[len(text)-shownLog:]
		if _, lines, _ := strings.Cut(text, "\n"); lines != "" {
			text = lines
		}
	}
	data.Tail = plainLog(text)
	return s.render(p, "result", data)
}

// plainLog drops colours, and spells out every other control.
func plainLog(text string) string { return colours.ReplaceAllString(logs.Inert(text), "") }

func (s *site) logPage(p *page) error {
	result, err := s.DB.Result(p.Context(), p.Repo, p.id("id"), 0)
	if err != nil {
		return err
	}
	text, err := s.readLog(p, result.Result)
	if err != nil {
		return err
	}
	return p.send("text/plain", []byte(plainLog(text)))
}

func (s *site) readLog(p *page, r check.Result) (string, error) {
	if !r.Log.Exists() && p.Repo.Policy.ShareLogs {
		return "", api.Refuse(api.NotFound, "%s", whyNoLog(r))
	}
	object, err := s.DB.BlobOf(p.Context(), p.Repo, check.LogBlob, r.Log.ID)
	if err != nil {
		return "", err
	}
	content, err := s.Objects.Open(p.Context(), object.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", state.NoSuchBlob()
	} else if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := logs.Unpack(content)
	if err != nil {
		return "", api.Refuse(api.NotFound, "what was sent can't be read as a log")
	}
	return string(text), nil
}

func whyNoLog(r check.Result) string {
	switch {
	case r.Outcome != check.Passed:
		return "the log of a failure stays where it ran"
	case r.NoLog == check.AtTerminal:
		return "it ran at a terminal, where output isn't kept"
	case r.NoLog == check.Silent:
		return "it printed nothing"
	}
	return "none was sent with this pass"
}

func (s *site) withdraw(p *page) error {
	return p.then(p.Result(p.Repo.ID, p.id("id")), s.DB.Withdraw(p.Context(), p.Member, p.id("id")))
}
