// Package project opens the repository that hushrun was called in: its
// configuration, its files and its results. It decides, for every command, whether a check skips.
package project

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/gitref"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// Project is a repository as this process sees it.
type Project struct {
	Repo git.Repo
	// Dir is the current directory, relative to the root and with slashes.
	Dir   string
	Files *source.Worktree
	// Cache is empty where nothing can be kept, and CacheErr says why.
	Cache    cache.Dir
	CacheErr error
	// FS is the files that Config came from: the working tree's, or a commit's.
	FS fs.FS
	// Catalog is the checks and CI jobs in FS, which it reads only when asked.
	Catalog *catalog.Catalog
	Config  *config.Config
	Keys    keyed.Maker
	Here    place.Here
	// Terminal says that a person may be reading stderr.
	Terminal bool
	// FilesErr says why the working tree couldn't be scanned, which Open does only beside a commit.
	FilesErr error
	// Commit is the commit that Options.Rev named, or nil.
	Commit *source.Commit
	// Name is the repository's name, such as github.com/acme/shop, or its path if it has no origin.
	Name string
	// Backend names where Results shares.
	Backend config.Backend
	Results *store.Backend
	// Server is Results.Shared where that is a team server, and otherwise nil.
	// After a lookup it knows the repository's policy.
	Server *remote.Store
	// Origin is Results.Shared where results travel through git, and otherwise nil.
	Origin *gitref.Store

	scratch string
}

// Options adjusts Open.
type Options struct {
	// NoFilters keeps git from starting the clean filters that a repository names.
	NoFilters bool
	// Rev names a commit whose files and configuration stand in for the working tree's.
	Rev string
	// Scan has Open scan the working tree beside Rev.
	Scan bool
	// LocalOnly leaves the shared store closed.
	LocalOnly bool
}

// Here says who and where this process is.
func Here() place.Here {
	getenv := func(name string) string {
		if name == "CI" && condition.ForCI(os.Environ()) { // it is set only for the check's sake
			return ""
		}
		return os.Getenv(name)
	}
	return place.Detect(getenv, term.IsTerminal(2) || term.IsTerminal(0) || term.IsTerminal(1))
}

// Off reports whether HUSHRUN_OFF asks for every command to run bare.
func Off() bool {
	value := os.Getenv("HUSHRUN_OFF")
	return value != "" && value != "0" && value != "false"
}

// Open opens the project around the current directory. The caller closes it.
func Open(ctx context.Context, options Options) (_ *Project, err error) {
	p := &Project{Terminal: term.IsTerminal(2), Here: Here()}
	p.Repo, p.Dir, err = git.Locate()
	if err != nil {
		return nil, err
	}
	p.Cache, p.CacheErr = cache.Open()
	p.Files, err = source.Open(ctx, p.Repo, source.Options{Cache: p.Cache, NoFilters: options.NoFilters, NewCheckout: p.Here.InCI()})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	p.FS = watch.FS(p.Repo.Root)
	if options.Rev != "" {
		if options.Scan {
			p.FilesErr = p.Files.Scan(ctx) // first, since the commit then shares its directories
		}
		p.Commit, err = p.Files.Commit(ctx, options.Rev)
		if err != nil {
			return nil, err
		}
		p.FS = p.Commit
	}
	p.Catalog = catalog.Load(p.FS)
	p.Config, err = config.Load(p.FS)
	if err != nil {
		return nil, err
	}
	p.Keys = keyed.Maker{Repo: p.Repo, Config: p.Config, Scripts: p.Catalog.Scripts(), Cache: p.Cache, OnDisk: &p.Files.Tree}
	p.Backend, err = ChooseBackend(p.Config.Backend)
	if err != nil {
		return nil, err
	}
	settings := p.Files.Settings()
	if p.Here.Runner.Kind == check.Person {
		p.Here.Runner.Name = settings.UserName
	}
	if p.Here.Act {
		p.Here.Workflow = pipeline.NewReader(p.FS).WorkflowNamed(p.Here.Workflow)
	}
	p.Here.Origin = config.RepositoryName(settings.Origin, p.Repo.Root)
	p.Name = cmp.Or(p.Config.Repository, p.Here.Origin, filepath.Dir(p.Repo.CommonDir))
	p.Results = &store.Backend{Local: local.Open(p.Cache, p.Name), InCI: p.Here.InCI()}
	if !options.LocalOnly {
		p.Results.Shared = p.openShared(ctx)
	}
	return p, nil
}

// Tree returns the files of the commit that was opened, or else scans the working tree.
func (p *Project) Tree(ctx context.Context) (*source.Tree, error) {
	if p.Commit != nil {
		return &p.Commit.Tree, nil
	}
	return &p.Files.Tree, p.Files.Scan(ctx)
}

// Work returns a folder for files that this process needs: the cache or, where
// that keeps nothing, a temp folder that Close removes.
func (p *Project) Work() cache.Dir {
	if p.Cache != "" {
		return p.Cache
	}
	if p.scratch == "" {
		p.scratch, _ = os.MkdirTemp("", "hushrun-")
	}
	return cache.Dir(p.scratch)
}

// Close keeps what was learned of the files for the next run.
func (p *Project) Close() {
	p.Files.Save()
	if p.Server != nil {
		p.Server.Close()
	}
	if p.Commit != nil {
		p.Commit.Close()
	}
	if p.scratch != "" {
		_ = os.RemoveAll(p.scratch)
	}
}

// Program returns how a user calls hushrun here. It is through npx only where
// the package is installed, since the registry's package of that name isn't ours.
func (p *Project) Program() string {
	if _, err := os.Stat(filepath.Join(p.Repo.Root, "node_modules", ".bin", "hushrun")); err == nil {
		return "npx hushrun"
	}
	return "hushrun"
}
