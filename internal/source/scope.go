package source

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Scope chooses files by globs, relative to the root. No Include means every file.
type Scope struct{ Include, Exclude []string }

// ciFiles are in every scope, since they say how a check is run.
var ciFiles = []string{
	".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab-ci", ".gitlab/**/*.{yml,yaml}",
	".circleci", ".buildkite", ".woodpecker", ".woodpecker.{yml,yaml}", ".{gitea,forgejo}/workflows",
	".drone.yml", ".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", "Jenkinsfile",
}

// Selection is the files that a scope holds. It is valid until its tree is
// scanned again, except for Fingerprint and Holds.
type Selection struct {
	Fingerprint
	root   *dir
	filter filter
}

// filter is the state of a scope's globs in one directory.
type filter struct {
	include, exclude matcher
	always           matcher // the CI files and the targets of links, which nothing excludes
}

func (f filter) enter(name string) filter {
	return filter{f.include.enter(name), f.exclude.enter(name), f.always.enter(name)}
}

func (f filter) holdsAll() bool { return f.always.all || f.include.all && f.exclude.none() }

func (f filter) holdsNone() bool { return f.always.none() && (f.include.none() || f.exclude.all) }

// holds reports whether the scope holds a name with the given mode. A scope
// that reaches into a submodule, or through a link, holds it whole.
func (f filter) holds(name string, mode uint32) bool {
	if mode != index.ModeFile && mode != index.ModeExecutable {
		return !f.enter(name).holdsNone()
	}
	return f.include.matches(name) && !f.exclude.matches(name) || f.always.matches(name)
}

// Select returns the files of a scope: those that its globs choose, the CI
// files, and whatever their links lead to inside the repository.
func (t *Tree) Select(scope Scope) *Selection {
	name := strings.Join(scope.Include, "\x00") + "\x01" + strings.Join(scope.Exclude, "\x00")
	if t.selections == nil {
		t.selections = map[string]*Selection{}
	}
	if t.selections[name] == nil {
		t.selections[name] = t.choose(scope)
	}
	return t.selections[name]
}

func (t *Tree) choose(scope Scope) *Selection {
	s := &Selection{filter: filter{newMatcher(scope.Include), newMatcher(scope.Exclude), matcher{}}}
	s.filter.include.all = s.filter.include.all || len(scope.Include) == 0
	s.root = t.root
	if !s.filter.holdsAll() {
		always := slices.Clone(ciFiles)
		held := map[string]bool{}
		hold := func(path string) {
			if !held[path] && !s.filter.at(path).holdsAll() {
				held[path] = true
				always = append(always, escapeGlob(path))
			}
		}
		for count := 0; count < len(always); {
			count = len(always)
			s.filter.always = newMatcher(always)
			s.root = prune(t.root, s.filter, &summer{hashKind: t.hashes})
			s.root.walkLinks("", func(link string) {
				if target, inside := t.follow(link, hold); inside {
					hold(target)
				}
			})
		}
	}
	s.Fingerprint = t.hashes.fingerprint(s.root.sum)
	return s
}

// prune returns the part of d that a filter holds, sharing whatever it holds whole.
func prune(d *dir, f filter, hashes *summer) *dir {
	if f.holdsAll() {
		return d
	}
	var kept []entry
	whole := true // so far, kept would be a copy of d's entries
	for i := range d.entries {
		e := &d.entries[i]
		part := e.dir
		holds := true
		switch e.mode {
		case 0:
		case index.ModeTree:
			below := f.enter(e.name)
			holds = !below.holdsNone()
			if holds {
				part = prune(e.dir, below, hashes)
			}
		default:
			holds = f.holds(e.name, e.mode)
		}
		if whole && (!holds || part != e.dir) {
			whole = false
			kept = append(kept, d.entries[:i]...)
		}
		if holds && !whole {
			kept = append(kept, *e)
			kept[len(kept)-1].dir = part
		}
	}
	if whole {
		return d
	}
	return &dir{entries: kept, sum: hashes.sum(kept)}
}

func (f filter) at(path string) filter {
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			f = f.enter(name)
		}
	}
	return f
}

func (d *dir) walkLinks(path string, visit func(path string)) {
	for i := range d.entries {
		switch e := &d.entries[i]; {
		case e.mode == index.ModeLink:
			visit(path + e.name)
		case e.mode == index.ModeTree && e.dir.sum.links:
			e.dir.walkLinks(path+e.name+"/", visit)
		}
	}
}

