// Package outside finds what a check reaches that its key doesn't cover: files
// outside the repository, and git's history by way of a script.
// It starts nothing, and each finding is a clause for a line.
//
// Most of that follows from the files and words in the key. It is enough then
// that no pass is ever recorded, so only a run looks for it, with Survey. What
// can change under one key is for Linked, which a skip asks too.
package outside

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

// Check is one call, on a working tree that has been scanned.
type Check struct {
	// Root is absolute and holds no link. Dir is relative to it, with slashes.
	Root, Dir string
	Args, Env []string
	Tree      *source.Worktree
	// Files is those of its scope.
	Files *source.Selection
	// Inputs and Outputs are the globs that it declares.
	Inputs, Outputs []string
	// Index is how much of git's index its key covers.
	Index tool.IndexUse
	Cache cache.Dir
}

// Survey is what was found before a run.
type Survey struct {
	// Doubt says why the run can leave no result, or is empty.
	Doubt string
	// Dirs is where its commands start, and is absolute. The first is its own.
	Dirs []string
	// Ignored are the ignored files and folders that its words name. They become conditions.
	Ignored []string
	check   Check
	named   []named
}

// Survey looks at a check that is about to run. terminal says that its stdin is one.
func (c Check) Survey(terminal bool) Survey {
	found := c.follow(terminal)
	return Survey{Doubt: cmp.Or(found.doubt, c.dependency()), Dirs: found.dirs, Ignored: found.ignored, check: c, named: found.named}
}

// After says why the run that has just ended can leave no result, or is empty.
// It is called before the tree is scanned again. contradicts says that the run
// failed on code that has a result. It may have died before writing its report,
// and a pass mustn't outlive it for that.
func (s Survey) After(contradicts bool) string {
	for _, n := range s.named {
		if !contradicts && n.wasRead() {
			return n.clause
		}
	}
	return cmp.Or(s.Doubt, s.check.Linked())
}

func (c Check) abs(name string) string { return filepath.Join(c.Root, name) }

// relative returns a file's path from the root, with slashes, and whether that stays inside.
func (c Check) relative(file string) (name string, inside bool) {
	name, err := filepath.Rel(c.Root, file)
	if err != nil {
		return filepath.ToSlash(file), false
	}
	return filepath.ToSlash(name), filepath.IsLocal(name)
}

// outside returns the path from the root of what file leads to, if that is a
// file or directory outside the repository. A check that passed can't have
// needed one that is absent.
func (c Check) outside(file string) (name string, ok bool) {
	target, err := filepath.EvalSymlinks(file)
	if err != nil || isDevice(target) {
		return "", false
	}
	name, inside := c.relative(target)
	if inside {
		return "", false
	}
	info, err := os.Stat(target)
	return name, err == nil && (info.IsDir() || info.Mode().IsRegular())
}

// isDevice also finds /dev/stdout and the like, which may lead to a regular file.
func isDevice(file string) bool {
	return slices.Contains([]string{"dev", "proc", "sys"}, topFolder(file)) && !strings.HasPrefix(file, "/dev/shm/")
}

func topFolder(file string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(file, "/"), "/")
	return top
}

// covers reports whether one of the globs matches name or a directory above it, or lies below it.
func covers(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(path.Join(glob, "**"), name) || doublestar.MatchUnvalidated(glob, name) ||
			strings.HasPrefix(glob, name+"/")
	})
}

// passesThrough reports whether a path with slashes has one of the listed names in it.
func passesThrough(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(folders, part) })
}
