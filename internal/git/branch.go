package git

import (
	"context"
	"strconv"
	"strings"
)

// Branch returns the name of the branch that is checked out, or "" if HEAD is detached.
func (r Repo) Branch(ctx context.Context) string {
	name, _ := r.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(name, "refs/heads/")
}

// DefaultBranch returns the name of origin's default branch as last fetched, or "" if nothing tells.
func (r Repo) DefaultBranch(ctx context.Context) string {
	const origin = "refs/remotes/origin/"
	refs, _ := r.Line(ctx, "for-each-ref", "--count=1", "--format=%(refname) %(symref)", origin+"HEAD", origin+"main", origin+"master")
	names := strings.Fields(refs)
	if len(names) == 0 {
		return ""
	}
	return strings.TrimPrefix(names[len(names)-1], origin)
}

// Behind returns how many commits of origin's branch the given revision lacks.
func (r Repo) Behind(ctx context.Context, rev, branch string) int {
	text, _ := r.Line(ctx, "rev-list", "--count", "--no-merges", "refs/remotes/origin/"+branch, "^"+rev, "--")
	count, _ := strconv.Atoi(text)
	return count
}

// IsPushed reports whether a branch of a remote, as last fetched, holds a commit.
func (r Repo) IsPushed(ctx context.Context, commit string) bool {
	unpushed, err := r.Line(ctx, "rev-list", "--max-count=1", commit, "--not", "--remotes", "--")
	return err == nil && unpushed == ""
}
