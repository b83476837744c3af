package files

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
)

// need says how a run depends on a file.
type need int

const (
	optional need = iota + 1 // the run only came across it, so whoever lacks it loses nothing
	required
)

func needOf(file check.IgnoredFile) need {
	if file.Optional {
		return optional
	}
	return required
}

// inputs maps files to how they are needed. A path that ends in a slash is a whole folder.
type inputs map[string]need

// inputs returns the ignored files that the run read and didn't make.
func (l *Learner) inputs(answeredFromCache bool) inputs {
	found := inputs{}
	for _, file := range l.readFiles() {
		found[file] = required
		if l.onlyCameAcross(file) {
			found[file] = optional
		}
	}
	switch {
	case !l.watched || answeredFromCache:
		l.infer(found, func(string) bool { return true })
	case l.behaviour.hidden != nil:
		l.infer(found, func(file string) bool { return slices.Contains(l.behaviour.hidden, tool.LanguageOf(file)) })
	}
	// A command may only test that a file is there, which no watch sees.
	for _, name := range l.run.Named {
		use := l.seen[name]
		switch {
		case !l.counts(name) || use.Written || l.writtenByRun(name):
		case use.Folder:
			found[name+namesIn] = required
		case !use.Read && slices.Equal(l.run.filesAt(name), []string{name}):
			found[name] = required
		}
	}
	for _, file := range slices.Concat(l.listedFolders(), l.conditionsOutsideScope()) {
		found[file] = required
	}
	return found
}

// listedFolders returns conditions on the names in the ignored folders that were listed and that the code names.
func (l *Learner) listedFolders() (conditions []string) {
	for folder, use := range l.seen {
		if use.Folder && use.Read && l.behaviour.runsSource && l.counts(folder) && slices.Contains(l.quickSearch().folders, folder) {
			conditions = append(conditions, folder+namesIn)
		}
	}
	return conditions
}

// readFiles returns the ignored files that the watch saw read, and that are still there.
func (l *Learner) readFiles() (files []string) {
	madeBefore := l.madeBefore()
	for name, use := range l.seen {
		if !isRead(use) {
			continue
		}
		file := sourceOfBytecode(name)
		if file != name && l.seen[file].Written || !l.counts(file) {
			continue
		}
		// What a tool reads and then writes again is its own, if it builds, or if the name or an earlier run says so.
		top, _ := l.ignoredAbove(file)
		if use.Written && file == name && (l.behaviour.builds || tool.IsScratch(file) || madeBefore[top.Path]) {
			continue
		}
		info, err := os.Stat(l.run.abs(file))
		if err == nil && info.Mode().IsRegular() {
			files = append(files, file)
		}
	}
	return files
}

// sourceOfBytecode returns a.py for __pycache__/a.cpython-312.pyc, which Python opens in its place. Any other file stands for itself.
func sourceOfBytecode(file string) string {
	if path.Base(path.Dir(file)) != tool.Bytecode {
		return file
	}
	module, _, _ := strings.Cut(path.Base(file), ".")
	return path.Join(file, "../..", module+".py")
}

// counts reports whether a file is an ignored one that can be a condition.
func (l *Learner) counts(file string) bool {
	_, isIgnored := l.ignoredAbove(file)
	return isIgnored && !l.leavesOut(file, false)
}

// ignoredAbove returns the entry of l.ignored that is the file or holds it.
func (l *Learner) ignoredAbove(file string) (source.Ignored, bool) {
	for name := file; name != "."; name = path.Dir(name) {
		at, found := slices.BinarySearchFunc(l.ignored, name, func(i source.Ignored, name string) int { return strings.Compare(i.Path, name) })
		if found {
			return l.ignored[at], true
		}
	}
	return source.Ignored{}, false
}

