package reach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/catalog/trace"
	"github.com/hushrun/hushrun/internal/shell"
)

// Set is the files that one check may read.
type Set struct {
	*Graph
	scripts *trace.Reader
	added   map[string]bool
	// kept maps each file to what first led there.
	kept      map[string]string
	scanned   map[reading]bool
	followed  map[lead]bool
	languages map[*language]bool
	queue     []lead
	unread    []reading
	execution execution
	// used is the projects that were taken.
	used []*project
	// everything says why the check may read any file, or is empty.
	everything string
}

// execution is how much of a project's code a check's commands run.
type execution int

const (
	runsNothing  execution = iota // a type checker or a formatter
	runsSettings                  // a linter, with its plugins
	runsCode
)

// reading is a file to scan, and whether it runs.
type reading struct {
	name string
	runs bool
}

// NewSet returns the set of a check that runs nothing yet.
func (g *Graph) NewSet(scripts *trace.Reader) *Set {
	return &Set{
		Graph: g, scripts: scripts, added: map[string]bool{},
		kept: map[string]string{}, scanned: map[reading]bool{}, followed: map[lead]bool{}, languages: map[*language]bool{},
	}
}

// doubt says that the check may read any file.
func (s *Set) doubt(why string) { s.everything = cmp.Or(s.everything, why) }

func (s *Set) add(leads ...lead) {
	for _, l := range leads {
		if key := (lead{project: l.project, path: l.path, reader: l.reader, runs: l.runs, scripts: l.scripts}); l.path == "." {
			s.doubt(l.why)
		} else if !s.followed[key] {
			s.followed[key], s.queue = true, append(s.queue, l)
		}
	}
}

// complete follows the leads, and all that they lead to. It reads files last, and only while some project is still outside.
func (s *Set) complete() {
	for s.everything == "" {
		switch {
		case len(s.queue) > 0:
			l := s.queue[0]
			s.queue = s.queue[1:]
			s.follow(l)
		case len(s.unread) > 0 && len(s.kept) < len(s.files):
			r := s.unread[0]
			s.unread = s.unread[1:]
			for _, l := range s.leadsOf(r.name) {
				if l.runs = r.runs && s.execution != runsCode; r.runs || !l.atRunTime {
					s.add(l)
				}
			}
		default:
			return
		}
	}
}

func (s *Set) follow(l lead) {
	switch {
	case l.project != nil:
		if !slices.Contains(s.used, l.project) {
			s.takeProject(l.project, l.why)
		}
		for _, name := range s.under(l.project.dir) {
			if l.runs && l.project.language.isSource(name) { // a plugin
				s.scanAs(reading{name, true})
			}
		}
	case l.scripts:
		for _, p := range s.used {
			s.takeScripts(p)
		}
	case s.has(l.path):
		if s.takeFile(l.path, l); l.runs && sourceLanguage(l.path) != nil {
			s.scanAs(reading{l.path, true})
		}
	default:
		s.takeFolder(l)
	}
}

