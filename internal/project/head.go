package project

import (
	"context"
	"os"

	"github.com/hushrun/hushrun/internal/source"
)

// maxHeads bounds the commits whose trees the cache remembers.
const maxHeads = 256

// head returns the commit that is checked out, and whether the files differ from it.
// It is called after a key was made, so the files have been read.
// The commit is empty before the first one, and whenever the two can't be compared.
func (p *Project) head(ctx context.Context) (commit string, uncommitted bool) {
	commit, err := p.Repo.Head(ctx)
	if commit == "" {
		return "", err == nil
	}
	committed, err := p.treeOf(ctx, commit)
	if err != nil {
		return "", false
	}
	tree := &p.Files.Tree
	if p.Commit != nil {
		tree = &p.Commit.Tree
	}
	files := tree.Select(source.Scope{})
	changedSubmodule := files.ID != files.Tree && len(files.Departures()) == 0
	return commit, files.Tree != committed || changedSubmodule
}

// treeOf asks git once for each commit, so that later skips start no process.
func (p *Project) treeOf(ctx context.Context, commit string) (string, error) {
	heads := p.Cache.Sub("heads")
	if known, _ := os.ReadFile(heads.Path(commit)); len(known) == len(commit) {
		return string(known), nil
	}
	tree, err := p.Repo.TreeOf(ctx, commit)
	if err == nil && heads.WriteFile(commit, []byte(tree)) == nil {
		heads.Trim(maxHeads, 1<<20)
	}
	return tree, err
}
