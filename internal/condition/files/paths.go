package files

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/tool"
)

// The marks in the paths of conditions, which check.IgnoredFile explains.
const (
	namesIn  = "/*"
	anyDepth = "**/"
)

const (
	// maxSingle is how many files get a condition each, at about 70 bytes. Past it, they share those of their folders.
	maxSingle = 100
	// fewFiles are left single even then, since a folder also holds what the run never read.
	fewFiles = 3
)

// conditionPaths returns the paths that stand for a run's inputs, and for the files that it would read if they were there.
func (l *Learner) conditionPaths(needed inputs) inputs {
	paths := maps.Clone(needed)
	for file, how := range needed {
		folder := path.Dir(file)
		if how == required && l.seen[file].Read && l.seen[folder].Read && l.counts(folder) {
			paths[folder+namesIn] = required
		}
	}
	for name, use := range l.seen {
		if use.Written {
			delete(paths, path.Dir(name)+namesIn) // its names are the run's own doing
		}
	}
	if len(paths) > maxSingle {
		l.fold(paths)
	}
	for name := range paths {
		if coveredByFolder(paths, name) {
			delete(paths, name)
		}
	}
	l.addPatterns(paths, needed)
	return paths
}

// fold replaces the files of each ignored folder by the folder that holds them all, and other files by their extension.
func (l *Learner) fold(paths inputs) {
	type group struct {
		key  string
		need need
	}
	groups := map[group][]string{}
	for name, how := range paths {
		top, isIgnored := l.ignoredAbove(strings.TrimSuffix(name, "/"))
		switch {
		case !isIgnored:
		case top.Path != name:
			groups[group{top.Path, how}] = append(groups[group{top.Path, how}], name)
		case path.Ext(name) != "":
			key := group{anyDepth + "*" + path.Ext(name), how}
			groups[key] = append(groups[key], name)
		}
	}
	for g, names := range groups {
		if len(names) <= fewFiles && len(groups) <= maxSingle {
			continue
		}
		shared := g.key
		if !strings.HasPrefix(shared, anyDepth) {
			shared = folderOfAll(names) + "/"
		}
		for _, name := range names {
			if !isLog(name) {
				delete(paths, name)
			}
		}
		paths[shared] = max(paths[shared], g.need)
	}
}

func folderOfAll(names []string) string {
	folder := path.Dir(names[0])
	for _, name := range names {
		for !isWithin(name, folder) {
			folder = path.Dir(folder)
		}
	}
	return folder
}

func coveredByFolder(paths inputs, name string) bool {
	for folder := path.Dir(strings.TrimSuffix(name, "/")); folder != "." && !isLog(name); folder = path.Dir(folder) {
		if paths[folder+"/"] >= paths[name] {
			return true
		}
	}
	return false
}

// addPatterns adds the files that the check would find by itself, so that one which appears later is noticed.
//
// A pattern is left out if it matches a file that the run did without: the check doesn't look for that, it seems.
func (l *Learner) addPatterns(paths, needed inputs) {
	loose := l.run.looseFiles()
	add := func(folder, name string) (pattern string) {
		pattern = path.Join(folder, anyDepth+name)
		matches := matching(loose, pattern)
		allNeeded := !slices.ContainsFunc(matches, func(file string) bool { return needed[file] != required })
		saysMore := matches == nil || strings.Contains(name, "*") // than the matches' own conditions
		if allNeeded && saysMore && !l.mayBeCovered(name) {
			paths[pattern] = required
		}
		return pattern
	}
	for _, file := range loose { // a folder that was listed for one such file may get another
		if paths[file] == required && l.seen[path.Dir(file)].Read && path.Ext(file) != "" && !isDotenv(file) && !isLog(file) {
			add(path.Dir(file), "*"+path.Ext(file))
		}
	}
	if l.behaviour.runsSource {
		for _, name := range l.quickSearch().lookedFor {
			add(".", name)
		}
		for _, folder := range l.missingFolders() {
			paths[folder+namesIn] = required
		}
	}
	for _, name := range slices.Concat(l.behaviour.findsByItself(), l.behaviour.checks) {
		pattern := add(l.run.Dir, name)
		if !isDotenv(name) {
			continue
		}
		// The check's own folder and those above it are where dotenv files are looked for first.
		for folder := l.run.Dir; ; folder = path.Dir(folder) {
			file := path.Join(folder, name)
			inPattern := folder == l.run.Dir && paths[pattern] != 0
			if !inPattern && l.run.filesAt(file) == nil && !source.InGlobs(l.run.Covered, file) {
				paths[file] = required
			}
			if folder == "." {
				break
			}
		}
	}
}

// missingFolders returns those that tests name, that could be made and that aren't there. Of many, it keeps the shortest paths.
func (l *Learner) missingFolders() (folders []string) {
	const most = 20
	for folder := range l.quickSearch().lookedIn {
		_, err := os.Lstat(l.run.abs(folder))
		_, parentErr := os.Stat(l.run.abs(path.Dir(folder)))
		if err != nil && parentErr == nil && !l.leavesOut(folder, true) {
			folders = append(folders, folder)
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return folders[:min(len(folders), most)]
}

// mayBeCovered reports whether one of the check's inputs, outputs or harmless files may have a name that matches.
func (l *Learner) mayBeCovered(pattern string) bool {
	return slices.ContainsFunc(l.run.Covered, func(glob string) bool {
		name := path.Base(glob)
		matched, _ := path.Match(pattern, name)
		matches, _ := path.Match(name, pattern)
		return matched || matches && name != "**"
	})
}

// looseFiles returns the ignored files whose own folder isn't ignored.
func (d Disk) looseFiles() (files []string) {
	for _, found := range d.Tree.Ignored() {
		if found.Type != fs.ModeDir {
			files = append(files, found.Path)
		}
	}
	return files
}

// matching returns the files that a pattern of the form FOLDER/**/NAME matches.
func matching(files []string, pattern string) (matches []string) {
	folder, name, _ := strings.Cut(pattern, anyDepth)
	for _, file := range files {
		base := path.Base(file)
		if strings.HasPrefix(file, folder) && tool.MatchesAny([]string{name}, base) && !tool.IsBookkeeping(base) {
			matches = append(matches, file)
		}
	}
	return matches
}
