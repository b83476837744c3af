package imports

import (
	"path"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/tool"
)

// takeProject takes what its language's tools read in a project. Of another
// language's project inside it, that is only the sources of their own.
func (s *Set) takeProject(p *project, why string) {
	l := p.language
	if l == tool.OtherSource {
		s.doubt(why + ", and hushrun can't follow the code of " + p.dir)
	}
	s.languages[l] = true
	s.used = append(s.used, p)
	if s.followed[reference{scripts: true}] {
		s.takeScripts(p)
	}
	for _, name := range s.under(p.dir) {
		own := s.owner(name)
		switch foreign := own.dir != p.dir && s.projectAt(own.dir, l) == nil; {
		case l.IsSource(name), l.IsManifest(name), l == tool.JavaScript && isTSConfig(name), !foreign && l.IsSettings(name),
			l == tool.JavaScript && path.Dir(name) == p.dir && path.Ext(name) == ".json" && len(s.projects[p.dir]) == 1:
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
	if manifest := path.Join(p.dir, "package.json"); p.language == tool.JavaScript {
		for _, script := range s.manifest(manifest).Scripts {
			s.add(s.referencesInText(manifest, p.dir, nil, script)...)
		}
	}
}

// takeSettings takes what a project's tools find in a folder above it.
func (s *Set) takeSettings(p *project, dir string) {
	l := p.language
	why := "the tools of " + p.dir + " read it"
	for name := range s.entries(dir) {
		// A project's own vite.config.ts replaces the one above. Settings of other kinds add up.
		replaced := strings.Contains(name, ".config.") && s.has(path.Join(p.dir, path.Base(name)))
		if l.IsSettings(name) && s.has(name) && !replaced {
			s.scan(name, why)
		}
	}
	switch manifest := path.Join(dir, l.Manifests[0]); l {
	case tool.JavaScript:
		if s.typeScriptFolder(p.dir) == dir {
			shared := path.Join(dir, "tsconfig.json")
			if text := s.settings(shared); !tool.HoldsAny(text, `"include" "files"`) {
				s.add(reference{path: dir, why: p.dir + " has no tsconfig.json of its own"})
			}
			s.scan(shared, why)
		}
		// What a folder above depends on is installed for all below it, and tools load some of that unasked.
		s.add(s.referencesInText(manifest, dir, l, s.manifest(manifest).Dependencies)...)
	case tool.RustSource:
		if text := s.settings(manifest); strings.Contains(text, "[patch") || strings.Contains(text, "[replace") {
			s.scan(manifest, why)
		}
		if settings := path.Join(dir, ".cargo/config.toml"); s.has(settings) {
			s.scan(settings, why)
		}
	case tool.PythonSource:
		text := s.settings(manifest)
		for section := range strings.SplitSeq(text, "\n[") {
			if strings.HasPrefix(section, "tool.") && !strings.HasPrefix(section, "tool.uv") {
				s.add(s.referencesInText(manifest, dir, l, section)...)
			}
		}
	}
}

// typeScriptFolder returns the folder of the tsconfig.json that tools find from dir, or "".
func (g *Graph) typeScriptFolder(dir string) string {
	for dir := range npm.Upward(dir) {
		if g.has(path.Join(dir, "tsconfig.json")) {
			return dir
		}
	}
	return ""
}
