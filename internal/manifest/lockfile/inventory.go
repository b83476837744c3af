package lockfile

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// ownPackage is hushrun's, which changes no verdict. One manager links it from the repository, and another copies it.
const ownPackage = "hushrun"

// Inventory is what is installed for one folder of a JavaScript project.
type Inventory struct {
	// Packages are the names and versions, as "name@version", sorted. Those that belong
	// to one platform are left out, with whatever only they need, so that systems agree.
	Packages []string
	// Unlocked are the installed packages that an install from the repository's files wouldn't give.
	Unlocked []string
	// Locked says that there is a lockfile, and that all which the project asks for is installed.
	Locked bool
	// Unpatched are the patches that the packages lack, from the repository's root.
	Unpatched []string
	// Patched are the files that the project's patches change, from there too.
	Patched []string
	// Generated is the text of the files that show what generators last wrote into the packages.
	Generated []string
	// Read are the files and folders that all this came from, present or not.
	Read []string
}

// HasLockfile reports whether a folder is a project with an install of its own.
func HasLockfile(dir string) bool { return len(inUse(dir)) > 0 }

// IsLockfile reports whether a file's name is that of a JavaScript lockfile.
func IsLockfile(name string) bool {
	mayBeOne := strings.Contains(name, "lock") || strings.Contains(name, "shrinkwrap") // it is asked of every file
	return mayBeOne && slices.ContainsFunc(kinds(), func(kind lockfileKind) bool { return kind.file == name })
}

// TakeInventory lists what Node.js can load for the manifests in dir, above it and in the workspaces below it. Both paths are absolute.
func TakeInventory(root, dir string) Inventory {
	s := &scan{root: root, listings: map[string]map[string]bool{}, seen: map[string]bool{}, copies: map[string][]string{}}
	var levels []string
	s.project, levels = projectOf(root, dir)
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
	s.findStaleOrigins()
	s.findStalePlugAndPlay()
	s.checkPatches()
	s.Locked = s.Locked && len(s.Unlocked) == 0
	for _, list := range []*[]string{&s.Packages, &s.Unlocked, &s.Unpatched, &s.Patched, &s.Read} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s.Inventory
}

// projectOf returns the nearest folder with a lockfile, and the folders from dir up to there.
// Without one, the project is dir itself, and the folders go up to root.
func projectOf(root, dir string) (project string, levels []string) {
	levels = probe.Upwards(root, dir)
	if at := slices.IndexFunc(levels, HasLockfile); at >= 0 {
		return levels[at], levels[:at+1]
	}
	return dir, levels
}

// scan is an inventory that is being taken.
type scan struct {
	Inventory
	root, project string
	// names reports whether the lockfile names a package. It is nil without one.
	names     func(name string) bool
	lockfiles string
	// listings holds the entries of each node_modules, and whether each is a link.
	listings map[string]map[string]bool
	seen     map[string]bool
	// hoisted is nil until isHoisted has read it.
	hoisted map[string]bool
	// copies holds the folders of each package, under "name@version".
	copies map[string][]string
}

func (s *scan) note(path string) { s.Read = append(s.Read, path) }

// readLockfiles learns which names are locked, and returns the workspaces below dir.
func (s *scan) readLockfiles(dir string) (workspaces []string) {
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
func (s *scan) visit(dir, name string) {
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
		declared(field.Str, value, func(d dependency, wanted string) {
			found := s.resolve(dir, d.name)
			switch {
			case d.name == ownPackage:
			case found != "":
				s.visit(found, d.name)
				if own && s.isStaleCopy(found, dir, wanted) {
					s.Unlocked = append(s.Unlocked, "an old copy of "+d.name)
				}
			case own && !d.loose:
				s.Locked = false
			}
		})
	}
}

// addGenerated looks beside a package for what it generates: .prisma/client for @prisma/client.
func (s *scan) addGenerated(dir, name string) {
	for _, file := range tool.GeneratedInPackages {
		if "@"+path.Dir(file)[1:] == name {
			file = filepath.Join(dir, "..", "..", file)
			s.note(file)
			s.Generated = append(s.Generated, withoutSpace(readFile(file)))
		}
	}
}

func (s *scan) isWorkspace(dir string) bool {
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
func (s *scan) resolve(from, name string) string {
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
func (s *scan) listing(dir string) map[string]bool {
	if entries, listed := s.listings[dir]; listed || filepath.Base(dir) == modules {
		return entries
	}
	entries := maps.Collect(PackagesIn(filepath.Join(dir, modules), func(folder string) {
		// Inside a package, only an install changes these folders, and that shows in its marker or in a package.json.
		if !strings.Contains(dir, separator+modules+separator) {
			s.note(folder)
		}
	}))
	s.listings[dir] = entries
	return entries
}
