package shell

import (
	"path/filepath"
	"slices"
)

// Dirs returns the directory that each command starts in, after the cd commands
// before it and its own wrappers. start is absolute. A cd is taken to last even
// if a subshell ends.
func Dirs(start string, commands []Command) []string {
	dirs := make([]string, len(commands))
	for i, c := range commands {
		dirs[i] = start
		for _, w := range c.Chdir {
			dirs[i] = Resolve(dirs[i], w.Text)
		}
		if target, ok := c.enters(); ok {
			start = Resolve(dirs[i], target)
		}
	}
	return dirs
}

// Visited returns, sorted, start and wherever cd, env -C, go -C or make -C may lead.
func Visited(start string, commands []Command) []string {
	dirs := append(Dirs(start, commands), start)
	for i, c := range commands {
		if target, ok := c.enters(); ok && c.Context.Has(Subshell) { // the last subshell's cd may have ended with it
			dirs = append(dirs, Resolve(start, target))
		} else if at := slices.Index(c.Args(), "-C"); at > 0 && at+1 < len(c.Words) && (c.Program() == "go" || c.Program() == "make") {
			dirs[i] = Resolve(dirs[i], c.Words[at+1].Text)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// enters returns the directory that a cd names.
func (c Command) enters() (dir string, ok bool) {
	if len(c.Words) < 2 || c.Program() != "cd" {
		return "", false
	}
	return c.Words[len(c.Words)-1].Text, true
}

// Resolve returns the file that a word names in dir.
func Resolve(dir, word string) string {
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(dir, word)
}
