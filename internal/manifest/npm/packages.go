// Package npm reads package.json files, workspaces, and the command lines of
// npm, pnpm, Yarn and Bun.
package npm

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// maxDepth is how far below its base a ** looks for workspaces.
const maxDepth = 6

// Manager is a package manager.
type Manager string

// The managers. Berry is Yarn 2 or later.
const (
	NPM   Manager = "npm"
	PNPM  Manager = "pnpm"
	Yarn  Manager = "yarn"
	Berry Manager = "berry"
	Bun   Manager = "bun"
)

// Package is one package.json.
type Package struct {
	// Dir is relative to the repository's root.
	Dir  string
	Root *document.Node
}

// Script returns the named script's string, or nil.
func (p *Package) Script(name string) *document.Node {
	if n := p.Root.Get("scripts", name); n.Is(document.String) {
		return n
	}
	return nil
}

// Reader reads each package once. It is safe for concurrent use.
type Reader struct {
	// Problems holds the files so far that exist and couldn't be read.
	Problems   document.Problems
	fsys       fs.FS
	present    safely.Once[string, bool]
	packages   safely.Once[string, *Package]
	workspaces safely.Once[string, workspace]
	managers   safely.Once[string, Manager]
}

// workspace is what one directory declares.
type workspace struct {
	declared bool
	members  []*Package
}

// NewReader returns a reader of the repository whose root is fsys.
func NewReader(fsys fs.FS) *Reader { return &Reader{fsys: fsys} }

func (r *Reader) parse(name string, parser func(*document.File) (*document.Node, error)) (root *document.Node, exists bool) {
	if !Exists(r.fsys, name) {
		return nil, false
	}
	file, err := document.Read(r.fsys, name)
	if err == nil {
		root, err = parser(file)
	}
	if err != nil {
		r.Problems.Report(name, err)
	}
	return root, true
}

// Exists reports whether fsys has that file.
func Exists(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}

// at returns the package in dir, or nil. An unreadable one has no Root.
func (r *Reader) at(dir string) *Package {
	return r.packages.Get(dir, func() *Package {
		if root, exists := r.parse(path.Join(dir, "package.json"), document.JSON); exists {
			return &Package{dir, root}
		}
		return nil
	})
}

func (r *Reader) has(dir, name string) bool {
	name = path.Join(dir, name)
	return r.present.Get(name, func() bool { return Exists(r.fsys, name) })
}

// HasAbove reports whether dir, or a directory above it, holds one of the files.
func (r *Reader) HasAbove(dir string, names ...string) bool {
	for d := range Upward(dir) {
		if slices.ContainsFunc(names, func(name string) bool { return r.has(d, name) }) {
			return true
		}
	}
	return false
}

// Upward yields dir and each directory above it, to the root.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !fs.ValidPath(dir) {
			return
		}
		for rest := dir; rest != "" && rest != "."; rest = rest[:max(0, strings.LastIndexByte(rest, '/'))] {
			if !yield(rest) {
				return
			}
		}
		yield(".")
	}
}

// Nearest returns the package whose scripts a manager runs in dir, or nil.
func (r *Reader) Nearest(dir string) *Package {
	for d := range Upward(dir) {
		if p := r.at(d); p != nil {
			return p
		}
	}
	return nil
}

// Manager returns the manager that the package in dir is set up for.
func (r *Reader) Manager(dir string) Manager {
	return r.managers.Get(dir, func() Manager { return r.findManager(dir) })
}

func (r *Reader) findManager(dir string) Manager {
	for d := range Upward(dir) {
		has := func(name string) bool { return r.has(d, name) }
		var name, version string
		if p := r.at(d); p != nil {
			name, version, _ = strings.Cut(p.Root.Get("packageManager").String(), "@")
		}
		switch {
		case name == "npm", name == "pnpm", name == "bun", name == "yarn" && strings.HasPrefix(version, "1."):
			return Manager(name)
		case name == "yarn", has(".yarnrc.yml"):
			return Berry
		case has("pnpm-lock.yaml"), has("pnpm-workspace.yaml"):
			return PNPM
		case has("yarn.lock"):
			return Yarn
		case has("bun.lock"), has("bun.lockb"):
			return Bun
		case has("package-lock.json"):
			return NPM
		}
	}
	return NPM
}

// Depends reports whether the package in dir, or one above it, depends on name.
func (r *Reader) Depends(dir, name string) bool { return r.Dependency(dir, name) != "" }

// Dependency is Package.Dependency for the nearest package, from dir up, that has it.
func (r *Reader) Dependency(dir, name string) string {
	for d := range Upward(dir) {
		if p := r.at(d); p != nil && p.Dependency(name) != "" {
			return p.Dependency(name)
		}
	}
	return ""
}

