package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/results"
	"github.com/hushrun/hushrun/internal/results/gitref"
)

// openShared opens the store that the backend names, or returns nil for none.
func (p *Project) openShared(ctx context.Context) results.Shared {
	switch p.Backend.Kind {
	case config.GitBackend:
		return p.openGitStore()
	}
	return nil
}

func (p *Project) openGitStore() results.Shared {
	options := gitref.Options{Repo: p.Repo, CacheDir: p.Work().Path("git"), RemoteURL: p.Files.Settings().Origin, Now: time.Now}
	if p.Here.InCI() {
		// A CI that doesn't name its runs fetches for each call, so that it never trusts an earlier job's copy.
		options.CIRun = cmp.Or(p.Here.RunID, rand.Text()) + " " + p.Here.Job + " " + p.Here.Variant
	}
	return gitref.Open(options)
}
