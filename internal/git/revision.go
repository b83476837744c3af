package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Resolve returns the id of the object of the given kind, "commit" or "tree", that rev names.
func (r Repo) Resolve(ctx context.Context, rev, kind string) (string, error) {
	if strings.HasPrefix(rev, "-") {
		return "", fmt.Errorf("%q isn't a revision", rev)
	}
	id, err := r.Line(ctx, "rev-parse", "--verify", "--quiet", rev+"^{"+kind+"}")
	if Exited(err, 1) {
		return "", fmt.Errorf("%q names no commit in this repository", rev)
	}
	return id, err
}

// Head returns the commit that is checked out, or "" before the first commit.
// It starts git only where the refs aren't plain files.
func (r Repo) Head(ctx context.Context) (string, error) {
	id := readTrimmed(filepath.Join(r.GitDir, "HEAD"))
	if ref, ok := strings.CutPrefix(id, "ref: "); ok {
		if id = readTrimmed(filepath.Join(r.CommonDir, ref)); id == "" {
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

// ListTree returns every entry below a tree, each directory before its contents.
func (r Repo) ListTree(ctx context.Context, tree string) ([]index.Entry, error) {
	out, err := r.Command("ls-tree", "-r", "-t", "-z", "--full-tree", tree).Output(ctx)
	if err != nil {
		return nil, err
	}
	lines := fields(out)
	entries := make([]index.Entry, len(lines))
	for i, line := range lines {
		head, path, _ := strings.Cut(line, "\t") // "MODE TYPE ID"
		modeText, _, _ := strings.Cut(head, " ")
		mode, modeErr := strconv.ParseUint(modeText, 8, 32)
		id, idErr := hex.DecodeString(head[strings.LastIndexByte(head, ' ')+1:])
		if modeErr != nil || idErr != nil {
			return nil, fmt.Errorf("git ls-tree printed %q", line)
		}
		entries[i] = index.Entry{Path: path, ID: string(id), Mode: uint32(mode)}
	}
	return entries, nil
}
