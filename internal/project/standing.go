package project

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// Question returns what check.Decide is to be asked of a subject's results,
// by this process. It reads the CI files only inside CI.
func (p *Project) Question(s *Subject, history []check.Result) (check.Question, error) {
	needs := s.Needs()
	needs.OnlyCI = !slices.ContainsFunc(history, func(r check.Result) bool { return !r.Place.InCI() })
	standing, err := p.Catalog.Running(p.Here, os.Environ(), s.Call, needs)
	if failedAt := p.Results.Local.Note(s.Key).FailedAt; standing.NeverSkip == "" && failedAt != nil && *failedAt == standing.Place {
		standing.NeverSkip = message.FailedUnrecorded
	}
	return s.Question(standing), err
}

// ReadAhead starts on the CI files that Question will need for a call, so that they are read during the scan.
func (p *Project) ReadAhead(call catalog.Call) {
	if !p.Here.InCI() {
		return
	}
	if settings, err := p.Config.Resolve(call.Name, call.Scope); err == nil {
		needs := (&Subject{Settings: settings}).Needs()
		safely.Start(func() error { // whoever asks next gets any error too
			_, err := p.Catalog.Running(p.Here, nil, call, needs)
			return err
		})
	}
}

// AlwaysRuns says why a call would run whatever has passed, or is empty. It is
// for those who predict a run; the run itself still looks its pass up.
func (p *Project) AlwaysRuns(call catalog.Call) string {
	switch {
	case call.Force:
		return "it is called with --force"
	case p.Config.Shadow:
		return "shadow is on, so every check runs"
	}
	return ""
}

// Question returns what check.Decide is to be asked for the subject, by someone with the given standing.
func (s *Subject) Question(standing check.Standing) check.Question {
	standing.NeverSkip = cmp.Or(s.NeverSkips(), standing.NeverSkip)
	return check.Question{Standing: standing, Now: time.Now(), MaxAge: s.Settings.MaxAge, NeedsOutputs: len(s.Settings.Outputs) > 0}
}
