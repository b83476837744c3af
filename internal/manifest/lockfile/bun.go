package lockfile

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// readBun reads bun.lock, which is JSON with trailing commas. A key such as
// "debug/ms" lists the packages that lead to one, and may start at a workspace.
func readBun(_, text string) *lockfile {
	lock := &lockfile{rehoists: true}
	placed := layout{}
	workspaces := map[string]string{}
	for dir, manifest := range gjson.Get(text, "workspaces").ForEach {
		lock.importers = append(lock.importers, importer{path.Clean(dir.Str), dependencies(manifest)})
		if dir.Str != "" {
			workspaces[manifest.Get("name").Str] = dir.Str
		}
	}
	for key, entry := range gjson.Get(text, "packages").ForEach {
		var dir, name string
		for rest := key.Str; rest != ""; {
			name, rest = cutPackage(rest)
			if workspace, ok := workspaces[name]; ok && dir == "" && rest != "" {
				dir = workspace
			} else {
				dir = path.Join(dir, modules, name)
			}
		}
		_, version := splitName(entry.Get("0").Str)
		placed[dir] = &locked{version: cleanVersion(version), deps: dependencies(entry.Get("2"))}
		lock.add(name, placed[dir])
	}
	return placed.link(lock)
}

// cutPackage takes the first package name, scoped or not, off a path of them.
func cutPackage(key string) (name, rest string) {
	name, rest, _ = strings.Cut(key, "/")
	if strings.HasPrefix(name, "@") {
		bare, after, _ := strings.Cut(rest, "/")
		return name + "/" + bare, after
	}
	return name, rest
}
