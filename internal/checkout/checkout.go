// Package checkout opens the working tree that hushrun was called in. It needs
// no configuration, so it can begin before the parsers are ready: see startup.
package checkout

import (
	"context"

	"github.com/hushrun/hushrun/internal/cache"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/source"
)

// Checkout is a working tree, with what this machine remembers of it.
type Checkout struct {
	Repo git.Repo
	// Dir is the current directory, relative to the root and with slashes.
	Dir   string
	Files *source.Worktree
	// Cache is empty where nothing can be kept, and CacheErr says why.
	Cache    cache.Dir
	CacheErr error
}

// Opening waits for an Open that is under way.
type Opening func() (Checkout, error)

// Open opens the working tree around the current directory. It fills in the options' Cache.
func Open(ctx context.Context, options source.Options) (c Checkout, err error) {
	if c.Repo, c.Dir, err = git.Locate(); err != nil {
		return c, err
	}
	c.Cache, c.CacheErr = cache.Open()
	options.Cache = c.Cache
	c.Files, err = source.Open(ctx, c.Repo, options)
	return c, err
}
