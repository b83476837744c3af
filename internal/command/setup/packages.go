package setup

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// keptPackage matches hushrun's npm package where the repository has to hold it. Many ignore
// *.tgz. The name has a digest of its bytes, since Yarn 1 caches a package by its path.
const keptPackage = ".hushrun/package-*.tar.gz"

func isKept(name string) bool {
	matched, _ := path.Match(keptPackage, name) // the pattern is valid
	return matched
}

// home is a folder whose install provides hushrun to its scripts: a package or a workspace.
type home struct {
	dir     string
	manager npm.Manager
	// why says why hushrun can't be one of its dependencies, or is empty.
	why string
}

// readOtherCallers reads the files that may run package scripts where init adds no install step.
func (p *planner) readOtherCallers() {
	read := func(patterns string) string {
		var text strings.Builder
		for pattern := range strings.FieldsSeq(patterns) {
			names, _ := fs.Glob(p.fsys, pattern) // the patterns are valid
			for _, name := range names {
				if file, err := document.Read(p.fsys, name); err == nil {
					text.WriteString(file.Text)
				}
			}
		}
		return text.String()
	}
	p.docker = read("*[Dd]ockerfile* */*[Dd]ockerfile* apps/*/Dockerfile* packages/*/Dockerfile* Containerfile* Earthfile")
	p.elsewhere = p.docker + read(".circleci/*.yml .travis.yml azure-pipelines.yml Jenkinsfile .buildkite/*.yml bitbucket-pipelines.yml .drone.yml *appveyor.yml")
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
	others := slices.DeleteFunc(strings.Fields("package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock .pnp.cjs .yarn/cache"), func(name string) bool {
		return slices.Contains(h.manager.Lockfiles(), name) || !has(name)
	})
	switch scripts := p.draft.Text(path.Join(dir, "package.json")); {
	case p.NoPackage, p.setUp && !p.NamedSource:
		h.why = "hushrun isn't among the package's dependencies"
	case strings.Contains(dir, "/"):
		h.why = "it is neither a workspace nor a project at the top, so it may be an example"
	case missing != nil && (h.lockfile(p.fsys) != "" || h.manager != npm.NPM):
		h.why = h.program() + " isn't installed here, so hushrun can't be added to the lockfile"
	case len(others) > 0:
		h.why = h.program() + " wouldn't add hushrun to " + others[0]
	case mentions(scripts, "knip depcheck") || p.runs("knip depcheck") != "":
		h.why = "knip and depcheck would take a wrapped script's tools for unused"
	case p.runs("lockfile-lint license-checker licensee") != "":
		h.why = "a check of the dependencies may refuse one that isn't from the registry"
	case p.ignored(path.Dir(keptPackage) + "/x"):
		h.why = "git ignores " + path.Dir(keptPackage)
	case mentions(p.docker, "npm yarn bun"):
		h.why = "a Docker build installs packages, and may not have hushrun's"
	}
	if h.why != "" && !p.setUp {
		p.note("The scripts of %s are left, and CI's steps are wrapped instead: %s.", path.Join(dir, "package.json"), h.why)
	}
	return h
}

// runsUninstalled says who may run a script without development dependencies, or
// is empty. A script that needs one of those has hushrun wherever it works at all.
func (p *planner) runsUninstalled(s *site) string {
	first := s.calls[0].acts()[0]
	if program := first.Words[0]; !strings.Contains(program, "/") && !shell.Listed("node bun deno sh bash python python3 go cargo make", program) && first.Words[0] == s.calls[0].Words[0].Text {
		return ""
	}
	for _, c := range s.calls {
		for via := c.Via; via != nil && c.course.leg == nil; via = via.Outer {
			if walk.IsLifecycle(via.Name) {
				return via.Name + " runs it, perhaps without development dependencies"
			}
			if strings.Contains(p.elsewhere, "run "+via.Name) || strings.Contains(p.elsewhere, "npm "+via.Name) || strings.Contains(p.elsewhere, "yarn "+via.Name) {
				return "a Docker build or another CI system may run it without development dependencies"
			}
		}
	}
	return ""
}

