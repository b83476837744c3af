package lockfile

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxLooks bounds the files and folders that Edited looks at, since each run waits for it.
	maxLooks = 5_000
	// With more than maxEdited newer files, the whole install was copied, and their times say nothing.
	maxEdited = 50
)

// Edited returns the scripts in dir's packages that were written after the last install, from root: by hand,
// by a generator, or by a patch that may have gone with its branch. Direct dependencies are looked at first.
func Edited(root, dir string) (files []string) {
	project, levels := projectOf(root, dir)
	installedAt := lastInstall(project)
	if installedAt.IsZero() {
		return nil
	}
	s := &scan{root: root, listings: map[string]map[string]bool{}, seen: map[string]bool{}}
	var direct, others []string
	for _, level := range levels {
		for _, d := range dependencies(gjson.Parse(readManifest(level))) {
			direct = append(direct, d.name)
		}
		others = slices.AppendSeq(others, maps.Keys(s.listing(level)))
	}
	slices.Sort(others)
	looks := 0
	visit := func(file string, entry fs.DirEntry, err error) error {
		switch {
		case looks > maxLooks, len(files) > maxEdited:
			return fs.SkipAll
		case err != nil, entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == modules):
			return fs.SkipDir
		case entry.IsDir():
			looks++
		case isScript(entry.Name()):
			looks++
			if info, err := entry.Info(); err == nil && info.ModTime().After(installedAt) {
				files = append(files, fromRoot(root, file))
			}
		}
		return nil
	}
	for _, name := range slices.Concat(direct, others) {
		folder := s.resolve(dir, name)
		if folder == "" || s.seen[folder] || name == ownPackage || s.isWorkspace(folder) || !filepath.IsLocal(fromRoot(root, folder)) {
			continue
		}
		s.seen[folder] = true
		_ = filepath.WalkDir(folder, visit) // visit returns no error
	}
	if len(files) > maxEdited {
		return nil
	}
	return files
}

// lastInstall returns when a package manager last finished its work on a project, or the zero time if none left a mark.
func lastInstall(project string) (latest time.Time) {
	for _, kind := range kinds() {
		for _, marker := range kind.markers {
			if info, err := os.Stat(filepath.Join(project, modules, marker)); err == nil && info.ModTime().After(latest) {
				latest = info.ModTime()
			}
		}
	}
	return latest
}
