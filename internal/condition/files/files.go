// Package files finds the ignored files that a run rests on, and reads them for
// whoever wants to skip on it. On Linux a watch shows what the run opened.
// Elsewhere they are inferred from the command's words and from the code.
package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
)

// Disk is a working tree that has been scanned.
type Disk struct {
	// Root is absolute and holds no link. Every other path in this package is relative to it, with slashes.
	Root  string
	Tree  *source.Worktree
	Cache cache.Dir
}

func (d Disk) abs(name string) string { return filepath.Join(d.Root, name) }

func (d Disk) absAll(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = d.abs(name)
	}
	return paths
}

// Run is a check that is about to run.
type Run struct {
	Disk
	Args []string
	Dir  string
	// Walk is what it starts, and Files are those of its scope.
	Walk  walk.Walk
	Files *source.Selection
	// Named are the ignored files and folders that its words name.
	Named []string
	// Covered are the globs of the files that need no condition: its inputs, its outputs and those that the user calls harmless.
	Covered []string
	// Verify asks whether it opens a file that its scope leaves out.
	Verify bool
	// Tracked asks for every file that it opens, and not only the ignored ones.
	Tracked bool
	// Unwatched has the files inferred, as where there is no watch.
	Unwatched bool
}

// Learner follows one run.
type Learner struct {
	run       Run
	behaviour behaviour
	started   time.Time
	// ignored is what git ignored at the start, without caches, installs and the like.
	ignored []source.Ignored

	// leftOut remembers which folders are some tool's own.
	leftOut safely.Once[string, bool]

	// tests are watched to learn when testsBegan.
	tests      []string
	testsBegan func() int

	company company
	watch   *watch.Watch
	seen    watch.Seen
	// watched says that seen is all that was opened.
	watched bool
	// search reads all the code, once. quickSearch may leave some out, and searching waits for it if it began beside the command.
	search, quickSearch func() findings
	searching           func() error
	ended               atomic.Bool
	stop                sync.Once
}

// Start returns when the command can start. Stop must be called as soon as it has ended, before the tree is scanned again.
func Start(run Run) *Learner {
	l := &Learner{run: run, behaviour: behaviourOf(run.Walk), started: time.Now(), searching: func() error { return nil }}
	l.ignored = slices.DeleteFunc(run.Tree.Ignored(), func(found source.Ignored) bool {
		return l.leavesOut(found.Path, found.Type.IsDir())
	})
	slices.SortFunc(l.ignored, func(a, b source.Ignored) int { return cmp.Compare(a.Path, b.Path) })
	if !run.Unwatched && os.Getenv("HUSHRUN_WATCH") != "off" {
		l.tests = l.findTests()
		l.watch, _ = watch.Start(l.plan()) // without one, the files are inferred
	}
	l.testsBegan = sync.OnceValue(l.firstTest)
	l.company = join(run.Disk)
	l.startSearch()
	return l
}

// startSearch reads the code beside the command, if that is sure to be needed.
func (l *Learner) startSearch() {
	needsAll := l.watch == nil || l.behaviour.hidden != nil || l.run.Tree.IgnoresCase()
	l.quickSearch = sync.OnceValue(func() findings { return l.searchCode(needsAll) })
	l.search = sync.OnceValue(func() findings {
		if l.quickSearch().partial {
			return l.searchCode(true)
		}
		return l.quickSearch()
	})
	if needsAll || l.behaviour.runsSource {
		l.searching = safely.Start(func() error {
			l.quickSearch()
			return nil
		})
	}
}

// leavesOut reports whether an ignored file or folder can be no condition of this check.
func (l *Learner) leavesOut(name string, isFolder bool) bool {
	switch {
	case l.isNamedLikeCache(name) || source.InGlobs(l.run.Covered, name):
		return true
	case isFolder:
		return l.belongsToTool(name)
	}
	return l.belongsToTool(path.Dir(name))
}

// belongsToTool reports whether a folder is a cache, a report or an install, or lies in one.
// git may ignore only what is in it, as with .yarn/* or a .gitignore of the folder's own.
func (l *Learner) belongsToTool(folder string) bool {
	if isWithin(l.run.Dir, folder) {
		return false
	}
	return l.leftOut.Get(folder, func() bool {
		return l.isNamedLikeCache(folder) || l.belongsToTool(path.Dir(folder)) || l.run.isInstall(folder) || l.run.isOtherWorktree(folder)
	})
}

