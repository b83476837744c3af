package files

import (
	"bytes"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxCode is the most of a file that is searched. Imports come first, and longer files are made by tools.
const maxCode = 1 << 20

// Beside a watch, a search only adds what no watch can see. In a large repository
// it then leaves some new files to later runs, so that it can't hold this one up.
const (
	mostPerRun  = 5000
	leastPerRun = 500 // those are read even if the command has ended
)

// findings is what the check's tracked files say of other files.
type findings struct {
	// files and folders are the ignored ones that they lead to.
	files, folders []string
	// mentioned holds the entries of Learner.ignored that those lie in, and those that they name in any other way but to leave them out.
	mentioned map[string]bool
	// lookedFor are patterns for the names of ignored files that they may use if those are there.
	lookedFor []string
	// lookedIn are the folders that tests may use if those are there, and that git may ignore.
	lookedIn map[string]bool
	// wrongCase is a file that they name by the wrong case, on a disk that lets them.
	wrongCase string
	// partial says that some files were left to later runs.
	partial bool
}

// searcher reads the code.
type searcher struct {
	*Learner
	findings
	// byName finds the path of an ignored file or folder by its last name, with or without the extension.
	byName map[string][]string
	// standsFor gives the ignored entries that a folder stands for, though git doesn't ignore the folder itself.
	standsFor map[string][]string
	// searched holds the ignored code that has been read.
	searched map[string]bool
	// entries gives the ignored files that a package.json leads to, by the package's name and by its folder.
	entries  map[string][]string
	spelling *spelling
	expected *expected
	followed map[followed]bool
	buffer   bytes.Buffer
}

type followed struct {
	target   string
	orFolder bool
}

// searchCode reads the files that earlier searches haven't found to be of no interest: all of them, or as many as suit a watched run.
func (l *Learner) searchCode(all bool) findings {
	s := &searcher{
		Learner: l, findings: findings{mentioned: map[string]bool{}},
		byName: map[string][]string{}, standsFor: map[string][]string{}, entries: map[string][]string{},
		searched: map[string]bool{}, followed: map[followed]bool{},
	}
	ignoresCase := l.run.Tree.IgnoresCase()
	s.expected = s.readExpected()
	if len(l.behaviour.languages) == 0 || len(l.ignored)+len(s.expected.rules)+len(s.expected.folderRules) == 0 && !ignoresCase {
		return s.findings
	}
	for _, found := range l.ignored {
		s.index(found)
		s.readPackage(found)
	}
	leaves := l.run.Tree.Leaves()
	if ignoresCase {
		s.spelling = newSpelling(leaves)
	}
	searched := loadSearched(l.run.Disk, s.sought())
	read := 0
	for _, leaf := range leaves {
		if searched.keep(leaf) || !leaf.Regular || !s.reads(leaf.Path) || !l.run.Files.HoldsFile(leaf.Path) {
			continue
		}
		if !all && (read >= mostPerRun || read >= leastPerRun && l.ended.Load()) {
			s.partial = true
			continue
		}
		names, ofInterest := s.searchFile(leaf.Path)
		if !ofInterest {
			searched.add(leaf, names)
			read++
		}
	}
	searched.save()
	s.lookedFor = s.expected.patterns()
	s.lookedIn = s.expected.folders
	slices.Sort(s.files)
	s.files = slices.Compact(s.files)
	slices.Sort(s.folders)
	s.folders = slices.Compact(s.folders)
	return s.findings
}

// index notes the names by which code can reach an ignored file or folder.
func (s *searcher) index(found source.Ignored) {
	name := path.Base(found.Path)
	for _, key := range slices.Compact([]string{name, withoutExtension(name)}) {
		s.byName[key] = append(s.byName[key], found.Path)
	}
	folder := path.Dir(found.Path)
	if folder == "." || !found.Apart && !tool.IsEntryOfFolder(name) {
		return
	}
	if s.standsFor[folder] == nil {
		s.byName[path.Base(folder)] = append(s.byName[path.Base(folder)], folder)
	}
	s.standsFor[folder] = append(s.standsFor[folder], found.Path)
}

// sought lists all that makes a file of interest if it names it.
func (s *searcher) sought() (all []sought) {
	for name := range s.byName {
		all = append(all, sought{"ignored " + name, name})
	}
	for name := range s.entries {
		all = append(all, sought{id: "package " + name}) // an import of .. spells no name
	}
	for _, rule := range s.expected.rules {
		all = append(all, sought{id: "rule " + rule})
	}
	for rule := range s.expected.folderRules {
		all = append(all, sought{"folder " + rule, rule})
	}
	if s.spelling != nil {
		for _, name := range s.spelling.paths {
			all = append(all, sought{name, path.Base(name)})
		}
	}
	return all
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// reads reports whether a file is code or settings that the check may follow.
func (s *searcher) reads(file string) bool {
	if isTypeScriptSettings(file) || isJestSettings(file) {
		return slices.Contains(s.behaviour.languages, tool.JavaScript)
	}
	if language := tool.LanguageOf(file); language != nil {
		return slices.Contains(s.behaviour.languages, language)
	}
	return isCode(file) && s.behaviour.runsSource
}

func isTypeScriptSettings(file string) bool {
	return path.Ext(file) == ".json" && tool.HoldsAny(path.Base(file), "tsconfig", "jsconfig")
}

func isJestSettings(file string) bool {
	return path.Base(file) == "package.json" || path.Base(file) == "jest.config.json"
}

func (s *searcher) text(name string) (string, error) {
	file, err := watch.Open(s.run.abs(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	s.buffer.Reset()
	_, err = s.buffer.ReadFrom(io.LimitReader(file, maxCode))
	return s.buffer.String(), err
}

// readPackage notes the entry points that the package.json beside an ignored folder has in that folder.
func (s *searcher) readPackage(found source.Ignored) {
	if !found.Type.IsDir() {
		return
	}
	dir := path.Dir(found.Path)
	text, err := s.text(path.Join(dir, "package.json"))
	if err != nil {
		return
	}
	for _, m := range mentionsIn("package.json", gjson.Get(text, "[main,module,types,typings,exports]").Raw) {
		names, _ := m.segments()
		entry := path.Join(dir, path.Join(names...))
		if !isWithin(entry, found.Path) {
			continue
		}
		for _, key := range [...]string{gjson.Get(text, "name").String(), "./" + dir} {
			s.entries[key] = append(s.entries[key], entry)
		}
	}
}

// searchFile returns the names in a file, and whether it is of interest: it names something ignored, or might once that folder holds more.
func (s *searcher) searchFile(file string) (all sketch, ofInterest bool) {
	text, err := s.text(file)
	if err != nil {
		return all, true
	}
	if path.Base(file) == "package.json" {
		text = gjson.Get(text, "jest").Raw
	}
	for _, m := range mentionsIn(file, text) {
		names, whole := m.segments()
		if len(names) == 0 {
			continue
		}
		if s.spelling != nil && whole {
			if wrong := s.spelling.misspelled(file, names, m.imported); wrong != "" {
				s.wrongCase = wrong
				ofInterest = true
			}
		}
		if whole && s.expected.note(names[len(names)-1], m.imported) {
			ofInterest = true
		}
		if !m.imported && looksLikeTest(file) && s.expected.noteFolder(file, s.run.Dir, names) {
			ofInterest = true
		}
		for _, entry := range s.entriesOf(file, names, m.imported) {
			s.follow(entry, true)
			ofInterest = true
		}
		for i, name := range names {
			all.add(name)
			for _, found := range slices.Concat(s.byName[name], s.compiledFrom(name, m.imported)) {
				ofInterest = true
				s.meet(file, m, names[:i], found, names[i+1:])
			}
		}
	}
	return all, ofInterest
}

// meet looks at a mention in which one name is that of an ignored path, between other names.
func (s *searcher) meet(file string, m mention, before []string, found string, after []string) {
	mayBeRead := m.imported || s.behaviour.runsSource || isTypeScriptSettings(file)
	if !mayBeRead || !canReach(file, before, path.Dir(found), m.imported) {
		return
	}
	s.follow(path.Join(found, path.Join(after...)), meansFolder(file, m))
	// Settings name a folder to write it or leave it out, unless they lead into it.
	isSettings := path.Ext(file) == ".json" || tool.JavaScript.IsSettings(file)
	if s.behaviour.runsSource && (!isSettings || len(after) > 0) {
		s.mentioned[found] = true
	}
}

// compiledFrom returns a.ts for an import of a.js, which is how TypeScript spells it.
func (s *searcher) compiledFrom(name string, imported bool) []string {
	if !imported || path.Ext(name) != ".js" {
		return nil
	}
	return s.byName[withoutExtension(name)]
}

// entriesOf returns the ignored entry points of the package that an import names.
func (s *searcher) entriesOf(file string, names []string, imported bool) []string {
	switch {
	case !imported:
		return nil
	case isRelative(names):
		return s.entries["./"+path.Join(path.Dir(file), path.Join(names...))]
	case strings.HasPrefix(names[0], "@") && len(names) > 1:
		return s.entries[names[0]+"/"+names[1]]
	}
	return s.entries[names[0]]
}

// canReach reports whether a path in a file can lead to a folder by way of the given names.
func canReach(file string, names []string, folder string, imported bool) bool {
	here := path.Dir(file)
	switch {
	case isRelative(names):
		// A path that isn't an import starts where the check runs, which is some folder above.
		fromAbove := !imported && names[0] == "." && canReach(file, names[1:], folder, false)
		return fromAbove || path.Join(here, path.Join(names...)) == folder
	case imported && path.Ext(file) == ".go": // it starts with a module's name
		return true
	case len(names) == 0 && imported:
		return tool.LanguageOf(file) != tool.JavaScript || isWithin(here, folder)
	case len(names) == 0:
		return isWithin(here, folder)
	}
	return names[len(names)-1] == path.Base(folder) || len(names) == 1 && isAlias(names[0])
}

// meansFolder reports whether a mention of a folder means the files in it. Build scripts
// and settings name the folders that they write or leave out, and those are no inputs.
func meansFolder(file string, m mention) bool {
	if isTypeScriptSettings(file) { // as in "paths"
		return strings.HasSuffix(m.path, "/*") && !strings.Contains(m.path, "**")
	}
	return m.imported || looksLikeTest(file)
}

func looksLikeTest(file string) bool {
	return tool.HoldsAny(path.Base(file), "test", "spec") && !tool.JavaScript.IsSettings(file)
}

// follow notes the ignored file at a path, which may lack its extension. With orFolder, it may be a folder.
func (s *searcher) follow(target string, orFolder bool) {
	if s.followed[followed{target, orFolder}] {
		return
	}
	s.followed[followed{target, orFolder}] = true
	if orFolder {
		for _, entry := range s.standsFor[target] {
			s.follow(entry, true)
		}
	}
	candidates := []string{target}
	for _, language := range s.behaviour.languages {
		for _, extension := range language.Sources {
			candidates = append(candidates, target+extension, strings.TrimSuffix(target, ".js")+extension)
		}
	}
	for _, name := range slices.Compact(append(candidates, target+".json", target+".d.ts")) {
		top, isIgnored := s.ignoredAbove(name)
		if !isIgnored {
			continue
		}
		info, err := os.Stat(s.run.abs(name))
		switch {
		case err != nil || info.IsDir() && !orFolder:
		case info.IsDir():
			s.folders = append(s.folders, name)
			s.mentioned[top.Path] = true
		default:
			s.files = append(s.files, name)
			s.mentioned[top.Path] = true
			// Generated code may import more of it. Inside an ignored folder, all the rest counts anyway.
			if top.Path == name && isCode(name) && !s.searched[name] {
				s.searched[name] = true
				s.searchFile(name)
			}
		}
	}
}
