package imports

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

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
		text := s.settings(manifest)
		for _, script := range gjson.Get(text, "scripts").Map() {
			s.add(s.leadsOfText(manifest, p.dir, nil, script.String())...)
		}
	}
}

// takeSettings takes what a project's tools find in a folder above it.
func (s *Set) takeSettings(p *project, dir string) {
	l, why := p.language, "the tools of "+p.dir+" read it"
	for name := range s.entries(dir) {
		// A project's own vite.config.ts replaces the one above. Settings of other kinds add up.
		replaced := strings.Contains(name, ".config.") && s.has(path.Join(p.dir, path.Base(name)))
		if l.isSettings(name) && s.has(name) && !replaced {
			s.scan(name, why)
		}
	}
	switch manifest := path.Join(dir, strings.Fields(l.manifests)[0]); l {
	case javaScript:
		if s.typeScriptFolder(p.dir) == dir {
			shared := path.Join(dir, "tsconfig.json")
			if text := s.settings(shared); !holdsAny(text, `"include" "files"`) {
				s.add(lead{path: dir, why: p.dir + " has no tsconfig.json of its own"})
			}
			s.scan(shared, why)
		}
		// What a folder above depends on is installed for all below it, and tools load some of that unasked.
		text := s.settings(manifest)
		for _, section := range gjson.GetMany(text, "dependencies", "devDependencies", "overrides", "resolutions") {
			s.add(s.leadsOfText(manifest, dir, l, strings.ReplaceAll(section.Raw, ",", "\n"))...)
		}
	case rust:
		if text := s.settings(manifest); strings.Contains(text, "[patch") || strings.Contains(text, "[replace") {
			s.scan(manifest, why)
		}
		if settings := path.Join(dir, ".cargo/config.toml"); s.has(settings) {
			s.scan(settings, why)
		}
	case python:
		text := s.settings(manifest)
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
