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

// command follows one program and its arguments.
func (t *walker) command(words []string, s scope) {
	if len(words) == 0 { // a launcher with nothing to launch
		return
	}
	program := check.ProgramName(words[0])
	if !t.spend() || s.depth > maxDepth {
		t.note(Runner, words, s)
		return
	}
	if program == "hushrun" || strings.HasPrefix(program, "hushrun@") {
		t.hushrun(words, s)
		return
	}
	if t.thorough {
		defer t.guessStarted(words, s)
	}
	if c, ok := npm.Parse(words, func() bool { return t.Packages.Manager(s.dir) == npm.Berry }); ok {
		t.manager(c, words, s)
		return
	}
	if inner := launched(words, t.thorough); inner != nil {
		t.passThrough(words, s)
		s.dir = join(s.dir, tool.Flags{"--directory", "-C"}.Value(words[:len(words)-len(inner)]))
		s.depth++
		t.started(inner, s)
		return
	}
	switch kind := t.classify(words, s); {
	case program == "make" || program == "gmake":
		t.make(words, s)
	case isOneOf(program, "npm-run-all", "run-s", "run-p"):
		t.runAll(words, s)
	case tool.Named(program).Parallel != nil:
		t.concurrently(words, s)
	case kind != Other:
		t.note(kind, words, s)
		if kind == Runner && t.thorough {
			t.tasks(words, s)
		}
	case !isOneOf(program, "gradlew", "mvnw") && t.scriptFile(words, s):
	default:
		t.note(Other, words, s)
		// An unknown wrapper, such as xvfb-run, may start a check. What it gives that check is unknown.
		startsChecks := func(w string) bool {
			return isOneOf(w, "hushrun", "npx", "make") || !strings.Contains(w, "/") && tool.Named(w).RunsScripts
		}
		if i := slices.IndexFunc(words[1:], startsChecks); i >= 0 && i+2 < len(words) {
			s.depth++
			s.via = &Via{Name: program, Outer: s.via, DoesMore: true}
			t.command(words[i+1:], s)
		}
	}
}

// passThrough records a launcher, if the walk is to list those.
func (t *walker) passThrough(words []string, s scope) {
	if t.thorough {
		t.record(Followed, words, s)
	}
}

// started follows an argument list that another program starts.
func (t *walker) started(words []string, s scope) {
	if commands := shell.Unwrap(words); len(commands) == 1 && len(commands[0].Words) == len(words) && !commands[0].Context.Has(shell.Inline) {
		t.command(words, s)
		return
	}
	s.source = nil
	t.script(quote(words), &s)
}

// quote writes words so that the shell reads them back, marks and all.
func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// launched returns the command behind a launcher that adds nothing of its own, or with every, behind any. Otherwise it returns nil.
func launched(words []string, every bool) []string {
	if every && tool.Named(words[0]).Launcher != nil {
		// The words are cut from the end, which keeps a wrapper such as env that the launcher starts.
		if started := tool.Started(words); started[0].Launcher && started[0].Launches > 0 {
			return words[len(words)-started[0].Launches:]
		}
	}
	if len(words) < 3 {
		return nil
	}
	switch program := check.ProgramName(words[0]); {
	case program == "go" && words[1] == "tool" && !strings.HasPrefix(words[2], "-"):
		return words[2:]
	case program == "go" && words[1] == "run":
		if name, _, _ := strings.Cut(words[2], "@"); path.Base(name) == "hushrun" {
			return append([]string{"hushrun"}, words[3:]...)
		}
	case program == "corepack" && isOneOf(words[1], "pnpm", "yarn"),
		program == "sudo" && isOneOf(words[1], "apt-get", "apt", "install", "mv", "tar", "corepack", "npm", "xcode-select"):
		return words[1:]
	case !isOneOf(program, "uvx", "pipx", "hatch") && !runsVerb(words, "uv", "tool"): // these choose an environment that no lockfile pins
		own := slices.IndexFunc(words[1:], func(w string) bool {
			return !isOneOf(w, "run", "exec", "-m", "--", "--frozen", "--locked", "--no-sync", "-q", "--quiet")
		})
		if rest := words[own+1:]; own > 0 && !strings.HasPrefix(rest[0], "-") && tool.Started(words)[0].Launcher {
			return rest
		}
	}
	return nil
}

// hushrun reads hushrun's own command line.
func (t *walker) hushrun(words []string, s scope) {
	dash := slices.Index(words, "--")
	switch {
	case len(words) < 2 || words[1] != "run":
		if slices.Contains(words, "ready") && !slices.Contains(words, "--job") {
			t.note(Check, words, s)
		} else {
			t.note(Inert, words, s)
		}
		return
	case dash < 0 || dash == len(words)-1:
		t.note(Runner, words, s)
		return
	case slices.Contains(words[:dash], "--dry-run"):
		t.note(Check, words, s)
		return
	}
	c := t.record(Wrapped, words, s)
	c.Args = words[dash+1:]
	for i := 2; i < dash; i++ {
		switch option, value, attached := strings.Cut(words[i], "="); {
		case option == "--scope":
			if !attached && i+1 < dash {
				i++
				value = words[i]
			}
			c.Scope = value
		case option == "--force":
			c.Force = value != "false"
		case strings.HasPrefix(option, "-"), c.Name != "":
			c.Name, c.Scope = expr.Opaque, expr.Opaque
		default:
			c.Name = words[i]
		}
	}
	if c.Name == "" {
		c.Name = check.DeriveName(s.lifecycle, c.Args[0])
		namedByProgram := c.Name == check.DeriveName("", c.Args[0])
		if !expr.Known(s.lifecycle) || namedByProgram && !expr.Known(check.ProgramName(c.Args[0])) {
			c.Name = expr.Opaque
		}
		c.NamedByScript = s.via != nil && s.via.Package != nil && s.via.Name == s.lifecycle
	}
	t.inside(c, s)
	if namesBuild(c.Name) && !s.nested {
		t.done.changes = true
		t.doubt(c, "builds by", true)
	}
}