// workspace returns the root of the workspace that holds dir, and its other packages.
func (r *Reader) workspace(dir string) (root string, members []*Package) {
	for d := range Upward(dir) {
		if found := r.workspaces.Get(d, func() workspace { return r.declaredIn(d) }); found.declared {
			return d, found.members
		}
	}
	return dir, nil
}

func (r *Reader) declaredIn(dir string) workspace {
	settings, _ := r.parse(path.Join(dir, "pnpm-workspace.yaml"), document.YAML)
	patterns := settings.Get("packages")
	if p := r.at(dir); patterns == nil && p != nil {
		patterns = p.Root.Get("workspaces")
		if patterns.Is(document.Map) {
			patterns = patterns.Get("packages")
		}
	}
	return workspace{patterns.Set(), r.find(dir, patterns.Strings())}
}

// Workspace returns the root of the workspace that p is a member of, or else p's own directory.
func (r *Reader) Workspace(p *Package) string {
	if root, members := r.workspace(p.Dir); slices.Contains(members, p) {
		return root
	}
	return p.Dir
}

// find returns the packages below root that the patterns select.
func (r *Reader) find(root string, patterns []string) []*Package {
	found := map[string]*Package{}
	var excluded []string
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		pattern = path.Join(root, pattern)
		if negated {
			excluded = append(excluded, pattern)
			continue
		}
		base, rest := doublestar.SplitPattern(pattern + "/package.json")
		depth := strings.Count(rest, "/")
		if strings.Contains(rest, "**") {
			depth = maxDepth
		}
		r.walk(base, depth, func(dir string) {
			if dir != root && doublestar.MatchUnvalidated(pattern, dir) && r.at(dir) != nil {
				found[dir] = r.at(dir)
			}
		})
	}
	var packages []*Package
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		if !slices.ContainsFunc(excluded, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, dir) }) {
			packages = append(packages, found[dir])
		}
	}
	return packages
}

func (r *Reader) walk(dir string, depth int, visit func(string)) {
	visit(dir)
	if depth == 0 {
		return
	}
	entries, err := fs.ReadDir(r.fsys, dir)
	if errors.Is(err, fs.ErrPermission) {
		r.Problems.Report(dir, err)
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != "node_modules" && name[0] != '.' {
			r.walk(path.Join(dir, name), depth-1, visit)
		}
	}
}

// All returns the root package, its workspaces, and the packages one level
// down with theirs, as in a repository of projects side by side.
func (r *Reader) All() []*Package {
	var all []*Package
	if root := r.at("."); root != nil {
		all = append(all, root)
	}
	_, members := r.workspace(".")
	all = append(all, members...)
	for _, p := range r.find(".", []string{"*"}) {
		if root, members := r.workspace(p.Dir); !slices.Contains(all, p) {
			all = append(all, p)
			if root == p.Dir {
				all = append(all, members...)
			}
		}
	}
	return all
}

// Select returns the packages that a command acts on, when run in dir. ok is
// false when that depends on more than names and paths.
func (r *Reader) Select(dir string, c Invocation) (packages []*Package, ok bool) {
	if !c.Recursive && c.Filters == nil {
		p := r.Nearest(dir)
		if c.AtRoot {
			root, _ := r.workspace(dir)
			p = r.Nearest(root)
		}
		return []*Package{p}, p != nil
	}
	root, members := r.workspace(dir)
	if p := r.at(root); p != nil && (c.AtRoot || c.Filters != nil || members == nil) {
		members = append([]*Package{p}, members...)
	}
	onlyNegated := !slices.ContainsFunc(c.Filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	for _, p := range members {
		selected := onlyNegated && (p.Dir != root || c.AtRoot || len(members) == 1)
		for _, filter := range c.Filters {
			filter, negated := strings.CutPrefix(filter, "!")
			if strings.Contains(filter, "...") || strings.Contains(filter, "[") {
				return nil, false
			}
			if c.picks(filter, dir, p) && (p.Dir != root || filter != "*" || c.AtRoot) {
				selected = !negated
			}
		}
		if selected {
			packages = append(packages, p)
		}
	}
	return packages, packages != nil
}

func (c Invocation) picks(filter, dir string, p *Package) bool {
	name := p.Root.Get("name").String()
	flat := func(text string) string { return strings.ReplaceAll(text, "/", " ") } // a * in a name crosses the scope's slash
	if matched, _ := path.Match(flat(filter), flat(name)); matched || c.Manager == PNPM && path.Base(name) == filter {
		return true
	}
	pattern := path.Join(dir, strings.Trim(filter, "{}"))
	if c.Manager == NPM {
		return p.Dir == pattern || path.Dir(p.Dir) == pattern && p.Dir != "."
	}
	return strings.IndexAny(filter, ".{") == 0 && doublestar.MatchUnvalidated(pattern, p.Dir)
}

// Dependency returns the version or the source that the package asks of another, or "".
func (p *Package) Dependency(name string) string {
	return cmp.Or(p.Root.Get("devDependencies", name), p.Root.Get("dependencies", name)).String()
}
