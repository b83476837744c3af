package shell

import "path/filepath"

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
		if target, ok := c.Enters(); ok {
			start = Resolve(dirs[i], target)
		}
	}
	return dirs
}

// Enters returns the directory that a cd names.
func (c Command) Enters() (dir string, ok bool) {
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
