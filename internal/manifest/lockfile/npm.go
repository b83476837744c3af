package lockfile

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// maxNesting bounds the recursion into a lockfile of version 1.
const maxNesting = 32

// readNPM reads package-lock.json and npm-shrinkwrap.json, versions 1 to 3.
func readNPM(project, text string) *lockfile {
	lock := &lockfile{}
	placed := layout{}
	packages := gjson.Get(text, "packages")
	if !packages.Exists() {
		lock.importers = []importer{{".", dependencies(gjson.Parse(readManifest(project)))}}
		readNested(lock, placed, "", gjson.Get(text, "dependencies"), 0)
		return placed.link(lock)
	}
	for dir, entry := range packages.ForEach {
		p := &locked{} // A link has no version.
		for field, value := range entry.ForEach {
			if field.Str == "version" {
				p.version = cleanVersion(value.Str)
			}
			declared(field.Str, value, func(d dependency, _ string) { p.deps = append(p.deps, d) })
		}
		if i := strings.LastIndex(dir.Str, modules+"/"); i >= 0 {
			placed[dir.Str] = p
			lock.add(dir.Str[i+len(modules)+1:], p)
		} else if !entry.Get("extraneous").Bool() {
			lock.importers = append(lock.importers, importer{path.Clean(dir.Str), p.deps})
		}
	}
	return placed.link(lock)
}

// readNested reads version 1, which nests as node_modules does.
func readNested(lock *lockfile, placed layout, parent string, entries gjson.Result, depth int) {
	if depth > maxNesting {
		return
	}
	for name, entry := range entries.ForEach {
		version := entry.Get("version").Str
		if alias, ok := strings.CutPrefix(version, "npm:"); ok {
			_, version = splitName(alias)
		}
		p := &locked{version: cleanVersion(version)}
		for required := range entry.Get("requires").ForEach {
			p.deps = append(p.deps, dependency{name: required.Str})
		}
		dir := path.Join(parent, modules, name.Str)
		placed[dir] = p
		lock.add(name.Str, p)
		readNested(lock, placed, dir, entry.Get("dependencies"), depth+1)
	}
}

// npmIsMistaken reports whether npm's own record has another version than the
// disk, as after --package-lock-only. npm install then finds nothing to do.
func npmIsMistaken(project string, m mismatch) bool {
	dir, _ := filepath.Rel(project, m.dir)
	record := readFile(filepath.Join(project, modules, ".package-lock.json"))
	return gjson.Get(record, "packages."+gjson.Escape(filepath.ToSlash(dir))+".version").Str == m.locked
}
