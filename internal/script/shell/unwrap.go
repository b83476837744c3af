package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	// maxWrappers bounds how many wrappers deep Unwrap reads.
	maxWrappers = 16
	// maxWords bounds what all the scripts of one Unwrap may yield, since
	// "$@" lets a short command multiply its words at every level.
	maxWords = 1 << 16
)

// Unwrap returns what an argument list really starts, read through env, nice,
// nohup, time, timeout, cross-env, exec, command and a shell's -c. A script
// may start several commands or none. The parser runs only for a script.
func Unwrap(argv []string) []Command { return fromArgs(argv).Unwrap() }

func fromArgs(argv []string) Command {
	words := make([]Word, len(argv))
	for i, arg := range argv {
		words[i] = Word{Text: arg, Literal: true}
	}
	return Command{Words: words}
}

// Unwrap is the function Unwrap for a command of a script. Offsets and context
// are kept.
func (c Command) Unwrap() []Command {
	u := unwrapper{budget: maxWords}
	u.read(c, 0)
	return u.commands
}

type unwrapper struct {
	commands []Command
	budget   int
	// launcherOf is nil unless launchers are read through too.
	launcherOf func(program string) *Launcher
}

func (u *unwrapper) read(c Command, depth int) {
	inner, wraps := u.peel(c)
	if !wraps && u.launcherOf != nil {
		c, inner = u.launched(c)
	}
	if depth == maxWrappers && len(inner) > 0 {
		u.commands = append(u.commands, unread(c)...)
		return
	}
	if !wraps {
		u.commands = append(u.commands, c)
	}
	for _, next := range inner {
		if next.Context.Has(Unread) {
			u.commands = append(u.commands, next)
		} else {
			u.read(next, depth+1)
		}
	}
}

// IsShell reports whether a program, which may be given by its path, reads the language of this package.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ash", "ksh"}, check.ProgramName(program))
}

// peel removes one wrapper, and reports whether c was one.
func (u *unwrapper) peel(c Command) ([]Command, bool) {
	var rest []Word
	program := c.Program()
	if IsShell(program) {
		script, params, ok := shellScript(c.Words[1:])
		if !ok {
			return nil, false
		}
		return u.inline(c, script, params), true
	}
	switch program {
	case "eval":
		return u.inline(c, joined(c.Words[1:]), nil), true
	case "env":
		return u.env(c)
	case "cross-env", "cross-env-shell":
		c, rest = c.assign(c.Words[1:])
		if program == "cross-env-shell" {
			return u.inline(c, joined(rest), nil), true
		}
	case "nice":
		_, rest = options(c.Words[1:], "-n", "--adjustment")
	case "nohup":
		_, rest = options(c.Words[1:])
	case "time":
		_, rest = options(c.Words[1:], "-f", "--format", "-o", "--output")
	case "timeout", "gtimeout":
		_, rest = options(c.Words[1:], "-k", "--kill-after", "-s", "--signal")
		rest = rest[min(1, len(rest)):]
	case "exec", "command":
		var given []option
		given, rest = options(c.Words[1:], "-a")
		for _, o := range given {
			switch o.name {
			case "-v", "-V": // describes the command, and doesn't start it
				return nil, false
			case "-c":
				c.ClearsEnv = true
				c.Env = nil
			case "-p": // searches the system's default PATH
				c.Unset = append(slices.Clip(c.Unset), "PATH")
			}
		}
	}
	if len(rest) == 0 {
		return nil, false
	}
	c.Words = rest
	return []Command{c}, true
}

