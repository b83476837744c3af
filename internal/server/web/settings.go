package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// The fields of a repository's settings, which are one form so that no button loses what is typed elsewhere.
var (
	policyFields     = []string{"ci_only", "checks", "stages", "rerun", "share_logs"}
	connectionFields = []string{"issuer", "id", "branch"}
)

// wasField holds the values that the form was first shown with.
const wasField = "was"

// errUnconfirmed stops a change that must be asked about first.
var errUnconfirmed = errors.New("the change isn't confirmed")

type settingsView struct {
	// Values fills the fields, and Stored is what they would hold if nothing had been typed.
	Values, Stored url.Values
	Issuers        []string
	CI             ciStatus
	// Questions say what the change would do. It goes ahead if Confirm is sent back.
	Questions []string
	Confirm   string
}

// ciStatus says whether a repository's jobs can sign in.
type ciStatus string

const (
	notConnected ciStatus = "not connected"
	connected    ciStatus = "connected"
	untrusted    ciStatus = "issuer removed"
	foreign      ciStatus = "another host's CI"
)

func (s *Site) ciStatus(repo state.Repository) ciStatus {
	switch {
	case repo.CIIssuer == "":
		return notConnected
	case s.CI.Check(repo.CIIssuer) != nil:
		return untrusted
	case s.CI.Foreign(repo.CIIssuer, repo.Name):
		return foreign
	}
	return connected
}

// storedValues returns a repository's settings as the form shows them.
func (s *Site) storedValues(repo state.Repository) url.Values {
	ticked := map[bool]string{true: "on"}
	return url.Values{
		"ci_only":    {ticked[repo.Policy.CIOnly]},
		"checks":     {strings.Join(repo.Policy.CIOnlyChecks, ", ")},
		"stages":     {strings.Join(repo.Policy.CIOnlyStages, ", ")},
		"rerun":      {strconv.Itoa(repo.Policy.RerunPercent)},
		"share_logs": {ticked[repo.Policy.ShareLogs]},
		"issuer":     {cmp.Or(repo.CIIssuer, s.likelyIssuer(repo))},
		"id":         {repo.CIID},
		"branch":     {cmp.Or(repo.DefaultBranch, "main")},
	}
}

// likelyIssuer returns the only issuer that could be a repository's, or "".
func (s *Site) likelyIssuer(repo state.Repository) string {
	issuers := slices.DeleteFunc(s.CI.Issuers(), func(issuer string) bool { return s.CI.Foreign(issuer, repo.Name) })
	if len(issuers) != 1 {
		return ""
	}
	return issuers[0]
}

// sentFields lists the fields that a request speaks for. A browser sends none of those that were disabled.
func (p *page) sentFields() (fields []string) {
	if p.PostForm.Has("rerun") || !p.PostForm.Has(wasField) && path.Base(p.URL.Path) == "settings" && p.Method == http.MethodPost {
		fields = append(fields, policyFields...)
	}
	if p.PostForm.Has("id") {
		fields = append(fields, connectionFields...)
	}
	return fields
}

// edited returns the stored values with the edits of this request. A field that wasn't
// edited keeps what is stored, so an older tab undoes nobody's change. clash says
// that someone else has given an edited field another value since the form was shown.
func (p *page) edited(stored url.Values) (values url.Values, clash bool) {
	was, err := url.ParseQuery(p.PostFormValue(wasField))
	if err != nil || len(was) == 0 {
		was = stored
	}
	values = maps.Clone(stored)
	for _, field := range p.sentFields() {
		sent := p.PostFormValue(field)
		if sent != was.Get(field) {
			values.Set(field, sent)
			clash = clash || stored.Get(field) != was.Get(field) && stored.Get(field) != sent
		}
	}
	return values, clash
}

func (s *Site) settingsPage(p *page) error { return s.showSettings(p, settingsView{}) }

func (s *Site) showSettings(p *page, view settingsView) error {
	view.Stored = s.storedValues(p.Repo)
	view.Values, _ = p.edited(view.Stored)
	view.CI = s.ciStatus(p.Repo)
	view.Issuers = s.CI.Issuers()
	if view.CI == untrusted {
		view.Issuers = append(view.Issuers, p.Repo.CIIssuer)
	}
	return s.render(p, "settings", view)
}

