package walk

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/makefile"
	"github.com/hushrun/hushrun/internal/script/shell"
)

func (r *Reader) makefile(dir, name string) *makefile.Makefile {
	return r.makefiles.Get([2]string{dir, name}, func() *makefile.Makefile { return makefile.Read(r.fsys, dir, name) })
}

// making is one run of make.
type making struct {
	*walker
	file *makefile.Makefile
	// line is the command that makes any of its targets, less the target.
	line []string
	made map[string]bool
}

// make follows a run of make through the rules that it names.
func (t *walker) make(words []string, s scope) {
	own, name, readable := s, "", true
	var targets, assignments []string
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch variable, value, assigns := strings.Cut(word, "="); {
		case (word == "-C" || word == "-f") && i+1 < len(words):
			if i++; word == "-C" {
				own.dir = join(own.dir, words[i])
			} else {
				name = words[i]
			}
		case strings.HasPrefix(word, "-j"), strings.Trim(word, "0123456789") == "",
			isOneOf(word, "-s", "--silent", "-k", "--keep-going", "-B", "--always-make", "--no-print-directory"):
		case assigns && word[0] != '-':
			own.env = own.env.with(variable, value).with("MAKEFLAGS", expr.Opaque)
			own.env.outer.override, assignments = true, append(assignments, word)
		case word[0] == '-':
			readable = false
		default:
			targets = append(targets, word)
		}
	}
	m := t.makefile(own.dir, name)
	if m != nil && targets == nil {
		if targets = strings.Fields(m.Expand("$(.DEFAULT_GOAL)", "", nil)); len(targets) == 0 {
			targets = m.Targets[:min(1, len(m.Targets))]
		}
	}
	if m == nil || !readable || slices.ContainsFunc(targets, func(target string) bool { return m.Rules[target] == nil }) {
		t.note(Runner, words, s)
		return
	}
	c := t.record(Followed, words, s)
	t.read = append(t.read, m.Files...)
	if m.Partial {
		t.partial, c.Unread = true, true
		t.affect(c, "runs a Makefile that hushrun can't read in full")
	}
	run := making{t, m, []string{"make"}, map[string]bool{}}
	if own.dir != "." {
		run.line = append(run.line, "-C", own.dir)
	}
	if name != "" {
		run.line = append(run.line, "-f", name)
	}
	run.line = append(run.line, assignments...)
	for _, name := range m.Exports {
		own.env = own.env.with(name, m.Expand("$("+name+")", "", own.outside))
	}
	for _, target := range targets {
		run.target(target, own)
	}
	if t.thorough {
		for _, name := range m.Exports {
			run.shells([]string{"$(" + name + ")"}, "", t.enter(own, &Via{Name: m.Files[0]}))
		}
	}
}

func (s scope) outside(name string) (value string, set, overrides bool) {
	if b := s.env.find(name); b != nil && !b.local {
		return b.Value, true, b.override
	}
	if strings.HasPrefix(name, "CI_") || strings.HasPrefix(name, "GITHUB_") || name == "CI" {
		return pipeline.Inherited(name), true, false
	}
	return "", false, false
}

func (m making) target(name string, s scope) {
	rule := m.file.Rules[name]
	if m.left--; rule == nil || m.made[name] || m.left < 0 {
		return // a file, or made already
	}
	m.made[name] = true
	via := &Via{Name: name}
	if line := append(slices.Clip(m.line), name); expr.Known(strings.Join(line, "")) {
		via.Line = shell.Quote(line)
	}
	depth := s.depth
	s = m.enter(s, via)
	for _, local := range rule.Local {
		if name, exported := strings.CutPrefix(local, "export "); exported {
			s.env = s.env.with(name, expr.Varying)
		}
	}
	for prerequisite := range strings.FieldsSeq(m.file.Expand(rule.Prerequisites, name, s.outside)) {
		own := s
		own.depth = depth
		m.target(prerequisite, own)
	}
	if rule.Conditions != nil {
		s.context |= shell.Branch
	}
	var lines []string
	for _, line := range rule.Recipe {
		lines = append(lines, strings.TrimLeft(m.file.Expand(line, name, s.outside), "@-+ \t"))
	}
	if m.file.OneShell {
		lines = []string{strings.Join(lines, "\n")}
	}
	m.Course = append(m.Course, lines...)
	used := append(slices.Clone(rule.Conditions), rule.Prerequisites)
	for i, line := range lines {
		first := len(m.Commands)
		own := s
		m.script(line, &own)
		if m.file.OneShell {
			used = append(used, rule.Recipe...)
		} else if slices.ContainsFunc(m.Commands[first:], func(c *Command) bool { return !c.OnlyPrints() || c.Line != nil && c.Line.Writes() }) {
			used = append(used, rule.Recipe[i])
		}
	}
	m.shells(used, name, s)
}

// shells follows the commands that make itself starts in order to expand the texts of a target.
// What they give a command's words is already marked as varying, so a job's walk needs only those that ask git.
func (m making) shells(texts []string, target string, s scope) {
	s.context |= shell.Substitution
	for _, command := range m.file.Shells(texts, target, s.outside) {
		if m.thorough || strings.Contains(command, "git ") {
			own := s
			m.script(command, &own)
		}
	}
}

// Targets traces the targets of the Makefile in dir that call hushrun, as a person would make them.
func (r *Reader) Targets(dir string) []*Command {
	m := r.makefile(dir, "")
	if m == nil {
		return nil
	}
	var commands []*Command
	for _, target := range m.Targets {
		if slices.ContainsFunc(m.Rules[target].Recipe, func(line string) bool { return strings.Contains(m.Expand(line, target, nil), "hushrun") }) {
			t := &walker{Reader: r, left: maxCommands}
			t.make([]string{"make", target}, scope{dir: dir})
			commands = append(commands, t.Commands...)
		}
	}
	return commands
}
