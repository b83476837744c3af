package condition

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/installed"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// installs returns the installs of packages that the check may load.
func (r *Recording) installs() (installs []check.Packages) {
	var projects []string
	for _, s := range r.plan.steps {
		switch language := s.language(); {
		case language == tool.JavaScript && s.Kind != walk.Followed:
			projects = append(projects, s.dir)
		case language == tool.PythonSource && s.Kind != walk.Followed && !s.ownEnvironment && s.Role != walk.Prepares:
			which := check.Packages{Language: check.Python, Dir: s.dir, Route: s.route}
			if s.runtime == nil && s.Tool.Runs == tool.RunsNothing { // no other package can change what it says
				which.Only = check.ProgramName(s.Own[0])
			}
			installs = append(installs, which)
		}
	}
	for _, dir := range projects {
		// The install of a folder holds those of the workspaces below it.
		covered := slices.ContainsFunc(projects, func(other string) bool { return isBelow(dir, other) })
		if !covered || lockfile.HasLockfile(filepath.Join(r.check.Root, dir)) {
			installs = append(installs, check.Packages{Language: check.JavaScript, Dir: dir})
		}
	}
	// A test runner may load a project below its own folder too.
	for _, file := range r.lockfiles {
		if dir := path.Dir(file); slices.ContainsFunc(projects, func(other string) bool { return isBelow(dir, other) }) {
			installs = append(installs, check.Packages{Language: check.JavaScript, Dir: dir})
		}
	}
	return installs
}

func isBelow(dir, other string) bool {
	return dir != other && (other == "." || strings.HasPrefix(dir, other+"/"))
}

// packages adds the installs that the run had, and those of the runs inside it.
func (r *Recording) packages(finder *program.Finder, c *check.Conditions, inner []check.Packages) error {
	for _, recorded := range slices.Concat(r.installs(), inner) {
		which := check.Packages{Language: recorded.Language, Dir: recorded.Dir, Route: recorded.Route, Only: recorded.Only}
		now := installed.Find(finder, which)
		started := slices.ContainsFunc(r.plan.steps, func(s step) bool { return s.dir == which.Dir }) || recorded.Digest != ""
		onlyGuessed := slices.ContainsFunc(r.plan.steps, func(s step) bool { return s.guessed })
		before := r.before[which].Reading
		switch {
		case now.Reading.State == check.Unknown:
			return fmt.Errorf("%s didn't say in time where its packages are", which.Language)
		case before.State == check.Present && before != now.Reading && !r.plan.installs:
			return fmt.Errorf("its %s packages changed while it ran", which.Language)
		case now.Reading.State == check.Absent && recorded.Count > 0: // an inner run skipped without them
			c.Packages = append(c.Packages, recorded)
			continue
		case now.Reading.State == check.Absent && (which.Only != "" || !started || onlyGuessed): // it has shown that it needs none
			continue
		}
		which.Digest = c.Digest(which.Dir, now.Reading.Value)
		which.Count = now.Count
		which.Locked = now.Locked
		// Two programs of one virtualenv have the same packages.
		isSame := func(p check.Packages) bool { return p.Language == which.Language && p.Digest == which.Digest }
		if !slices.ContainsFunc(c.Packages, isSame) {
			c.Packages = append(c.Packages, which)
		}
		if started {
			c.Stays = append(c.Stays, now.Stays...)
		}
	}
	return nil
}

// editedPackages returns the files in JavaScript packages that were changed after their install, unless a patch in the repository did that.
// They become conditions as ignored files do, so whoever has the same changes may skip.
func (r *Recording) editedPackages() (edited []check.IgnoredFile) {
	for which, install := range r.before {
		if which.Language != check.JavaScript || install.Reading.State != check.Present {
			continue
		}
		for _, file := range lockfile.Edited(r.check.Root, filepath.Join(r.check.Root, which.Dir)) {
			if !slices.Contains(install.Patched, file) {
				edited = append(edited, check.IgnoredFile{Path: file})
			}
		}
	}
	return edited
}

// packagesFromAbove keeps a pass at home if its code imports a package that only a folder outside the repository provides.
func (r *Recording) packagesFromAbove(imported []string) (stays []check.Stay) {
	nodePath := filepath.SplitList(r.finder.Getenv("NODE_PATH"))
	for _, name := range lockfile.FromAbove(r.check.Root, filepath.Join(r.check.Root, r.check.Dir), nodePath, imported) {
		stays = append(stays, check.Stay{Reason: check.UnlockedPackage, Name: name + ", outside the repository,"})
	}
	return stays
}
