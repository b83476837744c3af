package catalog

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// maxGlobbed bounds the words that globs may become, since a person is asked to type them.
const maxGlobbed = 200

// expanded returns a command's call as the shell of a Linux job will make it, where only globs keep it from being known.
func (c *Catalog) expanded(command *walk.Command, leg *Leg) Call {
	call := callOf(command)
	if !call.Unknown || !expr.Known(command.Name+command.Dir+command.Scope) || !strings.HasPrefix(leg.System(), "linux/") {
		return call
	}
	var args []string
	for _, word := range command.Args {
		pattern := strings.TrimSuffix(word, expr.Opaque)
		switch {
		case expr.Known(word):
			args = append(args, word)
		case expr.Known(pattern) && strings.ContainsAny(pattern, "*?") && !strings.ContainsAny(pattern, `{[~\ `) && isPlainPath(pattern):
			args = append(args, c.glob(command.Dir, pattern)...)
		default:
			return call
		}
	}
	if len(args) <= maxGlobbed {
		call.Args, call.Unknown = args, false
	}
	return call
}

// glob returns what sh makes of a pattern in a folder: the matches in order, less hidden ones, or else the pattern itself.
func (c *Catalog) glob(dir, pattern string) (words []string) {
	relative, dotted := strings.CutPrefix(pattern, "./")
	parts := strings.Split(relative, "/")
	matches, _ := fs.Glob(c.fsys, path.Join(dir, relative)) // a bad pattern matches nothing
	for _, match := range matches {
		names := strings.Split(match, "/")
		names = names[max(0, len(names)-len(parts)):]
		hidden := false
		for i, name := range names {
			hidden = hidden || name[0] == '.' && !strings.HasPrefix(parts[i], ".")
		}
		if word := strings.Join(names, "/"); !hidden && dotted {
			words = append(words, "./"+word)
		} else if !hidden {
			words = append(words, word)
		}
	}
	if words == nil {
		return []string{pattern}
	}
	slices.Sort(words)
	return words
}

func isPlainPath(pattern string) bool { return fs.ValidPath(strings.TrimPrefix(pattern, "./")) }
