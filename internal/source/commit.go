package source

import (
	"context"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
)

// ReadCommit returns the files of the commit or tree that rev names.
func ReadCommit(ctx context.Context, repo git.Repo, rev string) (*Tree, error) {
	treeID, err := repo.Resolve(ctx, rev, "tree")
	if err != nil {
		return nil, err
	}
	listed, err := repo.ListTree(ctx, treeID)
	if err != nil {
		return nil, err
	}
	id, _ := hex.DecodeString(treeID)
	t := &Tree{root: &dir{sum: sum{id: string(id)}}, hashes: hashKind{len(id) > 20}, rootPath: repo.Root}
	dirs := map[string]*dir{"": t.root}
	var links []index.Entry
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
			links = append(links, item)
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
	return t, t.readTargets(ctx, repo, links)
}

func (t *Tree) readTargets(ctx context.Context, repo git.Repo, links []index.Entry) error {
	ids := make([]string, len(links))
	for i, link := range links {
		ids[i] = link.ID
	}
	targets, err := repo.ReadBlobs(ctx, ids)
	for i, target := range targets {
		t.lookup(strings.Split(links[i].Path, "/")).note = string(target)
	}
	return err
}
