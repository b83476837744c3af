package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// TreeOf returns the id of a commit's tree.
func (r Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.Line(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Head returns the commit that is checked out, or "" before the first commit.
// It starts git only where the refs aren't plain files.
func (r Repo) Head(ctx context.Context) (string, error) {
	id := readTrimmed(filepath.Join(r.GitDir, "HEAD"))
	if ref, ok := strings.CutPrefix(id, "ref: "); ok {
		id = readTrimmed(filepath.Join(r.CommonDir, ref))
		if id == "" {
			packed := readTrimmed(filepath.Join(r.CommonDir, "packed-refs")) + "\n"
			if before, _, found := strings.Cut(packed, " "+ref+"\n"); found {
				id = before[strings.LastIndexByte(before, '\n')+1:]
			}
		}
	}
	if _, err := hex.DecodeString(id); err == nil && len(id) >= 40 {
		return id, nil
	}
	id, err := r.Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if Exited(err, 1) {
		return "", nil
	}
	return id, err
}

func readTrimmed(path string) string {
	data, _ := os.ReadFile(path)
	return string(bytes.TrimSpace(data))
}
