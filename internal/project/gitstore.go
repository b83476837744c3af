package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/store/gitref"
)

func (p *Project) openGitStore() *gitref.Store {
	options := gitref.Options{Repo: p.Repo, Cache: p.Work(), RemoteURL: p.Files.Settings().Origin, Now: time.Now}
	if p.Here.InCI() {
		// A CI that doesn't name its runs fetches for each call, so that it never trusts an earlier job's copy.
		options.CIRun = cmp.Or(p.Here.RunID, rand.Text()) + " " + p.Here.Job + " " + p.Here.Variant
		options.HoldsPasses = p.Here.RunID != "" && p.Cache != ""
	}
	return gitref.Open(options)
}

// SyncsByItself reports whether a run outside CI fetches results from origin, and pushes its own.
func (p *Project) SyncsByItself() bool {
	value := os.Getenv("HUSHRUN_AUTO_SYNC")
	return p.Origin != nil && !p.Here.InCI() && value != "0" && value != "false"
}

// Refresh fetches the results on origin if someone may have passed the code that was last scanned.
// It reports whether another lookup may find more.
func (p *Project) Refresh(ctx context.Context) bool {
	return p.SyncsByItself() && p.Origin.Refresh(ctx, func() bool {
		commit, uncommitted := p.head(ctx)
		if commit == "" || uncommitted {
			return false
		}
		return p.Repo.IsPushed(ctx, commit)
	})
}
