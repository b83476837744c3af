package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// LFSFiles lists the tracked files that LFS keeps. It starts git only in a clone where LFS has run.
func (r Repo) LFSFiles(ctx context.Context) []string {
	if _, err := os.Stat(filepath.Join(r.CommonDir, "lfs")); err != nil {
		return nil
	}
	names, _ := r.Line(ctx, "-c", "core.fsmonitor=false", "ls-files", "-z", ":(attr:filter=lfs)")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
}
