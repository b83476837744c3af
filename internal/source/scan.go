package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// scan is one pass over a working tree. It updates the tree in place, one
// directory at a time on every core.
type scan struct {
	ctx  context.Context
	w    *Worktree
	root folder
	now  int64 // taken before any stamp

	index        func() (index.Entries, error) // read when first needed
	indexTime    int64
	indexChanged bool
	ignorer      *git.Ignorer
	logging      bool
	learned      atomic.Bool // the snapshot on disk is out of date

	mu      sync.Mutex
	wake    sync.Cond
	queue   []*visit
	busy    int
	err     error
	pending []pendingFile
	log     []logged
	folders []changedFolder
}

// visit is the work on one directory.
type visit struct {
	self *entry
	path string // "" for the root; any other ends in a slash
	// What the directories above have found.
	reclassify  bool // an ignore file has changed
	reconvert   bool // an attributes file has changed
	conversions conversions

	folder  folder
	tracked index.Entries // the index's entries below path, once markTracked has run
}

// run visits every directory, and returns the first error.
func (s *scan) run(top *visit) error {
	s.wake.L = &s.mu
	s.queue = []*visit{top}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) - 1 {
		workers.Go(func() {
			if root, err := openRoot(s.w.repo.Root); err == nil { // or else the others do its share
				defer root.close()
				s.work(root)
			}
		})
	}
	s.work(s.root)
	workers.Wait()
	return s.err
}

func (s *scan) work(root folder) {
	var below []*visit
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && len(s.queue)+s.busy > 0 {
		if len(s.queue) == 0 {
			s.wake.Wait()
			continue
		}
		v := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		s.busy++
		s.mu.Unlock()
		v.folder = root.below(v.path)
		err := safely.Do(func() error { return s.visit(v) })
		below = v.appendBelow(below[:0])
		s.mu.Lock()
		s.busy--
		s.queue = append(s.queue, below...)
		if s.err == nil {
			s.err = err
		}
		s.wake.Broadcast()
	}
}

func (v *visit) appendBelow(below []*visit) []*visit {
	entries := v.self.dir.entries
	for i := range entries {
		if e := &entries[i]; e.dir != nil {
			below = append(below, &visit{
				self: e, path: v.path + e.name + "/",
				reclassify: v.reclassify, reconvert: v.reconvert, conversions: v.conversions,
			})
		}
	}
	return below
}

func (s *scan) visit(v *visit) (err error) {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	d := v.self.dir
	var names []string
	relist := v.self.is(stale) || d.hasGit && v.path != "" || !v.self.stamp.vouchesForNames()
	wasTouched := v.self.is(touched)
	v.self.set(stale|touched, false)
	if relist {
		names, err = s.list(v)
		if err != nil {
			return err
		}
	}
	if v.path != "" {
		if nested, err := s.visitNested(v); nested || err != nil {
			return err
		}
	}
	if s.w.settings.LooseNames && (s.indexChanged || relist && !d.hasNames(names)) {
		if !relist {
			names = d.names()
		}
		names, err = s.respell(v, names)
		if err != nil {
			return err
		}
		relist = relist || !d.hasNames(names)
	}
	if wasTouched {
		s.logFolder(v, d.hasNames(names))
	}
	if relist {
		s.merge(v, names)
	}
	changed, err := s.restamp(v, relist)
	if err != nil {
		return err
	}
	if changed || relist {
		if err := s.readRules(v); err != nil {
			return err
		}
	}
	v.conversions |= d.conversions
	if !changed && !v.reclassify && !v.reconvert && !s.indexChanged {
		return nil
	}
	if err := s.classify(v); err != nil {
		return err
	}
	return s.each(d.entries, func(e *entry) error { return s.identify(v, e) })
}

// list returns a directory's names, sorted and without .git.
func (s *scan) list(v *visit) ([]string, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	names, err := v.folder.names(buffer[:])
	if err != nil {
		return nil, cantRead(v.path, err)
	}
	slices.Sort(names)
	at, hasGit := slices.BinarySearch(names, ".git")
	v.self.dir.hasGit = hasGit
	if hasGit {
		names = slices.Delete(names, at, at+1)
	}
	return names, nil
}

func (d *dir) names() []string {
	names := make([]string, len(d.entries))
	for i := range d.entries {
		names[i] = d.entries[i].name
	}
	return names
}

func (d *dir) hasNames(names []string) bool {
	return slices.EqualFunc(d.entries, names, func(e entry, name string) bool { return e.name == name })
}

// merge makes a directory's entries those of names, keeping what is known of each.
func (s *scan) merge(v *visit, names []string) {
	d := v.self.dir
	if d.hasNames(names) {
		return
	}
	old := d.entries
	entries := make([]entry, len(names))
	for i, name := range names {
		for ; len(old) > 0 && old[0].name < name; old = old[1:] {
			s.drop(v, &old[0])
		}
		entries[i].name = name
		if len(old) > 0 && old[0].name == name {
			entries[i], old = old[0], old[1:]
		}
	}
	for i := range old {
		s.drop(v, &old[i])
	}
	d.entries = entries
	s.learned.Store(true)
}

// restamp takes the stamp of every entry that can matter, and reports whether any is stale.
func (s *scan) restamp(v *visit, relisted bool) (bool, error) {
	var changed atomic.Bool
	err := s.each(v.self.dir.entries, func(e *entry) error {
		// What is ignored stays so until its directory, the rules or the index change.
		if e.ignored() && !relisted && !v.reclassify && !s.indexChanged && !isRulesFile(e.name) {
			return nil
		}
		now, err := v.folder.lstat(e.name)
		if err == nil && now == e.stamp && !e.is(young) {
			return nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			now = stamp{} // it has just gone, and the next scan lists the directory again
		} else if err != nil {
			return cantRead(v.path+e.name, err)
		}
		if now.kind() != e.stamp.kind() {
			s.drop(v, e)
			*e = entry{name: e.name}
		}
		isYoung := now.youngAt(s.now)
		if (now != e.stamp || isYoung != e.is(young)) && (!e.ignored() || isRulesFile(e.name)) {
			s.learned.Store(true)
		}
		if e.mode == index.ModeTree && now.mtime == e.stamp.mtime && now.ctime != e.stamp.ctime {
			s.moved(v, e)
		}
		e.set(touched, now != e.stamp)
		e.set(young, isYoung)
		e.set(stale, true)
		e.stamp = now
		changed.Store(true)
		return nil
	})
	return changed.Load(), err
}

// each calls work for every entry. A large directory is shared among the cores.
func (s *scan) each(entries []entry, work func(*entry) error) error {
	const share = 1000 // entries; a millisecond or two of lstat
	if len(entries) <= share {
		for i := range entries {
			if err := work(&entries[i]); err != nil {
				return err
			}
		}
		return nil
	}
	half := len(entries) / 2
	other := safely.Start(func() error { return s.each(entries[half:], work) })
	return cmp.Or(s.each(entries[:half], work), other())
}

func cantRead(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	path = strings.TrimSuffix(path, "/")
	if path == "" {
		path = "the repository's root"
	}
	return fmt.Errorf("can't read %s: %w", path, err)
}

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}
