package rule

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// pickedBy returns the part of a command that chooses a toolchain other than
// the one on PATH, or "". It holds no variable's value.
func pickedBy(c shell.Command, r *tool.Runtime) string {
	if c.ClearsEnv {
		return "an emptied environment"
	}
	for _, name := range changedVariables(c) {
		if selects(name, r) {
			return name
		}
	}
	if len(c.Words) == 0 {
		return ""
	}
	program := c.Program()
	first := c.Words[0]
	belongs := slices.Contains(r.Programs, program) || slices.Contains(r.Family, program)
	couldBeAny := !first.Literal && strings.ContainsAny(program, "$`")
	if belongs && strings.ContainsAny(first.Text, `/\`) || isVariant(program, r) || couldBeAny {
		return shell.Quote([]string{first.Text})
	}
	if r == tool.Rust && belongs && len(c.Words) > 1 && strings.HasPrefix(c.Words[1].Text, "+") {
		return shell.Quote(c.Args()[:2])
	}
	if r.OnNPM {
		for _, pkg := range c.Packages {
			if name, _, _ := strings.Cut(pkg, "@"); name == r.Name {
				return shell.Quote([]string{program, pkg})
			}
		}
		if c.Launched && program == r.Name {
			return "a launcher that starts " + r.Name
		}
	}
	picker := tool.Named(program)
	if flag, found := picker.Picks.Given(c.Args()[1:]); found && (picker.PicksFor == nil || slices.Contains(picker.PicksFor, r)) {
		return strings.TrimSpace(program + " " + flag)
	}
	return ""
}

func isVariant(program string, r *tool.Runtime) bool {
	for _, base := range r.Programs {
		suffix, ok := strings.CutPrefix(program, base)
		suffix = strings.TrimPrefix(suffix, "-")
		// go1.25rc2 is Go, while go2xunit and python3-config are other programs.
		if ok && !slices.Contains(r.Programs, program) && isVersion(suffix) && (isRelease(suffix) || strings.Contains(suffix, ".")) {
			return true
		}
	}
	return slices.Contains(r.Variants, program)
}

// selects reports whether a variable chooses a runtime's toolchain.
func selects(variable string, r *tool.Runtime) bool {
	for _, manager := range [...]string{"ASDF_", "MISE_"} {
		if rest, ok := strings.CutPrefix(variable, manager); ok {
			plugin, isVersion := strings.CutSuffix(rest, "_VERSION")
			return isVersion && slices.Contains(r.Plugins, plugin) || rest == "ENV" || strings.HasSuffix(rest, "TOOL_VERSIONS_FILENAME")
		}
	}
	return shell.SameName(variable, "PATH") || slices.Contains(r.Selectors, variable)
}

// assignments returns the variables that a command sets for what it starts.
func assignments(c shell.Command) []shell.Assignment {
	set := slices.Clip(c.Env)
	if tool.Named(c.Program()).Is("make", "xcodebuild") {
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
