package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// Change is what a command of a job leaves behind for a check that comes after it.
type Change int

// The changes.
const (
	NoChange      Change = iota
	AddsTools            // a toolchain, or programs and libraries outside the project
	AddsPackages         // the project's JavaScript or Python packages
	WritesFiles          // in the working tree, by building, generating or downloading
	UnknownChange        // anything at all, such as a server that it starts
)

// Effect describes one command's Change.
type Effect struct {
	Change Change
	// Clause says what the job does, as in "runs `npm run build`".
	Clause string
	// Runtime is the one that it sets up, with the version as the job names it. Tools are what else it installs.
	Runtime check.Version
	Tools   []tool.Installed
	// Language is that of the packages. Locked says that a lockfile names them, and Saves that it rewrites the manifest.
	Language      check.Language
	Locked, Saves bool
	// Files are the paths that it is told to write or remove. Settings says that they look like
	// what a check is set up with, as a copied .env does, and not like the product of a build.
	Files    []string
	Settings bool
	// Downloads says that they come from elsewhere, and so may differ from run to run.
	Downloads bool
	// Elsewhere says that it may leave files where no watch sees a check read them: outside the working tree, or in a cache.
	// Collects says that it may take such files, and make tools or files of the tree from them.
	Elsewhere, Collects bool
}

// Effects says what each of a job's commands leaves behind.
func (r *Reader) Effects(commands []*Command) []Effect {
	effects := make([]Effect, len(commands))
	for i, p := range r.Programs(commands) {
		switch {
		case p.Nested: // it is part of the check around it
		case p.Step != nil && cmp.Or(p.Step.Node.Get("parallel"), p.Step.Node.Get("wait"), p.Step.Node.Get("wait-all")) != nil:
			// It only orders other steps.
		case p.Step != nil && p.Step.Unread != "":
			effects[i] = Effect{Change: UnknownChange, Clause: p.Step.Unread}
		case p.Unread, p.Kind == Runner && expr.Marks(p.Words[0]) == p.Words[0]:
			effects[i] = Effect{Change: UnknownChange, Clause: "runs something that hushrun can't read"}
		case p.Line == nil && p.Step != nil && p.Step.Uses != "":
			effects[i] = r.actionEffect(p.Command)
		case i > 0 && p.Context.Has(shell.Stdin) && runs(p.Words, "sh", "bash", "tar", "sudo") && effects[i-1].Change == AddsTools:
			effects[i] = Effect{Change: AddsTools} // the far end of an installer's pipe
		default:
			effects[i] = r.commandEffect(p)
			effects[i].Clause = "runs " + summary(outermost(p.Command))
			if output := redirection(p); output.Change > effects[i].Change || output.Elsewhere && effects[i].Change == NoChange {
				effects[i] = output
			}
			effects[i].Collects = effects[i].Change == AddsTools && p.Kind != Setup || !effects[i].Elsewhere && namesElsewhere(p.Words[1:])
		}
	}
	return effects
}

// outermost returns the words by which a person would know a command: those of the build script that holds it, or its own.
func outermost(c *Command) []string {
	words := c.Words
	for via := c.Via; via != nil; via = via.Outer {
		if via.Line != "" && namesBuild(via.Name) {
			words = strings.Fields(via.Line)
		}
	}
	return words
}

// inBuild reports whether a script or target that is named as builds are holds the command.
func inBuild(c *Command) bool {
	for via := c.Via; via != nil; via = via.Outer {
		if namesBuild(via.Name) {
			return true
		}
	}
	return false
}

func (r *Reader) commandEffect(p Program) Effect {
	words := withoutSudo(p.Own)
	if installed, ok := tool.Installs(words); ok && p.Kind != Inert {
		return addsTools(installed)
	}
	if effect, ok := r.packagesEffect(p, words); ok {
		return effect
	}
	use := tool.Find(words)
	switch {
	case p.Kind == Wrapped && namesBuild(p.Name):
		return Effect{Change: WritesFiles}
	case p.Kind == Setup, use.Kind == tool.Setup:
		return Effect{Change: AddsTools, Runtime: chosenRuntime(use, words)}
	case use.Is("sed") && slices.ContainsFunc(words, editsInPlace):
		effect := writes(p.Command, words[len(words)-1])
		effect.Settings = effect.Settings && p.Kind == Other
		return effect
	case p.Kind != Other && p.Kind != Runner, p.Kind == Runner && onlyChecks(words):
		return Effect{}
	case p.Role == Neutral, p.Role == Asserts, use.Kind == tool.Printer:
		return Effect{}
	case p.Context.Has(shell.Background), p.Line == nil, p.Step != nil && p.Step.Node.Get("background").String() == "true":
		return Effect{Change: UnknownChange}
	case use.Operands == tool.WritesOperands, use.Operands == tool.WritesLast && use.Kind != tool.Publisher:
		return fileEffect(p, use, words)
	case use.Is("curl", "wget"):
		return downloadEffect(p, words)
	case use.Kind == tool.Builder && use.Reads == tool.ReadsArguments && slices.ContainsFunc(words, isBinFolder): // tar and unzip
		return Effect{Change: AddsTools}
	case staysInTree(p, use, words):
		return Effect{Change: WritesFiles, Elsewhere: !expr.Known(p.Dir) || namesElsewhere(outputsOf(use, words))}
	}
	return Effect{Change: UnknownChange}
}

