package outside

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

const (
	modules = "node_modules"
	// settling is how long a directory can still change without its mtime changing, on the coarsest file systems.
	settling = 2 * time.Second
	maxMemos = 1024
	// projectDepth finds web and apps/web, and spares a skip the walk of a whole tree.
	projectDepth = 2
)

// Linked says how this machine ties the check to files outside the repository,
// or is empty: by a link among its files, a linked package or Cargo's settings.
// It makes no system call for a kind of project that the check isn't in.
func (c Check) Linked() string {
	for _, link := range c.Tree.Leaving(c.Files) {
		if target, ok := c.outside(c.abs(link)); ok && !covers(c.Inputs, link) {
			return linkClause(link, target)
		}
	}
	// The packages above the check, and the projects that a script of it may enter.
	projects := c.Files.Named(projectDepth, isLockfile)
	for i, lockfile := range projects {
		projects[i] = path.Dir(lockfile)
	}
	all := c.Tree.Select(source.Scope{})
	inCrate := false
	for dir := range npm.Upward(c.Dir) {
		inCrate = inCrate || all.Has(path.Join(dir, "Cargo.toml"))
		if all.Has(path.Join(dir, "package.json")) {
			projects = append(projects, dir)
		}
	}
	slices.Sort(projects)
	if projects != nil && tool.MayUse(c.Args, tool.Node) {
		for _, dir := range slices.Compact(projects) {
			if clause := c.linkedPackage(dir, c.Cache.Sub("unlinked")); clause != "" {
				return clause
			}
		}
	}
	if inCrate && tool.MayUse(c.Args, tool.Rust) {
		return c.cargoPatch()
	}
	return ""
}

func isLockfile(name string) bool {
	switch name {
	case "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb":
		return true
	}
	return false
}

func linkClause(link, target string) string {
	return link + " is a link to " + target + ", which is outside the repository"
}

// linkedPackage finds a package in dir's node_modules that is a link to a folder
// outside the repository. Where there is none, a memo keeps the times of the
// directories that it listed, so that the next look takes one stat for each.
func (c Check) linkedPackage(dir string, memos cache.Dir) string {
	folder := c.abs(path.Join(dir, modules))
	if _, err := os.Lstat(folder); err != nil {
		return ""
	}
	memo := cache.Name(folder)
	if text, err := os.ReadFile(memos.Path(memo)); err == nil && unchanged(folder, string(text)) {
		return ""
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return ""
	}
	listing := packageListing{check: c, folder: resolved, settled: true}
	listing.list("")
	for _, link := range listing.links {
		if name := path.Join(dir, modules, link.name); !covers(c.Inputs, name) {
			return linkClause(name, link.target)
		}
	}
	if listing.links == nil && listing.settled && memos.WriteFile(memo, listing.times) == nil {
		memos.Trim(maxMemos, 4<<20)
	}
	return ""
}

// unchanged reports whether each directory of a memo has the time that it had.
func unchanged(folder, memo string) bool {
	for line := range strings.Lines(memo) {
		then, scope, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		info, err := os.Stat(filepath.Join(folder, scope))
		if err != nil || strconv.FormatInt(info.ModTime().UnixNano(), 10) != then {
			return false
		}
	}
	return strings.HasSuffix(memo, "\n")
}

// packageListing is one look at a node_modules.
type packageListing struct {
	check  Check
	folder string
	links  []packageLink
	// times is the memo, and settled says that it can be trusted.
	times   []byte
	settled bool
}

type packageLink struct{ name, target string }

func (l *packageListing) list(scope string) {
	dir := filepath.Join(l.folder, scope)
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		l.settled = false
		return
	}
	entries, err := os.ReadDir(dir)
	l.times = fmt.Appendf(l.times, "%d %s\n", info.ModTime().UnixNano(), scope)
	l.settled = l.settled && err == nil && time.Since(info.ModTime()) > settling
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.', name == "hushrun":
		case entry.IsDir() && name[0] == '@' && scope == "":
			l.list(name)
		case !entry.IsDir() && !entry.Type().IsRegular(): // a Windows junction isn't a ModeSymlink
			l.follow(dir, path.Join(scope, name))
		}
	}
}

// follow passes over a link into a package manager's store, which is another node_modules.
func (l *packageListing) follow(dir, name string) {
	target, err := os.Readlink(filepath.Join(l.folder, name))
	target = shell.Resolve(dir, target)
	if err != nil {
		return
	}
	if _, inside := l.check.relative(target); inside {
		return
	}
	switch found, ok := l.check.outside(target); {
	case !ok:
		l.settled = false // its target may yet appear
	case !passesThrough(found, modules):
		l.links = append(l.links, packageLink{name, found})
	}
}

// cargoPatch reads the files that Cargo takes settings from: one for each
// directory from the check's up, and one in its home.
func (c Check) cargoPatch() string {
	var folders []string
	for dir, below := c.abs(c.Dir), ""; dir != below; dir, below = filepath.Dir(dir), dir {
		folders = append(folders, filepath.Join(dir, ".cargo"))
	}
	home := cmp.Or(c.getenv("CARGO_HOME"), filepath.Join(c.home(), ".cargo"))
	if !slices.Contains(folders, home) {
		folders = append(folders, home)
	}
	for _, folder := range folders {
		if _, err := os.Stat(folder); err != nil {
			continue
		}
		for _, name := range [...]string{"config", "config.toml"} {
			// Its paths start at the directory that holds the folder.
			if clause := c.uses(filepath.Join(folder, name), filepath.Dir(folder), "Cargo.toml"); clause != "" {
				return clause
			}
		}
	}
	return ""
}

func (c Check) getenv(name string) string {
	value, _ := shell.LookupEnv(c.Env, name)
	return value
}

func (c Check) home() string { return cmp.Or(c.getenv("HOME"), c.getenv("USERPROFILE")) }
