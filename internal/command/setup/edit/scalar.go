package edit

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// Replace puts text in place of n.Text[from:to], in a scalar of YAML or JSON. An empty range
// inserts it before the character at from. It reports whether it found the place in the file.
func (d *Draft) Replace(n *document.Node, from, to int, text string) bool {
	start, end, ok := n.Span(from, max(to, from+1))
	if !ok {
		return false
	}
	if from == to {
		end = start
	}
	d.editScalar(n, splice{start: from, end: to, text: text}, start, end)
	return true
}

// InsertAfter puts text after the character of n.Text that ends at offset.
func (d *Draft) InsertAfter(n *document.Node, offset int, text string) bool {
	_, end, ok := n.Span(0, offset)
	if ok {
		d.editScalar(n, splice{start: offset, end: offset, text: text}, end, end)
	}
	return ok
}

// Set replaces all the text of a scalar but the white space at its ends.
func (d *Draft) Set(n *document.Node, text string) bool {
	from := len(n.Text) - len(strings.TrimLeft(n.Text, " \t\n"))
	to := len(strings.TrimRight(n.Text, " \t\n"))
	return from < to && d.Replace(n, from, to, strings.TrimSpace(text))
}

// SetPlain replaces a plain scalar that ends its line with YAML, which may end in a comment.
// It reports whether the scalar was such a one, and no other place uses it.
func (d *Draft) SetPlain(holder *document.Node, key, written string) bool {
	n := holder.Get(key)
	if n == nil || n.Style != document.Plain || n.Anchored || holder.Style == document.Flow || holder.Anchored {
		return false
	}
	value, _, _ := strings.Cut(written, " #")
	meant := d.meaningOf(n)
	meant.edits = []splice{{start: 0, end: len(n.Text), text: value}}
	d.Splice(n.File.Path, n.Start(), n.Start()+len(n.Text), written)
	return true
}

// SetList replaces the value of a key, which must be a list in brackets whose items hold none.
func (d *Draft) SetList(holder *document.Node, key, written string) bool {
	n := holder.Get(key)
	if !n.Is(document.List) || n.Style != document.Flow || n.Anchored || strings.Contains(strings.Join(n.Strings(), ""), "]") {
		return false
	}
	start := n.Start()
	d.Splice(n.File.Path, start, start+strings.IndexByte(n.File.Text[start:], ']')+1, written)
	meant := d.meaningOf(holder)
	meant.additions = append(meant.additions, key+": "+written)
	return true
}

// editScalar makes one edit of a scalar's text, which is written from start to end of its file.
func (d *Draft) editScalar(n *document.Node, edit splice, start, end int) {
	meant := d.meaningOf(n)
	if slices.Contains(meant.edits, edit) {
		return
	}
	meant.edits = append(meant.edits, edit)
	text := edit.text
	switch n.Style {
	case document.SingleQuoted:
		text = strings.ReplaceAll(text, "'", "''")
	case document.DoubleQuoted:
		text = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
	case document.Literal:
		first, _, _ := n.Span(0, len(n.Text))
		_, indent := lineAt(n.File.Text, first)
		text = strings.ReplaceAll(text, "\n", "\n"+indent)
	default:
	}
	d.add(n.File.Path, splice{start: start, end: end, text: text})
}
