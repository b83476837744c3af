package web

import (
	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// homePage takes someone who has one organization straight to it.
func (s *site) homePage(p *page) error {
	memberships, err := s.DB.Memberships(p.Context(), p.User.ID)
	if len(memberships) == 1 {
		return p.then("/o/"+memberships[0].Org, err)
	}
	return p.then("/orgs", err)
}

func (s *site) orgsPage(p *page) error {
	memberships, err := s.DB.Memberships(p.Context(), p.User.ID)
	if err != nil {
		return err
	}
	return s.render(p, "orgs", memberships)
}

func (s *site) createOrg(p *page) error {
	if err := s.guess(p); err != nil {
		return err
	}
	m, err := s.DB.CreateOrg(p.Context(), p.User, p.PostFormValue("org"))
	return p.then("/o/"+m.Org, err)
}

func (s *site) devicePage(p *page) error {
	var data struct {
		state.Device
		Memberships []state.Member
		// Stranger is true if the machine means to use an organization that the person isn't in.
		Stranger bool
	}
	var err error
	data.Memberships, err = s.DB.Memberships(p.Context(), p.User.ID)
	if err != nil {
		return err
	}
	if code := p.FormValue("code"); code != "" {
		data.Device, err = s.device(p, code)
		if err != nil {
			return err
		}
	}
	data.Stranger = data.Org != ""
	for _, m := range data.Memberships {
		data.Stranger = data.Stranger && m.Org != data.Org
	}
	return s.render(p, "device", data)
}

func (s *site) device(p *page, code string) (state.Device, error) {
	if err := s.Guesses.Allow("code " + p.User.Email); err != nil {
		return state.Device{}, err
	}
	return s.DB.Device(p.Context(), code)
}

func (s *site) answerDevice(p *page) error {
	device, err := s.device(p, p.PostFormValue("code"))
	if err != nil {
		return err
	}
	approve := p.PostFormValue("answer") == "approve"
	if org := p.PostFormValue("org"); approve && org != "" {
		if _, err := s.DB.CreateOrg(p.Context(), p.User, org); err != nil {
			return err
		}
	}
	if err := s.DB.AnswerDevice(p.Context(), p.User, device.UserCode, approve); err != nil {
		return err
	}
	if !approve {
		return s.render(p, "message", notice{"Sign-in denied", device.Machine + " wasn't signed in."})
	}
	return s.render(p, "message", notice{"Signed in", device.Machine + " is signed in. Go back to your terminal."})
}

func (s *site) accountPage(p *page) error {
	machines, err := s.DB.OwnMachines(p.Context(), p.User)
	if err != nil {
		return err
	}
	return s.render(p, "account", struct {
		Machines    []api.TokenInfo
		SSO         bool
		MinPassword int
	}{machines, s.SSO != nil, auth.MinPassword})
}

// changePassword can't give a password to an account of single sign-on, which
// would keep it open after the provider has closed it.
func (s *site) changePassword(p *page) error {
	if err := s.checkPassword(p, p.User.Email, p.PostFormValue("current"), p.User.PasswordHash); err != nil {
		return err
	}
	hash, err := s.passwords.Hash(p.PostFormValue("password"))
	if err != nil {
		return err
	}
	if err := s.DB.SetPassword(p.Context(), p.User, hash); err != nil {
		return err
	}
	return s.startSession(p, p.User, "/account?changed=1")
}

func (s *site) revokeOwnMachine(p *page) error {
	return p.then("/account", s.DB.RevokeOwnMachine(p.Context(), p.User, p.id("id")))
}
