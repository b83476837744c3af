package edit

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// itemLine finds the line of an item's dash in a block list. dash is what such an item starts with.
func itemLine(item *document.Node) (start int, dash string, ok bool) {
	text := item.File.Text
	start, dash = lineAt(text, item.Start())
	if strings.Trim(dash, " ") == "" && start > 0 { // the dash stands on a line of its own
		start, dash = lineAt(text, start-1)
		dash = strings.TrimRight(dash, " \r") + " "
	}
	return start, dash, strings.Trim(dash, " ") == "-"
}

// InBlockList reports whether a node is an item of a list with dashes.
func InBlockList(item *document.Node) bool {
	_, _, ok := itemLine(item)
	return ok
}

// aboveComments returns where the comments start that stand right above an item's line.
func aboveComments(text string, start int, dash string) int {
	indent, _, _ := strings.Cut(dash, "-")
	for start > 0 {
		above, line := lineAt(text, start-1)
		if !strings.HasPrefix(line, indent+"#") {
			break
		}
		start = above
	}
	return start
}

// itemEnd returns the offset after the last line of an item of a block list.
func itemEnd(item *document.Node) int {
	at, dash, _ := itemLine(item)
	depth := strings.IndexByte(dash, '-')
	end := at
	for line := range strings.Lines(withLF(item.File.Text)[at:]) {
		content := strings.TrimLeft(line, " ")
		isFirst := at == end && strings.HasPrefix(line, dash[:depth+1]) && at < item.Start()
		at += len(line)
		switch {
		case strings.TrimSpace(content) == "":
		case isFirst, len(line)-len(content) > depth:
			end = at
		case content[0] != '#':
			return end
		}
	}
	return end
}

// CanPutBefore reports whether PutBefore can add an item ahead of one that holder holds.
func CanPutBefore(holder, item *document.Node) bool {
	switch {
	case item.Anchored:
		return false
	case holder.Is(document.Map):
		return holder.Style != document.Flow && holder.Keys[slices.Index(holder.Items, item)].Line == item.Line
	case holder.Style == document.Flow:
		return !item.Is(document.Map)
	}
	return InBlockList(item)
}

// PutBefore adds an item, written as YAML, to the list that holds another. If holder
// is a map, that value becomes a list of two. In a list in brackets, the new item comes first.
func (d *Draft) PutBefore(holder, item *document.Node, yaml string) {
	path, text := item.File.Path, item.File.Text
	if holder.Style == document.Flow {
		item = holder.Items[0]
	}
	meant := d.meaningOf(item)
	meant.before = append(meant.before, yaml)
	switch {
	case holder.Is(document.Map):
		meant.becomesList = true
		key := holder.Keys[slices.Index(holder.Items, item)]
		dash := strings.Repeat(" ", key.Column-1) + "- "
		colon := len(strings.TrimRight(text[:item.Start()], " "))
		d.Splice(path, colon, item.Start(), "\n"+asItem(dash, yaml)+dash)
	case holder.Style == document.Flow:
		d.SpliceFirst(path, holder.Start()+strings.IndexByte(text[holder.Start():], '[')+1, yaml+", ")
	default:
		start, dash, _ := itemLine(item)
		start = aboveComments(text, start, dash)
		d.add(path, splice{start: start, end: start, text: asItem(dash, yaml)})
	}
}

// PutAfter adds an item, written as YAML, after one of a block list.
func (d *Draft) PutAfter(item *document.Node, yaml string) {
	meant := d.meaningOf(item)
	meant.after = append(meant.after, yaml)
	_, dash, _ := itemLine(item)
	end := itemEnd(item)
	d.add(item.File.Path, splice{start: end, end: end, text: linesAt(item.File.Text, end, asItem(dash, yaml)), order: nextItem})
}

// Remove takes an item out of a block list.
func (d *Draft) Remove(item *document.Node) {
	d.meaningOf(item).removed = true
	start, _, _ := itemLine(item)
	d.Splice(item.File.Path, start, itemEnd(item), "")
}

// asItem writes YAML as a marked item of a block list.
func asItem(dash, yaml string) string {
	first, rest, _ := strings.Cut(yaml, "\n")
	return dash + first + Mark + "\n" + Indent(strings.Repeat(" ", len(dash)), rest)
}

// linesAt returns lines as they must be inserted at an offset. A file that had no last line end gets none.
func linesAt(text string, offset int, lines string) string {
	if offset == len(text) && text != "" && !strings.HasSuffix(withLF(text), "\n") {
		return "\n" + strings.TrimSuffix(lines, "\n")
	}
	return lines
}
