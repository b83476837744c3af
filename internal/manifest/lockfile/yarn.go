package lockfile

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
)

// yarnEntry is an entry of yarn.lock, before its dependencies are looked up.
type yarnEntry struct {
	locked
	wanted    []string // the range of each of deps
	workspace string   // its directory, if it is one
}

func (e *yarnEntry) need(d dependency, wanted string) {
	e.deps, e.wanted = append(e.deps, d), append(e.wanted, wanted)
}

// readYarn reads the yarn.lock of Yarn 1 and of later versions.
func readYarn(project, text string) *lockfile {
	// Plug'n'Play doesn't use a node_modules that was left.
	if exists(filepath.Join(project, ".pnp.cjs")) || exists(filepath.Join(project, ".pnp.js")) {
		return &lockfile{}
	}
	lock := &lockfile{rehoists: strings.Contains(text, "__metadata:")}
	entries, byRange := readYarnEntries(lock, text)
	manifest := gjson.Parse(readManifest(project))
	if !lock.rehoists {
		entries = append(entries, readWorkspaces(lock, project, manifest)...)
	}
	// "resolutions" replaces ranges by rules that the lockfile doesn't record.
	overridden := map[string]bool{}
	for pattern := range manifest.Get("resolutions").ForEach {
		var last string
		for rest := pattern.Str; rest != ""; {
			last, rest = cutPackage(rest)
		}
		name, _ := splitName(last)
		overridden[name] = true
	}
	for _, entry := range entries {
		for i, wanted := range entry.wanted {
			d := &entry.deps[i]
			d.to = byRange[d.name+"@"+wanted]
			if d.to == nil {
				d.to = byRange[d.name+"@npm:"+wanted]
			}
			d.loose = d.loose || overridden[d.name]
		}
		if entry.workspace != "" {
			lock.importers = append(lock.importers, importer{entry.workspace, entry.deps})
		}
	}
	return lock
}

func readYarnEntries(lock *lockfile, text string) (entries []*yarnEntry, byRange map[string]*locked) {
	byRange = map[string]*locked{}
	var entry *yarnEntry
	for keys, value := range outline(text) {
		switch {
		case len(keys) == 1:
			entry = &yarnEntry{}
			entries = append(entries, entry)
			for descriptor := range strings.SplitSeq(keys[0], ", ") {
				descriptor = unquote(descriptor)
				name, _ := splitName(descriptor)
				byRange[descriptor] = &entry.locked
				lock.add(name, &entry.locked)
			}
		case len(keys) == 2 && keys[1] == "version":
			// Workspaces and links get a made-up version.
			if value != "0.0.0-use.local" && value != "0.0.0" && !strings.Contains(keys[0], "@link:") {
				entry.version = cleanVersion(value)
			}
		case len(keys) == 2 && keys[1] == "resolution":
			_, source := splitName(value)
			if dir, ok := strings.CutPrefix(source, "workspace:"); ok {
				entry.workspace = dir
			}
		case len(keys) == 3 && isDependencies(keys[1]):
			entry.need(dependency{name: keys[2], loose: keys[1] == "optionalDependencies"}, value)
		case len(keys) == 3 && keys[1] == "peerDependencies" && entry.workspace == "",
			len(keys) == 4 && keys[1] == "dependenciesMeta" && keys[3] == "optional":
			if i := slices.IndexFunc(entry.deps, func(d dependency) bool { return d.name == keys[2] }); i >= 0 {
				entry.deps[i].loose = true
			}
		}
	}
	return entries, byRange
}

// readWorkspaces makes the entries that Yarn 1 leaves out of its lockfile.
func readWorkspaces(lock *lockfile, project string, root gjson.Result) (entries []*yarnEntry) {
	dirs := []string{"."}
	patterns := root.Get("workspaces")
	if patterns.IsObject() {
		patterns = patterns.Get("packages")
	}
	for _, pattern := range patterns.Array() {
		matches, _ := doublestar.Glob(sourceFS{os.DirFS(project)}, path.Join(pattern.Str, "package.json"), doublestar.WithNoFollow())
		for _, match := range matches {
			dirs = append(dirs, path.Dir(match))
		}
	}
	for _, dir := range dirs {
		entry := &yarnEntry{workspace: dir}
		manifest := gjson.Parse(readManifest(filepath.Join(project, dir)))
		for field, value := range manifest.ForEach {
			if field.Str != "peerDependencies" {
				declared(field.Str, value, entry.need)
			}
		}
		lock.add(manifest.Get("name").Str, &entry.locked)
		entries = append(entries, entry)
	}
	return entries
}

// sourceFS keeps a glob such as packages/** out of node_modules.
type sourceFS struct{ fs.FS }

func (s sourceFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(s.FS, name) }

func (s sourceFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == modules }), err
}
