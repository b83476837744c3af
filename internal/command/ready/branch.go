package ready

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/source"
)

const origin = "refs/remotes/origin/"

// branch is the branch that gets pushed, and how it stands to origin's default one as last fetched.
type branch struct {
	name, defaultBranch string
	// behind counts the commits of the default branch that it lacks.
	behind int
}

// askBranch asks git in the background, while the files are read.
func askBranch(ctx context.Context, repo git.Repo, options Options) func() branch {
	answer := sync.OnceValue(func() branch {
		b := branch{name: options.Branch, defaultBranch: repo.DefaultBranch(ctx)}
		if options.Stage != "" { // what is deployed has been through the default branch's jobs
			b.name = b.defaultBranch
		} else if b.name == "" {
			b.name = repo.Branch(ctx)
		}
		if b.defaultBranch != "" && b.name != b.defaultBranch {
			b.behind = repo.Behind(ctx, cmp.Or(options.Rev, "HEAD"), b.defaultBranch)
		}
		return b
	})
	go answer()
	return answer
}

// changedFiles returns catalog.Push.Changed. A pull request, and the first push of
// a branch, change what differs from where it left the default branch. A later push changes what differs from the last.
func (a *assessment) changedFiles(ctx context.Context) func(pullRequest bool) []string {
	if a.options.Stage != "" || a.branch.defaultBranch == "" {
		return nil
	}
	sinceFork := sync.OnceValue(func() []string {
		return a.changedSince(ctx, a.project.Repo.MergeBase(ctx, cmp.Or(a.options.Rev, "HEAD"), origin+a.branch.defaultBranch))
	})
	sincePush := sync.OnceValue(func() []string { return a.changedSince(ctx, origin+a.branch.name) })
	return func(pullRequest bool) []string {
		if pullRequest || len(sincePush()) == 0 {
			return sinceFork()
		}
		return sincePush()
	}
}

// changedSince lists the files that differ from a commit's. It gives none if there is no such commit.
func (a *assessment) changedSince(ctx context.Context, rev string) (paths []string) {
	earlier := a.treeOf(ctx, rev)
	if earlier == nil {
		return nil
	}
	for _, change := range a.tree.Select(source.Scope{}).Diff(earlier.Select(source.Scope{})) {
		paths = append(paths, change.Path)
	}
	return paths
}

func (a *assessment) treeOf(ctx context.Context, rev string) *source.Tree {
	if rev == "" {
		return nil
	}
	commit, err := a.project.Files.Commit(ctx, rev)
	if err != nil {
		return nil
	}
	commit.Close()
	return &commit.Tree
}

// merge returns the files that a pull request's jobs will check out. It is nil where those are
// the branch's own, or can't be told, and a note then says so.
func (a *assessment) merge(ctx context.Context) *source.Tree {
	if a.branch.behind == 0 {
		return nil
	}
	if a.project.Commit != nil {
		id, err := a.project.Repo.MergedTree(ctx, a.Revision, origin+a.branch.defaultBranch)
		if errors.Is(err, git.ErrConflict) {
			a.note(a.branch.lag() + " and conflicts with it, so a pull request's jobs won't start. Rebase or merge first")
			return nil
		}
		if merged := a.treeOf(ctx, id); merged != nil {
			return merged
		}
	}
	a.note(a.branch.mayBeMerged())
	return nil
}

func (b branch) lag() string {
	return fmt.Sprintf("this branch is %s behind origin/%s", message.Count(b.behind, "commit"), b.defaultBranch)
}

func (b branch) mayBeMerged() string {
	return b.lag() + ", so a pull request's CI will test a merge with other files. Rebase or merge first for these passes to count there"
}
