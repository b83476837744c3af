package source

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
)

// maxObject is far above any tree, link, configuration or CI file, which is all that is read from a commit.
const maxObject = 256 << 20

// Commit is the files of a commit.
type Commit struct {
	Tree
	// ID is the commit's id, or empty where a tree was named.
	ID      string
	objects *git.Objects
	read    func(names ...string) ([]git.Object, error)
}

// Close ends the git process that reads the commit's files.
func (c *Commit) Close() { c.objects.Close() }

// unread is a directory or link of a commit whose object is still to be read.
type unread struct {
	entry *entry
	same  *entry // what the working tree has at that path, if anything
	above *unread
}

// Commit returns the files of the commit or tree that rev names. It shares the
// directories that the working tree has too, and reads only the others from
// git, so the working tree must not be scanned again while it is in use.
func (w *Worktree) Commit(ctx context.Context, rev string) (_ *Commit, err error) {
	c := &Commit{objects: w.repo.NewObjects()}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	c.read = func(names ...string) ([]git.Object, error) { return c.objects.Read(ctx, maxObject, names...) }
	named, err := c.read(rev+"^{commit}", rev+"^{tree}")
	if len(named) == 0 || named[1].Content == nil {
		if errors.Is(err, git.ErrNoObject) {
			err = fmt.Errorf("%q names no commit in this repository", rev)
		}
		return nil, err
	}
	if named[0].Content != nil {
		c.ID = named[0].ID
	}
	id, _ := hex.DecodeString(named[1].ID)
	top := &entry{id: string(id), mode: index.ModeTree}
	c.hashes = hashKind{len(id) > sha1.Size}
	c.rootPath = w.repo.Root
	for level := []*unread{{entry: top, same: &w.top}}; len(level) > 0; {
		level, err = c.readLevel(level)
		if err != nil {
			return nil, err
		}
	}
	c.root = top.dir
	return c, nil
}

// readLevel reads the objects at one depth, with one question to git, and returns those below them.
func (c *Commit) readLevel(level []*unread) (below []*unread, err error) {
	level = slices.DeleteFunc(level, (*unread).share)
	ids := make([]string, len(level))
	for i, u := range level {
		ids[i] = hexOf(u.entry.id)
	}
	objects, err := c.read(ids...)
	if err != nil {
		return nil, err
	}
	for i, u := range level {
		if u.entry.mode == index.ModeLink {
			u.entry.note = string(objects[i].Content)
			u.holdsLink()
			continue
		}
		d := &dir{sum: sum{id: u.entry.id}}
		d.entries, err = parseTree(objects[i].Content, c.hashes.size())
		if err != nil {
			return nil, fmt.Errorf("git's tree %s: %w", ids[i], err)
		}
		u.entry.dir = d
		for n := range d.entries {
			if e := &d.entries[n]; e.mode == index.ModeTree || e.mode == index.ModeLink {
				next := &unread{entry: e, above: u}
				if u.same != nil && u.same.dir != nil {
					next.same = u.same.dir.find(e.name)
				}
				below = append(below, next)
			}
		}
	}
	return below, nil
}

// share takes the working tree's directory if that holds the same.
func (u *unread) share() bool {
	if u.same == nil || u.same.dir == nil || u.entry.mode != index.ModeTree || u.same.mode == index.ModeGitlink {
		return false
	}
	d := u.same.dir
	if d.sum != (sum{id: u.entry.id, links: d.sum.links}) {
		return false
	}
	u.entry.dir = d
	if d.sum.links {
		u.holdsLink()
	}
	return true
}

func (u *unread) holdsLink() {
	for above := u.above; above != nil; above = above.above {
		above.entry.dir.sum.links = true
	}
}

// parseTree reads a tree object: for each name "MODE NAME", a NUL and the raw id.
func parseTree(content []byte, idSize int) (entries []entry, err error) {
	text := string(content)
	for at := 0; at < len(text); {
		end := bytes.IndexByte(content[at:], 0) + at
		if end < at || end+1+idSize > len(text) {
			return nil, errors.New("it is cut short")
		}
		modeText, name, _ := strings.Cut(text[at:end], " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil {
			return nil, err
		}
		if mode&typeMask == typeFile && mode != index.ModeExecutable { // old trees have modes such as 100664
			mode = index.ModeFile
		}
		at = end + 1 + idSize
		entries = append(entries, entry{name: name, id: text[end+1 : at], mode: uint32(mode)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, nil
}
