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

// makeCall is make's command line.
type makeCall struct {
	// dirs are the folders that it enters in turn, and file is the Makefile, or "" for the usual one.
	dirs                 []string
	file                 string
	targets, assignments []string
	// unknownOption says that an option may change what it makes.
	unknownOption bool
}

func readMakeCall(args []string) (call makeCall) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		option, value, attached := strings.Cut(arg, "=")
		if strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "-f") {
			option, value = arg[:2], arg[2:]
			attached = value != ""
		}
		isDir, isFile := isOneOf(option, "-C", "--directory"), isOneOf(option, "-f", "--file", "--makefile")
		if (isDir || isFile) && !attached && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case isDir:
			call.dirs = append(call.dirs, value)
		case isFile:
			call.file = value
		case strings.HasPrefix(arg, "-j"), strings.HasPrefix(arg, "-l"), strings.HasPrefix(arg, "-O"), strings.Trim(arg, "0123456789") == "":
		case isOneOf(option, "-s", "--silent", "-k", "--keep-going", "-B", "--always-make", "--no-print-directory", "--jobs", "--output-sync"):
		case strings.HasPrefix(arg, "-"):
			call.unknownOption = true
		case attached:
			call.assignments = append(call.assignments, arg)
		default:
			call.targets = append(call.targets, arg)
		}
	}
	return call
}

// make follows a run of make through the rules that it names.
func (t *walker) make(words []string, s scope) {
	call := readMakeCall(words[1:])
	own := s
	for _, dir := range call.dirs {
		own.dir = join(own.dir, dir)
	}
	for _, assignment := range call.assignments {
		name, value, _ := strings.Cut(assignment, "=")
		own.env = own.env.with(name, value)
		own.env.override = true
		own.env = own.env.with("MAKEFLAGS", expr.Opaque)
	}
	m := t.makefile(own.dir, call.file)
	if m == nil {
		t.note(Runner, words, s)
		return
	}
	if call.targets == nil {
		call.targets = strings.Fields(m.Expand("$(.DEFAULT_GOAL)", "", nil))
	}
	if len(call.targets) == 0 {
		call.targets = m.Targets[:min(1, len(m.Targets))]
	}
	switch {
	case call.unknownOption, slices.ContainsFunc(call.targets, func(target string) bool { return m.Rules[target] == nil }):
		t.note(Runner, words, s)
		if !t.thorough {
			return
		}
		own = own.guessing()
	case m.Partial:
		c := t.record(Followed, words, s)
		c.Unread = true
		t.affect(c, "runs a Makefile that hushrun can't read in full")
	default:
		t.record(Followed, words, s)
	}
	t.read = append(t.read, m.Files...)
	run := making{t, m, []string{"make"}, map[string]bool{}}
	if own.dir != "." {
		run.line = append(run.line, "-C", own.dir)
	}
	if call.file != "" {
		run.line = append(run.line, "-f", call.file)
	}
	run.line = append(run.line, call.assignments...)
	for _, name := range m.Exports {
		own.env = own.env.with(name, m.Expand("$("+name+")", "", own.outside))
	}
	for _, target := range call.targets {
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
	if !m.spend() || m.made[name] {
		return
	}
	m.made[name] = true
	if m.thorough && (rule == nil || rule.Recipe == nil) {
		for _, pattern := range m.file.PatternsFor(name) {
			m.target(pattern, s.guessing())
		}
	}
	if rule == nil { // a file
		return
	}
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
		lines = append(lines, makefile.TrimPrefixes(m.file.Expand(line, name, s.outside)))
	}
	if m.file.OneShell {
		lines = []string{strings.Join(lines, "\n")}
	}
	m.Taken = append(m.Taken, lines...)
	var used []string
	for i, line := range lines {
		first := len(m.Commands)
		m.subshell(line, s)
		if m.file.OneShell {
			used = append(used, rule.Recipe...)
		} else if slices.ContainsFunc(m.Commands[first:], doesMoreThanPrint) {
			used = append(used, rule.Recipe[i])
		}
	}
	m.shells(slices.Concat(rule.Conditions, []string{rule.Prerequisites}, used), name, s)
	if !m.thorough {
		return
	}
	for _, written := range used {
		for _, line := range m.file.Guesses(written, name, s.outside) {
			m.subshell(line, s.guessing())
		}
	}
}

func doesMoreThanPrint(c *Command) bool { return !c.OnlyPrints() || c.Line != nil && c.Line.Writes() }

// shells follows the commands that make itself starts in order to expand the texts of a target.
// What they give a command's words is already marked as varying, so a job's walk needs only those that ask git.
func (m making) shells(texts []string, target string, s scope) {
	s.context |= shell.Substitution
	for _, command := range m.file.Shells(texts, target, s.outside) {
		if m.thorough || strings.Contains(command, "git ") {
			m.subshell(command, s)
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
		callsHushrun := func(line string) bool { return strings.Contains(m.Expand(line, target, nil), "hushrun") }
		if slices.ContainsFunc(m.Rules[target].Recipe, callsHushrun) {
			t := &walker{Reader: r, left: maxCommands}
			t.make([]string{"make", target}, scope{dir: dir})
			commands = append(commands, t.Commands...)
		}
	}
	return commands
}
