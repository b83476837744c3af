package git

import (
	"context"
	"slices"
	"strings"
)

// Files lists the tracked files and those that aren't ignored, by their paths from the root.
func (r Repo) Files(ctx context.Context) ([]string, error) {
	out, err := r.Command("ls-files", "-z", "--cached", "--others", "--exclude-standard").Output(ctx)
	names := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return slices.Compact(names), err
}
