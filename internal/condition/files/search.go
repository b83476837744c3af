package files

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxCode is the most of a file that is searched. Imports come first, and longer files are made by tools.
const maxCode = 1 << 20

// findings is what the check's tracked files say of other files.
type findings struct {
	// files and folders are the ignored ones that they lead to.
	files, folders []string
	// mentioned holds the entries of Learner.ignored that those lie in.
	mentioned map[string]bool
	// wrongCase is a file that they name by the wrong case, on a disk that lets them.
	wrongCase string
}

// searcher reads the code.
type searcher struct {
	*Learner
	findings
	// byName finds an ignored file or folder by its last name, with or without the extension.
	byName map[string][]source.Ignored
	// entries gives the ignored files that a package.json leads to, by the package's name and by its folder.
	entries  map[string][]string
	spelling *spelling
	followed map[followed]bool
}

type followed struct {
	target   string
	orFolder bool
}

// searchCode reads the files that earlier searches haven't found to be of no interest.
func (l *Learner) searchCode() findings {
	s := &searcher{Learner: l, byName: map[string][]source.Ignored{}, entries: map[string][]string{}}
	s.mentioned = map[string]bool{}
	s.followed = map[followed]bool{}
	ignoresCase := l.run.Tree.IgnoresCase()
	if len(l.ignored) == 0 && !ignoresCase {
		return s.findings
	}
	leaves := l.run.Tree.Leaves()
	for _, found := range l.ignored {
		name := path.Base(found.Path)
		for _, key := range slices.Compact([]string{name, withoutExtension(name)}) {
			s.byName[key] = append(s.byName[key], found)
		}
		s.readPackage(found)
	}
	// A file is of no interest only for as long as there is nothing new for it to name.
	sought := slices.Concat(slices.Sorted(maps.Keys(s.byName)), slices.Sorted(maps.Keys(s.entries)))
	if ignoresCase {
		s.spelling = newSpelling(leaves)
		sought = append(sought, s.spelling.digest)
	}
	dull := loadDull(l.run.Disk, cache.Name(sought...))
	for _, leaf := range leaves {
		if !leaf.Regular || !s.reads(leaf.Path) || dull.has(leaf) || !l.run.Files.HoldsFile(leaf.Path) {
			continue
		}
		if !s.searchFile(leaf.Path) {
			dull.add(leaf)
		}
	}
	dull.save()
	slices.Sort(s.files)
	s.files = slices.Compact(s.files)
	slices.Sort(s.folders)
	s.folders = slices.Compact(s.folders)
	return s.findings
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// reads reports whether a file is code or settings that the check may follow.
func (s *searcher) reads(file string) bool {
	if isTypeScriptSettings(file) {
		return slices.Contains(s.traits.languages, tool.JavaScript)
	}
	if language := tool.LanguageOf(file); language != nil {
		return slices.Contains(s.traits.languages, language)
	}
	return isCode(file) && s.traits.runsSource
}

func isTypeScriptSettings(file string) bool {
	return path.Ext(file) == ".json" && tool.HoldsAny(path.Base(file), "tsconfig", "jsconfig")
}

func (s *searcher) text(name string) (string, error) {
	file, err := watch.Open(s.run.abs(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxCode))
	return string(text), err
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

// searchFile reports whether a file is of interest: it names something ignored, or might once that folder holds more.
func (s *searcher) searchFile(file string) (ofInterest bool) {
	text, err := s.text(file)
	if err != nil {
		return true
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
		for _, entry := range s.entriesOf(file, names, m.imported) {
			s.follow(entry, true)
			ofInterest = true
		}
		for i, name := range names {
			for _, found := range slices.Concat(s.byName[name], s.compiledFrom(name, m.imported)) {
				ofInterest = true
				if (m.imported || s.traits.runsSource || isTypeScriptSettings(file)) && canReach(file, names[:i], path.Dir(found.Path), m.imported) {
					s.follow(path.Join(found.Path, path.Join(names[i+1:]...)), meansFolder(file, m))
				}
			}
		}
	}
	return ofInterest
}

// compiledFrom returns a.ts for an import of a.js, which is how TypeScript spells it.
func (s *searcher) compiledFrom(name string, imported bool) []source.Ignored {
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
	isTest := tool.HoldsAny(path.Base(file), "test", "spec") && !tool.JavaScript.IsSettings(file)
	return m.imported || isTest
}

// follow notes the ignored file at a path, which may lack its extension. With orFolder, it may be a folder.
func (s *searcher) follow(target string, orFolder bool) {
	if s.followed[followed{target, orFolder}] {
		return
	}
	s.followed[followed{target, orFolder}] = true
	candidates := []string{target}
	for _, language := range s.traits.languages {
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
		}
	}
}

// dullFiles remembers the versions of files in which a search found nothing, so that only changed files are read again.
type dullFiles struct {
	dir          cache.Dir
	name, sought string
	// known is what the last search left, and kept what this one has met again or added.
	known map[uint64]bool
	kept  []byte
	added bool
}

func loadDull(d Disk, sought string) *dullFiles {
	dull := &dullFiles{dir: d.Cache.Sub("searched"), name: cache.Name(d.Root), sought: sought, known: map[uint64]bool{}}
	text, _ := os.ReadFile(dull.dir.Path(dull.name)) // it only saves time
	if list, ok := strings.CutPrefix(string(text), sought); ok && len(list)%8 == 0 {
		for id := range slices.Chunk([]byte(list), 8) {
			dull.known[binary.BigEndian.Uint64(id)] = true
		}
	}
	return dull
}

func versionOf(leaf source.Leaf) uint64 {
	h := fnv.New64a()
	h.Write([]byte(leaf.Path + "\x00" + leaf.ID))
	return h.Sum64()
}

func (d *dullFiles) has(leaf source.Leaf) bool {
	id := versionOf(leaf)
	if d.known[id] {
		d.kept = binary.BigEndian.AppendUint64(d.kept, id)
	}
	return d.known[id]
}

func (d *dullFiles) add(leaf source.Leaf) {
	d.kept = binary.BigEndian.AppendUint64(d.kept, versionOf(leaf))
	d.added = true
}

func (d *dullFiles) save() {
	if d.added && d.dir.WriteFile(d.name, append([]byte(d.sought), d.kept...)) == nil {
		d.dir.Trim(256, 32<<20)
	}
}
