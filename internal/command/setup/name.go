package setup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxName leaves room in a name for a number.
const maxName = 55

// checkIdentity is equal for the sites that make the same check.
type checkIdentity struct {
	dir, words string
	// at tells apart the sites that are a check each: those of package scripts, statements and gates.
	at position
}

func (s *site) identity() checkIdentity {
	first := s.calls[0].first()
	if s.form != prefixed {
		return checkIdentity{at: s.position}
	}
	same := checkIdentity{dir: first.Dir, words: strings.Join(first.Words, "\x00")}
	if s.script() != nil {
		same.at.file = s.file
	}
	return same
}

// byCommand groups sites, in the order of each group's first.
func byCommand(sites []*site) (groups [][]*site) {
	index := map[checkIdentity]int{}
	for _, s := range sites {
		i, seen := index[s.identity()]
		if !seen {
			i = len(groups)
			index[s.identity()] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

// name names each wrap. One command has one name in every job, so that hushrun sees when several run it.
//
// Where it can, a check keeps the name that hushrun run gives it by itself, so that the same command typed by
// hand is the same check. Settings go by name, so another command of the same program is named by its step.
func (p *planner) name() {
	groups := byCommand(p.wraps)
	counts := map[likeness]int{}
	inStep := map[*document.Node]int{}
	for _, same := range groups {
		shareOutputs(same)
		for _, detail := range same[0].details() {
			counts[likeness{same[0].descriptiveName(), detail}]++
		}
		if same[0].script() == nil {
			inStep[same[0].calls[0].Step.Node]++
		}
	}
	slices.SortStableFunc(groups, func(a, b []*site) int { return a[0].claim() - b[0].claim() })
	outputsOf, known := p.namesInUse()
	for _, same := range groups {
		s := same[0]
		if s.script() != nil {
			for _, s := range same { // the commands of one script share its name, unless their outputs differ
				s.name = firstFree(s.names(s.rarestDetail(counts), false), func(name string) bool {
					outputs, used := outputsOf[name]
					return !used || slices.Equal(outputs, s.outputs)
				})
				s.written = s.name != s.ownName()
				outputsOf[s.name] = s.outputs
			}
			continue
		}
		name, isKnown := known[s.identity()]
		if !isKnown || !slices.Equal(outputsOf[name], s.outputs) {
			name = firstFree(s.names(s.rarestDetail(counts), inStep[s.calls[0].Step.Node] == 1), func(name string) bool {
				_, used := outputsOf[name]
				return !used
			})
		}
		outputsOf[name] = s.outputs
		for _, s := range same {
			s.name = name
			s.written = name != s.ownName()
		}
	}
}

// namesInUse returns the outputs of each check that is wrapped or gated already, and the name of each wrapped command.
func (p *planner) namesInUse() (outputsOf map[string][]string, known map[checkIdentity]string) {
	outputsOf = map[string][]string{}
	known = map[checkIdentity]string{}
	for _, seq := range slices.Concat(p.inCI, p.typed) {
		for _, cmd := range seq.commands {
			if cmd.Step != nil && cmd.Step.Asks() != "" {
				outputsOf[cmd.Step.Asks()] = nil
			}
			if cmd.Kind == walk.Wrapped && expr.Known(cmd.Name) {
				outputsOf[cmd.Name] = p.Config.Checks[cmd.Name].Outputs
				known[checkIdentity{dir: cmd.Dir, words: strings.Join(cmd.Args, "\x00")}] = cmd.Name
			}
		}
	}
	return outputsOf, known
}

// shareOutputs gives the sites of one command the outputs of them all, less those inside another.
func shareOutputs(same []*site) {
	var all []string
	mayWriteNone := true
	for _, s := range same {
		all = appendNew(all, s.outputs...)
		mayWriteNone = mayWriteNone && s.mayWriteNone
	}
	slices.Sort(all)
	outputs := slices.DeleteFunc(slices.Clone(all), func(glob string) bool {
		return slices.ContainsFunc(all, func(folder string) bool { return strings.HasPrefix(glob, folder+"/") })
	})
	for _, s := range same {
		s.outputs = outputs
		s.mayWriteNone = mayWriteNone
	}
}

// claim orders the sites that want one name: scripts, then tests, then the rest, and those with outputs after those without.
func (s *site) claim() int {
	rank := 4
	if role := s.calls[0].firstCheck().role; s.script() != nil {
		rank = 0
	} else if s.form == prefixed && (role == walk.Tests || role == walk.Compiles) {
		rank = 2
	}
	return rank + min(1, len(s.outputs))
}

// firstFree returns the first candidate that is free as a name, or else the last with a number.
func firstFree(candidates []string, isFree func(string) bool) string {
	var name string
	for _, candidate := range candidates {
		if strings.TrimSpace(candidate) == "" {
			continue
		}
		name = check.DeriveName(candidate, candidate)
		name = strings.TrimRight(name[:min(len(name), maxName)], "-")
		if isFree(name) {
			return name
		}
	}
	for n := 2; ; n++ {
		if numbered := fmt.Sprintf("%s-%d", name, n); isFree(numbered) {
			return numbered
		}
	}
}

// ownName returns the name that hushrun run gives the site by itself, or "" if that would say nothing or differ between legs.
func (s *site) ownName() string {
	c := s.calls[0]
	if pkg := s.script(); pkg != nil {
		scripts := pkg.Root.Get("scripts")
		return check.DeriveName(scripts.Keys[slices.Index(scripts.Items, c.Source)].Text, "")
	}
	if s.form != prefixed {
		return ""
	}
	program := c.Words[0]
	isWrittenOut := program.Literal && strings.HasPrefix(c.Source.Text[s.from:], program.Text)
	if !isWrittenOut || slices.Contains([]string{"sudo", "env", "time", "timeout"}, program.Text) {
		return ""
	}
	return check.DeriveName("", program.Text)
}

// names lists what the site could be called, from the best. alone says that its step has no other check.
func (s *site) names(detail string, alone bool) []string {
	c := s.calls[0]
	own := s.ownName()
	described := s.descriptiveName()
	if s.script() != nil {
		return []string{own, own + " " + described, own + " " + path.Base(c.first().Dir), own + " " + detail}
	}
	// Outputs under the name go would be expected of go vet too.
	if s.outputs != nil && own != described {
		own = ""
	}
	leg := c.sequence.leg
	inJob := leg.Key + " " + described
	names := []string{own}
	switch {
	case s.form == gated && c.Step.Uses != "":
		names = append(names, described, stepName(c))
	case slices.ContainsFunc(s.calls, func(other *call) bool { return other.first().Words[0] != c.first().Words[0] }):
		names = append(names, stepName(c), "check") // each leg starts another program
	case alone:
		names = append(names, stepName(c))
	}
	names = append(names, described)
	if dir := c.commands()[0].Dir; dir != "." && expr.Known(dir) {
		names = append(names, described+" "+path.Base(dir))
	}
	return append(names, described+" "+detail, inJob, inJob+" "+detail, stem(leg.Node.File.Path)+" "+inJob)
}

// stepName returns a step's name without its expressions and a leading "Run", or "".
func stepName(c *call) string {
	name := regexp.MustCompile(`(?i)\$\{\{.*?\}\}|^run(ning)?\b`).ReplaceAllString(c.Step.Node.Get("name").String(), " ")
	name = strings.TrimLeftFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == ' ' }), " ")
}

