package project

import (
	"context"
	"fmt"
	"os"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// openShared opens the store that the backend names, or returns nil for none.
func (p *Project) openShared(ctx context.Context) store.Shared {
	switch p.Backend.Kind {
	case config.GitBackend:
		p.Origin = p.openGitStore()
		return p.Origin
	case config.ServerBackend:
		p.Server = remote.Open(ctx, remote.Options{
			Backend: p.Backend, Repository: p.Name, Here: p.Here, Cache: p.Cache, Blobs: p.Work(), Getenv: os.Getenv,
			Local:    p.Results.Local,
			Checkout: mask.Checkout{Files: p.FS, Dir: p.Dir, Ignores: p.Files.Ignores},
			Head:     func() (string, bool) { return p.head(ctx) },
		})
		return p.Server
	}
	return nil
}

// ChooseBackend returns the backend that a variable names, or else the repository's own.
func ChooseBackend(own config.Backend) (config.Backend, error) {
	variable := "HUSHRUN_BACKEND"
	text, set := os.LookupEnv(variable)
	if !set {
		variable = string(credential.AgentVariable)
		agent, err := credential.ParseAgent(os.Getenv(variable))
		if err != nil {
			return own, nil //nolint:nilerr // It is unset, or signing in will report it.
		}
		text = agent.Backend
	}
	backend, err := config.ParseBackend(text)
	if err != nil {
		return backend, fmt.Errorf("%s: %w", variable, err)
	}
	return backend, nil
}