// outputsOf returns the words of a build that may say where its files go. An archive's own path doesn't.
func outputsOf(use tool.Use, words []string) []string {
	if use.Reads == tool.ReadsArguments {
		return []string{tool.Flags{"-C", "--directory", "-d"}.Value(words)}
	}
	return words[1:]
}

// inToolsFolder reports whether a path lies among caches or installed packages, where no watch looks.
func inToolsFolder(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), tool.IsBookkeeping)
}

// namesElsewhere reports whether a word is, or gives an option, a path outside the repository.
func namesElsewhere(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		word = word[strings.IndexByte(word, '=')+1:]
		startsUnknown := strings.HasPrefix(word, expr.Opaque+"/") // as $HOME and $RUNNER_TEMP do
		return startsUnknown || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "/") && !strings.HasPrefix(word, "/dev/")
	})
}

func withoutSudo(words []string) []string {
	for len(words) > 1 && (words[0] == "sudo" || words[0] == "-E" || words[0] == "env" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	return words
}

func addsTools(installed []tool.Installed) Effect {
	if slices.ContainsFunc(installed, func(one tool.Installed) bool { return tool.NamesService(one.Name) }) {
		return Effect{Change: UnknownChange}
	}
	return Effect{Change: AddsTools, Tools: installed}
}

// chosenRuntime returns the version that a version manager is told to use from now on.
func chosenRuntime(use tool.Use, words []string) check.Version {
	if len(use.PicksFor) != 1 || len(words) < 3 || !isOneOf(words[1], "default", "use", "override") {
		return check.Version{}
	}
	return check.Version{Name: use.PicksFor[0].Name, Version: words[len(words)-1]}
}

// packagesEffect reads an install of JavaScript or Python packages. One that names only known tools installs tools.
func (r *Reader) packagesEffect(p Program, words []string) (Effect, bool) {
	locked := p.Kind == Setup
	if c, ok := npm.Parse(words, func() bool { return r.Packages.Manager(p.Dir) == npm.Berry }); ok {
		switch {
		case c.Action == npm.Change && (c.Global || locked):
			return toolsNamed(c.Words, "@")
		case c.Action == npm.Install, c.Action == npm.Change:
			saves := c.Action == npm.Change && !hasAny(words, "--no-save")
			return Effect{Change: AddsPackages, Language: check.JavaScript, Locked: locked, Saves: saves}, true
		}
		return Effect{}, false
	}
	use := tool.Find(words)
	if use.Language != tool.PythonSource || use.Kind != tool.Installer && use.Lockfile == "" {
		return Effect{}, false
	}
	if use.Requirements {
		effect, ok := toolsNamed(words[slices.Index(words, "install")+1:], "==")
		if ok && !slices.ContainsFunc(effect.Tools, func(one tool.Installed) bool { return !isPythonTool(one.Name) }) {
			return effect, true
		}
	}
	return Effect{Change: AddsPackages, Language: check.Python, Locked: locked}, true
}

func isPythonTool(name string) bool {
	return len(tool.Named(name).Names) > 0 || isOneOf(name, "setuptools", "wheel", "build")
}

// toolsNamed reads operands as names of tools. It fails where one is a path.
func toolsNamed(operands []string, separator string) (Effect, bool) {
	var installed []tool.Installed
	for _, operand := range operands {
		if strings.HasPrefix(operand, ".") || !expr.Known(operand[:min(len(operand), len(expr.Opaque))]) {
			return Effect{}, false
		} else if !strings.HasPrefix(operand, "-") {
			installed = append(installed, tool.ReadInstalled(operand, separator))
		}
	}
	return addsTools(installed), true
}

// fileEffect reads cp, rm and the like.
func fileEffect(p Program, use tool.Use, words []string) Effect {
	targets := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	if use.Operands == tool.WritesLast {
		targets = targets[max(0, len(targets)-1):]
	}
	effect := writes(p.Command, targets...)
	// A folder that is filled, and what is removed, have no one file that a check must have read.
	removes := use.Is("rm", "rimraf", "rmdir")
	effect.Settings = effect.Settings && !removes && len(words) <= 3
	effect.Elsewhere = effect.Elsewhere && !removes
	return effect
}

// writes gives the effect of writing to some paths, by where they lie.
func writes(c *Command, targets ...string) Effect {
	effect := Effect{Settings: !inBuild(c)}
	for _, target := range targets {
		file := join(c.Dir, strings.TrimSuffix(target, expr.Opaque)) // a glob ends in that mark
		switch {
		case strings.HasPrefix(target, "/dev/"):
		case isTemporary(target):
			effect.Elsewhere = true
		case isBinFolder(target), strings.HasPrefix(target, "/etc/apt/"), strings.HasPrefix(target, "/var/lib/apt/"):
			effect.Change = max(effect.Change, AddsTools)
		case !expr.Known(file), strings.HasPrefix(file, "~"), strings.Contains(file, "$"):
			return Effect{Change: UnknownChange}
		case slices.Contains(strings.Split(file, "/"), "node_modules") && !inBuild(c):
			return Effect{Change: UnknownChange}
		default:
			effect.Elsewhere = effect.Elsewhere || inToolsFolder(file)
			effect.Change = WritesFiles
			effect.Files = append(effect.Files, file)
		}
	}
	return effect
}

func isTemporary(file string) bool {
	return strings.HasPrefix(file, "/tmp/") || strings.Contains(file, "RUNNER_TEMP")
}

// isBinFolder reports whether a path is, or lies in, a folder of programs outside the repository.
func isBinFolder(file string) bool {
	outside := path.IsAbs(file) || strings.HasPrefix(file, "~") || !expr.Known(file) && !strings.HasPrefix(file, expr.Root)
	return outside && strings.Contains(strings.TrimSuffix(file, expr.Opaque)+"/", "/bin/")
}

// redirection gives the effect of the file that a command's output goes to.
func redirection(p Program) Effect {
	if p.Line != nil && strings.Contains(p.Line.Output, "GITHUB_PATH") {
		return Effect{Change: AddsTools, Clause: "extends PATH"}
	}
	if p.Line == nil || !p.Line.Writes() || isReport(p.Line.Output) || p.Kind == Wrapped || p.Kind == Followed {
		return Effect{}
	}
	file := strings.Trim(p.Line.Output, `"';)`)
	effect := writes(p.Command, file)
	effect.Clause = "writes " + expr.Show(file)
	effect.Settings = effect.Settings && (p.Kind == Inert || p.Role == Neutral) // a check's or a build's output is only a log
	effect.Elsewhere = effect.Elsewhere && effect.Settings
	return effect
}

// downloadEffect reads curl and wget.
func downloadEffect(p Program, words []string) Effect {
	line := strings.ToLower(strings.Join(words, " "))
	target := tool.Flags{"-o", "--output", "-O", "--output-document"}.Value(words)
	switch {
	case hasAny(words, "-X", "--request", "-d", "--data", "-F", "-T", "--post-data"), tool.HoldsAny(line, "localhost", "127.0.0.1"):
		return Effect{Change: UnknownChange}
	case tool.NamesService(line):
		return Effect{Change: UnknownChange}
	case isBinFolder(target), p.Context.Has(shell.Stdout) && p.Line.Output == "" && tool.HoldsAny(line, "install", "/releases/"):
		return Effect{Change: AddsTools}
	}
	elsewhere := !expr.Known(p.Dir) || namesElsewhere([]string{target, tool.Flags{"-P", "--output-dir"}.Value(words), p.Line.Output}) ||
		inToolsFolder(target) || inToolsFolder(p.Line.Output)
	return Effect{Change: WritesFiles, Downloads: true, Elsewhere: elsewhere}
}

// staysInTree reports whether a command builds, generates, formats or checks, and so can be taken to write only in the working tree.
func staysInTree(p Program, use tool.Use, words []string) bool {
	switch {
	case use.Kind == tool.Publisher, use.Kind == tool.Installer, use.Is("docker", "sudo"), p.Words[0] == "sudo", !expr.Known(words[0]):
		return false
	case use.Kind == tool.Builder, use.Kind == tool.TypeScript, use.Kind == tool.Formatter, use.Kind == tool.Rewriter, use.Kind == tool.Live:
		return true
	case inBuild(p.Command):
		return !hasAny(words, "install")
	}
	// What is left is known by its name: the program's, its script's, or its first operands'.
	var names []string
	for _, word := range words[:min(3, len(words))] {
		names = append(names, path.Base(word))
	}
	name := strings.Join(names, " ")
	setsUp := hasAny(nameParts(name), "setup", "install") || namesState(name)
	if use.General && !runsVerb(words, "go", "run") {
		return !setsUp && (p.Role.Checks() || tool.Fixes(words))
	}
	// A program from the project's own packages that prepares or syncs does so for the project, as nuxt prepare does.
	generates := namesBuild(name) || p.Launched && hasAny(nameParts(name), "prepare", "sync", "typegen", "gen")
	return !setsUp && (p.Role.Checks() || NamesCheck(name) || generates || tool.Fixes(words))
}