// details returns the short forms of a check's arguments.
func (s *site) details() (words []string) {
	for _, word := range s.calls[0].first().Words[1:] {
		word, _, _ = strings.Cut(word, "=") // a value may be a secret
		word = stem(strings.Trim(word, "-./*"))
		if expr.Known(word) && 1 < len(word) && len(word) <= 24 {
			words = appendNew(words, word)
		}
	}
	return words
}

// likeness counts, among the checks of one descriptive name, those that have an argument.
type likeness struct{ name, detail string }

// rarestDetail returns the argument that best tells a check from its like, or "".
func (s *site) rarestDetail(counts map[likeness]int) (rarest string) {
	name := s.descriptiveName()
	for _, detail := range s.details() {
		if !strings.Contains(name, detail) && (rarest == "" || counts[likeness{name, detail}] < counts[likeness{name, rarest}]) {
			rarest = detail
		}
	}
	return rarest
}

// descriptiveName names a site by the script or target that it starts, or by its tool and that tool's verb.
func (s *site) descriptiveName() string {
	c := s.calls[0]
	first := c.firstCheck()
	if via := first.Via; via != nil && s.script() == nil {
		for via.Outer != nil {
			via = via.Outer
		}
		if via.Package == nil {
			return check.DeriveName(stem(via.Name), "")
		}
		return check.DeriveName(via.Name, "")
	}
	name := check.ProgramName(cmp.Or(first.words[0], "check"))
	if words := first.words; len(words) > 2 && tool.Find(words[:2]).Kind != tool.Find(words[:3]).Kind { // as in go mod tidy
		return check.DeriveName(name+" "+words[1]+" "+words[2], "")
	}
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

// writeWraps puts hushrun before each chosen command and statement, and plans the gate of each chosen step.
func (p *planner) writeWraps() {
	for _, s := range p.wraps {
		if s.form == gated {
			p.addGate(s)
			continue
		}
		words := "hushrun run "
		if s.scope != "" {
			words += "--scope " + s.scope + " "
		}
		if s.written {
			words += s.name + " "
		}
		words += "-- "
		source := s.calls[0].Source
		if s.form == quoted {
			words += s.statement.shell + " " + s.statement.quote
			p.draft.InsertAfter(source, s.statement.to, s.statement.quote)
		}
		p.draft.Replace(source, s.from, s.from, words)
		p.explain(s.file, "%s goes through hushrun", s.name)
	}
}
