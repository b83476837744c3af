package setup

import (
	"cmp"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// home is a folder whose install provides hushrun to its scripts: a package or a workspace.
type home struct {
	dir     string
	manager npm.Manager
	// why says why hushrun can't be one of its dependencies, or is empty.
	why string
}

// readOtherCallers reads the files that may run package scripts where init adds no install step.
func (p *planner) readOtherCallers() {
	read := func(patterns ...string) string {
		var text strings.Builder
		for _, pattern := range patterns {
			names, _ := fs.Glob(p.fsys, pattern) // the patterns are valid
			for _, name := range names {
				if file, err := document.Read(p.fsys, name); err == nil {
					text.WriteString(file.Text)
				}
			}
		}
		return text.String()
	}
	p.docker = read("*[Dd]ockerfile*", "*/*[Dd]ockerfile*", "apps/*/Dockerfile*", "packages/*/Dockerfile*", "Containerfile*", "Earthfile")
	p.elsewhere = p.docker + read(".circleci/*.yml", ".travis.yml", "azure-pipelines.yml", "Jenkinsfile",
		".buildkite/*.yml", "bitbucket-pipelines.yml", ".drone.yml", "*appveyor.yml")
}

func dependency(pkg *npm.Package) string { return pkg.Dependency("hushrun") }

// isOurs tells a path, address or git URL from a version, which would be of the registry's other hushrun.
func isOurs(spec string) bool {
	return strings.ContainsAny(spec, ":/") && !strings.HasPrefix(spec, "npm:")
}

// holder returns the package that depends on hushrun for pkg's scripts. Yarn 2 gives a script only its own package's programs.
func (p *planner) holder(pkg *npm.Package) *npm.Package {
	packages := p.scripts.Packages
	if root := packages.Nearest(packages.Workspace(pkg)); root != nil && root.Root != nil && packages.Manager(pkg.Dir) != npm.Berry {
		return root
	}
	return pkg
}

// cannotHold says why a package's scripts can't count on hushrun being installed, or is empty.
func (p *planner) cannotHold(pkg *npm.Package) string {
	if isOurs(dependency(p.holder(pkg))) {
		return ""
	}
	return p.homeOf(pkg).why
}

func (p *planner) homeOf(pkg *npm.Package) *home {
	dir := p.scripts.Packages.Workspace(pkg)
	if p.homes[dir] != nil {
		return p.homes[dir]
	}
	h := &home{dir: dir, manager: p.scripts.Packages.Manager(dir)}
	p.homes[dir] = h
	has := func(name string) bool {
		return npm.Exists(p.fsys, path.Join(dir, name)) && !p.ignored(path.Join(dir, name))
	}
	_, missing := exec.LookPath(h.program())
	locks := []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock", ".pnp.cjs", ".yarn/cache"}
	others := slices.DeleteFunc(locks, func(name string) bool {
		return slices.Contains(h.manager.Lockfiles(), name) || !has(name)
	})
	manifest := p.draft.Text(path.Join(dir, "package.json"))
	switch {
	case p.NoPackage, p.setUp && !p.NamedSource:
		h.why = "hushrun isn't among the package's dependencies"
	case strings.Contains(dir, "/"):
		h.why = "it is neither a workspace nor a project at the top, so it may be an example"
	case missing != nil && (h.lockfile(p.fsys) != "" || h.manager != npm.NPM):
		h.why = h.program() + " isn't installed here, so hushrun can't be added to the lockfile"
	case len(others) > 0:
		h.why = h.program() + " wouldn't add hushrun to " + others[0]
	case h.manager == npm.Berry && !p.pinsYarn(dir):
		h.why = "nothing pins Yarn's version, and Yarn 1 would ask the registry for hushrun"
	case mentions(manifest, "knip", "depcheck") || p.runs("knip", "depcheck") != "":
		h.why = "knip and depcheck would take a wrapped script's tools for unused"
	case p.runs("lockfile-lint", "license-checker", "licensee") != "":
		h.why = "a check of the dependencies may refuse one that isn't from the registry"
	case p.runs("shellcheck", "shfmt", "editorconfig-checker") != "":
		h.why = "a check of shell scripts or of layout would read the package's launcher"
	case mentions(p.docker, "npm", "yarn", "bun"):
		h.why = "a Docker build installs packages, and may not have hushrun's"
	}
	if h.why != "" && !p.setUp {
		p.note("The scripts of %s are left, and CI's steps are wrapped instead: %s.", path.Join(dir, "package.json"), h.why)
	}
	return h
}

// pinsYarn reports whether a project keeps Yarn 1 from installing it.
func (p *planner) pinsYarn(dir string) bool {
	return strings.Contains(p.draft.Text(path.Join(dir, "package.json")), `"packageManager"`) ||
		strings.Contains(p.draft.Text(path.Join(dir, ".yarnrc.yml")), "yarnPath")
}

// runsUninstalled says who may run a script without development dependencies, or
// is empty. A script that needs one of those has hushrun wherever it works at all.
func (p *planner) runsUninstalled(s *site) string {
	first := s.calls[0].commands()[0]
	program := first.Words[0]
	onMachine := slices.Contains([]string{"node", "bun", "deno", "sh", "bash", "python", "python3", "go", "cargo", "make"}, program)
	if !onMachine && !strings.Contains(program, "/") && program == s.calls[0].Words[0].Text {
		return ""
	}
	for _, c := range s.calls {
		for via := c.Via; via != nil && c.sequence.leg == nil; via = via.Outer {
			if walk.IsLifecycle(via.Name) {
				return via.Name + " runs it, perhaps without development dependencies"
			}
			if tool.HoldsAny(p.elsewhere, "run "+via.Name, "npm "+via.Name, "yarn "+via.Name) {
				return "a Docker build or another CI system may run it without development dependencies"
			}
		}
	}
	return ""
}

// provided reports whether a job has installed hushrun's package by the time it makes a call.
func (p *planner) provided(c *call) bool {
	pkg := packageOf(c)
	if pkg == nil || p.Source.Unreachable() {
		return false
	}
	return slices.ContainsFunc(c.sequence.commands[:c.from], func(cmd command) bool {
		m, ok := npm.Parse(cmd.Words, func() bool { return false })
		mode, _ := cmd.Lookup("NODE_ENV")
		return ok && (m.Action == npm.Install || m.Action == npm.Change && m.Words == nil) && !m.Global && m.Filters == nil &&
			path.Join(cmd.Dir, m.Dir) == p.homeOf(pkg).dir && cmd.Step.Runs == expr.Yes && !cmd.Context.Has(shell.Branch) &&
			mode != "production" && !mentions(strings.Join(cmd.Words, " "), "prod", "omit", "only")
	})
}

// writePackages makes hushrun a development dependency wherever a script is wrapped.
func (p *planner) writePackages() error {
	holders := map[string]*npm.Package{}
	for _, s := range p.wraps {
		if pkg := s.script(); pkg != nil && !isOurs(dependency(p.holder(pkg))) {
			holders[p.holder(pkg).Dir] = p.holder(pkg)
		}
	}
	for _, pkg := range p.packages {
		if !p.NoPackage && pkg.Root.Get("devDependencies", "hushrun") != nil && (p.NamedSource || fromInit(dependency(pkg))) {
			holders[pkg.Dir] = pkg
		}
	}
	if len(holders) == 0 {
		return nil
	}
	if err := p.copySource(); err != nil {
		return err
	}
	dirs := slices.Sorted(maps.Keys(holders))
	p.usesPackage = true
	p.writeOwn(release.PackageFiles(indentOf(holders[dirs[0]].Root.File.Text))...)
	p.explain(release.RepositoryFolder+"/package.json",
		"a small package that starts the pinned hushrun, or else the one on PATH, and without either runs the command bare")
	p.removeTarballs()
	for _, dir := range dirs {
		pkg := holders[dir]
		h := p.homeOf(pkg)
		spec := linkSpec(h.manager, dir)
		if h.manager == npm.Berry && !p.pinsYarn(h.dir) { // it has hushrun already, in a form that every Yarn reads
			spec = linkSpec(npm.Yarn, dir)
		}
		if dependency(pkg) != spec {
			p.draft.SetJSON(pkg.Root, "devDependencies", "hushrun", spec)
			p.explain(pkg.Root.File.Path, "hushrun is a development dependency, from %s", spec)
		}
		lockfile := h.lockfile(p.fsys)
		cutShort := lockfile != "" && !strings.Contains(p.draft.Text(lockfile), "hushrun")
		if dependency(pkg) != spec || cutShort {
			p.planInstall(h, pkg)
		}
	}
	return nil
}

// linkSpec returns what a package.json in dir says to depend on the folder .hushrun. No
// lockfile then holds a digest, and no registry is asked. Yarn 1's link: would lose the bin in a frozen install.
func linkSpec(manager npm.Manager, dir string) string {
	up := ""
	if dir != "." {
		up = strings.Repeat("../", strings.Count(dir, "/")+1)
	}
	switch manager {
	case npm.PNPM:
		return "link:" + up + release.RepositoryFolder
	case npm.Berry:
		return "portal:" + up + release.RepositoryFolder
	}
	return "file:" + up + release.RepositoryFolder
}

// fromInit reports whether a dependency is on the folder .hushrun, or on a tarball in it.
func fromInit(spec string) bool {
	_, location, _ := strings.Cut(spec, ":")
	return path.Base(location) == release.RepositoryFolder || path.Base(path.Dir(location)) == release.RepositoryFolder
}

// indentOf returns the indentation of a JSON file's first key, or two spaces.
func indentOf(text string) string {
	_, second, _ := strings.Cut(text, "\n")
	return cmp.Or(second[:len(second)-len(strings.TrimLeft(second, " \t"))], "  ")
}
