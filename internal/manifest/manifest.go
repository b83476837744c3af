// Package manifest reads other tools' manifests: go.mod, Cargo.toml, pyproject.toml, package.json and their like.
package manifest

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/tool"
)

// Manifest is what one file declares.
type Manifest struct {
	// Names are those by which others ask for its project: as a module, a package or a command.
	Names []string
	// Paths are the local paths that it takes code from, as they are written.
	Paths []string
	// Crates gives the path of each crate that it depends on by one.
	Crates map[string]string
	// Members says that it lists the members of a JavaScript workspace.
	Members bool
	// Scripts are those of a package.json, and Dependencies is the text of what that depends on.
	Scripts      map[string]string
	Dependencies string
}

// Owner returns the runtime whose tools read a file as a manifest, or nil.
func Owner(file string) *tool.Runtime {
	_, owner := readerOf(file)
	return owner
}

// Read reads a manifest of the kind that its name shows. What its own tool couldn't read declares nothing.
func Read(file, text string) Manifest {
	read, _ := readerOf(file)
	if read == nil {
		return Manifest{}
	}
	return read(strings.TrimPrefix(text, "\ufeff"))
}

func readerOf(file string) (read func(text string) Manifest, owner *tool.Runtime) {
	switch name := path.Base(file); name {
	case "go.mod":
		return readGoMod, tool.Go
	case "go.work":
		return readGoWork, tool.Go
	case "package.json":
		return readPackage, tool.Node
	case "pnpm-workspace.yaml":
		return readPNPMWorkspace, tool.Node
	case "Cargo.toml":
		return readCargo, tool.Rust
	case "pyproject.toml", "Pipfile", "uv.toml", "pixi.toml", "tox.toml":
		return readPython, tool.Python
	case "setup.py":
		return readSetup, tool.Python
	case "tox.ini", "setup.cfg", "environment.yml", "environment.yaml":
		return readRequirements, tool.Python
	}
	if path.Ext(file) == ".txt" || path.Ext(file) == ".in" {
		return readRequirements, tool.Python
	}
	return nil, nil
}

func readGoMod(text string) Manifest {
	m := Manifest{Names: []string{modfile.ModulePath([]byte(text))}}
	if module, err := modfile.Parse("go.mod", []byte(text), nil); err == nil {
		m.Paths = replacements(module.Replace)
	}
	return m
}

func readGoWork(text string) (m Manifest) {
	work, err := modfile.ParseWork("go.work", []byte(text), nil)
	if err != nil {
		return m
	}
	for _, use := range work.Use {
		m.Paths = append(m.Paths, use.Path)
	}
	m.Paths = append(m.Paths, replacements(work.Replace)...)
	return m
}

func readPackage(text string) Manifest {
	m := Manifest{Scripts: map[string]string{}}
	for field, value := range gjson.Parse(text).ForEach {
		switch field.Str {
		case "name":
			m.Names = append(m.Names, value.Str)
		case "bin":
			m.Names = slices.AppendSeq(m.Names, maps.Keys(value.Map()))
		case "scripts":
			for name, script := range value.ForEach {
				m.Scripts[name.Str] = script.Str
			}
		case "dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions":
			m.Dependencies += strings.ReplaceAll(value.Raw, ",", "\n") + "\n"
			m.Paths = appendSpecifiers(m.Paths, value, 0)
		case "workspaces":
			m.Members = true
			m.Paths = appendSpecifiers(m.Paths, value, 0)
		case "pnpm":
			m.Paths = appendSpecifiers(m.Paths, value.Get("overrides"), 0)
		}
	}
	return m
}

// InstallScripts returns the scripts of a package.json that run when it is installed.
func (m Manifest) InstallScripts() []string {
	return []string{m.Scripts["preinstall"], m.Scripts["install"], m.Scripts["postinstall"], m.Scripts["prepare"]}
}

// WithoutScripts returns the text of a package.json without the scripts that run only when they are asked for.
func WithoutScripts(text string) string {
	scripts := gjson.Get(text, "scripts").Raw
	if scripts == "" {
		return text
	}
	return strings.Replace(text, scripts, "\n"+strings.Join(readPackage(text).InstallScripts(), "\n")+"\n", 1)
}

func readPNPMWorkspace(text string) Manifest {
	root, _ := document.YAML(&document.File{Text: text})
	m := Manifest{Members: root.Get("packages") != nil}
	for _, pattern := range root.Get("packages").Strings() {
		m.Paths = appendSpecifier(m.Paths, "", pattern)
	}
	for name, specifier := range root.Get("overrides").Entries {
		m.Paths = appendSpecifier(m.Paths, name, specifier.String())
	}
	return m
}

// readCargo also reads Cargo's config.toml.
func readCargo(text string) Manifest {
	m := Manifest{Crates: map[string]string{}}
	document.TOML(text, func(keys []string, value string) {
		last := keys[len(keys)-1]
		switch {
		case slices.Equal(keys, []string{"package", "name"}):
			m.Names = append(m.Names, value)
		case slices.Contains(keys, "metadata"):
		case last == "path" && len(keys) > 1:
			m.Crates[keys[len(keys)-2]] = value
			m.Paths = append(m.Paths, value)
		case last == "path", last == "paths", last == "members", last == "workspace":
			m.Paths = append(m.Paths, value)
		}
	})
	return m
}

// readPython reads the TOML of uv, Poetry, PDM, Hatch, Pipenv, pixi and tox.
func readPython(text string) (m Manifest) {
	listsPackages := func(key string) bool { return strings.Contains(key, "dependenc") || key == "deps" || key == "requires" }
	document.TOML(text, func(keys []string, value string) {
		switch last := keys[len(keys)-1]; {
		case slices.Equal(keys, []string{"project", "name"}), slices.Equal(keys, []string{"tool", "poetry", "name"}):
			m.Names = append(m.Names, value)
		case slices.Contains([]string{"path", "file", "members", "pythonpath", "mypy_path", "extraPaths"}, last):
			m.Paths = append(m.Paths, requirementPath(value))
		case slices.ContainsFunc(keys, listsPackages):
			m.Paths = append(m.Paths, readRequirements(value).Paths...)
		}
	})
	return m
}

// readSetup finds the name in a setup.py, which is a program.
func readSetup(text string) (m Manifest) {
	if name := regexp.MustCompile(`\bname\s*=\s*["']([\w.-]+)`).FindStringSubmatch(text); name != nil {
		m.Names = name[1:]
	}
	return m
}
