package part

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/source"
)

// Checkout is the code that inputs are looked up in. It
// remembers its answers, so it serves one moment and one goroutine.
type Checkout struct {
	// Leaves is what git doesn't ignore, sorted by path.
	Leaves []source.Leaf
	// Disk answers for every other path: ignored, missing, or behind a link or a submodule.
	Disk fs.FS
	// Fingerprint stands for all of the check's files.
	Fingerprint string
	// Fact looks up an input of that kind.
	Fact func(name string) string

	// states is by kind, and then by path and patterns.
	states    [kindCount]map[string]State
	namesakes map[string][]string
}

// State returns what an input is now.
func (c *Checkout) State(input Input) State {
	key := input.Path
	if input.Pattern != "" {
		key += "\x00" + input.Pattern + "\x00" + input.Except
	}
	state, known := c.states[input.Kind][key]
	if known {
		return state
	}
	sum := sha256.Sum256([]byte(c.describe(input)))
	state = State(sum[:len(state)])
	if c.states[input.Kind] == nil {
		c.states[input.Kind] = map[string]State{}
	}
	c.states[input.Kind][key] = state
	return state
}

func (c *Checkout) describe(input Input) string {
	switch input.Kind {
	case Content:
		return c.content(input.Path)
	case Exists:
		return c.kindOf(input.Path)
	case Listing:
		return c.kindOf(input.Path) + strings.Join(c.listing(input.Path), "\x00")
	case Names:
		return strings.Join(c.Matching(input), "\x00")
	case Files:
		var text strings.Builder
		for _, name := range c.Matching(input) {
			text.WriteString(name + "\x00" + c.content(name) + "\x00")
		}
		return text.String()
	case Namesakes:
		return strings.Join(c.namesakesOf(input.Path), "\x00")
	case Links:
		return c.links()
	case Fact:
		return c.Fact(input.Path)
	}
	return c.Fingerprint
}

// Tracks reports whether a path is a file that git doesn't ignore.
func (c *Checkout) Tracks(name string) bool {
	_, found := c.file(name)
	return found
}

func (c *Checkout) search(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Leaves, name, func(leaf source.Leaf, name string) int {
		return strings.Compare(leaf.Path, name)
	})
}

func (c *Checkout) file(name string) (source.Leaf, bool) {
	at, found := c.search(name)
	if !found || !c.Leaves[at].Regular {
		return source.Leaf{}, false
	}
	return c.Leaves[at], true
}

// below returns the leaves in a directory, at any depth.
func (c *Checkout) below(dir string) []source.Leaf {
	if dir == "." {
		return c.Leaves
	}
	first, _ := c.search(dir + "/")
	end, _ := c.search(dir + "0") // the character after the slash
	return c.Leaves[first:end]
}

const (
	isFile      = "file"
	isDirectory = "directory"
	isMissing   = "missing"
)

// unknown stands for what can't be read. It never equals an earlier answer.
func unknown() string { return rand.Text() }

func (c *Checkout) kindOf(name string) string {
	if c.Tracks(name) {
		return isFile
	}
	if len(c.below(name)) > 0 {
		return isDirectory
	}
	info, err := fs.Stat(c.Disk, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return isMissing
	case err != nil:
		return unknown()
	case info.IsDir():
		return isDirectory
	case info.Mode().IsRegular():
		return isFile
	}
	return unknown() // a pipe or a socket, with someone else at its other end
}

func (c *Checkout) content(name string) string {
	if leaf, found := c.file(name); found {
		return leaf.ID
	}
	kind := c.kindOf(name)
	if kind != isFile {
		return kind
	}
	file, err := c.Disk.Open(name)
	if err != nil {
		return unknown()
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return unknown()
	}
	return string(hash.Sum(nil))
}

// listing returns the names in a directory. Where git tracks the directory,
// ignored names are left out, as they are from a check's key.
func (c *Checkout) listing(dir string) []string {
	var names []string
	for _, leaf := range c.below(dir) {
		name, _, isDir := strings.Cut(relativeTo(dir, leaf.Path), "/")
		if isDir {
			name += "/"
		}
		if len(names) == 0 || names[len(names)-1] != name {
			names = append(names, name)
		}
	}
	if names != nil {
		return names
	}
	entries, _ := fs.ReadDir(c.Disk, dir) // kindOf tells a directory that is empty from one that isn't there
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func relativeTo(dir, name string) string {
	if dir == "." {
		return name
	}
	return name[len(dir)+1:]
}

// Matching returns the paths that an input of the kind Names or Files stands for.
func (c *Checkout) Matching(input Input) []string {
	var paths []string
	deep := strings.Contains(input.Pattern, "/") || strings.Contains(input.Pattern, "**")
	matches, excepted := matcher(input.Pattern), matcher(input.Except)
	consider := func(name string) {
		relative := relativeTo(input.Path, name)
		if (deep || !strings.Contains(relative, "/")) && matches(relative) && !excepted(relative) {
			paths = append(paths, name)
		}
	}
	leaves := c.below(input.Path)
	for _, leaf := range leaves {
		consider(leaf.Path)
	}
	if len(leaves) > 0 {
		return paths
	}
	_ = fs.WalkDir(c.Disk, input.Path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == input.Path: // what can't be listed matches nothing, for the runner as well
		case !entry.IsDir():
			consider(name)
		case !deep:
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// matcher compiles a glob. Most ask only for a file's last name, at any depth, which is much quicker to match.
func matcher(pattern string) func(name string) bool {
	if pattern == "" {
		return func(string) bool { return false }
	}
	last, anyDepth := strings.CutPrefix(pattern, "**/")
	if !strings.Contains(last, "/") && !strings.Contains(last, "**") {
		choices := expand(last)
		return func(name string) bool {
			if anyDepth {
				name = name[strings.LastIndexByte(name, '/')+1:]
			}
			return slices.ContainsFunc(choices, func(choice string) bool { return matchesName(choice, name) })
		}
	}
	return func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
}

// expand spells out the braces of a pattern that has one pair of them.
func expand(pattern string) []string {
	if strings.Count(pattern, "{") != 1 || strings.ContainsAny(pattern, `\[`) {
		return []string{pattern}
	}
	before, rest, _ := strings.Cut(pattern, "{")
	inside, after, _ := strings.Cut(rest, "}")
	var choices []string
	for choice := range strings.SplitSeq(inside, ",") {
		choices = append(choices, before+choice+after)
	}
	return choices
}

func matchesName(pattern, name string) bool {
	last := pattern[max(len(pattern)-1, 0):]
	if !strings.ContainsAny(last, "*?]}") && !strings.HasSuffix(name, last) {
		return false
	}
	return doublestar.MatchUnvalidated(pattern, name)
}

// namesakesOf returns the files that an import of a name may find.
func (c *Checkout) namesakesOf(name string) []string {
	if c.namesakes == nil {
		c.namesakes = map[string][]string{}
		for _, leaf := range c.Leaves {
			key := importName(leaf.Path)
			c.namesakes[key] = append(c.namesakes[key], leaf.Path)
		}
	}
	return c.namesakes[name]
}

func (c *Checkout) links() string {
	var text strings.Builder
	for _, leaf := range c.Leaves {
		if !leaf.Regular {
			text.WriteString(leaf.Path + "\x00" + leaf.ID + "\x00")
		}
	}
	return text.String()
}
