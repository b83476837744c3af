// Package variable finds the variables that a check's code names, and reads them as conditions.
//
// Only code that the check may run counts. The search starts at its tests, its tools'
// settings and the files that its words name, and goes on to every file or folder that those mention.
package variable

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxConstants is how many strings may count as variables only because some other file reads variables indirectly.
const maxConstants = 500

// Search is the search of one check's files. All its paths are from the repository's root, with slashes.
type Search struct {
	library *library
	// files is sorted, so that the files below a folder are next to each other.
	files []string
	// byName holds the files and folders, the latter with a slash at the end, that a bare name may mean.
	byName map[string][]string

	reached   map[string]bool
	followed  map[string]bool
	names     map[string]bool
	constants map[string]bool
	packages  map[string]bool
	// programs says of each that is looked for whether a test does so.
	programs map[string]bool
	expanded []string
	marks    marks
	err      error
}

// NewSearch prepares to search the files whose blob ids are given.
func NewSearch(root, repository string, dir cache.Dir, blobs map[string]string) *Search {
	return &Search{
		library: openLibrary(root, repository, dir, blobs), files: slices.Sorted(maps.Keys(blobs)),
		reached: map[string]bool{}, followed: map[string]bool{}, names: map[string]bool{}, constants: map[string]bool{},
		packages: map[string]bool{}, programs: map[string]bool{},
	}
}

// Has reports whether a file is among those searched.
func (s *Search) Has(file string) bool {
	_, has := s.library.blobs[file]
	return has
}

// Below returns the files at any depth in a folder.
func (s *Search) Below(dir string) []string {
	if dir == "." {
		return s.files
	}
	first, _ := slices.BinarySearch(s.files, dir+"/")
	end, _ := slices.BinarySearch(s.files, dir+"0") // the character after the slash
	return s.files[first:end]
}

// AddText adds the variables in a command's words or a script's text, which may hold code too.
func (s *Search) AddText(text string) {
	if s.followed["text "+text] {
		return
	}
	s.followed["text "+text] = true
	expanded := read([]byte(text), plainText)
	s.expanded = append(s.expanded, expanded.names...)
	s.take(expanded, false)
	s.take(read([]byte(text), javaScript), false)
}

// Expands reports whether a text that was added uses a variable as a shell does.
func (s *Search) Expands(name string) bool { return slices.Contains(s.expanded, name) }

// Add adds files, with all that they lead to.
func (s *Search) Add(files ...string) {
	waiting := slices.Clone(files)
	for len(waiting) > 0 {
		file := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if s.reached[file] || !s.Has(file) || syntaxOf(file) == unread {
			continue
		}
		s.reached[file] = true
		for _, mention := range s.read(file).mentions {
			waiting = append(waiting, s.follow(file, mention)...)
		}
		if syntaxOf(file) == golang {
			waiting = append(waiting, s.inFolder(path.Dir(file), golang)...)
		}
	}
}

// AddSettings adds the settings of a tool that runs no source, with what they import. The other files that they name are only looked at.
func (s *Search) AddSettings(files ...string) {
	for _, file := range files {
		if !s.Has(file) || syntaxOf(file) == unread {
			continue
		}
		for _, mention := range s.read(file).mentions {
			if isRelative(mention) {
				imported, _ := s.atPath(path.Join(path.Dir(file), mention), syntaxOf(file), false, false)
				s.Add(imported...)
			}
		}
	}
}

// AddData adds files of settings in which a framework may fill in variables, as in url: ${DATABASE_URL}.
func (s *Search) AddData(files ...string) {
	for _, file := range files {
		s.take(facts{names: s.factsOf(file).names}, false)
	}
}

// AddIgnored adds a file of code that git ignores. A large one is a bundle, most of which is other people's code.
func (s *Search) AddIgnored(file string) {
	const largest = 64 << 10
	info, err := os.Stat(filepath.Join(s.library.root, file))
	if err != nil || s.reached[file] || info.Size() > largest {
		return
	}
	s.reached[file] = true
	if found, err := s.library.read(file); err == nil {
		s.take(found, false)
	}
}

func isRelative(mention string) bool {
	return mention == "." || mention == ".." || strings.HasPrefix(mention, "./") || strings.HasPrefix(mention, "../")
}

func (s *Search) factsOf(file string) facts {
	found, err := s.library.factsOf(file)
	if !errors.Is(err, fs.ErrNotExist) { // that shows as a change of files
		s.err = cmp.Or(s.err, err)
	}
	return found
}

func (s *Search) read(file string) facts {
	found := s.factsOf(file)
	s.take(found, len(found.programs) > 0 && tool.IsTest(file))
	return found
}

// AddModule adds what a name on Python's command line may mean.
func (s *Search) AddModule(name string) { s.Add(s.follow("module.py", name)...) }

func (s *Search) take(found facts, isTest bool) {
	s.marks |= found.marks
	for _, name := range found.packages {
		s.packages[name] = true
	}
	for _, name := range found.programs {
		s.programs[name] = s.programs[name] || isTest
	}
	for _, name := range found.names {
		s.names[name] = true
	}
	for _, name := range found.constants {
		s.constants[name] = true
	}
}

