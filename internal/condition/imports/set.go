package imports

import (
	"cmp"
	"path"
	"slices"

	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// batchSize is how many files are scanned at once. An early doubt spares the rest.
const batchSize = 64

// Set is the files that one check may read.
type Set struct {
	*Graph
	scripts *walk.Reader
	// added is the commands that were taken.
	added map[string]bool
	// kept maps each file to what first led there.
	kept      map[string]string
	scanned   map[reading]bool
	followed  map[reference]bool
	languages map[*tool.Language]bool
	queue     []reference
	unread    []reading
	// runs is the most of a project's code that its commands run.
	runs tool.Runs
	// used is the projects that were taken.
	used []*project
	// everything says why the check may read any file, or is empty.
	everything string
}

// reading is a file to scan, and whether it runs.
type reading struct {
	name string
	runs bool
}

// NewSet returns the set of a check that runs nothing yet.
func (g *Graph) NewSet(scripts *walk.Reader) *Set {
	return &Set{
		Graph: g, scripts: scripts, runs: tool.RunsNothing, added: map[string]bool{},
		kept: map[string]string{}, scanned: map[reading]bool{}, followed: map[reference]bool{}, languages: map[*tool.Language]bool{},
	}
}

// doubt says that the check may read any file.
func (s *Set) doubt(why string) { s.everything = cmp.Or(s.everything, why) }

func (s *Set) add(references ...reference) {
	for _, l := range references {
		if key := (reference{project: l.project, path: l.path, reader: l.reader, runs: l.runs, scripts: l.scripts}); l.path == "." {
			s.doubt(l.why)
		} else if !s.followed[key] {
			s.followed[key] = true
			s.queue = append(s.queue, l)
		}
	}
}

// complete follows the references, and all that they lead to. It reads files last, and only while some are still outside.
func (s *Set) complete() {
	for s.everything == "" {
		switch {
		case len(s.queue) > 0:
			l := s.queue[0]
			s.queue = s.queue[1:]
			s.follow(l)
		case len(s.unread) > 0 && len(s.kept) < len(s.files):
			batch := s.unread[:min(len(s.unread), batchSize)]
			s.unread = s.unread[len(batch):]
			s.scanAll(batch)
			for _, r := range batch {
				for _, l := range s.references[r.name] {
					l.runs = r.runs && s.runs != tool.RunsSource
					if r.runs || !l.atRunTime {
						s.add(l)
					}
				}
			}
		default:
			return
		}
	}
}

func (s *Set) follow(l reference) {
	switch {
	case l.project != nil:
		if !slices.Contains(s.used, l.project) {
			s.takeProject(l.project, l.why)
		}
		for _, name := range s.under(l.project.dir) {
			if l.runs && l.project.language.IsSource(name) { // a plugin
				s.scanAs(reading{name, true})
			}
		}
	case l.scripts:
		for _, p := range s.used {
			s.takeScripts(p)
		}
	case s.has(l.path):
		s.takeFile(l.path, l)
		if l.runs && tool.LanguageOf(l.path) != nil {
			s.scanAs(reading{l.path, true})
		}
	default:
		s.takeFolder(l)
	}
}

// takeFolder takes all of a folder. The scripts of a project in it run only if something names them.
func (s *Set) takeFolder(l reference) {
	for _, name := range s.under(l.path) {
		own := s.owner(name)
		inProject := own != nil && inside(own.dir, l.path)
		mayRun := hasExtension(name, otherCode...) || hasExtension(name, otherProjects...) || hasExtension(name, otherScripts...)
		s.keep(name, l.why)
		if tool.LanguageOf(name) != nil || inProject && own.language.IsManifest(name) || !inProject && mayRun {
			s.takeFile(name, l)
		}
	}
}

// keep puts a file in the set, with whatever it is a link to.
func (s *Set) keep(name, why string) {
	if _, done := s.kept[name]; done {
		return
	}
	s.kept[name] = why
	if target := s.linkTarget(name); target != "" {
		s.add(reference{path: target, why: name + " links to " + target})
	}
}

func (s *Set) scan(name, why string) {
	s.keep(name, why)
	s.scanAs(reading{name, s.runs == tool.RunsSource || s.runs == tool.RunsSettings && isSettings(name)})
}

func (s *Set) scanAs(r reading) {
	if !s.scanned[r] && !isInert(r.name) {
		s.scanned[r] = true
		s.unread = append(s.unread, r)
	}
}

// takeFile takes a file that a path leads to. Code brings its project, whose other files it can import.
func (s *Set) takeFile(name string, by reference) {
	l := tool.LanguageOf(name)
	why := by.why
	if by.reader != nil && (l != nil && l != by.reader || tool.OtherSource.IsManifest(name)) {
		s.keep(name, why)
		return
	}
	manifestOf := manifestLanguage(name)
	if manifestOf != nil {
		l = manifestOf
	}
	if l == nil && by.reader == nil && hasExtension(name, slices.Concat(otherCode, otherProjects)...) {
		l = tool.OtherSource
	}
	var own *project
	if l != nil {
		own = s.nearest(name, l)
	}
	switch {
	case own != nil && !own.workspace:
		s.add(reference{project: own, why: why})
	case own != nil && manifestOf != nil: // it lists every member, and so proves nothing of any
		s.keep(name, why)
		return
	case l == tool.GoSource || l == tool.PythonSource: // neighbours need no path
		for neighbour := range s.entries(path.Dir(name)) {
			if l.IsSource(neighbour) {
				s.scan(neighbour, why)
			}
		}
	}
	s.scan(name, why)
}