// follow resolves a path as the kernel would, unless it leads out of the
// repository. It tells passed of each link after the first.
func (t *Tree) follow(link string, passed func(path string)) (target string, inside bool) {
	const maxLinks = 40 // where Linux gives up
	var at []string
	todo := strings.Split(link, "/")
	for links := 0; len(todo) > 0 && links <= maxLinks; {
		name := todo[0]
		todo = todo[1:]
		switch {
		case name == "" || name == ".":
			continue
		case name == ".." && len(at) == 0:
			return "", false
		case name == "..":
			at = at[:len(at)-1]
			continue
		}
		e := t.lookup(append(at, name))
		if e == nil || e.mode != index.ModeLink {
			at = append(at, name)
			continue
		}
		links++
		if links > 1 {
			passed(path.Join(append(at, name)...))
		}
		target = e.note
		if path.IsAbs(target) || filepath.IsAbs(target) {
			target, inside = strings.CutPrefix(target+"/", filepath.ToSlash(t.rootPath)+"/")
			if !inside {
				return "", false
			}
			at = nil
		}
		todo = append(strings.Split(target, "/"), todo...)
	}
	return path.Join(at...), len(todo) == 0
}

func (t *Tree) lookup(names []string) (e *entry) {
	d := t.root
	for _, name := range names {
		if d == nil {
			return nil
		}
		e = d.find(name)
		if e == nil {
			return nil
		}
		d = e.dir
	}
	return e
}

// Holds reports whether a change belongs to the scope.
func (s *Selection) Holds(change Change) bool {
	if change.Path == "." {
		return true
	}
	parent, name := path.Split(change.Path)
	return s.filter.at(parent).holds(name, change.mode)
}

// HoldsFile reports whether a file of the tree is among the scope's. Unlike Has, it is free for the whole tree.
func (s *Selection) HoldsFile(file string) bool { return s.filter.holdsAll() || s.Has(file) }

// HoldsWhole reports whether the scope holds everything in a folder and below it.
func (s *Selection) HoldsWhole(folder string) bool {
	return s.filter.at(path.Clean("/" + folder)).holdsAll()
}

// Files returns the paths of the files, links and submodules.
func (s *Selection) Files() (paths []string) {
	s.root.walk("", func(path string, _ *entry) { paths = append(paths, path) })
	return paths
}

// Blobs returns the raw id of each regular file's content, by path.
func (s *Selection) Blobs() map[string]string {
	blobs := map[string]string{}
	s.root.walk("", func(path string, e *entry) {
		if e.mode != index.ModeGitlink && e.mode != index.ModeLink {
			blobs[path] = e.id
		}
	})
	return blobs
}

// Empty reports whether the scope's own globs choose no file, as after a typo.
func (s *Selection) Empty() bool {
	return !filter{include: s.filter.include, exclude: s.filter.exclude}.holdsAny(s.root)
}

func (f filter) holdsAny(d *dir) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool {
		return e.leaf() && f.holds(e.name, e.mode) || e.mode == index.ModeTree && f.enter(e.name).holdsAny(e.dir)
	})
}

// Departures describes what on disk no commit can express, such as
// "vendor/lib is a submodule that isn't checked out".
func (s *Selection) Departures() (found []string) {
	if s.ID == s.Tree && s.Filtered == "" {
		return nil
	}
	s.root.walk("", func(path string, e *entry) {
		switch part := e.sum(); {
		case e.mode == index.ModeGitlink && e.note == notCheckedOut:
			found = append(found, path+" is a submodule that isn't checked out")
		case e.is(pointer):
			found = append(found, path+" is an LFS pointer in place of its file")
		case e.isFlatLink():
			found = append(found, path+" is a plain file in place of a link")
		case e.is(strayCR):
			found = append(found, path+" has CRLF line ends, which git would commit as LF")
		case part.filtered != "":
			found = append(found, path+" holds other bytes than its filter commits")
		}
	})
	return found
}

// Has reports whether the file with the given path is among them.
func (s *Selection) Has(path string) bool {
	e := (&Tree{root: s.root}).lookup(strings.Split(path, "/"))
	return e != nil && e.leaf()
}
