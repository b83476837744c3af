package npm

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// Action is what a manager is asked to do.
type Action int

// The actions.
const (
	Other     Action = iota
	Run              // a script, or with every manager but npm, a program if there is no such script
	Exec             // a program
	Install          // what the package lists
	Change           // installs or updates something beyond the lockfile
	Configure        // the manager's own settings and cache
)

// Command is one command line of a package manager.
type Command struct {
	Manager Manager
	Action  Action
	// Dir is where it is told to work, or "".
	Dir string
	// Filters and Recursive choose workspaces. AtRoot chooses the root, or adds it to those.
	Filters           []string
	Recursive, AtRoot bool
	IfPresent, Global bool
	// Words is the script or program, then the arguments that reach it; or else what to install.
	Words []string
	// Event is the npm_lifecycle_event that an Exec sets, or "".
	Event string
	// Settings are the options that npm hands to a script as npm_config_ variables.
	Settings []string
	noHooks  bool
}

// RunsHooks reports whether a script's pre and post scripts run too.
func (c Command) RunsHooks() bool { return c.Manager != Berry && !c.noHooks }

// Parse reads a command line, and reports whether it is a package manager's.
// berry is asked which Yarn is meant.
func Parse(words []string, berry func() bool) (Command, bool) {
	c, rest := Command{Manager: Manager(check.ProgramName(words[0]))}, words[1:]
	switch c.Manager {
	case "npx", "bunx", "pnpx":
		c.Event = strings.TrimPrefix(string(c.Manager), "pnpx")
		c.Action, c.Words = Exec, c.options(rest)
	case NPM:
		c.npm(rest)
	case PNPM, Yarn, Bun:
		if c.Manager == Yarn && berry() {
			c.Manager = Berry
		}
		c.others(rest)
	default:
		return c, false
	}
	return c, true
}

// options reads leading options, and returns the words after them.
func (c *Command) options(words []string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		name, value, attached := strings.Cut(words[0], "=")
		if words = words[1:]; name == "--" {
			break
		}
		if name == "-w" && c.Manager == PNPM {
			name = "--workspace-root"
		}
		valued := shell.Listed("--prefix -C --dir --cwd -w --workspace --filter -F --include --exclude --from --loglevel --reporter --registry "+
			"--cache --cache-folder --store-dir --omit --package --jobs -j --workspace-concurrency --network-timeout --network-concurrency --mode", name) ||
			name == "-p" && c.Manager != Berry
		if valued && !attached && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		c.option(name, value)
	}
	return words
}

