package web

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/store/logs"
	"github.com/hushrun/hushrun/internal/team/api"
)

// shownLog is how many of a log's last bytes a result's page shows.
const shownLog = 32 << 10

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// logTail is the end of a log. Cut says that there is more, and Missing why there is none.
type logTail struct {
	Tail, Missing string
	Cut           bool
}

func (s *Site) logTail(p *page, r check.Result) logTail {
	text, err := s.readLog(p, r)
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return logTail{Missing: refusal.Error()}
	}
	if err != nil { // the rest of the page doesn't need the storage
		s.Log.Error("reading a log failed", "error", err)
		return logTail{Missing: "the server's storage doesn't answer"}
	}
	if len(text) <= shownLog {
		return logTail{Tail: plainLog(text)}
	}
	text = text[len(text)-shownLog:]
	_, wholeLines, _ := strings.Cut(text, "\n")
	return logTail{Tail: plainLog(cmp.Or(wholeLines, text)), Cut: true}
}

// plainLog drops colours, and spells out every other control.
func plainLog(text string) string { return colours.ReplaceAllString(logs.Inert(text), "") }

func (s *Site) logPage(p *page) error {
	result, err := s.DB.Result(p.Context(), p.Repo, p.id("id"))
	if err != nil {
		return err
	}
	text, err := s.readLog(p, result.Result)
	if err != nil {
		return err
	}
	return p.send("text/plain", []byte(plainLog(text)))
}

func (s *Site) readLog(p *page, r check.Result) (string, error) {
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