// saveSettings serves every button of the form: each saves all of it.
func (s *Site) saveSettings(p *page) error {
	var view settingsView
	err := s.DB.ChangeSettings(p.Context(), p.Member, p.Repo.ID, func(repo state.Repository) (state.Settings, error) {
		p.Repo = repo
		stored := s.storedValues(repo)
		values, clash := p.edited(stored)
		if clash {
			return state.Settings{}, api.Refuse(api.Conflict, "someone else changed the same setting while this page was open").
				Advise("Nothing was saved. Save again to replace their value, or open the settings afresh to see it")
		}
		connection, err := s.connectionOf(p, values, stored)
		if err != nil {
			return state.Settings{}, err
		}
		view.Questions = s.questions(p, connection)
		view.Confirm = connection.Issuer + " " + connection.ID
		if len(view.Questions) > 0 && p.PostFormValue("confirm") != view.Confirm {
			return state.Settings{}, errUnconfirmed
		}
		return state.Settings{Policy: policyOf(values), Connection: connection}, nil
	})
	if errors.Is(err, errUnconfirmed) {
		p.status = http.StatusConflict
		return s.showSettings(p, view)
	}
	return s.done(p, err, p.path, "Saved.")
}

func policyOf(values url.Values) api.Policy {
	names := func(field string) []string { return strings.Fields(strings.ReplaceAll(values.Get(field), ",", " ")) }
	rerun, err := strconv.Atoi(cmp.Or(strings.TrimSpace(values.Get("rerun")), "0"))
	if err != nil {
		rerun = -1 // refused, as any number out of range is
	}
	return api.Policy{
		CIOnly: values.Get("ci_only") != "", CIOnlyChecks: names("checks"), CIOnlyStages: names("stages"),
		ShareLogs: values.Get("share_logs") != "", RerunPercent: rerun,
	}
}

// connectionOf returns the connection that the form asks for. The zero one is none.
func (s *Site) connectionOf(p *page, values, stored url.Values) (api.Connection, error) {
	button := path.Base(p.URL.Path)
	isEdited := slices.ContainsFunc(connectionFields, func(field string) bool { return values.Get(field) != stored.Get(field) })
	switch {
	case button == "disconnect":
		return api.Connection{}, nil
	case !isEdited && (p.Repo.CIIssuer != "" || button != "connect"):
		return api.Connection{Issuer: p.Repo.CIIssuer, ID: p.Repo.CIID, DefaultBranch: p.Repo.DefaultBranch}, nil
	case values.Get("issuer") == "":
		return api.Connection{}, api.Refuse(api.Invalid, "no issuer is chosen for CI")
	}
	if err := s.CI.Check(values.Get("issuer")); err != nil {
		return api.Connection{}, err
	}
	return state.NormalConnection(api.Connection{Issuer: values.Get("issuer"), ID: values.Get("id"), DefaultBranch: values.Get("branch")})
}

// questions says what someone should know before CI is connected in this way.
func (s *Site) questions(p *page, c api.Connection) (questions []string) {
	isNew := c.Issuer != "" && (c.Issuer != p.Repo.CIIssuer || c.ID != p.Repo.CIID)
	if isNew && s.CI.Foreign(c.Issuer, p.Repo.Name) {
		questions = append(questions, fmt.Sprintf("%s isn't the CI of the host that %s is on. Only a mirror's jobs could sign in.",
			c.Issuer, p.Repo.Name))
	}
	if isNew && p.Repo.CIIssuer != "" {
		questions = append(questions, "With another issuer or id, every pass that CI has recorded here is withdrawn. That can't be undone.")
	}
	isNewBranch := c.Issuer != "" && !isNew && c.DefaultBranch != p.Repo.DefaultBranch
	if isNewBranch && len(p.Repo.Policy.CIOnlyStages) > 0 {
		questions = append(questions, fmt.Sprintf("The CI-only stages lose every pass from %s, and wait for CI to run on %s.",
			p.Repo.DefaultBranch, c.DefaultBranch))
	}
	return questions
}
