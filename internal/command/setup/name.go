package setup

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// name names each wrap. One command has one name in every job, so that hushrun
// sees when several run it. outputs go by name, so checks whose outputs differ don't share one.
func (p *planner) name() {
	for _, s := range p.wraps {
		s.name, s.written = s.usualName(), s.script() == nil
		for _, other := range p.wraps {
			if s.sameCommand(other) {
				s.outputs = appendNew(s.outputs, other.outputs...)
			}
		}
		slices.Sort(s.outputs)
		all := slices.Clone(s.outputs)
		s.outputs = slices.DeleteFunc(s.outputs, func(glob string) bool {
			return slices.ContainsFunc(all, func(folder string) bool { return strings.HasPrefix(glob, folder+"/") })
		})
	}
	taken := map[string][]string{}
	for _, co := range slices.Concat(p.inCI, p.typed) {
		for _, a := range co.acts {
			if a.Kind == walk.Wrapped {
				taken[a.Name] = p.Config.Checks[a.Name].Outputs
			}
		}
	}
	byOutputs := slices.Clone(p.wraps)
	slices.SortStableFunc(byOutputs, func(a, b *site) int { return min(1, len(a.outputs)) - min(1, len(b.outputs)) })
	for _, s := range byOutputs {
		base := s.name[:min(len(s.name), 55)]
		for n := 2; ; n++ {
			if outputs, used := taken[s.name]; !used || slices.Equal(outputs, s.outputs) {
				break
			}
			s.name, s.written = fmt.Sprintf("%s-%d", base, n), true
		}
		taken[s.name] = s.outputs
	}
}

func (s *site) usualName() string {
	c := s.calls[0]
	if pkg := s.script(); pkg != nil {
		scripts := pkg.Root.Get("scripts")
		return check.DeriveName(scripts.Keys[slices.Index(scripts.Items, c.Source)].Text, "")
	}
	first := c.acts()[0]
	if i := slices.IndexFunc(c.acts(), isCheck); first.Kind == walk.Followed && i >= 0 && c.acts()[i].Via != nil {
		via := c.acts()[i].Via
		for via.Outer != nil {
			via = via.Outer
		}
		if via.Package == nil {
			return check.DeriveName(stem(via.Name), "")
		}
		return check.DeriveName(via.Name, "")
	}
	first = c.firstCheck()
	name := check.ProgramName(first.words[0])
	for _, word := range first.words[1:] {
		switch {
		case strings.HasPrefix(word, "-"), !expr.Known(word), word == "clean":
		case first.tool.Interpreter && !first.tool.NamedByVerb:
			return check.DeriveName(stem(word), "")
		case first.tool.NamedByVerb:
			return check.DeriveName(name+" "+word, "")
		}
	}
	return check.DeriveName(stem(name), "")
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// writeWraps puts hushrun before each chosen command.
func (p *planner) writeWraps() {
	for _, s := range p.wraps {
		words := "hushrun run "
		if s.scope != "" {
			words += "--scope " + s.scope + " "
		}
		if s.written {
			words += s.name + " "
		}
		p.draft.Replace(s.calls[0].Source, s.from, s.from, words+"-- ")
		p.explain(s.file, "%s goes through hushrun", s.name)
	}
}
