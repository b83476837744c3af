package lockfile

// The ways in which an install can hold what a fresh one wouldn't, though every version is the lockfile's.

import (
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// findUnlocked adds the packages that the project's code can load, though it doesn't ask for them.
func (s *scan) findUnlocked(importer string) {
	listing := s.listing(importer)
	asked := dependencies(gjson.Parse(readManifest(importer)))
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		// A manager that links packages into place links only those that were asked for.
		isAsked := slices.ContainsFunc(asked, func(d dependency) bool { return d.name == name })
		strayLink := listing[name] && !isAsked && !s.isHoisted(name)
		if name == ownPackage || s.names != nil && s.names(name) && !strayLink {
			continue
		}
		dir := s.resolve(importer, name)
		if dir == "" || s.isWorkspace(dir) || isForOnePlatform(gjson.Parse(readManifest(dir))) {
			continue
		}
		s.visit(dir, name)
		if s.names != nil {
			s.Unlocked = append(s.Unlocked, name)
		}
	}
}

// isHoisted reports whether pnpm has put a package where every import finds it. Its record is JSON or YAML.
func (s *scan) isHoisted(name string) bool {
	if s.hoisted == nil {
		s.hoisted = map[string]bool{}
		record := strings.NewReplacer(`"`, "", "'", "", ",", "").Replace(readFile(filepath.Join(s.project, modules, ".modules.yaml")))
		for line := range strings.Lines(record) {
			if name, isPublic := strings.CutSuffix(strings.TrimSpace(line), ": public"); isPublic {
				s.hoisted[name] = true
			}
		}
	}
	return s.hoisted[name]
}

// findStaleOrigins finds the commits and patches that the last install used, and that the lockfile no longer names.
func (s *scan) findStaleOrigins() {
	if s.names == nil {
		return
	}
	origin := regexp.MustCompile(`(?:#|commit=|commit: |tar\.gz/|patch_hash=)([0-9a-z]{24,})`)
	locked := map[string]bool{}
	for _, match := range origin.FindAllStringSubmatch(s.lockfiles, -1) {
		locked[match[1]] = true
	}
	for _, kind := range inUse(s.project) {
		for _, marker := range kind.markers {
			for _, match := range origin.FindAllStringSubmatch(readFile(filepath.Join(s.project, modules, marker)), -1) {
				if !locked[match[1]] {
					s.Unlocked = append(s.Unlocked, "the package with the hash "+match[1][:12])
				}
			}
		}
	}
}

// findStalePlugAndPlay finds the packages that Yarn's map of an install names, and that the lockfile doesn't.
func (s *scan) findStalePlugAndPlay() {
	for _, name := range []string{".pnp.cjs", ".pnp.data.json"} {
		file := filepath.Join(s.project, name)
		s.note(file)
		text := readFile(file)
		if text == "" || s.lockfiles == "" {
			continue
		}
		locked := map[string]bool{}
		for line := range strings.Lines(s.lockfiles) {
			if resolution, found := strings.CutPrefix(strings.TrimSpace(line), "resolution: "); found {
				id, _, _ := strings.Cut(strings.Trim(resolution, `"`), "::") // options follow
				locked[id] = true
			}
		}
		reference := regexp.MustCompile(`\["([^"]+)", "(?:virtual:\w+#)?npm:(\d[\w.+-]*)"\]`)
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			if !locked[match[1]+"@npm:"+match[2]] {
				s.Unlocked = append(s.Unlocked, match[1]+" "+match[2])
			}
		}
	}
}

// isStaleCopy reports whether a package was copied from a folder, as for file:../lib, which has changed since.
func (s *scan) isStaleCopy(copied, importer, wanted string) (stale bool) {
	folder, isFolder := strings.CutPrefix(wanted, "file:")
	source := filepath.Join(importer, folder)
	if !isFolder && !strings.HasPrefix(wanted, ".") || s.isWorkspace(copied) || !exists(filepath.Join(source, "package.json")) {
		return false
	}
	_ = filepath.WalkDir(copied, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == modules {
			return fs.SkipDir
		}
		if !entry.IsDir() && isScript(entry.Name()) {
			original := filepath.Join(source, strings.TrimPrefix(file, copied))
			s.Read = append(s.Read, file, original)
			stale = stale || readFile(file) != readFile(original)
		}
		return nil
	})
	return stale
}

// isScript reports whether a package's file is one that other code loads.
func isScript(name string) bool {
	return name != "package.json" && (tool.JavaScript.IsSource(name) || filepath.Ext(name) == ".json")
}

// FromAbove returns those of the imported packages that the lockfile doesn't name, and
// that Node.js finds all the same: in a folder above the repository, or in one of NODE_PATH's.
func FromAbove(root, dir string, nodePath, imported []string) (found []string) {
	folders := slices.Clone(nodePath)
	for _, above := range probe.Upwards("", filepath.Dir(root)) {
		folders = append(folders, filepath.Join(above, modules))
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) || !exists(folder) })
	for _, name := range imported {
		holdsIt := func(folder string) bool { return exists(filepath.Join(folder, name, "package.json")) }
		if slices.ContainsFunc(folders, holdsIt) && !slices.Contains(tool.NodeModules, name) {
			found = append(found, name)
		}
	}
	if len(found) == 0 {
		return nil
	}
	s := &scan{root: root}
	s.project, _ = projectOf(root, dir)
	s.readLockfiles(dir)
	return slices.DeleteFunc(found, func(name string) bool { return s.names == nil || s.names(name) })
}