// isNamedLikeCache goes by the path alone. Among sources, a name such as build or target is just a word.
func (l *Learner) isNamedLikeCache(file string) bool {
	name := path.Base(file)
	return tool.IsBookkeeping(name) || tool.MatchesAny(l.behaviour.caches, name) && !strings.Contains("/"+file, "/src/")
}

func (l *Learner) plan() watch.Plan {
	plan := watch.Plan{Root: l.run.Root, LeaveOut: l.leavesUnwatched}
	for _, found := range l.ignored {
		switch found.Type {
		case fs.ModeDir:
			plan.Trees = append(plan.Trees, found.Path)
		case fs.ModeSymlink:
			info, err := os.Stat(l.run.abs(found.Path))
			if err == nil && info.IsDir() {
				plan.Trees = append(plan.Trees, found.Path)
			} else {
				plan.Links = append(plan.Links, found.Path)
			}
		default:
			plan.Folders = append(plan.Folders, path.Dir(found.Path))
			if path.Ext(found.Path) == ".py" {
				plan.Folders = append(plan.Folders, path.Join(path.Dir(found.Path), tool.Bytecode))
			}
		}
	}
	for _, file := range l.tests {
		plan.Folders = append(plan.Folders, path.Dir(file))
	}
	if l.run.Tracked || l.run.Verify {
		for _, folder := range l.run.Tree.Folders() {
			if l.run.Tracked || !l.run.Files.HoldsWhole(folder) {
				plan.Folders = append(plan.Folders, folder)
			}
		}
	}
	slices.Sort(plan.Folders)
	plan.Folders = slices.Compact(plan.Folders)
	return plan
}

// leavesUnwatched goes by the name alone, since it is asked of every folder in an ignored one.
func (l *Learner) leavesUnwatched(folder string) bool {
	return path.Base(folder) != tool.Bytecode && l.isNamedLikeCache(folder)
}

// Stop ends the watch. It may be called more than once.
func (l *Learner) Stop() {
	l.stop.Do(func() {
		l.ended.Store(true)
		_ = l.searching() // a panic comes again when its findings are asked for
		l.company.leave()
		if l.watch != nil {
			seen, err := l.watch.Stop()
			l.seen = seen
			l.watched = err == nil
		}
	})
}

// Opened returns the files of the scope that were read, and whether that is all of them.
func (l *Learner) Opened() (files []string, complete bool) {
	l.Stop()
	for file, use := range l.seen {
		if isRead(use) && l.run.Files.Has(file) {
			files = append(files, file)
		}
	}
	return files, l.watched && l.run.Tracked
}

// Finish adds the ignored files to a run's conditions, with those of the runs inside it.
// The tree must have been scanned again since the command ended.
func (l *Learner) Finish(c *check.Conditions, inner []check.IgnoredFile) error {
	l.Stop()
	c.Learned = check.Inferred
	if l.watched {
		c.Learned = check.Watched
	}
	// A tool that answered from its own cache opened nothing.
	answeredFromCache := slices.ContainsFunc(c.Stays, func(stay check.Stay) bool { return stay.Reason == check.InnerCache })
	needed := l.inputs(answeredFromCache)
	read := Reader(l.run.Disk)
	paths := l.conditionPaths(needed)
	for _, file := range inner {
		there := l.run.filesAt(strings.TrimSuffix(strings.TrimSuffix(file.Path, namesIn), "/"))
		if len(there) == 0 || slices.ContainsFunc(there, func(name string) bool { return !l.writtenByRun(name) }) {
			paths[file.Path] = max(paths[file.Path], needOf(file))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		condition := check.IgnoredFile{Path: name, Optional: paths[name] == optional}
		now := read(name)
		switch now.State {
		case check.Unknown:
			return fmt.Errorf("it rests on %s, which can't be read", name)
		case check.Present:
			condition.Digest = c.Digest(name, now.Value)
		default:
		}
		c.Files = append(c.Files, condition)
	}
	if l.run.Tree.IgnoresCase() && l.search().wrongCase != "" {
		c.Stays = append(c.Stays, check.Stay{Reason: check.WrongCase, Name: l.search().wrongCase})
	}
	l.rememberMade()
	return nil
}