// follow returns the files that a mention in a file may mean.
func (s *Search) follow(from, mention string) (files []string) {
	kind := syntaxOf(from)
	if kind == manifest {
		kind = javaScript
	}
	if kind == plainText { // which mentions only pytest's plugins
		kind = python
	}
	// Of a glob or a template, the folder before the first wildcard is known.
	if wild := strings.IndexAny(mention, "*${["); wild >= 0 && strings.Contains(mention[:wild], "/") {
		mention = mention[:strings.LastIndexByte(mention[:wild], '/')+1]
	}
	// Settings name folders to say what a tool looks at or leaves out, and not to load them.
	folders := syntaxOf(from) != manifest && (kind != javaScript || !tool.JavaScript.IsSettings(from))
	if isRelative(mention) {
		if files, found := s.atPath(path.Join(path.Dir(from), mention), kind, strings.HasSuffix(mention, "/"), folders); found {
			return files
		}
	}
	names := []string{path.Base(mention)}
	switch segments := strings.Split(mention, "/"); {
	case kind == python && len(segments) == 1:
		names = append(names, strings.Split(mention, ".")...)
	case kind == javaScript && len(segments) > 1 && len(segments[0]) > 1 && segments[0][0] == '@':
		names = append(names, segments[1]) // a workspace's package, as in @shop/prices/format
	}
	for _, name := range names {
		files = append(files, s.named(name, kind, folders)...)
	}
	return files
}

// atPath returns the files that a relative import may mean, and whether there is anything by that path.
func (s *Search) atPath(target string, kind syntax, isFolder, folders bool) (files []string, found bool) {
	// TypeScript imports a .ts file under the name .js.
	for _, stem := range []string{target, strings.TrimSuffix(target, path.Ext(target)), path.Join(target, "index")} {
		for first, _ := slices.BinarySearch(s.files, stem+"."); first < len(s.files) && !isFolder; first++ {
			extension, same := strings.CutPrefix(s.files[first], stem+".")
			if !same {
				break
			}
			if !strings.ContainsAny(extension, "./") && syntaxOf(s.files[first]) == kind {
				files = append(files, s.files[first])
			}
		}
	}
	switch {
	case s.Has(target) && isScript(target):
		return append(files, target), true
	case len(files) > 0, s.Has(target), !folders:
		return files, true
	case target == "." && kind == javaScript: // the root is mentioned to find other things, and its manifest leads to its code
		return []string{"package.json"}, true
	}
	return s.inFolder(target, kind), len(s.Below(target)) > 0
}

// isScript reports whether a file that code names may read variables, as data doesn't.
func isScript(file string) bool {
	return syntaxOf(file) != plainText && syntaxOf(file) != manifest || slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file))
}

// named returns the files that have a name, with or without their extension, and with folders, those in the folders that have it.
func (s *Search) named(name string, kind syntax, folders bool) (files []string) {
	if s.followed[string(kind)+":"+name] {
		return nil
	}
	s.followed[string(kind)+":"+name] = folders
	for _, match := range s.index()[name] {
		dir, isFolder := strings.CutSuffix(match, "/")
		namedInFull := path.Base(match) == name && path.Ext(name) != ""
		if isFolder && folders {
			files = append(files, s.inFolder(dir, kind)...)
		} else if !isFolder && (namedInFull && isScript(match) || kind != golang && syntaxOf(match) == kind) {
			files = append(files, match)
		}
	}
	return files
}

func (s *Search) index() map[string][]string {
	if s.byName != nil {
		return s.byName
	}
	s.byName = map[string][]string{}
	folders := map[string]bool{".": true}
	for _, file := range s.files {
		name := path.Base(file)
		s.byName[name] = append(s.byName[name], file)
		if stem := strings.TrimSuffix(name, path.Ext(name)); stem != name && stem != "index" {
			s.byName[stem] = append(s.byName[stem], file)
		}
		for dir := path.Dir(file); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
			s.byName[path.Base(dir)] = append(s.byName[path.Base(dir)], dir+"/")
		}
	}
	return s.byName
}

// inFolder returns the code that a folder's mention stands for, the first time that it is asked. The settings
// of other tools are left out: code doesn't load them. A Go package has no folders in it.
func (s *Search) inFolder(dir string, kind syntax) (files []string) {
	if s.followed[string(kind)+"/"+dir] {
		return nil
	}
	s.followed[string(kind)+"/"+dir] = true
	for _, file := range s.Below(dir) {
		switch {
		case syntaxOf(file) != kind:
		case kind == golang && (path.Dir(file) != dir || strings.HasSuffix(file, "_test.go")):
		case kind == javaScript && tool.JavaScript.IsSettings(file):
		default:
			files = append(files, file)
		}
	}
	return files
}

// Found is what a search has found.
type Found struct {
	// Names are the variables that the code names, and Possible those that it may reach by a name that it is given.
	Names, Possible []string
	// Packages are those that its JavaScript imports.
	Packages []string
	// Programs says of each that the code looks for whether a test does so, which may then skip itself.
	Programs map[string]bool
	// Focused says that a test keeps the others from running, and Snapshots that one compares with a snapshot's file.
	Focused, Snapshots bool
}

// IsIndirect reports whether the code that was added reads variables by names that it is given.
func (s *Search) IsIndirect() bool { return s.marks&indirect != 0 }

// Found returns all that the added files name. An error means that one of them couldn't be read.
func (s *Search) Found() (Found, error) {
	found := Found{
		Names: slices.Collect(maps.Keys(s.names)), Packages: slices.Sorted(maps.Keys(s.packages)), Programs: s.programs,
		Focused: s.marks&focused != 0, Snapshots: s.marks&snapshot != 0,
	}
	switch {
	case !s.IsIndirect():
	case len(s.constants) <= maxConstants:
		found.Names = slices.AppendSeq(found.Names, maps.Keys(s.constants))
	default:
		found.Possible = slices.Collect(maps.Keys(s.constants))
	}
	return found, s.err
}

// Save keeps what was read for later searches. No file may have changed since the blob ids were taken.
func (s *Search) Save() { s.library.save() }