// inside follows a wrapped command for the calls nested in it. All else that
// it does is part of that check.
func (t *walker) inside(c *Command, s scope) {
	saved := *t
	s.nested = true
	s.via = nil
	s.depth++
	t.started(c.Args, s)
	t.Before = saved.Before
	t.Doubts = slices.Clip(t.Doubts)
	t.Taken = slices.Clip(t.Taken)
	t.Does = saved.Does
	t.done.affects = saved.done.affects
	t.done.changes = saved.done.changes
}

// manager follows a package manager's command.
func (t *walker) manager(c npm.Invocation, words []string, s scope) {
	dir := join(s.dir, c.Dir)
	switch c.Action {
	case npm.Configure:
		t.note(Inert, words, s)
	case npm.Install:
		t.install(t.Packages.HasAbove(dir, c.Manager.Lockfiles()...) || slices.Contains(words, "ci"), words, s)
	case npm.Change:
		t.install(c.Words != nil && !slices.ContainsFunc(c.Words, func(name string) bool {
			base, _, _ := strings.Cut(name, "@")
			return !strings.Contains(name, "hushrun") && (!c.Global || !tool.Named(base).RunsScripts && base != "corepack")
		}), words, s)
	case npm.Other:
		t.note(t.classify(words, s), words, s)
	case npm.Exec:
		if !c.Recursive && c.Filters == nil {
			t.passThrough(words, s)
			s.dir = dir
			t.exec(c, s)
			return
		}
		fallthrough
	case npm.Run:
		packages, ok := t.Packages.Select(dir, c)
		if !ok || !expr.Known(c.Words[0]+strings.Join(c.Filters, "")) {
			t.note(Runner, words, s)
			return
		}
		t.record(Followed, words, s)
		for _, setting := range c.Settings {
			name, value, _ := strings.Cut(setting, "=")
			s.env = s.env.with(name, value)
		}
		for _, p := range packages {
			t.inPackage(p, c, words, s)
		}
	}
}

func (t *walker) exec(c npm.Invocation, s scope) {
	s.lifecycle = cmp.Or(c.Event, s.lifecycle)
	s.launched = true
	s.depth++
	t.started(c.Words, s)
}

func (t *walker) inPackage(p *npm.Package, c npm.Invocation, words []string, s scope) {
	s.dir = p.Dir
	switch several := c.Recursive || c.Filters != nil; {
	case c.Action == npm.Exec:
		t.exec(c, s)
	case p.Script(c.Words[0]) != nil:
		t.packageScript(p, c.Words[0], c.Words[1:], c.RunsHooks(), s)
	case p.Root == nil, strings.HasPrefix(c.Words[0], "/"), c.Manager == npm.Berry && strings.Contains(c.Words[0], ":") && !several:
		t.note(Runner, words, s) // an unreadable package, a pattern, or another workspace's script
	case c.IfPresent, c.Recursive:
	case c.Manager == npm.NPM:
		t.note(Other, words, s)
	case !several || len(c.Filters) == 1 && !strings.ContainsAny(c.Filters[0], "*!") || c.Words[0] == "hushrun":
		if c.Manager != npm.PNPM {
			c.Event = expr.Opaque // managers and their versions differ on it
		}
		t.exec(c, s)
	}
}

func (t *walker) packageScript(p *npm.Package, name string, args []string, hooks bool, s scope) {
	via := &Via{Package: p, Name: name}
	if expr.Known(strings.Join(args, "")) {
		via.Line = t.Packages.Manager(p.Dir).RunLine(p.Dir, name, args)
	}
	s = t.enter(s, via)
	s.dir = p.Dir
	s.launched = true
	t.read = append(t.read, p.Root.File.Path)
	for _, event := range [...]string{"pre" + name, name, "post" + name} {
		script, own := p.Script(event), s
		if script == nil || event != name && !hooks {
			continue
		}
		text := script.Text
		if event == name && len(args) > 0 {
			text += " " + quote(args)
		}
		own.lifecycle, own.source = event, script
		t.Taken = append(t.Taken, text)
		t.script(text, &own)
	}
}

// runAll follows npm-run-all, in whose patterns a colon parts as a slash does.
func (t *walker) runAll(words []string, s scope) {
	p := t.Packages.Nearest(s.dir)
	isUnreadable := func(w string) bool { return !expr.Known(w) || w == "--" || strings.ContainsAny(w, " {!") }
	if p == nil || slices.ContainsFunc(words[1:], isUnreadable) {
		t.note(Runner, words, s)
		return
	}
	t.record(Followed, words, s)
	for _, pattern := range words[1:] {
		for name := range p.Root.Get("scripts").Entries {
			prefix, deep := strings.CutSuffix(pattern, "**")
			matched, _ := path.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
			if matched || deep && strings.HasPrefix(name, prefix) {
				t.packageScript(p, name, nil, true, s)
			}
		}
	}
}

// install notes an install, which is set-up only when files pin what it gets.
func (t *walker) install(locked bool, words []string, s scope) {
	if locked {
		t.note(Setup, words, s)
	} else {
		t.affect(t.record(Other, words, s), "runs an unlocked install, "+summary(words))
	}
}
