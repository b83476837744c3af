package shell

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScript is twice what Linux allows in one argument, and far above any CI step.
	maxScript = 256 << 10
	// maxFrames allows a few hundred levels of nesting.
	maxFrames = 2000
)

var errTooDeep = errors.New("the script is nested too deeply")

// Script is a parsed shell script.
type Script struct {
	// Commands is every simple command in the order written, except that a
	// substitution's commands come before the command that holds it. cd and
	// export are among them, and aren't applied to later ones.
	Commands []Command
}

// Parse reads a Bash or POSIX script of up to 256 KiB, with LF or CRLF line
// ends. GitHub's ${{ … }} isn't shell: replace it first, with text of the same
// length if offsets matter.
func Parse(script string) (Script, error) {
	if len(script) > maxScript {
		return Script{}, fmt.Errorf("the script is over %d KiB", maxScript>>10)
	}
	source := script
	if rest, ok := strings.CutPrefix(script, "\ufeff"); ok {
		source = "   " + rest // as long as the mark, so offsets hold
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(source)}, "")
	if err != nil {
		return Script{}, fmt.Errorf("read shell script: %w", err)
	}
	w := collector{source: script, commands: make([]Command, 0, len(file.Stmts))}
	w.statements(file.Stmts, 0)
	return Script{Commands: w.commands}, nil
}

// shallowReader stops the parser once it has recursed too far. The parser has
// no limit of its own, and a stack overflow can't be recovered from, but it
// asks for input every kilobyte. A shorter script is spared the walk up the stack.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.source.Size() > 1<<10 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.source.Read(p)
}

type collector struct {
	source   string
	commands []Command
	reads    []Word // the files given to the statements under way
}

func (w *collector) statements(list []*syntax.Stmt, in Context) {
	for _, s := range list {
		w.statement(s, in)
	}
}

func (w *collector) statement(s *syntax.Stmt, in Context) {
	if s == nil {
		return
	}
	if s.Negated {
		in |= Condition
	}
	if s.Background {
		in |= Background | Subshell
	}
	defer func(outer []Word) { w.reads = outer }(w.reads)
	for _, r := range s.Redirs {
		w.substitutions(r, in)
		in |= redirected(r)
		if r.Op == syntax.RdrIn && len(r.Word.Parts) > 0 {
			w.reads = append(slices.Clip(w.reads), w.word(r.Word.Parts...))
		}
	}
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		w.substitutions(c, in)
		w.simple(c, nil, c.Assigns, c.Args, in)
	case *syntax.DeclClause:
		w.substitutions(c, in)
		w.simple(c, c.Variant, c.Args, nil, in)
	case *syntax.BinaryCmd:
		w.binary(c, in)
	case *syntax.Block:
		w.statements(c.Stmts, in)
	case *syntax.Subshell:
		w.statements(c.Stmts, in|Subshell)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			w.statements(c.Cond, in|Condition)
			in |= Branch
			w.statements(c.Then, in)
		}
	case *syntax.WhileClause:
		w.statements(c.Cond, in|Loop|Condition)
		w.statements(c.Do, in|Loop)
	case *syntax.ForClause:
		w.substitutions(c.Loop, in)
		w.statements(c.Do, in|Loop)
	case *syntax.CaseClause:
		w.substitutions(c.Word, in)
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				w.substitutions(pattern, in|Branch)
			}
			w.statements(item.Stmts, in|Branch)
		}
	case *syntax.FuncDecl:
		w.statement(c.Body, in|Function)
	case *syntax.TimeClause:
		w.statement(c.Stmt, in)
	case *syntax.CoprocClause:
		w.statement(c.Stmt, in|Background|Subshell|Stdin|Stdout)
	default:
		w.substitutions(c, in)
	}
}

func (w *collector) binary(c *syntax.BinaryCmd, in Context) {
	left := Stdout | Subshell
	right := Stdin | Subshell
	switch c.Op {
	case syntax.AndStmt:
		left = 0
		right = AfterAnd
	case syntax.OrStmt:
		left = Condition
		right = Branch
	}
	w.statement(c.X, in|left)
	w.statement(c.Y, in|right)
}

// substitutions finds the commands inside the words under node.
func (w *collector) substitutions(node syntax.Node, in Context) {
	in |= Substitution | Subshell
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			w.statements(n.Stmts, in|Stdout)
		case *syntax.ProcSubst:
			stream := Stdout
			if n.Op == syntax.CmdOut {
				stream = Stdin
			}
			w.statements(n.Stmts, in|stream)
		default:
			return true
		}
		return false
	})
}

func (w *collector) simple(node syntax.Node, keyword *syntax.Lit, assigns []*syntax.Assign, args []*syntax.Word, in Context) {
	c := Command{Context: in, Reads: w.reads, Words: slices.Grow([]Word(nil), len(args))}
	c.Start, c.End = w.span(node)
	if keyword != nil {
		c.Words = append(c.Words, w.word(keyword))
	}
	for _, a := range assigns {
		switch {
		case !a.Naked:
			c.Env = append(c.Env, Assignment{Name: a.Name.Value, Value: w.value(a)})
		case a.Name != nil:
			c.Words = append(c.Words, w.word(a.Name))
		default: // an option, or a quoted "NAME=value"
			word := w.word(a.Value.Parts...)
			if assigned, ok := assignment(word); ok {
				c.Env = append(c.Env, assigned)
			} else {
				c.Words = append(c.Words, word)
			}
		}
	}
	for _, arg := range args {
		c.Words = append(c.Words, w.word(arg.Parts...))
	}
	w.commands = append(w.commands, c)
}

func (w *collector) value(a *syntax.Assign) Word {
	_, end := w.span(a)
	value := Word{Literal: true, Start: end, End: end}
	if a.Value != nil && len(a.Value.Parts) > 0 {
		value = w.word(a.Value.Parts...)
	}
	value.Literal = value.Literal && !a.Append && a.Array == nil && a.Index == nil
	return value
}

// span returns a node's offsets, always within the source.
func (w *collector) span(n syntax.Node) (start, end int) {
	end = min(int(n.End().Offset()), len(w.source))
	if end > 0 && strings.HasPrefix(w.source[end-1:], "\r\n") { // the parser counts the CR as part of the last word
		end--
	}
	return min(int(n.Pos().Offset()), end), end
}

func redirected(r *syntax.Redirect) Context {
	stream := Stdout
	fd := "1"
	switch r.Op {
	case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		stream = Stdin
		fd = "0"
	}
	if r.N != nil && r.N.Value != fd {
		return 0
	}
	return stream
}