// infer adds the wanted files that the run could have read: those that tools
// find by themselves, those that the code leads to, and those that the words name.
func (l *Learner) infer(found inputs, wanted func(file string) bool) {
	add := func(file, condition string) {
		if found[condition] != required && wanted(file) && l.counts(file) && !l.writtenByRun(file) {
			found[condition] = required
		}
	}
	for _, file := range l.pickedUp() {
		add(file, file)
	}
	for _, name := range slices.Concat(l.search().files, l.search().folders, l.run.Named) {
		top, _ := l.ignoredAbove(name)
		for _, file := range l.run.filesAt(name) {
			switch {
			case isCode(file) && top.Path != file: // it may import the files around it
				add(file, top.Path+"/")
			case file != name:
				add(file, name+"/")
			default:
				add(file, file)
			}
		}
	}
}

// pickedUp returns the ignored files that the check's tools may find by themselves.
func (l *Learner) pickedUp() (files []string) {
	patterns := l.behaviour.findsByItself()
	for _, loose := range l.ignored {
		picksUp := tool.MatchesAny(patterns, path.Base(loose.Path)) ||
			l.behaviour.runsSource && isDotenv(loose.Path) ||
			strings.HasSuffix(loose.Path, ".d.ts") && slices.Contains(l.behaviour.languages, tool.JavaScript)
		if loose.Type != fs.ModeDir && picksUp && l.isNear(loose.Path) {
			files = append(files, loose.Path)
		}
	}
	return files
}

// isNear reports whether a file lies in the check's folder, below it or in one above it.
func (l *Learner) isNear(file string) bool {
	return isWithin(file, l.run.Dir) || isWithin(l.run.Dir, path.Dir(file))
}

func isWithin(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// writtenByRun reports whether a file has changed since the run began, or is gone.
func (l *Learner) writtenByRun(file string) bool {
	changed := memo.ChangedAt(l.run.abs(file))
	return changed.IsZero() || changed.After(l.started)
}

// Rewritten returns the ignored code and settings that changed after the run had
// read them. That may be somebody's edit, so the result belongs to neither version.
func (l *Learner) Rewritten() (files []string) {
	l.Stop()
	for name, use := range l.seen {
		if isRead(use) && use.Written && l.counts(name) && l.isOnlyForReading(name) {
			files = append(files, name)
		}
	}
	if !l.watched {
		for _, name := range slices.Concat(l.pickedUp(), l.search().files, l.run.Named) {
			mayBeMade := !isDotenv(name) && !l.behaviour.tests
			if !mayBeMade && l.counts(name) && l.isOnlyForReading(name) && l.writtenByRun(name) {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// isOnlyForReading reports whether a file is of a kind that the check isn't expected to write.
func (l *Learner) isOnlyForReading(file string) bool {
	switch {
	case isDotenv(file):
		return true
	case l.behaviour.builds:
		return false
	case isCode(file):
		top, _ := l.ignoredAbove(file)
		return !l.behaviour.sweeps || l.search().mentioned[top.Path]
	}
	return tool.MatchesAny(l.behaviour.settings, path.Base(file)) || tool.IsNamedLikeSettings(file)
}

// maxMade bounds the list of the files that a check makes.
const maxMade = 256

func (l *Learner) madeList() (dir cache.Dir, name string) {
	return l.run.Cache.Sub("made"), cache.Name(append([]string{l.run.Root, l.run.Dir}, l.run.Args...)...)
}

// madeBefore returns the ignored files and folders that earlier runs of this check made where there were none.
func (l *Learner) madeBefore() map[string]bool {
	dir, name := l.madeList()
	list, _ := os.ReadFile(dir.Path(name)) // without it, such a file is a condition like any other
	made := map[string]bool{}
	for file := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }) {
		made[file] = true
	}
	return made
}

func (l *Learner) rememberMade() {
	made := l.madeBefore()
	known := len(made)
	for _, now := range l.run.Tree.Ignored() {
		_, wasThere := l.ignoredAbove(now.Path)
		if !wasThere && len(made) < maxMade && !l.leavesOut(now.Path, now.Type.IsDir()) {
			made[now.Path] = true
		}
	}
	if len(made) > known {
		dir, name := l.madeList()
		_ = dir.WriteFile(name, []byte(strings.Join(slices.Sorted(maps.Keys(made)), "\x00")))
		dir.Trim(1024, 4<<20)
	}
}

// isRead reports whether a file was read as it was before the run.
func isRead(use watch.Use) bool { return use.Read && !use.Folder }
