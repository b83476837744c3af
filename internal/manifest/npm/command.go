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

// Invocation is one command line of a package manager.
type Invocation struct {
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
func (c Invocation) RunsHooks() bool { return c.Manager != Berry && !c.noHooks }

// Parse reads a command line, and reports whether it is a package manager's.
// berry is asked which Yarn is meant.
func Parse(words []string, berry func() bool) (Invocation, bool) {
	c := Invocation{Manager: Manager(check.ProgramName(words[0]))}
	rest := words[1:]
	switch c.Manager {
	case "npx", "bunx", "pnpx":
		c.Event = strings.TrimPrefix(string(c.Manager), "pnpx")
		c.Action = Exec
		c.Words = c.options(rest)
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
func (c *Invocation) options(words []string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		name, value, attached := strings.Cut(words[0], "=")
		words = words[1:]
		if name == "--" {
			break
		}
		if name == "-w" && c.Manager == PNPM {
			name = "--workspace-root"
		}
		valued := slices.Contains(valuedOptions, name) || name == "-p" && c.Manager != Berry
		if valued && !attached && len(words) > 0 {
			value = words[0]
			words = words[1:]
		}
		c.option(name, value)
	}
	return words
}

var valuedOptions = []string{
	"--prefix", "-C", "--dir", "--cwd", "-w", "--workspace", "--filter", "-F", "--include", "--exclude", "--from", "--loglevel",
	"--reporter", "--registry", "--cache", "--cache-folder", "--store-dir", "--omit", "--package", "--jobs", "-j", "--workspace-concurrency",
	"--network-timeout", "--network-concurrency", "--mode",
}

func (c *Invocation) option(name, value string) {
	switch name {
	case "--prefix", "-C", "--dir", "--cwd":
		c.Dir = value
	case "-w", "--workspace", "--filter", "-F":
		c.Filters = append(c.Filters, value)
	case "--exclude":
		c.Filters = append(c.Filters, "!"+value)
	case "--since", "--from":
		c.Filters = append(c.Filters, "...")
	case "-r", "--recursive", "--workspaces", "-ws", "--ws":
		c.Recursive = true
	case "--workspace-root", "--include-workspace-root", "-T", "--top-level":
		c.AtRoot = true
	case "--if-present":
		c.IfPresent = true
	case "-g", "-fg", "-gf", "--global":
		c.Global = true
	case "--ignore-scripts":
		c.noHooks = true
	case "--no-frozen-lockfile", "--no-immutable", "--no-lockfile", "--no-package-lock", "--fix-lockfile":
		c.Action = Change
	case "-s", "--silent", "-q", "--quiet", "--loglevel", "--verbose", "--color", "--no-color", "--no-progress", "-y", "--yes", "--no":
	default:
		switch {
		case name == "--include" && c.Manager == Berry:
			c.Filters = append(c.Filters, value)
		case value == "false" && isOneOf(name, "--frozen-lockfile", "--immutable", "--package-lock"):
			c.Action = Change
		case c.Manager == NPM:
			c.Settings = append(c.Settings, "npm_config_"+strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_")+"="+value)
		}
	}
}

func isOneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }

// npm takes its own options from anywhere before --.
func (c *Invocation) npm(words []string) {
	var passed, operands []string
	if i := slices.Index(words, "--"); i >= 0 {
		words, passed = words[:i], words[i+1:]
	}
	for words = c.options(words); len(words) > 0; words = c.options(words[1:]) {
		operands = append(operands, words[0])
	}
	operands = append(operands, passed...)
	if len(operands) == 0 {
		c.Action = Configure
		return
	}
	c.verb(operands[0], operands[1:])
}

// others reads pnpm, Yarn and Bun, which give a script all that follows its name.
func (c *Invocation) others(words []string) {
	isYarn := c.Manager == Yarn || c.Manager == Berry
	asksVersion := slices.Contains(words, "--version") || slices.Contains(words, "-v")
	words = c.options(words)
	switch {
	case isYarn && len(words) > 2 && words[0] == "workspace":
		c.Filters = append(c.Filters, words[1])
		words = c.options(words[2:])
	case isYarn && len(words) > 2 && words[0] == "workspaces" && (words[1] == "foreach" || words[1] == "run"):
		c.Recursive = true
		c.AtRoot = c.Manager == Berry
		words = c.options(words[2:])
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

func (c *Invocation) verb(verb string, rest []string) {
	isNPM := c.Manager == NPM
	isBun := c.Manager == Bun
	switch {
	case isOneOf(verb, "run", "run-script"):
		c.Action = Run
		c.Words = c.options(rest)
	case isOneOf(verb, "test", "t", "tst") && (isNPM || c.Manager == PNPM):
		c.Action = Run
		c.Words = append([]string{"test"}, rest...)
	case isOneOf(verb, "exec", "x", "dlx"):
		c.Action = Exec
		c.Words = c.options(rest)
		if isNPM {
			c.Event = "npx"
		} else if isBun {
			c.Event = "bunx"
		}
	case isOneOf(verb, "install", "i"), verb == "ci" && c.Manager != Yarn && c.Manager != Berry, verb == "clean-install" && isNPM,
		isOneOf(verb, "add", "update", "up", "upgrade", "remove", "uninstall", "link"):
		for rest = c.options(rest); len(rest) > 0; rest = c.options(rest[1:]) {
			c.Words = append(c.Words, rest[0])
		}
		if c.Action == Change || c.Words != nil || !isOneOf(verb, "install", "i", "ci", "clean-install") {
			c.Action = Change
		} else {
			c.Action = Install
		}
	case isOneOf(verb, "config", "cache", "store", "ls", "list", "bin", "root", "why", "explain"), verb == "info" && !isBun:
		c.Action = Configure
	case isNPM && verb != "start", isBun && isOneOf(verb, "test", "build", "pm"),
		isOneOf(verb, "publish", "pack", "audit", "version", "dedupe", "set", "workspaces"), c.Manager == Yarn && verb == "check":
		c.Action = Other
	default:
		c.Action = Run
		c.Words = append([]string{verb}, rest...)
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
	program := string(m)
	dirOption := ""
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
		words = append(words, dirOption, dir)
		dir = "."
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
