package edit

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// Mark ends each line that is added to a YAML file, so that any clone can take it out again.
const Mark = " # hushrun"

// lineAt returns where the line that holds offset starts, and its text before offset.
func lineAt(text string, offset int) (start int, before string) {
	start = strings.LastIndexByte(withLF(text)[:offset], '\n') + 1
	if strings.HasPrefix(text[start:offset], "\ufeff") {
		start += len("\ufeff")
	}
	return start, text[start:offset]
}

// Indent puts prefix before each line.
func Indent(prefix, lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(prefix + line)
	}
	return out.String()
}

// Entry is a key of YAML, with a value in flow style or with entries of its own.
type Entry struct {
	Key, Value string
	Entries    []Entry
}

// Block writes entries as lines, each ended by mark.
func Block(entries []Entry, unit, mark string) string {
	var out strings.Builder
	for _, e := range entries {
		out.WriteString(strings.TrimSpace(e.Key+": "+e.Value) + mark + "\n" + Indent(unit, Block(e.Entries, unit, mark)))
	}
	return out.String()
}

// Flow writes entries on one line, without the braces around them.
func Flow(entries []Entry) string {
	var parts []string
	for _, e := range entries {
		if strings.Contains(e.Value, "${{") && !strings.ContainsAny(e.Value[:1], `'"`) {
			e.Value = `"` + e.Value + `"`
		} else if e.Entries != nil {
			e.Value = "{" + Flow(e.Entries) + "}"
		}
		parts = append(parts, e.Key+": "+e.Value)
	}
	return strings.Join(parts, ", ")
}

// keyLine finds the line of a block map before which entries go: that of the
// key named before, or else its first. Merged keys are written elsewhere.
func keyLine(m *document.Node, before string) (start int, indent string, ok bool) {
	own := slices.DeleteFunc(slices.Clone(m.Keys), func(key *document.Node) bool { return key.File != m.File || key.Line < m.Line })
	if len(own) == 0 {
		return 0, "", false
	}
	key := own[max(0, slices.IndexFunc(own, func(key *document.Node) bool { return key.Text == before }))]
	start, indent = lineAt(m.File.Text, key.Start())
	return start, indent, strings.Trim(indent, " ") == ""
}

// canPut reports whether Put can add to a node without changing its other users.
func canPut(m *document.Node) bool {
	if !m.Is(document.Map) || m.Anchored {
		return false
	}
	_, _, ok := keyLine(m, "")
	return ok || m.Style == document.Flow && m.File.Text[m.Start()] == '{'
}

// Put adds to a map those of the entries that it lacks, at every depth, ahead
// of the key named before if it has one. It reports whether it could add them all.
func (d *Draft) Put(m *document.Node, before string, entries ...Entry) bool {
	var missing []Entry
	ok := true
	for _, e := range entries {
		if have := m.Get(e.Key); have == nil {
			missing = append(missing, e)
		} else if e.Entries != nil {
			ok = d.Put(have, "", e.Entries...) && ok
		}
	}
	switch {
	case missing == nil:
	case !canPut(m):
		return false
	case m.Style == document.Flow:
		text := Flow(missing)
		if len(m.Keys) > 0 {
			text += ", "
		}
		at := m.Start() + 1
		at += len(m.File.Text[at:]) - len(strings.TrimLeft(m.File.Text[at:], " "))
		d.Splice(m.File.Path, at, at, text)
	default:
		start, indent, _ := keyLine(m, before)
		d.Splice(m.File.Path, start, start, Indent(indent, Block(missing, unitOf(m.File.Text), Mark)))
	}
	return ok
}

// PutLines adds whole lines ahead of a block map's first key.
func (d *Draft) PutLines(m *document.Node, lines string) {
	start, indent, _ := keyLine(m, "")
	d.Splice(m.File.Path, start, start, Indent(indent, lines))
}

// unitOf returns a file's first step of indentation.
func unitOf(text string) string {
	for line := range strings.Lines(withLF(text)) {
		if rest := strings.TrimLeft(line, " "); len(rest) < len(line) && strings.TrimSpace(rest) != "" && rest[0] != '#' {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}

// ItemLine finds where an item can be put ahead of one in a block list: above
// its dash and its comments. dash is what such an item starts with.
func ItemLine(item *document.Node) (start int, dash string, ok bool) {
	text := item.File.Text
	start, dash = lineAt(text, item.Start())
	if strings.Trim(dash, " ") == "" && start > 0 { // the dash stands on a line of its own
		start, dash = lineAt(text, start-1)
		dash = strings.TrimRight(dash, " \r") + " "
	}
	if strings.Trim(dash, " ") != "-" {
		return 0, "", false
	}
	for indent, _, _ := strings.Cut(dash, "-"); start > 0; {
		above, line := lineAt(text, start-1)
		if !strings.HasPrefix(line, indent+"#") {
			break
		}
		start = above
	}
	return start, dash, true
}

// WithoutMarked removes each marked line, and the lines below it unless it is
// a key that someone has added to.
func WithoutMarked(text string) string {
	lines := slices.Collect(strings.Lines(withLF(text)))
	marked := func(line string) bool { return strings.HasSuffix(strings.TrimRight(line, "\r\n"), Mark) }
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	var out strings.Builder
	for i := 0; i < len(lines); {
		end := i + 1
		for marked(lines[i]) && end < len(lines) && depth(lines[end]) > depth(lines[i]) && strings.TrimSpace(lines[end]) != "" {
			end++
		}
		opensMap := strings.Contains(lines[i], ":"+Mark)
		switch {
		case !marked(lines[i]):
			out.WriteString(lines[i])
		case opensMap && slices.ContainsFunc(lines[i:end], func(line string) bool { return !marked(line) }):
			out.WriteString(strings.Replace(lines[i], Mark, "", 1))
			end = i + 1
		}
		i = end
	}
	rest := out.String()
	if !strings.HasSuffix(withLF(text), "\n") {
		rest = strings.TrimSuffix(strings.TrimSuffix(rest, "\n"), "\r")
	}
	if strings.HasPrefix(text, "\ufeff") && !strings.HasPrefix(rest, "\ufeff") {
		rest = "\ufeff" + rest
	}
	if LineEnd(text) == "\r" {
		return strings.ReplaceAll(rest, "\n", "\r")
	}
	return rest
}
