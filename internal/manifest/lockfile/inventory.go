package lockfile

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/tool"
)

// Inventory is what is installed for one folder of a JavaScript project.
type Inventory struct {
	// Packages are the names and versions, as "name@version", sorted. Those that belong
	// to one platform are left out, with whatever only they need, so that systems agree.
	Packages []string
	// Unlocked are the installed packages that the lockfile doesn't name.
	Unlocked []string
	// Locked says that there is a lockfile, and that all which the project asks for is installed.
	Locked bool
	// Unpatched are the patches that the packages lack, from the repository's root.
	Unpatched []string
	// Generated is the text of the files that show what generators last wrote into the packages.
	Generated []string
	// Read are the files and folders that all this came from, present or not.
	Read []string
}

// HasLockfile reports whether a folder is a project with an install of its own.
func HasLockfile(dir string) bool { return len(inUse(dir)) > 0 }

// IsLockfile reports whether a file's name is that of a JavaScript lockfile.
func IsLockfile(name string) bool {
	return slices.ContainsFunc(kinds(), func(kind lockfileKind) bool { return kind.file == name })
}

// TakeInventory lists what Node.js can load for the manifests in dir, above it and in the workspaces below it. Both paths are absolute.
func TakeInventory(root, dir string) Inventory {
	s := &stock{root: root, listings: map[string]map[string]bool{}, seen: map[string]bool{}, copies: map[string][]string{}}
	levels := []string{dir}
	for levels[len(levels)-1] != root && len(levels[len(levels)-1]) > len(root) {
		levels = append(levels, filepath.Dir(levels[len(levels)-1]))
	}
	s.project = dir
	if at := slices.IndexFunc(levels, HasLockfile); at >= 0 {
		s.project = levels[at]
		levels = levels[:at+1]
	}
	for _, level := range levels {
		for _, kind := range kinds() {
			s.note(filepath.Join(level, kind.file))
		}
	}
	importers := slices.Concat(levels, s.readLockfiles(dir))
	s.Locked = s.names != nil
	for _, importer := range importers {
		s.visit(importer, "")
	}
	for _, importer := range importers {
		s.findUnlocked(importer)
	}
	s.checkPatches()
	for _, list := range []*[]string{&s.Packages, &s.Unlocked, &s.Unpatched, &s.Read} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s.Inventory
}

// stock is an inventory that is being taken.
type stock struct {
	Inventory
	root, project string
	// names reports whether the lockfile names a package. It is nil without one.
	names     func(name string) bool
	lockfiles string
	// listings holds the entries of each node_modules, and whether each is a link.
	listings map[string]map[string]bool
	seen     map[string]bool
	// copies holds the folders of each package, under "name@version".
	copies map[string][]string
}

func (s *stock) note(path string) { s.Read = append(s.Read, path) }

// readLockfiles learns which names are locked, and returns the workspaces below dir.
func (s *stock) readLockfiles(dir string) (workspaces []string) {
	locked := map[string]bool{}
	readable := false
	for _, kind := range inUse(s.project) {
		text := readFile(filepath.Join(s.project, kind.file))
		lock := kind.read(s.project, text)
		s.lockfiles += text
		readable = readable || len(lock.importers) > 0
		for name := range lock.byName {
			locked[name] = true
		}
		for _, importer := range lock.importers {
			workspaces = append(workspaces, importer.dir)
		}
		for _, marker := range kind.markers {
			s.note(filepath.Join(s.project, modules, marker))
		}
	}
	if readable {
		// pnpm's reader may stop after the direct dependencies.
		s.names = func(name string) bool {
			return locked[name] || slices.ContainsFunc([]string{" ", " '", " /"}, func(start string) bool {
				return strings.Contains(s.lockfiles, "\n "+start+name+"@")
			})
		}
	} else {
		for _, entry := range readWorkspaces(&lockfile{}, s.project, gjson.Parse(readManifest(s.project))) {
			workspaces = append(workspaces, entry.workspace)
		}
	}
	for i, workspace := range workspaces {
		workspaces[i] = filepath.Join(s.project, workspace)
	}
	return slices.DeleteFunc(workspaces, func(workspace string) bool { return !strings.HasPrefix(workspace, dir+separator) })
}

// visit adds a package and all that it needs. name is empty for the project's own folders.
func (s *stock) visit(dir, name string) {
	if s.seen[dir] || len(s.seen) > maxVisits {
		return
	}
	s.seen[dir] = true
	s.note(dir + separator + "package.json")
	manifest := gjson.Parse(readManifest(dir))
	own := name == "" || s.isWorkspace(dir)
	if !own && isForOnePlatform(manifest) {
		return
	}
	if !own {
		id := name + "@" + manifest.Get("version").Str
		s.Packages = append(s.Packages, id)
		s.copies[id] = append(s.copies[id], dir)
		s.addGenerated(dir, name)
	}
	for field, value := range manifest.ForEach {
		if field.Str == "devDependencies" && !own {
			continue
		}
		declared(field.Str, value, func(d dependency, _ string) {
			if found := s.resolve(dir, d.name); found != "" {
				s.visit(found, d.name)
			} else if own && !d.loose {
				s.Locked = false
			}
		})
	}
}

