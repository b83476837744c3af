package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// Role is what would be lost if a command were skipped. Unlike a Kind it may
// rest on a name, so it says what is worth wrapping, and never what may skip.
type Role int

// The roles. Lints, Tests and Compiles are the checks.
const (
	Neutral  Role = iota // prints, or only starts the commands after it
	Asserts              // compares or searches, as part of a check
	Lints                // gives a verdict, and writes only what its options name
	Tests                // may also write the reports that its configuration names
	Compiles             // a test that may leave a build behind
	Prepares             // installs
	Builds
	Unknown
	Fixer
	Publisher
	Live // its result depends on the world outside the files
)

// Checks reports whether the role is that of a check.
func (r Role) Checks() bool { return Lints <= r && r <= Compiles }

// roleOf says what a command is for, and returns the words of the program that does it.
func (r *Reader) roleOf(words []string, c *Command) (Role, []string) {
	for _, inner := range mayStart(words) {
		if role := r.known(inner, c); role.Checks() || role == Fixer && !strings.HasPrefix(inner[0], "-") {
			return role, inner
		}
	}
	role := r.known(words, c)
	if role == Unknown {
		role = presumed(words, c)
	}
	// A check inside a build, as in "build": "tsc && vite build", is part of that build.
	if via := c.Via; role.Checks() && via != nil && via.Package != nil {
		if IsLifecycle(via.Name) || namesBuild(via.Name) && !hasAny(nameParts(via.Name), checkWords...) {
			role = Builds
		}
	}
	return role, words
}

// mayStart returns the ends of a command's words that could be a command which it starts.
func mayStart(words []string) (commands [][]string) {
	use := tool.Find(words)
	if !use.Starts || use.Kind == tool.TestRunner || hasAny(words, "install", "create", "add") {
		return nil
	}
	from := 1
	if runs(words, "find") {
		from = 1 + slices.IndexFunc(words, func(word string) bool { return isOneOf(word, "-exec", "-execdir") })
	}
	for i := from; i > 0 && i < len(words); i++ {
		word := words[i]
		commands = append(commands, append([]string{strings.TrimSuffix(word, ".js")}, words[i+1:]...))
		// After its own options, sudo starts the next word whatever it is: in sudo mv typos bin, that is mv.
		mayBeValue := strings.HasPrefix(words[i-1], "-") && tool.Named(word).Names == nil
		if use.General && !mayBeValue && word != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			break
		}
	}
	return commands
}

// known judges a command by the table of tools.
func (r *Reader) known(words []string, c *Command) Role {
	use := tool.Find(words)
	switch {
	case use.Kind == tool.Publisher:
		return Publisher
	case use.Is("curl", "wget") && slices.ContainsFunc(words, isRelease):
		return Prepares
	case use.Kind == tool.Live, use.Kind == tool.TestRunner && use.Timed.In(words):
		return Live
	case tool.Fixes(words):
		return Fixer
	case use.Kind == tool.Comparer:
		return Asserts
	case use.Kind == tool.Filter && !slices.ContainsFunc(words, editsInPlace):
		return Neutral
	case c.Line.Source != nil && strings.Contains(c.Line.Source.Text, "\n"+words[0]+"() {"):
		return Neutral // a function, whose commands are judged where it is defined
	case use.ChecksWith != nil && !use.ChecksWith.In(words), use.Lists.In(words):
		return Unknown
	case hasAny(words, "--no-run"):
		return Builds
	case use.Is("xcodebuild") && !hasAny(words, "archive"):
		return Compiles
	}
	switch use.Kind {
	case tool.Linter:
		return Lints
	case tool.Formatter, tool.Rewriter:
		if tool.CheckOptions.In(words) {
			return Lints
		}
	case tool.TypeScript:
		return r.ofTypeScript(words, c)
	case tool.TestRunner:
		return Tests
	case tool.CompilingRunner:
		return Compiles
	case tool.Builder:
		return Builds
	case tool.Installer:
		return Prepares
	}
	return r.ofTasks(use.Tool, words, c.Dir)
}

// isRelease reports whether a word is the address of a file of one release, which doesn't change.
func isRelease(word string) bool {
	return strings.HasPrefix(word, "https://") && strings.Contains(word, "/releases/download/")
}

func editsInPlace(word string) bool {
	return strings.HasPrefix(word, "-i") || strings.HasPrefix(word, "--in-place")
}

func (r *Reader) ofTypeScript(words []string, c *Command) Role {
	switch {
	case strings.Contains(strings.Join(words, " "), "--noEmit false"):
		return Builds
	case hasAny(words, "--noEmit"), r.emitsNothing(words, c.Dir):
		return Lints
	case c.Via != nil && c.Line.Last && roleOfName(c.Via.Name).Checks():
		return Compiles
	}
	return Builds
}

// emitsNothing reports whether the project that tsc is given sets noEmit itself.
func (r *Reader) emitsNothing(words []string, dir string) bool {
	name := cmp.Or(tool.Flags{"-p", "--project"}.Value(words), ".")
	if path.Ext(name) != ".json" {
		name += "/tsconfig.json"
	}
	file := r.file(dir, name)
	return file != nil && slices.ContainsFunc(strings.Split(file.Text, "\n"), func(line string) bool {
		line, _, _ = strings.Cut(line, "/")
		return strings.Contains(strings.ReplaceAll(line, " ", ""), `"noEmit":true`)
	})
}

// presumed judges a program that the table lacks by its name, or its script's.
func presumed(words []string, c *Command) Role {
	file := words[0]
	program := tool.Named(file)
	if program.Interpreter {
		i := slices.IndexFunc(words[1:], func(w string) bool { return !strings.HasPrefix(w, "-") && path.Ext(w) != "" })
		file = words[i+1]
	}
	if file == "" || c.Context.Has(shell.Background) || program.General || !expr.Known(file) {
		return Unknown
	}
	own := roleOfName(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	switch inScript := c.Via != nil && c.Via.Package != nil; {
	case own.Checks() && (strings.Contains(file, "/") || file != words[0]):
		return Tests
	case own != Unknown && !own.Checks():
		return own
	case c.Via != nil && namesBuild(c.Via.Name):
		return Builds
	case inScript && c.Line.Last && c.Line.Source == c.Via.Package.Script(c.Via.Name) && roleOfName(c.Via.Name).Checks():
		for _, word := range words[1:] {
			if role := roleOfName(word); role > Unknown || role == Builds && !strings.ContainsAny(word, "/.-") {
				return role
			}
		}
		return Compiles
	}
	return Unknown
}
