// Package web is the server's pages. They are rendered here, run no script and
// load nothing from elsewhere.
package web

import (
	"embed"
	"log/slog"
	"net/http"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/db"
)

// SSOCallback is the path that an OpenID Connect provider sends people back to.
const SSOCallback = "/sso/callback"

//go:embed templates style.css
var files embed.FS

// Config is what the pages need.
type Config struct {
	Origin string
	DB     *db.DB
	CI     *auth.CI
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
	passwords   auth.Passwords
	crossOrigin *http.CrossOriginProtection
}

// Routes returns each page's handler, by its http.ServeMux pattern.
func Routes(config Config) (map[string]http.Handler, error) {
	s := &site{Config: config, passwords: auth.NewPasswords(), crossOrigin: http.NewCrossOriginProtection()}
	var err error
	if s.templates, err = parseTemplates(); err != nil {
		return nil, err
	}
	// A proxy may pass on another Host than the browser's.
	if err := s.crossOrigin.AddTrustedOrigin(s.Origin); err != nil {
		return nil, err
	}
	const org, repo = "/o/{org}", "/o/{org}/repositories/{repo}"
	return map[string]http.Handler{
		"GET /style.css": http.FileServerFS(files),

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
		"POST /orgs":                         s.form(signedIn, s.createOrg, s.homePage),
		"GET /device":                        s.view(signedIn, s.devicePage),
		"POST /device":                       s.form(signedIn, s.answerDevice, s.devicePage),
		"GET /account":                       s.view(signedIn, s.accountPage),
		"POST /account/password":             s.form(signedIn, s.changePassword, s.accountPage),
		"POST /account/machines/{id}/revoke": s.form(signedIn, s.revokeOwnMachine, s.accountPage),

		"GET " + org:                               s.view(member, s.orgPage),
		"POST " + org + "/repositories":            s.form(member, s.addRepository, s.orgPage),
		"GET " + repo:                              s.view(member, s.repositoryPage),
		"POST " + repo + "/settings":               s.form(member, s.setPolicy, s.repositoryPage),
		"POST " + repo + "/connect":                s.form(member, s.connect, s.repositoryPage),
		"POST " + repo + "/disconnect":             s.form(member, s.disconnect, s.repositoryPage),
		"POST " + repo + "/results/{id}/withdraw":  s.form(member, s.withdraw, s.repositoryPage),
		"GET " + org + "/members":                  s.view(member, s.membersPage),
		"POST " + org + "/members/{id}/role":       s.form(member, s.setRole, s.membersPage),
		"POST " + org + "/members/{id}/remove":     s.form(member, s.removeMember, s.membersPage),
		"POST " + org + "/invitations":             s.form(member, s.invite, s.membersPage),
		"POST " + org + "/invitations/{id}/cancel": s.form(member, s.cancelInvitation, s.membersPage),
		"GET " + org + "/tokens":                   s.view(member, s.tokensPage),
		"POST " + org + "/tokens/{id}/revoke":      s.form(member, s.revokeToken, s.tokensPage),
		"POST " + org + "/machines/{id}/revoke":    s.form(member, s.revokeMachine, s.tokensPage),
		"GET " + org + "/audit":                    s.view(member, s.auditPage),
	}, nil
}