// addGenerated looks beside a package for what it generates: .prisma/client for @prisma/client.
func (s *stock) addGenerated(dir, name string) {
	for _, file := range tool.GeneratedInPackages {
		if "@"+path.Dir(file)[1:] == name {
			file = filepath.Join(dir, "..", "..", file)
			s.note(file)
			s.Generated = append(s.Generated, withoutSpace(readFile(file)))
		}
	}
}

func (s *stock) isWorkspace(dir string) bool {
	below, inside := strings.CutPrefix(dir+separator, s.root+separator)
	return inside && !slices.Contains(strings.Split(below, separator), modules)
}

func isForOnePlatform(manifest gjson.Result) bool {
	return slices.ContainsFunc([]string{"os", "cpu", "libc"}, func(field string) bool {
		allowed := manifest.Get(field).Array()
		// A package that lists every common system, or only rules one out, is for all.
		return len(allowed) > 0 && len(allowed) < 3 && !strings.HasPrefix(allowed[0].Str, "!") && allowed[0].Str != "any"
	})
}

// resolve returns the folder that Node.js would load for name, or "". Like Node.js, it goes on above the repository.
func (s *stock) resolve(from, name string) string {
	for dir := from; ; dir = filepath.Dir(dir) {
		if isLink, listed := s.listing(dir)[name]; listed {
			found := filepath.Join(dir, modules, name)
			if isLink {
				found, _ = filepath.EvalSymlinks(found)
			}
			if found != "" && (s.seen[found] || exists(found+separator+"package.json")) {
				return found
			}
			s.note(filepath.Join(dir, modules, name, "package.json"))
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// listing returns the packages in a folder's node_modules.
func (s *stock) listing(dir string) map[string]bool {
	if entries, listed := s.listings[dir]; listed || filepath.Base(dir) == modules {
		return entries
	}
	entries := map[string]bool{}
	s.listings[dir] = entries
	// Inside a package, only an install changes these folders, and that shows in its marker or in a package.json.
	noted := !strings.Contains(dir, separator+modules+separator)
	var list func(folder, scope string)
	list = func(folder, scope string) {
		if noted {
			s.note(folder)
		}
		found, _ := os.ReadDir(folder)
		for _, entry := range found {
			if name := entry.Name(); scope == "" && name[0] == '@' {
				list(folder+separator+name, name+"/")
			} else if name[0] != '.' {
				entries[scope+name] = !entry.IsDir()
			}
		}
	}
	list(filepath.Join(dir, modules), "")
	return entries
}

// findUnlocked adds the packages that the project's code can load, though no lockfile names them.
func (s *stock) findUnlocked(importer string) {
	for _, name := range slices.Sorted(maps.Keys(s.listing(importer))) {
		if s.names != nil && s.names(name) {
			continue
		}
		dir := s.resolve(importer, name)
		if dir == "" || s.isWorkspace(dir) || isForOnePlatform(gjson.Parse(readManifest(dir))) {
			continue
		}
		s.visit(dir, name)
		if s.names != nil {
			s.Unlocked = append(s.Unlocked, name)
			s.Locked = false
		}
	}
}

// checkPatches finds the project's patches that are missing from an installed package.
func (s *stock) checkPatches() {
	declarations := s.lockfiles + readManifest(s.project) + readFile(filepath.Join(s.project, "pnpm-workspace.yaml"))
	for _, folder := range []string{"patches", filepath.Join(".yarn", "patches")} {
		folder = filepath.Join(s.project, folder)
		s.note(folder)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			name, version, byName := patchTarget(entry.Name())
			if name == "" || !byName && !strings.Contains(declarations, entry.Name()) {
				continue
			}
			file := filepath.Join(folder, entry.Name())
			s.note(file)
			if slices.ContainsFunc(s.copiesOf(name, version, byName), func(dir string) bool { return !s.isPatched(dir, readFile(file)) }) {
				fromRoot, _ := filepath.Rel(s.root, file)
				s.Unpatched = append(s.Unpatched, filepath.ToSlash(cmp.Or(fromRoot, file)))
			}
		}
	}
}

// copiesOf returns the folders that a patch is for. patch-package takes the top one, whatever its version.
func (s *stock) copiesOf(name, version string, topOnly bool) (dirs []string) {
	if topOnly {
		return slices.DeleteFunc([]string{s.resolve(s.project, name)}, func(dir string) bool { return dir == "" })
	}
	for id, copies := range s.copies {
		if id == name+"@"+version || version == "" && strings.HasPrefix(id, name+"@") {
			dirs = append(dirs, copies...)
		}
	}
	return dirs
}
