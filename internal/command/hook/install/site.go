package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
)

const (
	hookName = "pre-push"
	// pre-commit moves another's hook to this name and runs it. lefthook moves it
	// to oldName and doesn't.
	legacyName = hookName + ".legacy"
	oldName    = hookName + ".old"
)

// site is a repository, and what its git says about hooks.
type site struct {
	repo   git.Repo
	config configHook
	// hooksDir is where git looks for hooks. inherited is true when that comes from
	// outside the repository's own config.
	hooksDir  string
	inherited bool
}

func survey(ctx context.Context, repo git.Repo) (*site, error) {
	s := &site{repo: repo}
	dir, err := repo.Line(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return nil, fmt.Errorf("finding git's hooks: %w", err)
	}
	s.hooksDir = filepath.Clean(dir)
	if !filepath.IsAbs(dir) {
		s.hooksDir = filepath.Join(repo.Root, dir)
	}
	setting, err := repo.Line(ctx, "config", "--show-scope", "--get", "core.hooksPath")
	if err != nil && !git.Exited(err, 1) {
		return nil, fmt.Errorf("reading core.hooksPath: %w", err)
	}
	scope, _, set := strings.Cut(setting, "\t")
	s.inherited = set && scope != "local" && scope != "worktree"
	s.config, err = readConfigHook(ctx, repo)
	return s, err
}

func (s *site) inTree(name string) string { return filepath.Join(s.repo.Root, name) }

// liveHook is the file that git runs before a push.
func (s *site) liveHook() file { return read(filepath.Join(s.hooksDir, hookName)) }

// hookFiles lists the places in hook directories where hushrun's lines may be.
func (s *site) hookFiles() (paths []string) {
	dirs := []string{filepath.Join(s.repo.CommonDir, "hooks")}
	if !s.inherited && realPath(s.hooksDir) != realPath(dirs[0]) {
		dirs = append(dirs, s.hooksDir)
	}
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, hookName), filepath.Join(dir, legacyName), filepath.Join(dir, oldName))
	}
	return paths
}

// managerFiles lists the places in hook managers' files where they may be.
func (s *site) managerFiles() []string {
	paths := append(s.lefthookConfigs(), s.simpleConfigs()...)
	return append(paths, s.lefthookScript(), s.inTree(simpleScript), s.huskyScript())
}

// huskyScript is the script that husky runs before a push. Once husky is set
// up, git's hooks are in a directory "_" beside it.
func (s *site) huskyScript() string {
	if s.huskyIsSetUp() {
		return filepath.Join(filepath.Dir(s.hooksDir), hookName)
	}
	return s.inTree(".husky/" + hookName)
}

func (s *site) huskyIsSetUp() bool { return !s.inherited && filepath.Base(s.hooksDir) == "_" }

func (s *site) usesHusky() bool {
	info, err := os.Stat(s.inTree(".husky"))
	return s.huskyIsSetUp() || err == nil && info.IsDir() && realPath(s.hooksDir) == realPath(filepath.Join(s.repo.CommonDir, "hooks"))
}

// owns reports whether path, past any links, belongs to this repository alone.
func (s *site) owns(path string) bool {
	mainTree := filepath.Base(s.repo.CommonDir) == ".git" && isBelow(filepath.Dir(s.repo.CommonDir), path)
	return mainTree || isBelow(s.repo.Root, path) || s.isPrivate(path)
}

// isPrivate reports whether path can never be committed.
func (s *site) isPrivate(path string) bool { return isBelow(s.repo.CommonDir, path) }

func isBelow(dir, path string) bool {
	rel, err := filepath.Rel(realPath(dir), realPath(filepath.Dir(path)))
	return err == nil && filepath.IsLocal(rel)
}

// realPath follows the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// show returns path as the user would write it.
func (s *site) show(path string) string {
	if rel, err := filepath.Rel(s.repo.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}
