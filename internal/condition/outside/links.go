package outside

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/tool"
)

const (
	modules = "node_modules"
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
	projects := c.Files.Named(projectDepth, lockfile.IsLockfile)
	for i, file := range projects {
		projects[i] = path.Dir(file)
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
			if clause := c.linkedPackage(dir); clause != "" {
				return clause
			}
		}
	}
	if inCrate && tool.MayUse(c.Args, tool.Rust) {
		return c.cargoPatch()
	}
	return ""
}

func linkClause(link, target string) string {
	return link + " is a link to " + target + ", which is outside the repository"
}

// packageLink is an entry of a node_modules that leads outside the repository.
type packageLink struct{ Name, Target string }

// linkedPackage finds a package in dir's node_modules that is a link to a folder outside
// the repository. While the folders that it listed are untouched, that takes one stat for each.
func (c Check) linkedPackage(dir string) string {
	folder := c.abs(path.Join(dir, modules))
	if _, err := os.Lstat(folder); err != nil {
		return ""
	}
	find := func() memo.Answer[[]packageLink] { return c.packageLinks(folder) }
	for _, link := range memo.Get(c.Cache, []string{"linked packages", c.Root, folder}, find) {
		if name := path.Join(dir, modules, link.Name); !covers(c.Inputs, name) {
			return linkClause(name, link.Target)
		}
	}
	return ""
}

// packageLinks passes over a link into a package manager's store, which is another node_modules.
func (c Check) packageLinks(folder string) (found memo.Answer[[]packageLink]) {
	found.From = []string{folder}
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return found
	}
	for name, mayBeLink := range lockfile.PackagesIn(resolved, func(listed string) { found.From = append(found.From, listed) }) {
		if !mayBeLink || name == "hushrun" {
			continue
		}
		link := filepath.Join(resolved, name)
		target, err := os.Readlink(link)
		target = shell.Resolve(filepath.Dir(link), target)
		if _, inside := c.relative(target); inside || err != nil {
			continue
		}
		switch outside, ok := c.outside(target); {
		case !ok:
			found.Fleeting = true // its target may yet appear
		case !passesThrough(outside, modules):
			found.Fleeting = true // or go
			found.Value = append(found.Value, packageLink{name, outside})
		}
	}
	return found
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
