package files

import (
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/process"
	"github.com/hushrun/hushrun/internal/tool"
)

// OutsideScope returns the files that the run opened and that its scope leaves out. It needs Run.Verify.
// No file is returned where there is no watch, so this can refute a scope and never confirms one.
func (l *Learner) OutsideScope() []string {
	l.Stop()
	if l.company.overlapped {
		return nil
	}
	return slices.DeleteFunc(l.openedOutsideScope(), isManifest)
}

// conditionsOutsideScope returns the conditions on tracked files that stand in for a refutation.
//
// A package manager opens every project's manifest to find one, as git does its rules. And what was
// opened while another check ran may be that one's doing: the pass then holds for this whole tree alone.
func (l *Learner) conditionsOutsideScope() []string {
	opened := l.openedOutsideScope()
	if len(opened) > maxSingle || slices.ContainsFunc(opened, func(file string) bool { return !isManifest(file) }) {
		return []string{check.WholeTree}
	}
	return opened
}

// Tracked reads a condition's path from a tree, if it names what git tracks there.
func Tracked(tree *source.Tree, name string) (reading check.Reading, isTracked bool) {
	if name == check.WholeTree {
		name = "."
	}
	id, isTracked := tree.IDOf(name)
	return check.Found(id), isTracked
}

func isManifest(file string) bool {
	if name := path.Base(file); tool.IsBookkeeping(name) || name == ".gitattributes" {
		return true
	}
	return slices.ContainsFunc(tool.Languages[:], func(language *tool.Language) bool { return language.IsManifest(file) })
}

func (l *Learner) openedOutsideScope() (files []string) {
	if !l.run.Verify {
		return nil
	}
	for file, use := range l.seen {
		if !isRead(use) || source.InGlobs(l.run.Covered, file) {
			continue
		}
		// A submodule is one entry of the tree, whatever is opened in it.
		for name := file; name != "."; name = path.Dir(name) {
			if _, isTracked := l.run.Tree.IDOf(name); isTracked && !l.run.Files.HoldsFile(name) {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// company finds out whether other checks ran in the same working tree at the
// same time. Each keeps a file, named by its process, in one folder while it runs.
type company struct {
	dir cache.Dir
	// joined is the folder's time once this run's file was in it.
	joined     time.Time
	overlapped bool
}

func join(d Disk) company {
	c := company{dir: d.Cache.Sub("company").Sub(cache.Name(d.Root))}
	if file, err := c.dir.OpenFile(strconv.Itoa(os.Getpid()), os.O_WRONLY|os.O_CREATE); err == nil {
		_ = file.Close()
	}
	c.joined = c.changedAt()
	entries, _ := os.ReadDir(string(c.dir))
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		switch {
		case id == os.Getpid() || slices.Contains(process.Ancestors(), id):
		case process.Find(id).ID == id:
			c.overlapped = true
		default: // it was killed
			_ = os.Remove(c.dir.Path(entry.Name()))
			c.joined = c.changedAt()
		}
	}
	return c
}

func (c *company) leave() {
	c.overlapped = c.overlapped || !c.changedAt().Equal(c.joined)
	_ = os.Remove(c.dir.Path(strconv.Itoa(os.Getpid())))
	_ = os.Remove(string(c.dir)) // only the last one succeeds
}

func (c *company) changedAt() time.Time { return memo.ChangedAt(string(c.dir)) }
