package shell

import (
	"slices"
	"strings"
)

// Launcher says how a program starts another that is named in its arguments, as npx, uv run and python -m do.
type Launcher struct {
	// Verbs are the subcommands that launch, of one word or two. With none, it always does.
	Verbs []string
	// Scripts says that the word after run, or a word that is no verb, names a package script, or else a program.
	Scripts bool
	// Module is the option whose value is the program, if it takes one that way.
	Module string
	// Valued are the options that take a value.
	Valued []string
}

// Launch is Unwrap that also reads through launchers. launcherOf returns nil for any other program.
func Launch(argv []string, launcherOf func(program string) *Launcher) []Command {
	u := unwrapper{budget: maxWords, launcherOf: launcherOf}
	u.read(fromArgs(argv), 0)
	return u.commands
}

// launched returns c, marked if it is a launcher, and what it starts.
func (u *unwrapper) launched(c Command) (Command, []Command) {
	l := u.launcherOf(c.Program())
	if l == nil {
		return c, nil
	}
	inner := c
	inner.Launched = true
	given, rest, certain := l.arguments(c.Words[1:])
	for _, o := range given {
		if o.name == "-p" || o.name == "--package" {
			c.Packages = append(c.Packages, o.value.Text)
		}
	}
	for _, o := range given {
		if (o.name == "-c" || o.name == "--call") && slices.Contains(l.Valued, "--call") {
			c.Launcher = true
			return c, u.inline(inner, o.value, nil)
		}
	}
	if len(rest) == 0 {
		return c, nil
	}
	// vitest@3 names a package, whose program has the same name.
	if at := strings.LastIndexByte(rest[0].Text, '@'); at > 0 && rest[0].Text[at-1] != '/' {
		c.Packages = append(c.Packages, rest[0].Text)
		rest = slices.Clone(rest)
		rest[0].Text = rest[0].Text[:at]
	}
	c.Launcher = certain
	c.Launches = len(rest)
	inner.Words = rest
	return c, []Command{inner}
}

// arguments splits a launcher's arguments into its own options and the command
// that it starts, if any. certain is false when that may be a script's name.
func (l *Launcher) arguments(args []Word) (given []option, command []Word, certain bool) {
	given, rest := options(args, l.Valued...)
	if l.Module != "" {
		i := slices.IndexFunc(given, func(o option) bool { return o.name == l.Module })
		if i < 0 {
			return nil, nil, false
		}
		return nil, append([]Word{given[i].value}, given[i].after...), true
	}
	if l.Scripts && len(rest) > 2 && rest[0].Text == "workspace" {
		rest = rest[2:]
	}
	if l.Verbs == nil || len(rest) == 0 {
		return given, rest, true
	}
	certain = slices.Contains(l.Verbs, rest[0].Text)
	if len(rest) > 1 && slices.Contains(l.Verbs, rest[0].Text+" "+rest[1].Text) {
		certain = true
		rest = rest[1:]
	}
	switch {
	case certain || l.Scripts && rest[0].Text == "run":
		more, command := options(rest[1:], l.Valued...)
		return append(given, more...), command, certain
	case l.Scripts:
		return given, rest, false
	}
	return nil, nil, false
}
