package walk

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// Program is a command with what is known of the program that it really starts.
type Program struct {
	*Command
	// Own is that program and its arguments, behind whatever starts it, such as uv run or c8.
	Own  []string
	Tool tool.Use
	Role Role
}

// Walk is all that one call starts.
type Walk struct {
	// Programs are in the order of starting. A launcher, a package manager, make or a script
	// comes before what it starts, and has the kind Followed.
	Programs []Program
	// Guessed are further commands that it may start, as far as a recipe's functions, a task's settings or a program's source suggest.
	Guessed []*Command
	// Files are those of the repository that were read on the way.
	Files []string
	// Complete says that no script, task or program's name was left unread.
	Complete bool
}

// Start follows an argument list that is run in dir, which is given from the root. It starts nothing.
func (r *Reader) Start(dir string, argv []string) Walk {
	t := &walker{Reader: r, left: maxCommands, thorough: true}
	t.script(quote(argv), &scope{dir: dir})
	var sure, guessed []*Command
	for _, c := range t.Commands {
		if c.Context.Has(shell.Guessed) {
			guessed = append(guessed, c)
		} else {
			sure = append(sure, c)
		}
	}
	unread := t.left < 0 || slices.ContainsFunc(sure, func(c *Command) bool { return c.Kind == Runner || c.Unread })
	slices.Sort(t.read)
	return Walk{Programs: r.Programs(sure), Guessed: guessed, Files: slices.Compact(t.read), Complete: !unread}
}

// Commands returns those of Programs and Guessed.
func (w Walk) Commands() (commands []*Command) {
	for _, p := range w.Programs {
		commands = append(commands, p.Command)
	}
	return append(commands, w.Guessed...)
}

// Programs says what each of a job's or a script's commands starts, and what for.
func (r *Reader) Programs(commands []*Command) []Program {
	programs := make([]Program, len(commands))
	for i, c := range commands {
		p := r.program(c)
		// A coverage tool or a virtual screen only starts the command that was followed after it.
		if p.Tool.Kind == tool.Wrapper && i+1 < len(commands) && commands[i+1].Line == c.Line {
			p.Role = Neutral
		}
		programs[i] = p
	}
	return programs
}

func (r *Reader) program(c *Command) Program {
	p := Program{Command: c, Own: c.Words, Role: Unknown}
	switch {
	case c.Kind == Inert, c.Kind == Followed, c.Kind == Setup && c.Line == nil:
		p.Role = Neutral
	case c.Kind == Setup:
		p.Role = Prepares
	case c.Kind == Wrapped:
		p.Role = Tests
	case c.Line != nil:
		p.Role, p.Own = r.roleOf(behindLaunchers(c.Words), c)
	}
	if c.Line == nil { // an action, whose name is no program's
		p.Tool = tool.Find(nil)
	} else {
		p.Tool = tool.Find(p.Own)
	}
	return p
}

func behindLaunchers(words []string) []string {
	if started := tool.Started(words); len(started) > 1 && started[len(started)-2].Launcher && len(started[len(started)-1].Words) > 0 {
		words = started[len(started)-1].Args()
	}
	if len(words) > 2 && (strings.HasPrefix(words[1], "+") || words[1] == "--no-pager") { // as in cargo +nightly
		words = slices.Delete(slices.Clone(words), 1, 2)
	}
	if !expr.Known(words[0]) { // in ${PREFIX}ruff, the variable is a folder
		program := strings.TrimLeftFunc(path.Base(words[0]), func(r rune) bool { return !expr.Known(string(r)) })
		words = append([]string{program}, words[1:]...)
	}
	return words
}

// Literal reports whether the files give every word, so that the program gets them just as they are here.
func (c *Command) Literal() bool { return expr.Known(strings.Join(c.Words, "")) }

// OnlyPrints reports whether a command changes nothing, and nothing uses its output or its exit code.
func (c *Command) OnlyPrints() bool {
	return c.Kind == Inert && !c.Context.Has(shell.Substitution|shell.Condition|shell.Stdout|shell.Function)
}
