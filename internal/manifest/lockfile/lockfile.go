package lockfile

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// lockfile is what every format is read into.
type lockfile struct {
	importers []importer
	// byName lists the packages that may be installed under each name.
	byName map[string][]*locked
	// rehoists is true where an install of only some packages may put other
	// versions in a directory than a full install does.
	rehoists bool
}

// importer is the project itself, or one of its workspaces.
type importer struct {
	dir  string // from the project, with slashes
	deps []dependency
}

// locked is a package at the version that the lockfile names.
type locked struct {
	// version is empty where none can be compared, as for a link to a workspace.
	version string
	deps    []dependency
}

type dependency struct {
	name string
	// to is nil where the lockfile doesn't say which of byName is meant.
	to *locked
	// loose is true where another version from the lockfile may rightly be found:
	// an optional dependency that was left out, a peer, or an override.
	loose bool
}

func (l *lockfile) add(name string, p *locked) {
	if l.byName == nil {
		l.byName = map[string][]*locked{}
	}
	l.byName[name] = append(l.byName[name], p)
}

// cleanVersion returns a version as registries record it, without "v" or build
// metadata. For anything else, such as a URL, it returns "".
func cleanVersion(text string) string {
	version, _, _ := strings.Cut(strings.TrimLeft(text, "=v "), "+")
	startsWithDigit := version != "" && version[0] >= '0' && version[0] <= '9'
	if !startsWithDigit || len(version) > 256 || strings.Count(version, ".") < 2 || strings.ContainsAny(version, "/:@") {
		return ""
	}
	return version
}

// splitName splits "@scope/name@rest" at the @ that ends the name.
func splitName(text string) (name, rest string) {
	for i := 1; i < len(text); i++ {
		if text[i] == '@' {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// declared calls visit for each dependency in one field of a package.json, or
// of an entry that is shaped like one. Other fields are passed over.
func declared(field string, value gjson.Result, visit func(d dependency, wanted string)) {
	loose := field == "optionalDependencies" || field == "peerDependencies"
	if loose || field == "dependencies" || field == "devDependencies" {
		for name, wanted := range value.ForEach {
			visit(dependency{name: name.Str, loose: loose}, wanted.Str)
		}
	}
}

// dependencies lists what a package.json, or an entry like one, depends on.
func dependencies(manifest gjson.Result) (deps []dependency) {
	for field, value := range manifest.ForEach {
		declared(field.Str, value, func(d dependency, _ string) { deps = append(deps, d) })
	}
	return deps
}

// layout is a lockfile that gives each package's directory, as npm's and Bun's
// do. The keys are paths from the project, such as node_modules/a/node_modules/b.
type layout map[string]*locked

// link finds each dependency as Node.js would from its dependent's directory.
func (placed layout) link(l *lockfile) *lockfile {
	resolve := func(from string, deps []dependency) {
		for i := range deps {
			if only := l.byName[deps[i].name]; len(only) == 1 {
				deps[i].to = only[0]
			}
			for dir := from; deps[i].to == nil; dir = path.Dir(dir) {
				if dir == path.Dir(dir) {
					deps[i].to = placed[modules+"/"+deps[i].name]
					break
				}
				deps[i].to = placed[dir+"/"+modules+"/"+deps[i].name]
			}
		}
	}
	for dir, p := range placed {
		resolve(dir, p.deps)
	}
	for _, importer := range l.importers {
		resolve(importer.dir, importer.deps)
	}
	return l
}
