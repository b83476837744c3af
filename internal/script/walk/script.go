package walk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// uncertain holds the constructs under which a command may not run, or not once.
const uncertain = shell.Branch | shell.Loop | shell.Function

// parsed is a script's commands, or nothing if it isn't shell.
type parsed struct {
	commands []written
	ok       bool
}

// written is a command, and what it starts behind env, sh -c and the like.
type written struct {
	shell.Command
	starts []shell.Command
}

func parse(text string) parsed {
	script, err := shell.Parse(text)
	commands := make([]written, len(script.Commands))
	for i, c := range script.Commands {
		commands[i] = written{c, c.Unwrap()}
	}
	return parsed{commands, err == nil}
}

// subshell follows shell text that has a shell of its own.
func (t *walker) subshell(text string, s scope) { t.script(text, &s) }

// script follows shell text, and leaves s as the shell would be after it.
func (t *walker) script(text string, s *scope) {
	p := t.scripts.Get(text, func() parsed { return parse(text) })
	if !p.ok || s.depth > maxDepth {
		t.affect(t.record(Runner, []string{expr.Marks(text + expr.Opaque)}, *s), "runs a script that hushrun can't read")
		return
	}
	var outer []scope // the shells around the open parentheses
	var from, writes int
	base := s.context
	tests := varyingTests{always: s.inSomeRuns}
	mentionsEnv := strings.Contains(text, "GITHUB_ENV")
	text = withoutHereDocuments(text)
	for i := range p.commands {
		c := &p.commands[i]
		if !t.spend() {
			break
		}
		if c.Context.Has(shell.Substitution) {
			inner := *s
			t.simple(c, text, base, false, &inner)
			continue
		}
		gap := text[min(from, c.Start):c.Start]
		outer = crossParentheses(gap, outer, s)
		s.inSomeRuns = tests.decide(&c.Command, gap, text, s)
		from = c.End
		if len(outer) == 0 && c.Context.Has(shell.Subshell) && !c.Context.Has(shell.Stdin|shell.Stdout|shell.Background) {
			s.dir = expr.Opaque // the count of parentheses was lost, as at a case's pattern
		}
		if t.writesEnv(c.Command, text, s) {
			writes++
		} else {
			t.simple(c, text, base, i == len(p.commands)-1, s)
		}
	}
	crossParentheses(text[from:], outer, s)
	s.context = base
	s.inSomeRuns = tests.always
	for line := s.line; line != nil && mentionsEnv; line = line.Outer {
		line.Exports = true
	}
	if writes == 0 && mentionsEnv {
		t.export(expr.Opaque, expr.Varying)
	}
}

// writesEnv handles a command that writes to GITHUB_ENV, and reports whether it was one.
func (t *walker) writesEnv(c shell.Command, script string, s *scope) bool {
	names := func(text string) bool { return strings.Contains(text, "GITHUB_ENV") }
	if !names(script) || !names(output(c, script)) && !slices.ContainsFunc(c.Args(), names) {
		return false
	}
	name, value := expr.Opaque, expr.Varying
	if c.Program() == "echo" && len(c.Words) == 2 {
		before, after, assigns := strings.Cut(c.Words[1].Text, "=")
		if assigns && !strings.ContainsAny(before, "$< ") && !strings.Contains(after, "\n") {
			name, value = before, s.expand(shell.Word{Text: after, Literal: c.Words[1].Literal}, true)
		}
	}
	if (c.Context | s.context).Has(uncertain|shell.AfterAnd) || s.inSomeRuns {
		value += expr.Varying
	}
	t.export(name, value)
	return true
}

// export sets a variable for the job's later steps.
func (t *walker) export(name, value string) {
	t.jobEnv = t.jobEnv.with(name, value)
	if !Harmless(t.jobEnv.Variable) {
		t.done.sets = append(t.done.sets, name)
	}
}

// simple follows one command of a script.
func (t *walker) simple(written *written, script string, base shell.Context, last bool, s *scope) {
	line := &Line{
		Command: &written.Command, Context: written.Context | base, Outer: s.line, Step: t.step, Via: s.via, Dir: s.dir, Source: s.source,
		Output: output(written.Command, script), Last: last,
	}
	for i, c := range written.starts {
		if i == 0 && c.Context.Has(shell.Inline) && written.Program() != "eval" {
			child := *s
			s = &child
		}
		s.context = base | c.Context
		words := s.words(c, script)
		if s.builtin(c, words) {
			continue
		}
		own := *s
		own.line = line
		if c.Context.Has(shell.Inline) {
			own.source = nil
		}
		for _, a := range c.Env {
			own.env = own.env.with(a.Name, own.expand(a.Value, true))
		}
		for _, name := range c.Unset {
			own.env = own.env.with(name, expr.Opaque)
		}
		for _, dir := range c.Chdir {
			own.dir = join(own.dir, own.expand(dir, false))
		}
		if words[0] == "source" || words[0] == "." {
			if t.source(words, &own) {
				s.dir = own.dir
				s.env = own.env
				s.exportAll = own.exportAll
			}
			continue
		}
		if t.installsHushrun(words, own) {
			line.Output = "" // it lies outside the repository
			t.note(Inert, words, own)
			continue
		}
		first := len(t.Commands)
		if c.Context.Has(shell.Unread) || c.ClearsEnv {
			t.note(Runner, []string{words[0] + expr.Opaque}, own)
		} else {
			t.command(words, own)
		}
		if first < len(t.Commands) {
			t.redirected(t.Commands[first], line.Output)
		}
	}
}

