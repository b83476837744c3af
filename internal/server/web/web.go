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

// Site is the pages of one server.
type Site struct {
	Config
	templates   templates
	manual      *manual.Manual
	turns       chan struct{}
	passwords   auth.Passwords
	crossOrigin *http.CrossOriginProtection
}

// New prepares the pages.
func New(config Config) (*Site, error) {
	s := &Site{Config: config, passwords: auth.NewPasswords(), crossOrigin: http.NewCrossOriginProtection()}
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
	return s, nil
}
