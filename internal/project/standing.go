package project

import (
	"cmp"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/catalog"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/safely"
)

// Question returns what check.Decide is to be asked for a subject, by this
// process. It reads the CI files only inside CI.
func (p *Project) Question(s *Subject) (check.Question, error) {
	standing, ok := catalog.StandingWithoutFiles(p.Here)
	if !ok {
		var err error
		if standing, err = p.Catalog.Running(p.Here, os.Environ(), s.Call, s.Needs()); err != nil {
			return check.Question{}, err
		}
	}
	return s.Question(standing), nil
}

// ReadAhead starts on the CI files that Question will need for a call, so that they are read during the scan.
func (p *Project) ReadAhead(call catalog.Call) {
	if !p.Here.InCI() {
		return
	}
	if settings, err := p.Config.Resolve(call.Name, call.Scope); err == nil {
		s := &Subject{Call: call, Settings: settings}
		go func() { _ = safely.Do(func() error { _, err := p.Question(s); return err }) }() // the next to ask gets the error too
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
