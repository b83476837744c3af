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

// keyLine finds the line of a block map above which entries go: that of the key named before,
// or else the first that has a line to itself. Merged keys are written elsewhere.
func keyLine(m *document.Node, before string) (start int, indent string, ok bool) {
	for _, key := range m.Keys {
		if key.File != m.File || key.Line < m.Line || ok && key.Text != before {
			continue
		}
		if at, lead := lineAt(m.File.Text, key.Start()); strings.Trim(lead, " ") == "" {
			start = at
			indent = lead
			ok = true
		}
	}
	return start, indent, ok
}

// CanPut reports whether Put can add to a node without changing its other users.
func CanPut(m *document.Node) bool {
	if !m.Is(document.Map) || m.Anchored {
		return false
	}
	if m.Style == document.Flow {
		return m.File.Text[m.Start()] == '{'
	}
	_, _, ok := keyLine(m, "")
	return ok || InBlockList(m)
}

// put is the entries that one map gains. They are one splice, so that no key is written twice.
type put struct {
	entries []Entry
	before  string
	splice  int
}

// Put adds to a map those of the entries that it lacks, at every depth, ahead
// of the key named before if it has one. It reports whether it could add them all.
// Of two values for one key, the first stays.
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
	if missing == nil {
		return ok
	}
	if !CanPut(m) {
		return false
	}
	f := d.file(m.File.Path)
	p := f.puts[idOf(m)]
	if p == nil {
		p = &put{before: before, splice: d.add(m.File.Path, splice{})}
		f.puts[idOf(m)] = p
	}
	p.entries = merged(p.entries, missing)
	s := p.written(m)
	s.text = d.withLineEnds(m.File.Path, s.text)
	f.splices[p.splice] = s
	meant := d.meaningOf(m)
	meant.additions = append(meant.additions, Block(p.entries, "  ", ""))
	return ok
}

// merged adds to entries the keys of more that it lacks, at every depth.
func merged(entries, more []Entry) []Entry {
	entries = slices.Clone(entries)
	for _, e := range more {
		if i := slices.IndexFunc(entries, func(have Entry) bool { return have.Key == e.Key }); i < 0 {
			entries = append(entries, e)
		} else if entries[i].Entries != nil {
			entries[i].Entries = merged(entries[i].Entries, e.Entries)
		}
	}
	return entries
}

// written returns the splice that adds the entries to their map.
func (p *put) written(m *document.Node) splice {
	text := m.File.Text
	if m.Style == document.Flow {
		members := Flow(p.entries)
		if len(m.Keys) > 0 {
			members += ", "
		}
		at := len(text) - len(strings.TrimLeft(text[m.Start()+1:], " "))
		return splice{start: at, end: at, text: members}
	}
	lines := Block(p.entries, unitOf(text), Mark)
	if start, indent, ok := keyLine(m, p.before); ok {
		return splice{start: start, end: start, text: Indent(indent, lines)}
	}
	end := itemEnd(m) // its only key follows the dash
	lines = Indent(strings.Repeat(" ", m.Column-1), lines)
	return splice{start: end, end: end, text: linesAt(text, end, lines), order: lastKeys}
}

// PutLines adds entries, written as lines of YAML, ahead of a block map's first key. Repeated lines are dropped.
func (d *Draft) PutLines(m *document.Node, lines string) {
	start, indent, _ := keyLine(m, "")
	d.Splice(m.File.Path, start, start, Indent(indent, lines))
	meant := d.meaningOf(m)
	meant.additions = append(meant.additions, lines)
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
