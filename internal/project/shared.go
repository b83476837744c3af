package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/gitref"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// openShared opens the store that the backend names, or returns nil for none.
func (p *Project) openShared(ctx context.Context) store.Shared {
	switch p.Backend.Kind {
	case config.GitBackend:
		return p.openGitStore()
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

func (p *Project) openGitStore() store.Shared {
	options := gitref.Options{Repo: p.Repo, Cache: p.Work(), RemoteURL: p.Files.Settings().Origin, Now: time.Now}
	if p.Here.InCI() {
		// A CI that doesn't name its runs fetches for each call, so that it never trusts an earlier job's copy.
		options.CIRun = cmp.Or(p.Here.RunID, rand.Text()) + " " + p.Here.Job + " " + p.Here.Variant
	}
	return gitref.Open(options)
}
