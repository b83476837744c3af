package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoRepository means that a directory isn't inside a working tree.
var ErrNoRepository = errors.New("this isn't a git repository")

// Repo is a working tree and the directories where git keeps its state.
// All three paths are absolute.
type Repo struct {
	Root      string
	GitDir    string // this working tree's HEAD and index
	CommonDir string // the config, refs and objects that linked worktrees share
}

// Locate returns the repository that holds the current directory, and that directory's path in it.
func Locate() (repo Repo, dir string, err error) {
	dir, err = os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return repo, "", fmt.Errorf("can't find the current directory: %w", err)
	}
	repo, err = Find(dir)
	if err != nil {
		return repo, "", err
	}
	dir, err = filepath.Rel(repo.Root, dir)
	return repo, filepath.ToSlash(dir), err
}

// Find returns the working tree that holds dir, a path without links. It reads
// files only. GIT_DIR is ignored: a hook sets it, and then git would mistake
// any directory for the root.
func Find(dir string) (Repo, error) {
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for {
		if repo, ok := At(dir); ok {
			return repo, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir || filepath.Base(dir) == ".git" || slices.Contains(ceilings, parent) {
			return Repo{}, ErrNoRepository
		}
		dir = parent
	}
}

// At returns the working tree whose root is exactly root, if there is one.
func At(root string) (Repo, bool) {
	gitDir := filepath.Join(root, ".git")
	if target, ok := readPath(gitDir, "gitdir: "); ok {
		gitDir = target
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return Repo{}, false
	}
	repo := Repo{Root: root, GitDir: gitDir, CommonDir: gitDir}
	if common, ok := readPath(filepath.Join(gitDir, "commondir"), ""); ok {
		repo.CommonDir = common
	}
	return repo, true
}

// readPath reads a small file that holds a path, relative to the file's directory.
func readPath(file, prefix string) (string, bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return "", false
	}
	text, err := os.ReadFile(file)
	path, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	return resolve(filepath.Dir(file), path), ok && err == nil
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Command returns a call of git at the root of the working tree.
func (r Repo) Command(args ...string) Call { return Call{Dir: r.Root, Args: args} }

// Line runs git at the root and returns its output without the last newline.
func (r Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Command(args...).Output(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// confirm asks git whether it accepts this working tree as Find found it. git
// refuses one that another user owns.
func (r Repo) confirm(ctx context.Context) error {
	top, err := r.Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	ours, ourErr := os.Stat(r.Root)
	theirs, theirErr := os.Stat(top)
	if ourErr != nil || theirErr != nil || !os.SameFile(ours, theirs) {
		return fmt.Errorf("git takes %s for the working tree, not %s", top, r.Root)
	}
	return nil
}