// redirected notes the file that a command's output goes to.
func (t *walker) redirected(c *Command, file string) {
	switch {
	case strings.Contains(file, "GITHUB_PATH"): // it chooses tools, as set-up does
		t.done.changes = true
		t.doubt(c, "extends PATH by", false)
	case file == "" || isReport(file):
	case c.Kind != Wrapped && c.Kind != Followed:
		t.affect(c, "writes "+expr.Show(file))
	default:
		t.Does = cmp.Or(t.Does, "writes "+expr.Show(file))
	}
}

// isReport reports whether a file is one that no check reads.
func isReport(file string) bool {
	name := strings.Trim(file, `"${};)`)
	return isOneOf(name, "/dev/null", "/dev/stderr", "&2", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
}

// builtin applies a command that changes the shell itself, and reports whether it was one.
func (s *scope) builtin(c shell.Command, words []string) bool {
	doubt := ""
	if c.Context.Has(uncertain|shell.AfterAnd) || s.context.Has(uncertain) || s.inSomeRuns {
		doubt = expr.Varying
	}
	switch program := strings.Join(words[:min(1, len(words))], ""); program {
	case "", "export", "declare", "local", "readonly":
		exports := program == "export" || s.exportAll || slices.Contains(words, "-x")
		for _, a := range c.Env {
			old := s.env.find(a.Name)
			s.env = s.env.with(a.Name, s.expand(a.Value, true)+doubt)
			s.env.local = !exports && (old == nil || old.local)
		}
		for _, name := range words[min(1, len(words)):] {
			if old := s.env.find(name); exports && old != nil {
				s.env = s.env.with(name, old.Value+doubt)
			} else if exports && !expr.Known(name) {
				s.env = s.env.with(expr.Opaque, expr.Varying)
			}
		}
	case "unset":
		for _, name := range words[1:] {
			if old := s.env.find(name); old != nil && !old.local {
				s.env = s.env.with(name, expr.Opaque+doubt)
			}
		}
	case "cd", "pushd", "popd":
		several := len(words) > 2 && !strings.HasPrefix(words[1], "-") && words[1] != "/d" // as when a Windows path ends in a backslash
		mayNotLast := c.Context.Has(uncertain) || c.Context.Has(shell.Inline) && c.Context.Has(shell.Subshell)
		if last := words[len(words)-1]; len(words) == 1 || several || last == "-" || mayNotLast {
			s.dir = expr.Opaque
		} else {
			s.dir = join(s.dir, last)
		}
	case "set":
		if name, value, assigns := strings.Cut(words[len(words)-1], "="); assigns && len(words) == 2 { // as cmd.exe exports
			s.env = s.env.with(name, value+doubt)
		}
		s.exportAll = s.exportAll || slices.ContainsFunc(words[1:], func(w string) bool {
			return w == "allexport" || strings.HasPrefix(w, "-") && strings.Contains(w, "a")
		})
	case "shift":
		s.params = nil
	case "Set-Location", "Push-Location", "Pop-Location", "set-location", "push-location", "pop-location", "chdir":
		s.dir = expr.Opaque
	default:
		return false
	}
	return true
}

// source follows a file that is read into the current shell, and reports whether it could.
func (t *walker) source(words []string, s *scope) bool {
	name := words[min(1, len(words)-1)]
	if strings.HasSuffix(name, "/activate") || strings.Contains(name, ".cargo/env") || strings.Contains(name, "nvm.sh") {
		t.note(Setup, words, *s)
		return false
	}
	file := t.file(s.dir, name)
	if file == nil {
		t.note(Other, words, *s)
		return false
	}
	t.record(Followed, words, *s)
	t.Taken = append(t.Taken, file.Text)
	t.read = append(t.read, file.Path)
	s.source, s.depth = document.Script(file), s.depth+1
	t.script(file.Text, s)
	return true
}

// scriptFile follows a shell script of the repository, and reports whether words start one.
func (t *walker) scriptFile(words []string, s scope) bool {
	params, byShell := words, shell.IsShell(words[0])
	if byShell {
		params = params[1:]
		for len(params) > 0 && (strings.HasPrefix(params[0], "-") || params[0] == "pipefail") {
			params = params[1:]
		}
	}
	if len(params) == 0 || !byShell && !strings.Contains(params[0], "/") {
		return false
	}
	file := t.file(s.dir, params[0])
	if file == nil || !byShell && !isShellScript(file) {
		return false
	}
	t.record(Followed, words, s)
	t.Taken = append(t.Taken, file.Text)
	t.read = append(t.read, file.Path)
	via := &Via{Name: file.Path}
	if expr.Known(strings.Join(words, "") + s.dir) {
		via.Line = npm.In(s.dir, words)
	}
	s = t.enter(s, via)
	s.params, s.source = append([]string{file.Path}, params[1:]...), document.Script(file)
	t.script(file.Text, &s)
	return true
}

func isShellScript(file *document.File) bool {
	first, _, _ := strings.Cut(file.Text, "\n")
	if !strings.HasPrefix(first, "#!") {
		return strings.HasSuffix(file.Path, ".sh")
	}
	return slices.ContainsFunc(strings.Fields(first), shell.IsShell)
}

// enter returns the scope of a new shell that runs via.
func (t *walker) enter(s scope, via *Via) scope {
	via.Outer = s.via
	s.via = via
	s.depth++
	s.params = nil
	s.exportAll = false
	s.source = nil
	return s
}