// takeFolder takes all of a folder. The scripts of a project in it run only if something names them.
func (s *Set) takeFolder(l lead) {
	for _, name := range s.under(l.path) {
		own := s.owner(name)
		inProject := own != nil && inside(own.dir, l.path)
		if s.keep(name, l.why); sourceLanguage(name) != nil || inProject && own.language.isManifest(name) || !inProject && shell.Listed(otherCode, path.Ext(name)) {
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
		s.add(lead{path: target, why: name + " links to " + target})
	}
}

func (s *Set) scan(name, why string) {
	s.keep(name, why)
	s.scanAs(reading{name, s.execution == runsCode || s.execution == runsSettings && languageWhere(func(l *language) bool { return l.isSettings(name) }) != nil})
}

func (s *Set) scanAs(r reading) {
	if !s.scanned[r] && !isInert(r.name) {
		s.scanned[r], s.unread = true, append(s.unread, r)
	}
}

// takeFile takes a file that a path leads to. Code brings its project, whose other files it can import.
func (s *Set) takeFile(name string, by lead) {
	l, why := sourceLanguage(name), by.why
	if by.reader != nil && (l != nil && l != by.reader || other.isManifest(name)) {
		s.keep(name, why)
		return
	}
	manifestOf := languageWhere(func(l *language) bool { return l.isManifest(name) })
	if manifestOf != nil {
		l = manifestOf
	}
	if l == nil && by.reader == nil && shell.Listed(otherCode, path.Ext(name)) && !shell.Listed(".sh .bash .mk .xml .txtar", path.Ext(name)) {
		l = other
	}
	var own *project
	if l != nil {
		own = s.nearest(name, l)
	}
	switch {
	case own != nil && !own.workspace:
		s.add(lead{project: own, why: why})
	case own != nil && manifestOf != nil: // it lists every member, and so proves nothing of any
		s.keep(name, why)
		return
	case l == golang || l == python: // neighbours need no path
		for other := range s.entries(path.Dir(name)) {
			if l.isSource(other) {
				s.scan(other, why)
			}
		}
	}
	s.scan(name, why)
}

// takeProject takes what its language's tools read in a project. Of another
// language's project inside it, that is only the sources of their own.
func (s *Set) takeProject(p *project, why string) {
	l := p.language
	if l == other {
		s.doubt(why + ", and hushrun can't follow the code of " + p.dir)
	}
	s.languages[l], s.used = true, append(s.used, p)
	if s.followed[lead{scripts: true}] {
		s.takeScripts(p)
	}
	for _, name := range s.under(p.dir) {
		own := s.owner(name)
		switch foreign := own.dir != p.dir && s.projectAt(own.dir, l) == nil; {
		case l.isSource(name), l.isManifest(name), l == javaScript && isTSConfig(name), !foreign && l.isSettings(name),
			l == javaScript && path.Dir(name) == p.dir && path.Ext(name) == ".json" && len(s.projects[p.dir]) == 1:
			s.scan(name, why)
		case !foreign:
			s.keep(name, why)
		}
	}
	for dir := range above(p.dir) {
		s.takeSettings(p, dir)
	}
}

func (s *Set) takeScripts(p *project) {
	if manifest := path.Join(p.dir, "package.json"); p.language == javaScript {
		text, _ := s.read(manifest) // its scan raises the doubt
		for _, script := range gjson.Get(text, "scripts").Map() {
			s.add(s.leadsOfText(manifest, p.dir, nil, script.String())...)
		}
	}
}

// takeSettings takes what a project's tools find in a folder above it.
func (s *Set) takeSettings(p *project, dir string) {
	l, why := p.language, "the tools of "+p.dir+" read it"
	for name := range s.entries(dir) {
		if l.isSettings(name) && s.has(name) && !s.has(path.Join(p.dir, path.Base(name))) || path.Base(name) == "conftest.py" && l == python {
			s.scan(name, why)
		}
	}
	switch manifest := path.Join(dir, strings.Fields(l.manifests)[0]); l {
	case javaScript:
		if s.typeScriptFolder(p.dir) == dir {
			shared := path.Join(dir, "tsconfig.json")
			if text, _ := s.read(shared); !holdsAny(text, `"include" "files"`) {
				s.add(lead{path: dir, why: p.dir + " has no tsconfig.json of its own"})
			}
			s.scan(shared, why)
		}
		// What a folder above depends on is installed for all below it, and tools load some of that unasked.
		text, _ := s.read(manifest)
		for _, section := range gjson.GetMany(text, "dependencies", "devDependencies", "overrides", "resolutions") {
			s.add(s.leadsOfText(manifest, dir, l, strings.ReplaceAll(section.Raw, ",", "\n"))...)
		}
	case rust:
		if text, _ := s.read(manifest); strings.Contains(text, "[patch") || strings.Contains(text, "[replace") {
			s.scan(manifest, why)
		}
		if settings := path.Join(dir, ".cargo/config.toml"); s.has(settings) {
			s.scan(settings, why)
		}
	case python:
		text, _ := s.read(manifest)
		for section := range strings.SplitSeq(text, "\n[") {
			if strings.HasPrefix(section, "tool.") && !strings.HasPrefix(section, "tool.uv") {
				s.add(s.leadsOfText(manifest, dir, l, section)...)
			}
		}
	}
}

// typeScriptFolder returns the folder of the tsconfig.json that tools find from dir, or "".
func (g *Graph) typeScriptFolder(dir string) string {
	for dir := range upward(dir) {
		if g.has(path.Join(dir, "tsconfig.json")) {
			return dir
		}
	}
	return ""
}

// Unused returns globs of the projects, or parts of them, that are outside the set. With none, why may say what took them in.
func (s *Set) Unused() (globs []string, why string) {
	if s.complete(); s.everything != "" {
		return nil, s.everything
	}
	return s.unusedIn("."), ""
}

func (s *Set) unusedIn(dir string) (globs []string) {
	for name, isFolder := range s.entries(dir) {
		files := s.under(name)
		if !isFolder || strings.HasPrefix(path.Base(name), ".") || strings.ContainsAny(name, `*?[]{}\!`) {
			continue
		}
		own := s.owner(name)
		isProject := func(file string) bool { return s.owner(file) != nil && inside(s.owner(file).dir, name) }
		switch {
		case slices.ContainsFunc(files, func(file string) bool { _, kept := s.kept[file]; return kept }):
			globs = append(globs, s.unusedIn(name)...)
		case slices.ContainsFunc(files, s.choosesVersions):
			if own != nil && own.dir == name && s.languages[own.language] {
				globs = append(globs, name+"/**/*"+strings.Fields(own.language.sources)[0])
			} else {
				globs = append(globs, s.unusedIn(name)...)
			}
		// A folder that is no project goes only as part of one that the check doesn't use.
		case slices.ContainsFunc(files, isProject) && (s.projects[name] != nil || !shell.Listed("vendor patches third_party node_modules", path.Base(name))),
			own != nil && own.dir == dir && s.isUnusedPart(own, files):
			globs = append(globs, name)
		}
	}
	return globs
}

// isUnusedPart reports whether files in a project's folder are that project's alone, and it is outside the set.
// A project that holds the check's own has its settings and scripts there too.
func (s *Set) isUnusedPart(p *project, files []string) bool {
	if p.dir != "." && !s.usesWithin(p.dir) {
		return true
	}
	return slices.ContainsFunc(s.projects[p.dir], func(p *project) bool {
		return !s.languages[p.language] && p.language != javaScript && slices.ContainsFunc(files, p.language.isSource)
	})
}

func (s *Set) usesWithin(dir string) bool {
	return slices.ContainsFunc(s.used, func(p *project) bool { return inside(p.dir, dir) })
}

// choosesVersions reports whether a file is the manifest of a member of a workspace
// that the check works in. Those bear on the versions that every member gets.
func (s *Set) choosesVersions(name string) bool {
	l := languageWhere(func(l *language) bool { return l.isManifest(name) })
	if l == nil || !s.languages[l] || l.workspace == "" {
		return false
	}
	for dir := range upward(path.Dir(path.Dir(name))) {
		if s.has(path.Join(dir, l.workspace)) && s.usesWithin(dir) {
			return true
		}
	}
	return false
}
