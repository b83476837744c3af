package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Options adjusts how a working tree is read.
type Options struct {
	// Cache is where snapshots are kept between runs.
	Cache cache.Dir
	// NoFilters keeps git from starting clean filters, which a repository can
	// name. A changed file that has one then counts with its bytes on disk.
	NoFilters bool
	// NewCheckout says that git has just written the files, as in CI, so their line ends need no look.
	NewCheckout bool
}

// Worktree is the files of a working tree, as of its last scan.
type Worktree struct {
	Tree
	repo    git.Repo
	options Options

	remembered
	outer      conversions // those that the settings and the files outside the tree mention
	newRules   bool        // rules has changed since the last scan
	headStamps headStamps  // as of the last scan
	loaded     bool        // there is a snapshot on disk
	unsaved    bool        // and it is out of date

	mu     sync.Mutex
	nested map[git.Repo]*Worktree
}

// remembered is what a snapshot keeps of a Worktree.
type remembered struct {
	top      entry // the root's stamp and directory
	index    entry // the index's stamp
	settings git.Settings
	sources  string // a digest of all that the settings and the rules outside the tree came from
	rules    string // a digest of those rules alone
	head     head
}

func newWorktree(repo git.Repo, options Options) *Worktree {
	return &Worktree{Tree: Tree{rootPath: repo.Root}, repo: repo, options: options, nested: map[git.Repo]*Worktree{}}
}

// Open returns a working tree that is ready to be scanned, with its git settings read.
func Open(ctx context.Context, repo git.Repo, options Options) (*Worktree, error) {
	w := newWorktree(repo, options)
	w.load(w.snapshots().Path(w.snapshotName()))
	return w, w.refreshSettings(ctx)
}

// Settings returns the repository's git settings.
func (w *Worktree) Settings() git.Settings { return w.settings }

// Scan brings the tree up to date with the disk. Where no file has changed
// since the snapshot, it costs one lstat a file and starts no process. It
// never writes to the repository. After an error the tree must not be used.
func (w *Worktree) Scan(ctx context.Context) error {
	_, err := w.scanFiles(ctx, false)
	return err
}

// Rescan is Scan for a tree that was scanned before. It returns what happened to its files in between.
func (w *Worktree) Rescan(ctx context.Context) ([]Change, error) { return w.scan(ctx, true) }

func (w *Worktree) scan(ctx context.Context, logging bool) ([]Change, error) {
	if err := w.refreshSettings(ctx); err != nil {
		return nil, err
	}
	return w.scanFiles(ctx, logging)
}

func (w *Worktree) scanFiles(ctx context.Context, logging bool) (_ []Change, err error) {
	defer func() {
		if err != nil {
			w.top = entry{} // half a scan is no ground for the next
			w.root = nil
		}
	}()
	s := &scan{ctx: ctx, w: w, now: time.Now().UnixNano(), logging: logging, ignorer: w.repo.NewIgnorer()}
	defer s.ignorer.Close()
	w.selections = nil
	s.root, err = openRoot(w.repo.Root)
	if err != nil {
		return nil, cantRead("", err)
	}
	defer s.root.close()
	if w.top.dir == nil {
		w.top = entry{dir: &dir{dirty: true}}
		w.index = entry{flags: young}
	}
	headNow := w.stampHead()
	indexPath := filepath.Join(w.repo.GitDir, "index")
	if err := errors.Join(s.restampOwn(&w.top, w.repo.Root), s.restampOwn(&w.index, indexPath)); err != nil {
		return nil, err
	}
	// The stamp is taken first, so an index that is replaced meanwhile only looks older than it is.
	s.indexChanged = w.index.is(stale)
	s.indexTime = w.index.stamp.mtime
	s.index = sync.OnceValues(func() (index.Entries, error) { return index.Read(indexPath, w.hashes.size()) })
	top := &visit{self: &w.top, conversions: w.outer, reclassify: w.newRules, reconvert: w.newRules}
	w.newRules = false
	if err := s.run(top); err != nil {
		return nil, err
	}
	if err := s.convert(); err != nil {
		return nil, err
	}
	if s.learned.Load() || len(s.pending) > 0 {
		(&summer{hashKind: w.hashes}).update(w.top.dir)
	}
	w.root = w.top.dir
	w.unsaved = w.unsaved || s.learned.Load()
	headBefore := w.headStamps
	w.headStamps = headNow
	if !logging {
		return nil, nil
	}
	return s.blameGit(s.changes(), w.gitWorkSince(headBefore)), nil
}

// restampOwn takes the stamp of the root or of the index, which are in no directory of the tree.
func (s *scan) restampOwn(e *entry, path string) error {
	now, err := cwd.lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		now = stamp{}
	} else if err != nil {
		return cantRead(path, err)
	}
	// Where the index is a link, its stamp says nothing of what it holds.
	isYoung := now.youngAt(s.now) || now.kind() == typeLink
	if now != e.stamp || isYoung != e.is(young) {
		s.learned.Store(true)
	}
	e.set(stale, now != e.stamp || e.is(young))
	e.set(touched, now != e.stamp)
	e.set(young, isYoung)
	e.stamp = now
	return nil
}

// refreshSettings asks git for its settings, unless nothing that they come from has changed.
func (w *Worktree) refreshSettings(ctx context.Context) error {
	if sources, _, outer := w.readSources(); sources == w.sources {
		w.outer = outer
		return nil
	}
	settings, err := w.repo.Settings(ctx)
	if err != nil {
		return err
	}
	if settings.SHA256 != w.settings.SHA256 {
		w.top = entry{}
	}
	oldRules := w.rules
	w.settings = settings
	w.hashes = hashKind{settings.SHA256}
	w.unsaved = true
	w.sources, w.rules, w.outer = w.readSources()
	w.newRules = w.newRules || w.rules != oldRules
	return nil
}

// readSources digests the files outside the tree that git's answers depend
// on. They are few and small, so they are read and need no stamps.
func (w *Worktree) readSources() (sources, rules string, outer conversions) {
	h := sha256.New()
	add := func(path string) []byte {
		text, err := readSmall(cwd, path)
		h.Write([]byte(path + "\x00" + strconv.FormatBool(err == nil) + " " + strconv.Itoa(len(text)) + "\x00"))
		h.Write(text)
		return text
	}
	if w.settings.AutoCRLF {
		outer = lineEndings
	}
	h.Write([]byte(w.settings.Rules))
	for _, path := range w.settings.IgnoreFiles {
		add(path)
	}
	for _, path := range w.settings.AttributeFiles {
		outer |= conversionsIn(add(path))
	}
	rules = hexOf(string(h.Sum(nil)))
	for _, path := range w.settings.ConfigFiles {
		add(path)
	}
	h.Write([]byte(strings.Join(slices.Concat(git.SettingsEnv(), []string{w.repo.GitDir, w.repo.CommonDir}), "\x00")))
	return hexOf(string(h.Sum(nil))), rules, outer
}

// Ignores reports whether a path, relative to the root, is ignored or lies in an ignored directory.
func (w *Worktree) Ignores(path string) bool {
	d := w.root
	for name := range strings.SplitSeq(path, "/") {
		e := d.find(name)
		if e == nil || e.dir == nil {
			return e != nil && e.ignored()
		}
		d = e.dir
	}
	return false
}
