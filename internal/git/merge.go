package git

import (
	"context"
	"errors"
	"strings"
)

// ErrConflict means that two commits can't be merged without a person's help.
var ErrConflict = errors.New("the merge has conflicts")

// MergedTree returns the tree of a merge of two commits. It touches no file and
// no ref, and starts no filter or merge driver, which a server wouldn't have. It needs git 2.38.
func (r Repo) MergedTree(ctx context.Context, ours, theirs string) (string, error) {
	args := []string{"-c", "merge.renormalize=false"}
	drivers, _ := r.Line(ctx, "config", "--name-only", "--get-regexp", `^merge\..*\.driver$`) // it exits 1 for none
	for driver := range strings.Lines(drivers) {
		if strings.Contains(driver, "=") {
			return "", errors.New("a merge driver can't be switched off")
		}
		args = append(args, "-c", strings.TrimSpace(driver)+"=exit 1")
	}
	tree, err := r.Line(ctx, append(args, "merge-tree", "--write-tree", "--no-messages", ours, theirs)...)
	if Exited(err, 1) {
		return "", ErrConflict
	}
	return tree, err
}

// MergeBase returns the last commit that two revisions share, or "".
func (r Repo) MergeBase(ctx context.Context, a, b string) string {
	base, _ := r.Line(ctx, "merge-base", a, b)
	return base
}
