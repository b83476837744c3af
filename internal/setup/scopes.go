package setup

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/catalog/expr"
	"github.com/hushrun/hushrun/internal/catalog/trace"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/setup/edit"
)

func inside(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// declaredScope returns the only scope of hushrun.yaml that includes the folder in which a call runs, or "".
func (p *planner) declaredScope(c *call) (found string) {
	for name, scope := range p.Config.Scopes {
		if slices.ContainsFunc(scope.Include, func(glob string) bool { return inside(c.acts()[0].Dir, strings.TrimSuffix(glob, "/**")) }) {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

// chooseScopes gives a check in one project of a monorepo a scope without the sibling projects that it can't use.
func (p *planner) chooseScopes() {
	if len(p.Config.Scopes) > 1 {
		for _, s := range p.wraps {
			s.scope = p.declaredScope(s.calls[0])
		}
	}
	if len(p.Config.Scopes) > 0 || p.setUp || !slices.ContainsFunc(p.wraps, func(s *site) bool { return s.folder() != "." }) {
		return
	}
	files, _ := p.Repo.Files(p.ctx) // with none, there is one scope
	graph := newGraph(p.fsys, files)
	scopes := map[string][]string{}
	names := map[*project]string{}
	for _, s := range p.wraps {
		own := graph.projectOf(s.folder())
		if own == nil || !s.staysIn(own.dir) {
			continue
		}
		if _, known := names[own]; !known {
			names[own] = ""
			if excluded := graph.unusedBy(own); excluded != nil {
				name := check.DeriveName(path.Base(own.dir), "")
				if scopes[name] != nil || name == "all" {
					name = fmt.Sprintf("%.55s-%d", name, len(scopes)+1)
				}
				names[own], scopes[name] = name, excluded
			}
		}
		s.scope = names[own]
	}
	var entries []edit.Entry
	for _, name := range slices.Sorted(maps.Keys(scopes)) {
		entries = append(entries, edit.Entry{Key: name, Entries: []edit.Entry{{Key: "exclude", Value: list(scopes[name])}}})
		p.explain(config.FileName, "scope %s leaves out %s: none of its files names them", name, strings.Join(scopes[name], ", "))
	}
	if len(entries) == 1 { // a file's only scope would be that of every check
		entries = append(entries, edit.Entry{Key: "all", Value: "{}"})
	}
	if entries != nil {
		p.settings = append(p.settings, edit.Entry{Key: "scopes", Entries: entries})
	}
}

func (s *site) folder() string { return s.calls[0].acts()[0].Dir }

// staysIn reports whether a check works in one folder alone, on nothing that was built before it.
func (s *site) staysIn(dir string) bool {
	for _, c := range s.calls {
		for _, a := range c.acts() {
			text := strings.ReplaceAll(strings.Join(a.Words, " "), "./...", "")
			for _, v := range a.Env() {
				text += " " + strings.ReplaceAll(v.Value, expr.Secret, "")
			}
			if !inside(a.Dir, dir) || a.Kind == trace.Runner || !expr.Known(strings.Join(a.Words, "")) || strings.Contains(text, "..") || strings.Contains(text, expr.Root) ||
				hasWord(a.Words, "--workspace --all -p --package -r --recursive --filter all work") && !mentions(a.words[0], "tsc") || mentions(a.words[0], "pre-commit prek") {
				return false
			}
		}
		// An earlier step may have built a sibling, or started it as a server.
		if slices.ContainsFunc(c.course.acts[:c.from], func(a act) bool {
			return (a.role == trace.Builds || a.role == trace.Unknown || a.role == trace.Live) && !inside(a.Dir, dir)
		}) {
			return false
		}
	}
	return true
}