func (u *unwrapper) env(c Command) ([]Command, bool) {
	given, rest := options(c.Words[1:], "-u", "--unset", "-C", "--chdir", "-S", "--split-string", "-P", "-a", "--argv0")
	if len(rest) > 0 && rest[0].Text == "-" {
		given = append(given, option{name: "-i"})
		rest = rest[1:]
	}
	for _, o := range given {
		switch o.name {
		case "-i", "--ignore-environment":
			c.ClearsEnv = true
			c.Env = nil
		case "-u", "--unset":
			c.Unset = append(slices.Clip(c.Unset), o.value.Text)
			c.Env = slices.DeleteFunc(slices.Clone(c.Env), func(a Assignment) bool { return a.Name == o.value.Text })
		case "-C", "--chdir":
			c.Chdir = append(slices.Clip(c.Chdir), o.value)
		case "-P": // BSD's: where to look for the program
			c.Env = append(slices.Clip(c.Env), Assignment{Name: "PATH", Value: o.value})
		case "-S", "--split-string":
			// The string's words take the option's place, and may be options too.
			o.value.Text = "env " + o.value.Text
			split := u.inline(c, o.value, nil)
			if len(split) != 1 || split[0].Context.Has(Unread) {
				return unread(c), true
			}
			split[0].Words = append(split[0].Words, o.after...)
			return split, true
		}
	}
	c, rest = c.assign(rest)
	c.Words = rest
	if len(rest) == 0 {
		return nil, false
	}
	return []Command{c}, true
}

// assign adds the leading NAME=value words to c.Env, and returns the others.
func (c Command) assign(words []Word) (Command, []Word) {
	c.Env = slices.Clip(c.Env)
	for ; len(words) > 0; words = words[1:] {
		a, ok := assignment(words[0])
		if !ok {
			break
		}
		c.Env = append(c.Env, a)
	}
	return c, words
}

// shellScript finds the script that a shell is given with -c, and the
// parameters after it, from $0 on.
func shellScript(args []Word) (script Word, params []Word, ok bool) {
	for len(args) > 0 {
		text := args[0].Text
		if text == "" || text[0] != '-' && text[0] != '+' {
			break
		}
		args = args[1:]
		if text == "--" || text == "-" {
			break
		}
		values := 0
		if text == "--rcfile" || text == "--init-file" {
			values = 1
		} else if !strings.HasPrefix(text, "--") {
			ok = ok || strings.Contains(text, "c")
			values = strings.Count(text, "o") + strings.Count(text, "O")
		}
		args = args[min(values, len(args)):]
	}
	if !ok || len(args) == 0 {
		return Word{}, nil, false
	}
	return args[0], args[1:], true
}

// inline returns the commands of a script that is one word of outer.
func (u *unwrapper) inline(outer Command, script Word, params []Word) []Command {
	if u.budget < 0 {
		return unread(outer)
	}
	parsed, err := Parse(script.Text)
	if err != nil {
		return unread(outer)
	}
	// What the outer shell expands could be anything once the inner one reads it.
	place := func(w Word) Word {
		return Word{Text: w.Text, Literal: w.Literal && script.Literal, Start: script.Start, End: script.End}
	}
	for i, inner := range parsed.Commands {
		c := outer
		c.Context |= inner.Context | Inline
		c.Start = script.Start
		c.End = script.End
		c.Words = nil
		c.Env = slices.Clip(outer.Env)
		for _, a := range inner.Env {
			c.Env = append(c.Env, Assignment{Name: a.Name, Value: place(a.Value)})
		}
		c.Reads = slices.Clip(outer.Reads)
		for _, w := range inner.Reads {
			c.Reads = append(c.Reads, parameter(place(w), params)...)
		}
		for _, w := range inner.Words {
			words := parameter(place(w), params)
			u.budget -= len(words)
			if u.budget < 0 {
				return unread(outer)
			}
			c.Words = append(c.Words, words...)
		}
		u.budget -= len(c.Env) + len(c.Reads)
		parsed.Commands[i] = c
	}
	return parsed.Commands
}

// parameter replaces a word that is all of "$@" or "$1" with the script's parameters.
func parameter(w Word, params []Word) []Word {
	name, ok := strings.CutPrefix(w.Text, "$")
	if ok && !w.Literal && len(params) > 0 {
		name = strings.Trim(name, "{}")
		if name == "@" || name == "*" {
			return params[1:]
		}
		if n, err := strconv.Atoi(name); err == nil && 0 <= n && n < len(params) {
			return params[n : n+1]
		}
	}
	return []Word{w}
}

func unread(c Command) []Command {
	c.Context |= Unread
	return []Command{c}
}

// joined returns words as the one word that eval makes of them.
func joined(words []Word) Word {
	if len(words) == 0 {
		return Word{Literal: true}
	}
	c := Command{Words: words}
	return Word{Text: strings.Join(c.Args(), " "), Literal: c.Literal(), Start: words[0].Start, End: words[len(words)-1].End}
}
