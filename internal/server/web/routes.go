package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/server/manual"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Routes returns each page's handler, by its http.ServeMux pattern.
func (s *Site) Routes() map[string]http.Handler {
	const (
		org  = "/o/{org}"
		repo = org + "/repositories/{repo}"
	)
	routes := map[string]http.Handler{
		"GET /style.css": asset("style.css", style),
		"GET /icon.svg":  asset("icon.svg", icon),

		"GET " + manual.Path:             s.view(anyone, s.contentsPage),
		"GET " + manual.Path + "/{page}": s.view(anyone, s.manualPage),
		"GET " + manual.Path + ".md":     s.view(anyone, s.contentsMarkdown),
		"GET /llms.txt":                  s.view(anyone, s.llmsIndex),
		"GET /llms-full.txt":             s.view(anyone, s.llmsFull),

		"GET /sso":           s.view(anyone, s.startSSO),
		"GET " + SSOCallback: s.view(anyone, s.finishSSO),
		"GET /{$}":           s.view(signedIn, s.homePage),

		"GET " + org + "/saved":             s.view(member, s.inTurn(s.savedPage)),
		"GET " + org + "/flaky":             s.view(member, s.inTurn(s.flakyPage)),
		"GET " + org + "/trust":             s.view(member, s.inTurn(s.trustPage)),
		"GET " + org + "/audit":             s.view(member, s.auditPage),
		"GET " + repo:                       s.view(member, s.inTurn(s.repositoryPage)),
		"GET " + repo + "/checks/{name}":    s.view(member, s.inTurn(s.checkPage)),
		"GET " + repo + "/results/{id}/log": s.view(member, s.logPage),
	}
	// withForms adds a page, and the actions of its forms by their paths.
	withForms := func(needs access, path string, show handler, actions map[string]handler) {
		routes["GET "+path] = s.view(needs, show)
		for actionPath, act := range actions {
			routes["POST "+actionPath] = form{site: s, needs: needs, act: act, page: path, show: show}
		}
	}
	withForms(anyone, "/signin", s.signInPage, map[string]handler{"/signin": s.signIn, "/signout": s.signOut})
	withForms(anyone, "/join", s.joinPage, map[string]handler{"/join": s.join})
	withForms(anyone, "/join/{secret}", s.joinPage, map[string]handler{"/join/{secret}": s.join})
	withForms(signedIn, "/orgs", s.orgsPage, map[string]handler{"/orgs": s.createOrg})
	withForms(signedIn, "/device", s.devicePage, map[string]handler{"/device": s.answerDevice})
	withForms(signedIn, "/account", s.accountPage, map[string]handler{
		"/account/password":             s.changePassword,
		"/account/browsers":             s.signOutOtherBrowsers,
		"/account/unlink":               s.unlinkSSO,
		"/account/machines/{id}/revoke": s.revokeOwnMachine,
	})
	withForms(member, org, s.inTurn(s.orgPage), map[string]handler{org + "/repositories": s.addRepository})
	withForms(member, org+"/settings", s.orgSettingsPage, map[string]handler{org + "/rename": s.renameOrg, org + "/delete": s.deleteOrg})
	withForms(member, org+"/members", s.membersPage, map[string]handler{
		org + "/members/{id}/role":       s.setRole,
		org + "/members/{id}/remove":     s.removeMember,
		org + "/invitations":             s.invite,
		org + "/invitations/{id}/cancel": s.cancelInvitation,
	})
	withForms(member, org+"/tokens", s.tokensPage, map[string]handler{
		org + "/tokens":               s.createToken,
		org + "/tokens/{id}/revoke":   s.revokeToken,
		org + "/machines/{id}/revoke": s.revokeMachine,
	})
	withForms(member, repo+"/settings", s.settingsPage, map[string]handler{
		repo + "/settings":   s.saveSettings,
		repo + "/connect":    s.saveSettings,
		repo + "/disconnect": s.saveSettings,
		repo + "/rename":     s.renameRepository,
		repo + "/delete":     s.deleteRepository,
	})
	withForms(member, repo+"/results/{id}", s.resultPage, map[string]handler{repo + "/results/{id}/withdraw": s.withdraw})
	return routes
}

// Elsewhere answers the requests that match no route.
func (s *Site) Elsewhere() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for pattern, route := range s.Routes() {
		method, path, _ := strings.Cut(pattern, " ")
		methods[path] = append(methods[path], method)
		if f, isForm := route.(form); isForm { // a refused form leaves its address in the browser
			mux.Handle("GET "+path, s.view(anyone, func(p *page) error { return p.redirect(f.pagePath(p.Request)) }))
		}
	}
	for path, allowed := range methods {
		slices.Sort(allowed)
		mux.Handle(path, s.view(anyone, func(p *page) error {
			p.w.Header().Set("Allow", strings.Join(allowed, ", "))
			p.status = http.StatusMethodNotAllowed
			return api.Refuse(api.Invalid, "this address doesn't take that kind of request")
		}))
	}
	mux.Handle("/", s.view(anyone, notFound))
	return mux
}

func notFound(p *page) error {
	path, hasSlash := strings.CutSuffix(p.URL.EscapedPath(), "/")
	if !hasSlash {
		return api.Refuse(api.NotFound, "there is no page at this address")
	}
	if p.URL.RawQuery != "" {
		path += "?" + p.URL.RawQuery
	}
	http.Redirect(p.w, p.Request, local(path), http.StatusPermanentRedirect)
	return nil
}
