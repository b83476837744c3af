// Package web is the server's pages. They are rendered here, run no script and
// load nothing from elsewhere.
package web

import (
	"embed"
	"log/slog"
	"net/http"
	"runtime"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/manual"
	"github.com/hushrun/hushrun/internal/server/objects"
	"github.com/hushrun/hushrun/internal/server/state"
)

// SSOCallback is the path that an OpenID Connect provider sends people back to.
const SSOCallback = "/sso/callback"

var (
	//go:embed templates
	files embed.FS
	//go:embed style.css
	style []byte
	//go:embed icon.svg
	icon []byte
)

// Config is what the pages need.
type Config struct {
	Origin string
	DB     *state.DB
	CI     *auth.CI
	// Objects holds the logs.
	Objects objects.Store
	// SSO is nil where people sign in by password alone.
	SSO *auth.SSO
	// Guesses limits tries at passwords and codes.
	Guesses                 *auth.Limiter
	Log                     *slog.Logger
	OpenSignup, BehindProxy bool
}

type site struct {
	Config
	templates   templates
	manual      *manual.Manual
	turns       chan struct{}
	passwords   auth.Passwords
	crossOrigin *http.CrossOriginProtection
}

// Routes returns each page's handler, by its http.ServeMux pattern.
func Routes(config Config) (map[string]http.Handler, error) {
	s := &site{Config: config, passwords: auth.NewPasswords(), crossOrigin: http.NewCrossOriginProtection()}
	s.turns = make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), 2))
	var err error
	s.templates, err = s.parseTemplates()
	if err != nil {
		return nil, err
	}
	s.manual, err = manual.Load()
	if err != nil {
		return nil, err
	}
	// A proxy may pass on another Host than the browser's.
	if err := s.crossOrigin.AddTrustedOrigin(s.Origin); err != nil {
		return nil, err
	}
	return s.routes(), nil
}

func (s *site) routes() map[string]http.Handler {
	const org, repo = "/o/{org}", "/o/{org}/repositories/{repo}"
	return map[string]http.Handler{
		"GET /style.css": asset("style.css", style),
		"GET /icon.svg":  asset("icon.svg", icon),

		"GET " + manual.Path:             s.view(anyone, s.contentsPage),
		"GET " + manual.Path + "/{$}":    http.RedirectHandler(manual.Path, http.StatusMovedPermanently),
		"GET " + manual.Path + "/{page}": s.view(anyone, s.manualPage),
		"GET " + manual.Path + ".md":     s.view(anyone, s.contentsMarkdown),
		"GET /llms.txt":                  s.view(anyone, s.llmsIndex),
		"GET /llms-full.txt":             s.view(anyone, s.llmsFull),

		"GET /signin":         s.view(anyone, s.signInPage),
		"POST /signin":        s.form(anyone, s.signIn, s.signInPage),
		"POST /signout":       s.view(anyone, s.signOut),
		"GET /join":           s.view(anyone, s.joinPage),
		"POST /join":          s.form(anyone, s.join, s.joinPage),
		"GET /join/{secret}":  s.view(anyone, s.joinPage),
		"POST /join/{secret}": s.form(anyone, s.join, s.joinPage),
		"GET /sso":            s.view(anyone, s.startSSO),
		"GET " + SSOCallback:  s.view(anyone, s.finishSSO),

		"GET /{$}":                           s.view(signedIn, s.homePage),
		"GET /orgs":                          s.view(signedIn, s.orgsPage),
		"POST /orgs":                         s.form(signedIn, s.createOrg, s.orgsPage),
		"GET /device":                        s.view(signedIn, s.devicePage),
		"POST /device":                       s.form(signedIn, s.answerDevice, s.devicePage),
		"GET /account":                       s.view(signedIn, s.accountPage),
		"POST /account/password":             s.form(signedIn, s.changePassword, s.accountPage),
		"POST /account/machines/{id}/revoke": s.form(signedIn, s.revokeOwnMachine, s.accountPage),

		"GET " + org:                               s.report(s.orgPage),
		"POST " + org + "/repositories":            s.form(member, s.addRepository, s.orgPage),
		"GET " + repo:                              s.report(s.repositoryPage),
		"GET " + repo + "/settings":                s.view(member, s.settingsPage),
		"POST " + repo + "/settings":               s.form(member, s.setPolicy, s.retryPolicy),
		"POST " + repo + "/connect":                s.form(member, s.connect, s.settingsPage),
		"POST " + repo + "/disconnect":             s.form(member, s.disconnect, s.settingsPage),
		"GET " + repo + "/checks/{name}":           s.report(s.checkPage),
		"GET " + repo + "/results/{id}":            s.view(member, s.resultPage),
		"GET " + repo + "/results/{id}/log":        s.view(member, s.logPage),
		"POST " + repo + "/results/{id}/withdraw":  s.form(member, s.withdraw, s.resultPage),
		"GET " + org + "/flaky":                    s.report(s.flakyPage),
		"GET " + org + "/trust":                    s.report(s.trustPage),
		"GET " + org + "/members":                  s.view(member, s.membersPage),
		"POST " + org + "/members/{id}/role":       s.form(member, s.setRole, s.membersPage),
		"POST " + org + "/members/{id}/remove":     s.form(member, s.removeMember, s.membersPage),
		"POST " + org + "/invitations":             s.form(member, s.invite, s.membersPage),
		"POST " + org + "/invitations/{id}/cancel": s.form(member, s.cancelInvitation, s.membersPage),
		"GET " + org + "/tokens":                   s.view(member, s.tokensPage),
		"POST " + org + "/tokens":                  s.form(member, s.createToken, s.tokensPage),
		"POST " + org + "/tokens/{id}/revoke":      s.form(member, s.revokeToken, s.tokensPage),
		"POST " + org + "/machines/{id}/revoke":    s.form(member, s.revokeMachine, s.tokensPage),
		"GET " + org + "/audit":                    s.view(member, s.auditPage),
	}
}
