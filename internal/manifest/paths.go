package manifest

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"
)

func replacements(all []*modfile.Replace) (paths []string) {
	for _, r := range all {
		if r.New.Version == "" {
			paths = append(paths, r.New.Path)
		}
	}
	return paths
}

// maxOverrides bounds how deeply npm's overrides nest.
const maxOverrides = 16

// appendSpecifiers adds the local paths among the values of a package.json's field.
func appendSpecifiers(paths []string, field gjson.Result, depth int) []string {
	for name, item := range field.ForEach {
		if item.Type == gjson.JSON && depth < maxOverrides {
			paths = appendSpecifiers(paths, item, depth+1)
		} else {
			paths = appendSpecifier(paths, name.Str, item.Str)
		}
	}
	return paths
}

// appendSpecifier adds a dependency's local path. hushrun itself is no part of the code,
// and an archive is installed like any package, with its digest in the lockfile.
func appendSpecifier(paths []string, name, specifier string) []string {
	if name == "hushrun" || strings.HasSuffix(specifier, ".tgz") || strings.HasSuffix(specifier, ".tar.gz") {
		return paths
	}
	switch protocol, rest, _ := strings.Cut(specifier, ":"); {
	case protocol == "file":
		return append(paths, fileURLPath(rest))
	case protocol == "link", protocol == "portal", protocol == "workspace" && IsPath(rest):
		return append(paths, rest)
	case IsPath(specifier):
		return append(paths, specifier)
	}
	return paths
}

// IsPath tells a path that may leave the repository from a name or a version.
func IsPath(word string) bool {
	return strings.IndexAny(word, "./") == 0 || strings.HasPrefix(word, "~/") || filepath.IsAbs(word)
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

// readRequirements reads lines in pip's format, also as tox.ini, setup.cfg and conda's files hold them.
func readRequirements(text string) (m Manifest) {
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
		line, _, _ = strings.Cut(line, ";")
		if key, value, _ := strings.Cut(line, "="); slices.Contains([]string{"deps", "install_requires"}, strings.TrimSpace(key)) {
			line = value
		}
		line = strings.TrimPrefix(strings.TrimSpace(line), "- ")
		if strings.HasPrefix(line, "#") {
			continue
		}
		given := false
		for _, option := range [...]string{"--editable", "--requirement", "-e", "-r"} {
			line, given = strings.CutPrefix(line, option)
			if given {
				break
			}
		}
		if _, location, ok := strings.Cut(line, "@"); ok && !strings.ContainsAny(line[:len(line)-len(location)], "/\\") {
			line = location
		}
		if file := requirementPath(strings.Trim(line, ` ="'`)); given || IsPath(file) {
			m.Paths = append(m.Paths, file)
		}
	}
	return m
}

// requirementPath drops extras, and reads each tool's word for the project's directory.
func requirementPath(location string) string {
	location = strings.NewReplacer(
		"file:///${PROJECT_ROOT}", "file:.", "{root:uri}", "file:.", "{root}", ".", "{toxinidir}", ".", "{tox_root}", ".",
	).Replace(location)
	if rest, ok := strings.CutPrefix(location, "file:"); ok {
		location = fileURLPath(rest)
	}
	location, _, _ = strings.Cut(location, "[")
	return location
}
