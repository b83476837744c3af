package lockfile

import (
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// UpToDate reports whether a project's lockfile was written for its manifests as they are now, so
// that a frozen install accepts it. packages are the folders of its manifests, from the project.
// It is false wherever that can't be seen.
func UpToDate(project string, packages []string) bool {
	used := inUse(project)
	if len(used) != 1 {
		return false
	}
	text := readFile(filepath.Join(project, used[0].file))
	var recorded map[string]ranges
	switch used[0].manager {
	case "npm":
		recorded = recordedInJSON(gjson.Get(text, "packages"))
	case "bun":
		recorded = recordedInJSON(gjson.Get(text, "workspaces"))
	case "yarn":
		recorded = recordedByYarn(project, text)
	case "pnpm":
		recorded = recordedByPNPM(project, lastDocument(text))
	}
	for _, dir := range packages {
		if recorded == nil || !maps.Equal(rangesOf(gjson.Parse(readManifest(filepath.Join(project, dir)))), recorded[dir]) {
			return false
		}
	}
	return true
}

// ranges holds the version range that is asked for under each name.
type ranges map[string]string

// rangesOf reads a package.json, or an entry like one. Managers differ on whether they record peers, so those are left out.
func rangesOf(manifest gjson.Result) ranges {
	found := ranges{}
	for field, value := range manifest.ForEach {
		if isDependencies(field.Str) {
			declared(field.Str, value, func(d dependency, wanted string) { found.add(d.name, wanted) })
		}
	}
	return found
}

func (r ranges) add(name, wanted string) { r[name] = strings.TrimPrefix(wanted, "npm:") }

// recordedInJSON reads npm's and Bun's copies of the manifests, by folder.
func recordedInJSON(entries gjson.Result) map[string]ranges {
	recorded := map[string]ranges{}
	for dir, entry := range entries.ForEach {
		if !strings.Contains(dir.Str, modules+"/") {
			recorded[path.Clean(dir.Str)] = rangesOf(entry)
		}
	}
	return recorded
}

// recordedByYarn reads each workspace's entry. Yarn 1 writes none, so there a range counts if any entry is for it.
func recordedByYarn(project, text string) map[string]ranges {
	entries, byRange := readYarnEntries(&lockfile{}, text)
	isYarn1 := !strings.Contains(text, "__metadata:")
	workspaces := &lockfile{}
	if isYarn1 {
		entries = readWorkspaces(workspaces, project, gjson.Parse(readManifest(project)))
	}
	recorded := map[string]ranges{}
	for _, entry := range entries {
		own := ranges{}
		for i, d := range entry.deps {
			if !isYarn1 || byRange[d.name+"@"+entry.wanted[i]] != nil || workspaces.byName[d.name] != nil {
				own.add(d.name, entry.wanted[i])
			}
		}
		recorded[entry.workspace] = own
	}
	return recorded
}

// recordedByPNPM reads the specifiers. It returns nil if the overrides or a catalog have changed.
func recordedByPNPM(project, text string) map[string]ranges {
	overrides, catalogs := pnpmSettings(project)
	lockedOverrides := ranges{}
	recorded := map[string]ranges{}
	for keys, value := range outline(text) {
		if isDependencies(keys[0]) { // version 6 without workspaces
			keys = append([]string{"importers", "."}, keys...)
		}
		isSpecifier := keys[len(keys)-1] == "specifier"
		switch {
		case keys[0] == "overrides" && len(keys) == 2:
			lockedOverrides[keys[1]] = value
		case keys[0] == "catalogs" && len(keys) == 4 && isSpecifier && catalogs[keys[1]+" "+keys[2]] != value:
			return nil
		case keys[0] == "importers" && len(keys) == 5 && isSpecifier:
			if recorded[keys[1]] == nil {
				recorded[keys[1]] = ranges{}
			}
			recorded[keys[1]].add(keys[3], value)
		}
	}
	if !maps.Equal(overrides, lockedOverrides) {
		return nil
	}
	return recorded
}

// pnpmSettings returns a project's overrides, and its catalogs' entries under "CATALOG NAME".
func pnpmSettings(project string) (overrides, catalogs ranges) {
	overrides = ranges{}
	catalogs = ranges{}
	for _, field := range gjson.GetMany(readManifest(project), "resolutions", "pnpm.overrides") {
		for name, wanted := range field.ForEach {
			overrides[name.Str] = wanted.Str
		}
	}
	for keys, value := range outline(readFile(filepath.Join(project, "pnpm-workspace.yaml"))) {
		switch {
		case keys[0] == "overrides" && len(keys) == 2:
			overrides[keys[1]] = value
		case keys[0] == "catalog" && len(keys) == 2:
			catalogs["default "+keys[1]] = value
		case keys[0] == "catalogs" && len(keys) == 3:
			catalogs[keys[1]+" "+keys[2]] = value
		}
	}
	return overrides, catalogs
}