// provided reports whether a job has installed hushrun's package by the time it makes a call.
func (p *planner) provided(c *call) bool {
	pkg := packageOf(c)
	if pkg == nil || p.Source.Kind != release.None && p.Source.NPMSpec(".") == "" {
		return false
	}
	return slices.ContainsFunc(c.course.acts[:c.from], func(a act) bool {
		m, ok := npm.Parse(a.Words, func() bool { return false })
		mode, _ := a.Lookup("NODE_ENV")
		return ok && (m.Action == npm.Install || m.Action == npm.Change && m.Words == nil) && !m.Global && m.Filters == nil &&
			path.Join(a.Dir, m.Dir) == p.homeOf(pkg).dir && a.Step.Runs == expr.Yes && !a.Context.Has(shell.Branch) &&
			mode != "production" && !mentions(strings.Join(a.Words, " "), "prod omit only")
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
		if p.NamedSource && !p.NoPackage && pkg.Root.Get("devDependencies", "hushrun") != nil {
			holders[pkg.Dir] = pkg
		}
	}
	if len(holders) == 0 {
		return nil
	}
	source, err := p.packageSource()
	if err != nil {
		return err
	}
	if older, _ := fs.Glob(p.fsys, keptPackage); p.NamedSource { // every package moves to the new source
		for _, name := range slices.DeleteFunc(older, func(name string) bool { return name == source.Location }) {
			p.draft.Write(name, nil)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(holders)) {
		pkg, h, spec := holders[dir], p.homeOf(holders[dir]), source.NPMSpec(dir)
		if dependency(pkg) == spec {
			continue
		}
		p.draft.SetJSON(pkg.Root, "devDependencies", "hushrun", spec)
		p.explain(pkg.Root.File.Path, "hushrun is a development dependency, from %s", spec)
		if npmrc := path.Join(h.dir, ".npmrc"); h.manager == npm.NPM && source.Kind == release.Git && !strings.Contains(p.draft.Text(npmrc), "allow-git") {
			p.draft.Append(npmrc, ownLines+"allow-git=root\n")
			p.explain(npmrc, "npm 12 installs from git only with allow-git")
		}
		p.planInstall(h, pkg)
	}
	return nil
}

// packageSource returns where the package comes from. An install must work in every clone
// and while any host is down, so unless it is in the repository, one is put there.
func (p *planner) packageSource() (release.Source, error) {
	var small bytes.Buffer
	spec := p.Source.NPMSpec(".")
	switch {
	case p.Source.Remote():
		if err := p.Source.WriteFetcher(p.ctx, &small); err != nil {
			return p.Source, err
		}
		return p.keep("", small.Bytes(), "a small package that gets hushrun from "+p.Source.Location+" on first use, and while it can't, runs the command bare"), nil
	case spec != "" && (p.Source.Portable() || len(p.inCI) == 0):
		return p.Source, nil
	}
	if data, err := os.ReadFile(strings.TrimPrefix(spec, "file:")); err == nil {
		p.Source = p.keep("", data, fmt.Sprintf("a copy of hushrun's package, %d KB, since CI can't reach %s", len(data)>>10, p.Source.Location))
		return p.Source, nil
	}
	_ = release.WriteStandIn(&small) // a buffer takes all
	return p.keep(catalog.StandInMark, small.Bytes(), "a small package that starts the hushrun on PATH, and without one runs the command bare"), nil
}

func (p *planner) keep(mark string, data []byte, why string) release.Source {
	name := strings.Replace(keptPackage, "*", mark+digest(&data)[:8], 1)
	if p.ignored(name) {
		p.draft.Append(ignoreFile, ownLines+"!/"+keptPackage+"\n")
		p.explain(ignoreFile, "every clone needs %s", name)
	}
	p.draft.Write(name, &data)
	p.explain(name, "%s", why)
	return release.Source{Kind: release.Tarball, Location: name, Local: true}
}

// InstalledFrom returns where the root package already gets hushrun, in the form that --from takes, or "".
func InstalledFrom(root string) string {
	pkg := npm.NewReader(os.DirFS(root)).Nearest(".")
	if pkg == nil || !isOurs(dependency(pkg)) {
		return ""
	}
	if name := strings.TrimPrefix(dependency(pkg), "file:"); isKept(name) {
		data, _ := os.ReadFile(filepath.Join(root, name)) // one that is gone names no source
		return release.FetchesFrom(data)
	}
	if file, ok := strings.CutPrefix(dependency(pkg), "file:"); ok && !filepath.IsAbs(file) {
		return filepath.Join(root, file)
	}
	return dependency(pkg)
}
