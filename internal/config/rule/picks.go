package rule

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// pickers is the commands that run on a toolchain of their own choosing.
var pickers = [...]struct {
	tools    string // none means every tool
	programs string
	words    string // one of these is among its arguments; none means always
}{
	{"", "mise rtx", "exec x run r"},
	{"", "asdf", "exec shell env"},
	{"", "nix", "develop shell run"},
	{"", "nix-shell pkgx", ""},
	{"", "devbox pixi proto conda mamba micromamba", "run activate"},
	{"", "direnv", "exec"},
	{"go", "goenv", "exec shell"},
	{"go", "gvm", "use"},
	{"node", "fnm nvm n nodenv", "exec run use shell"},
	{"node", "volta", "run"},
	{"node", "pnpm", "--use-node-version"},
	{"rust", "rustup", "run"},
	{"python", "pyenv", "exec shell"},
	{"python", "uv poetry pipenv pdm hatch rye pipx", "run test"},
	{"python", "uvx tox nox", ""},
	{"java", "jenv sdk", "exec use shell"},
	{"java", "gradle gradlew", "-Dorg.gradle.java.home"},
	{"ruby", "rbenv rvm chruby", "exec do use shell"},
	{"ruby", "chruby-exec", ""},
	{"swift", "swiftly", "run"},
	{"swift xcode", "xcrun xcodebuild", "--toolchain -toolchain"},
}

// pickedBy returns the part of a command that chooses a toolchain other than
// the one on PATH, or "". It holds no variable's value.
func (t tool) pickedBy(c shell.Command) string {
	if c.ClearsEnv {
		return "an emptied environment"
	}
	for _, name := range changedVariables(c) {
		if t.chosenBy(name) {
			return name
		}
	}
	if len(c.Words) == 0 {
		return ""
	}
	program, first := c.Program(), c.Words[0]
	byPath := strings.ContainsAny(first.Text, `/\`)
	switch {
	case byPath && (shell.Listed(t.programs, program) || shell.Listed(t.family, program)),
		t.isVariant(program),
		!first.Literal && strings.ContainsAny(program, "$`"): // could be any program
		return shell.Quote([]string{first.Text})
	case t.name == "rust" && len(c.Words) > 1 && strings.HasPrefix(c.Words[1].Text, "+") &&
		(shell.Listed(t.programs, program) || shell.Listed(t.family, program)):
		return shell.Quote(c.Args()[:2])
	}
	if t.onNPM {
		for _, pkg := range c.Packages {
			if name, _, _ := strings.Cut(pkg, "@"); name == t.name {
				return shell.Quote([]string{program, pkg})
			}
		}
		if c.Launched && program == t.name {
			return "a launcher that starts " + t.name
		}
	}
	return t.picker(c)
}

func (t tool) picker(c shell.Command) string {
	program := c.Program()
	for _, p := range pickers {
		if !shell.Listed(p.programs, program) || p.tools != "" && !shell.Listed(p.tools, t.name) {
			continue
		}
		if p.words == "" {
			return program
		}
		for _, w := range c.Words[1:] {
			if name, _, _ := strings.Cut(w.Text, "="); shell.Listed(p.words, name) {
				return program + " " + name
			}
		}
	}
	return ""
}

func (t tool) isVariant(program string) bool {
	for base := range strings.FieldsSeq(t.programs) {
		suffix, ok := strings.CutPrefix(program, base)
		suffix = strings.TrimPrefix(suffix, "-")
		// go1.25rc2 is Go, while go2xunit and python3-config are other programs.
		if ok && !shell.Listed(t.programs, program) && isVersion(suffix) && (isRelease(suffix) || strings.Contains(suffix, ".")) {
			return true
		}
	}
	return shell.Listed(t.variants, program)
}

func (t tool) chosenBy(variable string) bool {
	for _, manager := range [...]string{"ASDF_", "MISE_"} {
		if rest, ok := strings.CutPrefix(variable, manager); ok {
			plugin, ok := strings.CutSuffix(rest, "_VERSION")
			return ok && shell.Listed(t.plugins, plugin) || shell.Listed("ENV TOOL_VERSIONS_FILENAME DEFAULT_TOOL_VERSIONS_FILENAME", rest)
		}
	}
	return shell.SameName(variable, "PATH") || shell.Listed(t.variables, variable)
}

// assignments returns the variables that a command sets for what it starts.
func assignments(c shell.Command) []shell.Assignment {
	set := slices.Clip(c.Env)
	if shell.Listed("make gmake xcodebuild", c.Program()) {
		for _, w := range c.Words[1:] {
			if name, value, ok := strings.Cut(w.Text, "="); ok {
				w.Text = value
				set = append(set, shell.Assignment{Name: strings.TrimRight(name, ":"), Value: w})
			}
		}
	}
	return set
}

// removals returns the variables that a command unsets.
func removals(c shell.Command) []string {
	if c.Program() == "unset" {
		return slices.Concat(c.Unset, c.Args()[1:])
	}
	return c.Unset
}

func changedVariables(c shell.Command) []string {
	names := slices.Clip(removals(c))
	for _, a := range assignments(c) {
		names = append(names, a.Name)
	}
	return names
}

// overriddenBy reports whether a command takes away the value that the rule
// wants a variable to have.
func (v need) overriddenBy(c shell.Command) bool {
	lost := c.ClearsEnv || slices.ContainsFunc(removals(c), func(name string) bool { return shell.SameName(name, v.name) })
	for _, a := range assignments(c) {
		if shell.SameName(a.Name, v.name) {
			lost = !a.Value.Literal || !slices.Contains(v.values, a.Value.Text)
		}
	}
	return lost
}
