package walk

import (
	"cmp"
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// actionEffect says what an action leaves behind. One that no table has installs a tool if its name says so.
func (r *Reader) actionEffect(c *Command) Effect {
	name := strings.ToLower(c.Step.Uses)
	given := map[string]string{}
	for _, input := range c.Step.With {
		given[input.Name] = strings.TrimSpace(input.Value)
	}
	_, local := pipeline.LocalPath(name)
	var effect Effect
	switch toolchain, isToolchain := tool.ToolchainOf(name); {
	case c.Kind == Inert, c.Kind == Check:
	case tool.ActionNamed(name).Check != nil:
		effect.Change = r.changeOfLine(tool.ActionNamed(name).Check.Line(c.Step.Input))
	case isToolchain:
		effect = Effect{Change: AddsTools, Runtime: r.declared(toolchain, given, c.Step.Node.Get("uses").String())}
	case strings.Contains(name, "download-artifact"), strings.HasPrefix(name, "actions/cache"):
		effect = Effect{Change: WritesFiles, Downloads: true}
		isCache := strings.HasPrefix(name, "actions/cache") // which is the place for such folders
		effect.Elsewhere = namesElsewhere([]string{given["path"]}) || !isCache && inToolsFolder(given["path"]+"/")
	case c.Kind == Setup, !local && namesInstaller(name):
		effect = addsTools(installedBy(name, given))
	default:
		effect.Change = UnknownChange
	}
	effect.Clause = "uses " + c.Step.Uses
	return effect
}

// changeOfLine returns the greatest change that a line of shell makes at the root.
func (r *Reader) changeOfLine(line string) (greatest Change) {
	for _, effect := range r.Effects(r.Typed(line)) {
		greatest = max(greatest, effect.Change)
	}
	if greatest == AddsTools || greatest == AddsPackages { // which ones would be lost here
		return UnknownChange
	}
	return greatest
}

// namesInstaller reports whether an action's name says that it installs a tool, and does no more.
func namesInstaller(action string) bool {
	_, name, _ := strings.Cut(action, "/")
	changesMore := tool.NamesService(action) || namesState(name) || hasAny(nameParts(name), "env", "environment", "locale", "timezone")
	return hasAny(nameParts(action), "setup", "install", "installer", "apt", "toolchain") && !changesMore
}

// installedBy returns the tools that an action's inputs list, or else the one in its name.
func installedBy(action string, given map[string]string) (installed []tool.Installed) {
	listed := strings.FieldsFunc(cmp.Or(given["tool"], given["packages"], given["crate"]), func(r rune) bool { return r == ',' || r <= ' ' })
	for _, operand := range listed {
		installed = append(installed, tool.ReadInstalled(operand, "@"))
	}
	if installed != nil {
		return installed
	}
	name := path.Base(action)
	for _, affix := range [...]string{"action", "setup", "installer", "install"} {
		name = strings.TrimSuffix(strings.TrimPrefix(name, affix+"-"), "-"+affix)
	}
	return []tool.Installed{{Name: name, Version: cmp.Or(given["version"], given[name+"-version"])}}
}

// declared returns the version that a set-up action is asked for. It is the zero Version where the action is asked for none.
func (r *Reader) declared(toolchain tool.Toolchain, given map[string]string, uses string) check.Version {
	version := given[toolchain.Input]
	file := cmp.Or(given[toolchain.FileInput], toolchain.File)
	if version == toolchain.File { // as in ruby-version: .ruby-version
		version = ""
	}
	switch {
	case version != "":
		version = strings.TrimSpace(version[strings.LastIndexByte(version, '\n')+1:]) // of several, the last is the default
	case toolchain.InRef:
		_, version, _ = strings.Cut(uses, "@")
	case file != "":
		version = r.versionIn(file, toolchain.Runtime)
		if version == "" && given[toolchain.FileInput] != "" {
			version = "latest" // for all that is known
		}
	}
	if version == "" {
		return check.Version{}
	}
	return check.Version{Name: toolchain.Runtime.Name, Version: expr.Show(strings.TrimPrefix(version, "v"))}
}

// versionIn reads a runtime's version from go.mod, .tool-versions, or a file that holds nothing else. It gives "" for any other.
func (r *Reader) versionIn(name string, runtime *tool.Runtime) string {
	file := r.file(".", name)
	if file == nil {
		return ""
	}
	if path.Base(name) == "go.mod" {
		module, err := modfile.Parse(name, []byte(file.Text), nil)
		switch {
		case err != nil || module.Go == nil:
			return ""
		case module.Toolchain != nil:
			return strings.TrimPrefix(module.Toolchain.Name, "go")
		}
		return module.Go.Version
	}
	for line := range strings.Lines(strings.TrimPrefix(file.Text, "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		switch fields := strings.Fields(line); {
		case len(fields) == 1 && strings.HasPrefix(path.Base(name), "."):
			return strings.TrimPrefix(fields[0], runtime.Name+"-")
		case len(fields) == 2 && isOneOf(strings.ToUpper(fields[0]), runtime.Plugins...):
			return fields[1]
		}
	}
	return ""
}
