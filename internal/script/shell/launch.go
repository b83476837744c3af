package shell

import "strings"

// Started is Unwrap that also reads through launchers: npx, pnpm exec, yarn,
// uv run, python -m and the like. A launcher isn't transparent, as it may
// choose what runs, so it stays in the list, before what it starts.
func Started(argv []string) []Command {
	u := unwrapper{budget: maxWords, launch: true}
	u.read(fromArgs(argv), 0)
	return u.commands
}

// launcher is a program that starts another, named in its arguments.
type launcher struct {
	programs string
	// verbs is the subcommands that launch. None means that it always does.
	verbs string
	// scripts says that the word after run, or a word that is no verb, names a
	// package script, or else a program.
	scripts bool
	// valued is the options that take a value.
	valued string
}

const npmValued = "-p --package -c --call -w --workspace --prefix --registry --cache --shell --node-options"

const uvValued = "-p --python -w --with --with-editable --with-requirements --from --extra --group --only-group " +
	"--no-group --package --project --directory --env-file --index --default-index --config-file --cache-dir"

var launchers = [...]launcher{
	{programs: "npx pnpx bunx", valued: npmValued},
	{programs: "npm", verbs: "exec x", valued: npmValued},
	{programs: "pnpm", verbs: "exec dlx", scripts: true, valued: "--package -C --dir -F --filter --filter-prod --reporter --workspace-concurrency"},
	{programs: "yarn", verbs: "exec dlx", scripts: true, valued: "-p --package --cwd"},
	{programs: "bun", verbs: "x", scripts: true, valued: "-p --package --cwd -F --filter"},
	{programs: "corepack"},
	{programs: "uv", verbs: "run", valued: uvValued},
	{programs: "uvx", valued: uvValued},
	{programs: "poetry pipenv pdm hatch rye pipx", verbs: "run", valued: "-C --directory -P --project -p --spec --python"},
	{programs: "bundle", verbs: "exec", valued: "--gemfile"},
}

// launched returns c, marked if it is a launcher, and what it starts.
func (u *unwrapper) launched(c Command) (Command, []Command) {
	program := c.Program()
	inner := c
	inner.Launched = true
	if program == "py" || strings.TrimRight(program, "0123456789.") == "python" {
		given, _ := options(c.Words[1:], "-m -c -W -X")
		for _, o := range given {
			if o.name == "-m" {
				c.Launcher, inner.Words = true, append([]Word{o.value}, o.after...)
				return c, []Command{inner}
			}
		}
	}
	for _, l := range launchers {
		if !Listed(l.programs, program) {
			continue
		}
		given, rest, certain := l.arguments(c.Words[1:])
		for _, o := range given {
			if o.name == "-p" || o.name == "--package" {
				c.Packages = append(c.Packages, o.value.Text)
			}
		}
		for _, o := range given {
			if l.valued == npmValued && (o.name == "-c" || o.name == "--call") {
				c.Launcher = true
				return c, u.inline(inner, o.value, nil)
			}
		}
		if len(rest) > 0 {
			// vitest@3 names a package, whose program has the same name.
			if at := strings.LastIndexByte(rest[0].Text, '@'); at > 0 && rest[0].Text[at-1] != '/' {
				c.Packages = append(c.Packages, rest[0].Text)
				rest = append([]Word(nil), rest...)
				rest[0].Text = rest[0].Text[:at]
			}
			c.Launcher, inner.Words = certain, rest
			return c, []Command{inner}
		}
	}
	return c, nil
}

// arguments splits a launcher's arguments into its own options and the command
// that it starts, if any. certain is false when that may be a script's name.
func (l launcher) arguments(args []Word) (given []option, command []Word, certain bool) {
	given, rest := options(args, l.valued)
	if l.scripts && len(rest) > 2 && rest[0].Text == "workspace" {
		rest = rest[2:]
	}
	if l.verbs == "" || len(rest) == 0 {
		return given, rest, true
	}
	certain = Listed(l.verbs, rest[0].Text)
	switch {
	case certain || l.scripts && rest[0].Text == "run":
		more, command := options(rest[1:], l.valued)
		return append(given, more...), command, certain
	case l.scripts:
		return given, rest, false
	}
	return nil, nil, false
}
