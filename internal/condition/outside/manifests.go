package outside

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/shell"
)

func goModPaths(text string) []string {
	if !strings.Contains(text, "=>") {
		return nil
	}
	module, err := modfile.Parse("go.mod", []byte(text), nil)
	if err != nil {
		return nil
	}
	return replacements(module.Replace)
}

func goWorkPaths(text string) (paths []string) {
	work, err := modfile.ParseWork("go.work", []byte(text), nil)
	if err != nil {
		return nil
	}
	for _, use := range work.Use {
		paths = append(paths, use.Path)
	}
	return append(paths, replacements(work.Replace)...)
}

func replacements(all []*modfile.Replace) (paths []string) {
	for _, r := range all {
		if r.New.Version == "" {
			paths = append(paths, r.New.Path)
		}
	}
	return paths
}

// packagePaths reads a package.json. hushrun itself is no part of the code, and
// an archive is installed like any package, with its digest in the lockfile.
func packagePaths(text string) (paths []string) {
	const maxDepth = 16 // of npm's overrides
	var collect func(value gjson.Result, depth int)
	collect = func(value gjson.Result, depth int) {
		for name, item := range value.ForEach {
			if item.Type == gjson.JSON && depth < maxDepth {
				collect(item, depth+1)
			} else if name.Str != "hushrun" {
				paths = appendSpecifier(paths, item.Str)
			}
		}
	}
	for field, value := range gjson.Parse(text).ForEach {
		if shell.Listed("dependencies devDependencies optionalDependencies overrides resolutions workspaces", field.Str) {
			collect(value, 0)
		} else if field.Str == "pnpm" {
			collect(value.Get("overrides"), 0)
		}
	}
	return paths
}

func pnpmPaths(text string) (paths []string) {
	root, _ := document.YAML(&document.File{Text: text})
	for _, pattern := range root.Get("packages").Strings() {
		paths = appendSpecifier(paths, pattern)
	}
	for name, specifier := range root.Get("overrides").Entries {
		if name != "hushrun" {
			paths = appendSpecifier(paths, specifier.String())
		}
	}
	return paths
}

func appendSpecifier(paths []string, specifier string) []string {
	if strings.HasSuffix(specifier, ".tgz") || strings.HasSuffix(specifier, ".tar.gz") {
		return paths
	}
	switch protocol, rest, _ := strings.Cut(specifier, ":"); {
	case protocol == "file":
		return append(paths, fileURLPath(rest))
	case protocol == "link", protocol == "portal", protocol == "workspace" && isPath(rest):
		return append(paths, rest)
	case isPath(specifier):
		return append(paths, specifier)
	}
	return paths
}

// isPath tells a path that may leave the repository from a name or a version.
func isPath(word string) bool {
	return strings.HasPrefix(word, ".") || strings.HasPrefix(word, "~/") || filepath.IsAbs(word)
}

// fileURLPath reads what follows "file:", which package managers let be relative.
func fileURLPath(rest string) string {
	rest, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//"), "#")
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	if drive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return rest
}

// cargoPaths reads a Cargo.toml or Cargo's config.toml.
func cargoPaths(text string) (paths []string) {
	tomlValues(text, func(keys []string, value string) {
		if last := keys[len(keys)-1]; shell.Listed("path paths members workspace", last) && !slices.Contains(keys, "metadata") {
			paths = append(paths, value)
		}
	})
	return paths
}

// pythonPaths reads the TOML of uv, Poetry, PDM, Hatch, Pipenv, pixi and tox.
func pythonPaths(text string) (paths []string) {
	tomlValues(text, func(keys []string, value string) {
		isList := func(key string) bool {
			return strings.Contains(key, "dependenc") || shell.Listed("deps requires", key)
		}
		if shell.Listed("path file members pythonpath mypy_path extraPaths", keys[len(keys)-1]) {
			paths = append(paths, requirementPath(value))
		} else if slices.ContainsFunc(keys, isList) {
			paths = append(paths, requirementPaths(value)...)
		}
	})
	return paths
}

// requirementPaths reads lines in pip's format, also as tox.ini, setup.cfg and conda's files hold them.
func requirementPaths(text string) (paths []string) {
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
		line, _, _ = strings.Cut(line, ";")
		if key, value, _ := strings.Cut(line, "="); shell.Listed("deps install_requires", strings.TrimSpace(key)) {
			line = value
		}
		if line = strings.TrimPrefix(strings.TrimSpace(line), "- "); strings.HasPrefix(line, "#") {
			continue
		}
		given := false
		for _, option := range [...]string{"--editable", "--requirement", "-e", "-r"} {
			if line, given = strings.CutPrefix(line, option); given {
				break
			}
		}
		if _, location, ok := strings.Cut(line, "@"); ok && !strings.ContainsAny(line[:len(line)-len(location)], "/\\") {
			line = location
		}
		if file := requirementPath(strings.Trim(line, ` ="'`)); given || isPath(file) {
			paths = append(paths, file)
		}
	}
	return paths
}

// requirementPath drops extras, and reads each tool's word for the project's directory.
func requirementPath(location string) string {
	location = strings.NewReplacer("file:///${PROJECT_ROOT}", "file:.", "{root:uri}", "file:.", "{root}", ".", "{toxinidir}", ".", "{tox_root}", ".").Replace(location)
	if rest, ok := strings.CutPrefix(location, "file:"); ok {
		location = fileURLPath(rest)
	}
	location, _, _ = strings.Cut(location, "[")
	return location
}

// tomlValues visits each string and boolean with the keys that lead to it, as far as the text can be read.
func tomlValues(text string, visit func(keys []string, value string)) {
	var walk func(keys []string, n *unstable.Node)
	walk = func(keys []string, n *unstable.Node) {
		switch n.Kind {
		case unstable.String, unstable.Bool:
			visit(keys, string(n.Data))
		case unstable.KeyValue:
			walk(appendKeys(keys, n), n.Value())
		default:
			for children := n.Children(); children.Next(); {
				walk(keys, children.Node())
			}
		}
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			walk(table, n)
		} else {
			table = appendKeys(nil, n)
		}
	}
}

func appendKeys(keys []string, n *unstable.Node) []string {
	for parts := n.Key(); parts.Next(); {
		keys = append(keys, string(parts.Node().Data))
	}
	return keys
}
