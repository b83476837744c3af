package lockfile

import (
	"path/filepath"
	"strings"
)

// readPNPM reads pnpm-lock.yaml, versions 6 and 9.
func readPNPM(project, text string) *lockfile {
	text = lastDocument(text)
	// pnpm keeps a copy of what it installed. While the two agree, the many links
	// of its store needn't be followed, and the direct dependencies are enough.
	if text == lastDocument(readFile(filepath.Join(project, modules, ".pnpm", "lock.yaml"))) {
		text, _, _ = strings.Cut(text, "\npackages:")
	}
	r := pnpmReader{lock: &lockfile{}, packages: map[string]*locked{}}
	for keys, value := range outline(text) {
		switch section := keys[0]; {
		case section == "importers" && len(keys) > 1:
			r.importerLine(keys[1], keys[2:], value)
		case isDependencies(section): // Version 6 without workspaces.
			r.importerLine(".", keys, value)
		case (section == "snapshots" || section == "packages") && len(keys) == 4 && isDependencies(keys[2]):
			id := strings.TrimPrefix(keys[1], "/")
			name := keys[3]
			p := r.lookUp(id)
			peer := strings.Contains(id, "("+name+"@")
			p.deps = append(p.deps, r.dependency(name, value, peer || keys[2] == "optionalDependencies"))
		}
	}
	return r.lock
}

// lastDocument drops the document in which newer pnpm locks its own version.
func lastDocument(text string) string {
	if i := strings.LastIndex(text, "\nlockfileVersion:"); i >= 0 {
		return text[i+1:]
	}
	return text
}

func isDependencies(key string) bool {
	return key == "dependencies" || key == "devDependencies" || key == "optionalDependencies"
}

type pnpmReader struct {
	lock *lockfile
	// packages is keyed by ids such as react-dom@18.2.0(react@18.2.0).
	packages map[string]*locked
}

func (r pnpmReader) importerLine(dir string, keys []string, value string) {
	if n := len(r.lock.importers); n == 0 || r.lock.importers[n-1].dir != dir {
		r.lock.importers = append(r.lock.importers, importer{dir: dir})
	}
	if len(keys) == 3 && isDependencies(keys[0]) && keys[2] == "version" {
		last := &r.lock.importers[len(r.lock.importers)-1]
		last.deps = append(last.deps, r.dependency(keys[1], value, keys[0] == "optionalDependencies"))
	}
}

// dependency reads a reference: a version, or for an alias a whole id.
func (r pnpmReader) dependency(name, reference string, loose bool) dependency {
	id := name + "@" + reference
	if bare, _, _ := strings.Cut(reference, "("); strings.Contains(bare, "@") && !strings.Contains(bare, ":") {
		id = strings.TrimPrefix(reference, "/")
	}
	to := r.lookUp(id)
	r.lock.add(name, to)
	return dependency{name: name, to: to, loose: loose}
}

func (r pnpmReader) lookUp(id string) *locked {
	if r.packages[id] == nil {
		bare, _, _ := strings.Cut(id, "(")
		_, version := splitName(bare)
		r.packages[id] = &locked{version: cleanVersion(version)}
	}
	return r.packages[id]
}
