package source

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
)

// The notes of a gitlink whose commit doesn't tell what is on disk.
const (
	notCheckedOut = "not checked out"
	dirtyPrefix   = "dirty "
)

// visitNested handles a directory that is, or was, a submodule or another
// repository. It reports true if the directory is a repository of its own,
// which has its own rules and its own snapshot.
func (s *scan) visitNested(v *visit) (bool, error) {
	e := v.self
	if !e.dir.hasGit && !e.is(gitlink) && e.mode != index.ModeGitlink {
		return false, nil
	}
	before := e.version()
	path := strings.TrimSuffix(v.path, "/")
	var repo git.Repo
	var isRepo bool
	if e.dir.hasGit && !e.is(tracked) {
		repo, isRepo = git.At(filepath.Join(s.w.repo.Root, path))
	}
	switch {
	case isRepo:
		s.merge(v, nil)
		if err := s.scanNested(e, path, repo); err != nil {
			return true, fmt.Errorf("in %s: %w", path, err)
		}
	case !e.is(gitlink):
		e.become(index.ModeTree, "", "")
	case e.note != notCheckedOut || s.indexChanged:
		all, err := s.index()
		if err != nil {
			return false, err
		}
		e.become(index.ModeGitlink, "", notCheckedOut)
		if staged := all.Find("", path); staged != nil {
			e.id = staged.ID
		}
	}
	if e.version() != before {
		s.markDirty(e.dir)
		s.logChange(logged{path: path, before: before, after: e})
	}
	return isRepo, nil
}

func (s *scan) scanNested(e *entry, path string, repo git.Repo) error {
	nested := s.w.nestedAt(repo)
	changes, err := nested.scan(s.ctx, s.logging)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		s.logChange(logged{path: path, before: e.version(), after: e, touched: true})
	}
	commit, err := repo.Head(s.ctx)
	if err != nil {
		return err
	}
	if commit != nested.head.Commit {
		nested.head = head{Commit: commit}
		nested.unsaved = true
		if commit != "" {
			nested.head.Tree, err = repo.TreeOf(s.ctx, commit)
			if err != nil {
				return err
			}
		}
	}
	id, _ := hex.DecodeString(commit)
	e.become(index.ModeGitlink, string(id), "")
	if now := nested.hashes.fingerprint(nested.root.sum); now.ID != nested.head.Tree || now.Filtered != "" {
		e.note = dirtyPrefix + now.ID + now.Filtered
	}
	return nil
}

// head remembers the tree of a nested repository's commit.
type head struct{ Commit, Tree string }

func (w *Worktree) nestedAt(repo git.Repo) *Worktree {
	w.mu.Lock()
	nested, known := w.nested[repo]
	if !known {
		nested = newWorktree(repo, w.options)
		w.nested[repo] = nested
	}
	w.mu.Unlock()
	if !known {
		nested.load(nested.snapshots().Path(nested.snapshotName()))
	}
	return nested
}
