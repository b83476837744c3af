package lockfile

import (
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

// maxVisits ends a walk that links have made endless.
const maxVisits = 200_000

// visit is a package of the lockfile, and the directory where it was found.
type visit struct {
	dir string
	pkg *locked
}

// finding is what is on disk for one dependency.
type finding struct {
	dependency
	installed
	own bool // it is in the dependent's own node_modules
}

// compare walks the lockfile's graph on disk, breadth first, so that a direct
// dependency is named before the ones that it brought.
func (d *disk) compare(lock *lockfile) (mismatch, bool) {
	var level []visit
	for _, importer := range lock.importers {
		if filepath.IsLocal(importer.dir) {
			level = append(level, visit{filepath.Join(d.project, importer.dir), &locked{deps: importer.deps}})
		}
	}
	seen := map[visit]bool{}
	for direct := true; len(level) > 0 && len(seen) < maxVisits; direct = false {
		findings := d.look(level)
		// After an install of only some workspaces, or without dev dependencies,
		// what was left out may resolve to another dependent's copy.
		partial := direct && slices.ContainsFunc(findings, func(s finding) bool {
			return s.dir == "" && !s.loose && s.to != nil && s.to.version != ""
		})
		level = nil
		for _, s := range findings {
			pkg, want := lock.judge(s, partial)
			if want != "" && !isBundled(s.dir) {
				return mismatch{s.name, s.version, want, s.dir}, true
			}
			if next := (visit{s.dir, pkg}); pkg != nil && len(pkg.deps) > 0 && !seen[next] {
				seen[next] = true
				level = append(level, next)
			}
		}
	}
	return mismatch{}, false
}

// judge returns the lockfile's package that was found, if the walk should go
// on through it, or else the version that should have been there, if any.
func (l *lockfile) judge(s finding, partial bool) (pkg *locked, want string) {
	switch {
	case s.version == "", s.to != nil && s.to.version == "":
		return nil, ""
	case s.to != nil && s.to.version == s.version:
		return s.to, ""
	case s.to != nil && !s.loose && (!partial || s.own && !l.rehoists):
		return nil, s.to.version
	}
	others := l.byName[s.name]
	switch i := slices.IndexFunc(others, func(p *locked) bool { return p.version == s.version || p.version == "" }); {
	case i >= 0 && others[i].version != "":
		return others[i], ""
	case i >= 0, len(others) == 0:
		return nil, ""
	case s.to != nil:
		return nil, s.to.version
	}
	return nil, others[0].version
}

// look resolves every dependency of the visits, on all cores, and keeps their order.
func (d *disk) look(visits []visit) []finding {
	starts := make([]int, len(visits)+1)
	for i, v := range visits {
		starts[i+1] = starts[i] + len(v.pkg.deps)
	}
	findings := make([]finding, starts[len(visits)])
	var next atomic.Int64
	var workers safely.Group
	for range min(runtime.GOMAXPROCS(0), 8, len(visits)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(visits)); i = next.Add(1) - 1 {
				from := d.folder(visits[i].dir)
				for j, dep := range visits[i].pkg.deps {
					found, own := d.resolve(from, dep.name)
					findings[starts[i]+j] = finding{dep, found, own}
				}
			}
		})
	}
	workers.Wait()
	return findings
}