func (c *Command) option(name, value string) {
	switch {
	case shell.Listed("--prefix -C --dir --cwd", name):
		c.Dir = value
	case shell.Listed("-w --workspace --filter -F", name), c.Manager == Berry && name == "--include":
		c.Filters = append(c.Filters, value)
	case name == "--exclude":
		c.Filters = append(c.Filters, "!"+value)
	case name == "--since", name == "--from":
		c.Filters = append(c.Filters, "...")
	case shell.Listed("-r --recursive --workspaces -ws --ws", name):
		c.Recursive = true
	case shell.Listed("--workspace-root --include-workspace-root -T --top-level", name):
		c.AtRoot = true
	case name == "--if-present":
		c.IfPresent = true
	case shell.Listed("-g -fg -gf --global", name):
		c.Global = true
	case name == "--ignore-scripts":
		c.noHooks = true
	case shell.Listed("--no-frozen-lockfile --no-immutable --no-lockfile --no-package-lock --fix-lockfile", name),
		shell.Listed("--frozen-lockfile --immutable --package-lock", name) && value == "false":
		c.Action = Change
	case c.Manager == NPM && !shell.Listed("-s --silent -q --quiet --loglevel --verbose --color --no-color --no-progress -y --yes --no", name):
		c.Settings = append(c.Settings, "npm_config_"+strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_")+"="+value)
	}
}

// npm takes its own options from anywhere before --.
func (c *Command) npm(words []string) {
	var passed, operands []string
	if i := slices.Index(words, "--"); i >= 0 {
		words, passed = words[:i], words[i+1:]
	}
	for words = c.options(words); len(words) > 0; words = c.options(words[1:]) {
		operands = append(operands, words[0])
	}
	if operands = append(operands, passed...); len(operands) == 0 {
		c.Action = Configure
		return
	}
	c.verb(operands[0], operands[1:])
}

// others reads pnpm, Yarn and Bun, which give a script all that follows its name.
func (c *Command) others(words []string) {
	isYarn := c.Manager == Yarn || c.Manager == Berry
	asksVersion := slices.Contains(words, "--version") || slices.Contains(words, "-v")
	words = c.options(words)
	switch {
	case isYarn && len(words) > 2 && words[0] == "workspace":
		c.Filters, words = append(c.Filters, words[1]), c.options(words[2:])
	case isYarn && len(words) > 2 && words[0] == "workspaces" && (words[1] == "foreach" || words[1] == "run"):
		c.Recursive, c.AtRoot, words = true, c.Manager == Berry, c.options(words[2:])
	}
	switch {
	case len(words) > 0:
		c.verb(words[0], words[1:])
	case isYarn && !asksVersion:
		c.verb("install", nil)
	default:
		c.Action = Configure
	}
	if c.Action == Run && len(c.Words) > 1 && c.Words[1] == "--" && (c.Manager == Yarn || c.Manager == Bun) {
		c.Words = slices.Delete(slices.Clone(c.Words), 1, 2)
	}
}

func (c *Command) verb(verb string, rest []string) {
	isNPM, isBun := c.Manager == NPM, c.Manager == Bun
	switch {
	case shell.Listed("run run-script", verb):
		c.Action, c.Words = Run, c.options(rest)
	case shell.Listed("test t tst", verb) && (isNPM || c.Manager == PNPM):
		c.Action, c.Words = Run, append([]string{"test"}, rest...)
	case shell.Listed("exec x dlx", verb):
		if c.Action, c.Words = Exec, c.options(rest); isNPM {
			c.Event = "npx"
		} else if isBun {
			c.Event = "bunx"
		}
	case shell.Listed("install i", verb), verb == "ci" && c.Manager != Yarn && c.Manager != Berry, verb == "clean-install" && isNPM,
		shell.Listed("add update up upgrade remove uninstall link", verb):
		for rest = c.options(rest); len(rest) > 0; rest = c.options(rest[1:]) {
			c.Words = append(c.Words, rest[0])
		}
		if c.Action == Change || c.Words != nil || !shell.Listed("install i ci clean-install", verb) {
			c.Action = Change
		} else {
			c.Action = Install
		}
	case shell.Listed("config cache store ls list bin root", verb):
		c.Action = Configure
	case isNPM && verb != "start", isBun && shell.Listed("test build pm", verb),
		shell.Listed("publish pack audit version dedupe set workspaces", verb), c.Manager == Yarn && verb == "check":
		c.Action = Other
	default:
		c.Action, c.Words = Run, append([]string{verb}, rest...)
	}
	if len(c.Words) == 0 && (c.Action == Run || c.Action == Exec) {
		c.Action = Other
	}
}

// Lockfiles names the files that pin what the manager installs.
func (m Manager) Lockfiles() []string {
	switch m {
	case PNPM:
		return []string{"pnpm-lock.yaml"}
	case Yarn, Berry:
		return []string{"yarn.lock"}
	case Bun:
		return []string{"bun.lock", "bun.lockb"}
	}
	return []string{"package-lock.json", "npm-shrinkwrap.json"}
}

// RunLine returns what to type at the root to run a script of the package in dir.
func (m Manager) RunLine(dir, script string, args []string) string {
	program, dirOption := string(m), ""
	switch m {
	case NPM:
		dirOption = "--prefix"
	case PNPM:
		dirOption = "--dir"
	case Yarn, Berry:
		program, dirOption = "yarn", "--cwd"
	}
	words := []string{program}
	if dir != "." && dirOption != "" {
		words, dir = append(words, dirOption, dir), "."
	}
	words = append(words, "run", script)
	if len(args) > 0 && (m == NPM || args[0] == "--" && (m == Yarn || m == Bun)) {
		words = append(words, "--")
	}
	return In(dir, append(words, args...))
}

// Launcher returns the words that start an installed package's program.
func (m Manager) Launcher() []string {
	switch m {
	case PNPM:
		return []string{"pnpm", "exec"}
	case Yarn:
		return []string{"yarn", "exec", "--"}
	case Berry:
		return []string{"yarn", "exec"}
	case Bun:
		return []string{"bunx"}
	}
	return []string{"npx"}
}

// In returns a line that runs words in dir, and leaves the shell where it was.
func In(dir string, words []string) string {
	if dir == "." {
		return shell.Quote(words)
	}
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return "(" + shell.Quote([]string{"cd", dir}) + " && " + shell.Quote(words) + ")"
}
