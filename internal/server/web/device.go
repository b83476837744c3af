package web

import (
	"errors"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// collectTime is how long a terminal that is still waiting takes, at most, to collect its token.
const collectTime = 10 * time.Second

type deviceView struct {
	state.Device
	// Orgs are the person's organizations. Stranger says that the machine means to use another.
	Orgs     []string
	Stranger bool
	// Overdue says that the terminal hasn't come for its token.
	Overdue bool
}

// devicePage asks for a code, then for approval, and then follows the sign-in until the terminal has its token.
func (s *Site) devicePage(p *page) error {
	memberships, err := s.DB.Memberships(p.Context(), p.User.ID)
	if err != nil {
		return err
	}
	var view deviceView
	for _, m := range memberships {
		view.Orgs = append(view.Orgs, m.Org)
	}
	if code := p.FormValue("code"); code != "" {
		view.Device, err = s.device(p, code)
		if err != nil && !errors.As(err, &p.Problem) {
			return err
		}
	}
	view.Stranger = view.Org != "" && !slices.Contains(view.Orgs, view.Org)
	view.Overdue = s.DB.Now().Sub(view.ApprovedAt) > collectTime
	if !view.Collected && !view.Overdue && p.Problem == nil {
		p.w.Header().Set("Refresh", "1")
	}
	return s.render(p, "device", view)
}

// device finds a sign-in that this person has approved, or that waits. Only the second is a guess.
func (s *Site) device(p *page, code string) (state.Device, error) {
	device, err := s.DB.ApprovedDevice(p.Context(), p.User, code)
	if !api.Is(err, api.NotFound) {
		return device, err
	}
	if err := s.Guesses.Allow("code " + p.User.Email); err != nil {
		return state.Device{}, err
	}
	return s.DB.WaitingDevice(p.Context(), code)
}

func (s *Site) answerDevice(p *page) error {
	device, err := s.device(p, p.PostFormValue("code"))
	if err != nil {
		return err
	}
	if p.PostFormValue("answer") != "approve" {
		return s.done(p, s.DB.DenyDevice(p.Context(), device), p.path, "Sign-in denied: %s wasn't signed in.", device.Machine)
	}
	if org := p.PostFormValue("org"); org != "" {
		if _, err := s.DB.CreateOrg(p.Context(), p.User, org); err != nil {
			return err
		}
	}
	return p.then(p.with("code", device.UserCode), s.DB.ApproveDevice(p.Context(), p.User, device))
}
