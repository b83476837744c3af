package setup

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/condition/imports"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// maxDoubts is how many reasons for keeping the whole tree a plan gives.
const maxDoubts = 8

// declaredScope returns the only scope of hushrun.yaml that includes the folder in which a call runs, or "".
func (p *planner) declaredScope(c *call) (found string) {
	for name, scope := range p.Config.Scopes {
		if covers(scope.Include, c.commands()[0].Dir) {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

// chooseScopes gives each check of a monorepo a scope without the projects that it can't use.
func (p *planner) chooseScopes() {
	p.widenScopes()
	wraps := slices.DeleteFunc(slices.Clone(p.wraps), (*site).keepsWholeTree)
	if len(p.Config.Scopes) > 0 {
		for _, s := range wraps {
			s.scope = p.declaredScope(s.calls[0])
		}
	}
	if len(p.Config.Scopes) > 0 || p.setUp || len(wraps) == 0 {
		return
	}
	graph := p.graph()
	if !graph.Several() {
		return
	}
	scopes := map[string][]string{}
	var doubts []string
	// One command has one scope in every job, so that hushrun sees when several run it.
	for _, same := range byCommand(wraps) {
		s := same[0]
		set := graph.NewSet(p.scripts)
		first := s.calls[0].firstCheck()
		for _, other := range same {
			for _, c := range other.calls {
				set.AddCall(walkedCommands(c.earlier()), walkedCommands(c.commands()))
			}
		}
		excluded, why := set.Unused()
		if excluded == nil {
			if why != "" && first.Dir != "." && !slices.Contains(doubts, why) && len(doubts) < maxDoubts {
				doubts = append(doubts, why)
				p.note("%s in %s keeps the whole tree: %s.", first, expr.Show(first.Dir), why)
			}
			continue
		}
		name := check.DeriveName(set.Name(first.Command), "")
		name = firstFree([]string{name, name + " " + s.descriptiveName()}, func(name string) bool {
			return scopes[name] == nil || slices.Equal(scopes[name], excluded)
		})
		scopes[name] = excluded
		for _, other := range same {
			other.scope = name
		}
	}
	p.writeScopes(scopes)
}

func (p *planner) writeScopes(scopes map[string][]string) {
	var entries []edit.Entry
	for _, name := range slices.Sorted(maps.Keys(scopes)) {
		entries = append(entries, edit.Entry{Key: name, Entries: verifiedExclude(scopes[name])})
		p.explain(config.FileName, "scope %s leaves out %s: nothing that its checks read leads there", name, strings.Join(scopes[name], ", "))
	}
	if entries != nil {
		p.settings = append(p.settings, edit.Entry{Key: "scopes", Entries: entries})
	}
}

func verifiedExclude(globs []string) []edit.Entry {
	return []edit.Entry{{Key: "exclude", Value: list(globs)}, {Key: "verify", Value: "true"}}
}

func (c *call) firstCheck() command {
	return c.commands()[max(0, slices.IndexFunc(c.commands(), isCheck))]
}

func walkedCommands(commands []command) (walked []*walk.Command) {
	for _, cmd := range commands {
		walked = append(walked, cmd.Command)
	}
	return walked
}

// widenScopes gives each scope with verify the projects that its checks have come to use.
func (p *planner) widenScopes() {
	var sequences [][]*walk.Command
	for _, seq := range slices.Concat(p.inCI, p.typed) {
		sequences = append(sequences, walkedCommands(seq.commands))
	}
	graph := sync.OnceValue(p.graph)
	for _, name := range slices.Sorted(maps.Keys(p.Config.Scopes)) {
		scope := p.Config.Scopes[name]
		if !scope.Verify {
			continue
		}
		set := graph().NewSet(p.scripts)
		set.AddWrapped(sequences, func(c *walk.Command) bool { return c.Scope == name })
		why := set.Outside(func(file string) bool { return covers(p.Config.Exclude, file) || !covers(scope.Exclude, file) })
		if why == "" {
			continue
		}
		excluded, _ := set.Unused()
		if !p.draft.SetList(p.document(config.FileName).Get("scopes", name), "exclude", list(excluded)) {
			p.note("Scope %s leaves out too much: %s. Set its exclude to %s.", name, why, list(excluded))
			continue
		}
		p.explain(config.FileName, "scope %s is widened: %s", name, why)
	}
}

func covers(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
	})
}

func (p *planner) graph() *imports.Graph {
	files, _ := p.Repo.Files(p.ctx) // with none, there is one scope
	return imports.New(p.fsys, files)
}
