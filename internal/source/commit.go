package source

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
)

// Commit is the files of a commit.
type Commit struct {
	Tree
	blobs *git.Blobs
	read  func(id string) ([]byte, error)
}

// Close ends the git process that reads the commit's files.
func (c *Commit) Close() { c.blobs.Close() }

// ReadCommit returns the files of the commit or tree that rev names.
func ReadCommit(ctx context.Context, repo git.Repo, rev string) (*Commit, error) {
	treeID, err := repo.Resolve(ctx, rev, "tree")
	if err != nil {
		return nil, err
	}
	listed, err := repo.ListTree(ctx, treeID)
	if err != nil {
		return nil, err
	}
	id, _ := hex.DecodeString(treeID)
	c := &Commit{Tree: Tree{&dir{sum: sum{id: string(id)}}, hashKind{len(id) > sha1.Size}, repo.Root}, blobs: repo.NewBlobs()}
	c.read = func(id string) ([]byte, error) { return c.blobs.Read(ctx, id, maxCommittedFile) }
	dirs := map[string]*dir{"": c.root}
	for _, item := range listed {
		parentPath, name := path.Split(item.Path)
		parent, e := dirs[parentPath], entry{name: name, id: item.ID, mode: item.Mode}
		if parent == nil {
			return nil, fmt.Errorf("the tree of %s holds the impossible path %q", rev, item.Path)
		}
		switch item.Mode {
		case index.ModeTree:
			e.id, e.dir = "", &dir{sum: sum{id: item.ID}}
			dirs[item.Path+"/"] = e.dir
		case index.ModeLink:
			target, err := c.read(item.ID)
			if err != nil {
				return nil, err
			}
			e.note = string(target)
			for end := 0; end <= len(parentPath); end++ {
				if end == 0 || parentPath[end-1] == '/' {
					dirs[parentPath[:end]].sum.links = true
				}
			}
		}
		parent.entries = append(parent.entries, e)
	}
	for _, d := range dirs {
		slices.SortFunc(d.entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	}
	return c, nil
}
