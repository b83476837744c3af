package walk

import (
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// Line is one simple command as it is written, on one way of reaching it. Its
// Context includes that of the lines that led to it.
type Line struct {
	*shell.Command
	Context shell.Context
	// Outer is the line that started the script which holds this one, or nil.
	Outer *Line
	Step  *pipeline.Step
	Via   *Via
	Dir   string
	// Source is the string that holds it. It is nil in a Makefile and inside another command's word.
	Source *document.Node
	// Output is the file that it is redirected to, or "".
	Output string
	// Exports says that a script which it starts sets variables for later steps.
	Exports bool
	// Last says that its script ends with it.
	Last bool
}

// Writes reports whether its output goes to a file.
func (l *Line) Writes() bool {
	return l.Output != "" && !isOneOf(strings.TrimRight(l.Output, ";)"), "/dev/null", "/dev/stderr", "&1", "&2")
}

// Origin maps an offset in the script that holds the line to one in Source's text.
// ok is false inside what an expression gave.
func (l *Line) Origin(offset int) (written int, ok bool) {
	if l.Step != nil && l.Source == l.Step.Source {
		return l.Step.Origin(offset)
	}
	return offset, l.Source != nil
}

// Written returns where in Source's text the line's first word starts. That may be at an expression or a variable.
func (l *Line) Written() (from int, ok bool) {
	if len(l.Words) == 0 {
		return 0, false
	}
	from, ok = l.Origin(l.Words[0].Start)
	if !ok || from >= len(l.Source.Text) {
		return 0, false
	}
	_, _, ok = l.Source.Span(from, from+1)
	return from, ok
}
