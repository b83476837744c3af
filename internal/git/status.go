package git

import (
	"context"
	"slices"
	"strings"
)

// NotAdded lists the files that the index has and the disk lacks, and those of the untracked ones that are wanted.
// index is a file to read in place of the usual one, or "".
func (r Repo) NotAdded(ctx context.Context, index string, wanted func(path string) bool) ([]string, error) {
	entries, err := r.listWith(ctx, index, "ls-files", "-z", "-t", "--deleted", "--others", "--exclude-standard")
	return slices.DeleteFunc(entries, func(entry string) bool {
		path, untracked := strings.CutPrefix(entry, "? ")
		return untracked && !wanted(strings.TrimSuffix(path, "/"))
	}), err
}

// Status lists each difference between the files, the index and the last commit, in a form that is the same in every clone.
func (r Repo) Status(ctx context.Context, index string) ([]string, error) {
	entries, err := r.listWith(ctx, index,
		"status", "-z", "--porcelain=v2", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	return slices.DeleteFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, "# ") }), err
}

func (r Repo) listWith(ctx context.Context, index string, args ...string) ([]string, error) {
	call := r.Command(args...)
	if index != "" {
		call.Env = append(call.Env, "GIT_INDEX_FILE="+index)
	}
	out, err := call.Output(ctx)
	return fields(out), err
}
