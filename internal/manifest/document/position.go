package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const blanks = " \t\r\n"

// Start returns the byte offset in File at which the node is written,
// including its anchor or tag.
func (n *Node) Start() int {
	if n.Line == 0 {
		return n.offset
	}
	text := n.File.Text
	rest := text[n.File.lineStart(n.Line):]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(text) - len(rest)
}

// lineStart returns the offset of a line, counted from 1, or the file's end.
func (f *File) lineStart(line int) int {
	f.index.Do(func() {
		f.lines = []int{len(f.Text) - len(strings.TrimPrefix(f.Text, bom))}
		for i := range len(f.Text) {
			if f.Text[i] == '\n' || f.Text[i] == '\r' && !strings.HasPrefix(f.Text[i:], "\r\n") {
				f.lines = append(f.lines, i+1)
			}
		}
	})
	if line > len(f.lines) {
		return len(f.Text)
	}
	return f.lines[line-1]
}

// Span returns the byte offsets in File where Text[from:to] of a scalar is
// written, less any white space at its ends. It sees through quotes, escapes,
// indentation and folding, and ok is false unless every character was found.
func (n *Node) Span(from, to int) (start, end int, ok bool) {
	if n.Style == Whole {
		return from, to, true
	}
	found := n.File.spellings.Get(n, n.spelling)
	byIndex := func(c character, index int) int { return c.index - index }
	first, _ := slices.BinarySearchFunc(found.characters, from, byIndex)
	after, _ := slices.BinarySearchFunc(found.characters, to, byIndex)
	if first >= after || found.length < min(to, len(n.Text)) {
		return 0, 0, false
	}
	return found.characters[first].start, found.characters[after-1].end, true
}

// spelling is where a scalar's characters are written, less its white space.
type spelling struct {
	characters []character
	// length is how many bytes of its text were found.
	length int
}

// character is at index in a scalar's text, and from start to end in its file.
type character struct{ index, start, end int }

func (n *Node) spelling() (found spelling) {
	text := n.File.Text
	at := n.textStart()
	for i, want := range n.Text {
		if strings.ContainsRune(blanks, want) {
			continue
		}
		got, width := ' ', 0
		for strings.ContainsRune(blanks, got) && at < len(text) {
			got, width = n.Style.decode(text[at:])
			at += width
		}
		if got != want {
			found.length = i
			return found
		}
		found.characters = append(found.characters, character{i, at - width, at})
	}
	found.length = len(n.Text)
	return found
}

// textStart skips a scalar's anchor, tag, opening quote or block header.
func (n *Node) textStart() int {
	rest := n.File.Text[n.Start():]
	skipTo := func(stops string) {
		if i := strings.IndexAny(rest, stops); i >= 0 {
			rest = rest[i:]
		} else {
			rest = ""
		}
	}
	for strings.HasPrefix(rest, "&") || strings.HasPrefix(rest, "!") {
		skipTo(blanks)
		rest = strings.TrimLeft(rest, blanks)
	}
	switch n.Style {
	case Literal, Folded:
		skipTo("\r\n")
	case SingleQuoted, DoubleQuoted:
		rest = rest[min(1, len(rest)):]
	}
	return len(n.File.Text) - len(rest)
}

// decode returns the character that text begins with, and how many bytes spell it.
func (s Style) decode(text string) (rune, int) {
	switch {
	case s == SingleQuoted && strings.HasPrefix(text, "''"):
		return '\'', 2
	case s != DoubleQuoted || text[0] != '\\' || len(text) < 2:
		return utf8.DecodeRuneInString(text)
	case strings.IndexByte("/"+blanks, text[1]) >= 0:
		return rune(text[1]), 2
	case len(text) >= 12 && text[1] == 'u' && text[6:8] == `\u`:
		high, _ := strconv.ParseUint(text[2:6], 16, 16)
		low, _ := strconv.ParseUint(text[8:12], 16, 16)
		if r := utf16.DecodeRune(rune(high), rune(low)); r != utf8.RuneError {
			return r, 12
		}
	}
	r, _, tail, err := strconv.UnquoteChar(text, '"')
	if err != nil {
		return utf8.RuneError, 1
	}
	return r, len(text) - len(tail)
}
