package edit

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

const jsonSpace = " \t\r\n"

// valueEnd returns the offset just after a node of a JSON file.
func valueEnd(n *document.Node) int {
	decoder := json.NewDecoder(strings.NewReader(n.File.Text[n.Start():]))
	_ = decoder.Decode(new(json.RawMessage)) // the file has been parsed
	return n.Start() + int(decoder.InputOffset())
}

// spaceBefore returns the white space ahead of a node.
func spaceBefore(n *document.Node) string {
	text := n.File.Text[:n.Start()]
	return text[len(strings.TrimRight(text, jsonSpace)):]
}

// SetJSON sets root.object.key to a string, spaced as the file's other members
// are. A new key goes in alphabetical order, and a new object at the end.
func (d *Draft) SetJSON(root *document.Node, object, key, value string) {
	path, parent := root.File.Path, root.Get(object)
	quoted, _ := json.Marshal(value)
	meant := d.meaningOf(root)
	meant.additions = append(meant.additions, `{"`+object+`": {"`+key+`": `+string(quoted)+`}}`)
	space, colon := "", ": "
	if len(root.Keys) > 0 {
		space = strings.ReplaceAll(spaceBefore(root.Keys[0]), "\r", "")
		space, colon = space[max(0, strings.LastIndexByte(space, '\n')):], ":"+spaceBefore(root.Items[0])
	}
	member := `"` + key + `"` + colon + string(quoted)
	whole := "{" + space + strings.TrimPrefix(space, "\n") + member + space + "}"
	switch {
	case parent == nil && len(root.Keys) == 0:
		d.Splice(path, root.Start()+1, root.Start()+1, `"`+object+`"`+colon+whole)
	case parent == nil:
		end := valueEnd(root.Items[len(root.Items)-1])
		d.Splice(path, end, end, ","+space+`"`+object+`"`+colon+whole)
	case len(parent.Keys) == 0:
		d.Splice(path, parent.Start(), valueEnd(parent), whole)
	case parent.Get(key) != nil:
		d.Splice(path, parent.Get(key).Start(), valueEnd(parent.Get(key)), string(quoted))
	default:
		space = strings.ReplaceAll(spaceBefore(parent.Keys[len(parent.Keys)-1]), "\r", "")
		if i := slices.IndexFunc(parent.Keys, func(k *document.Node) bool { return k.Text > key }); i >= 0 {
			d.Splice(path, parent.Keys[i].Start(), parent.Keys[i].Start(), member+","+space)
		} else {
			end := valueEnd(parent.Items[len(parent.Items)-1])
			d.Splice(path, end, end, ","+space+member)
		}
	}
}

// WithoutJSON removes object.key from a JSON text, and the object if that empties it.
func WithoutJSON(text, object, key string) string {
	root, err := document.JSON(&document.File{Text: text})
	parent := root.Get(object)
	if err != nil || parent.Get(key) == nil {
		return text
	}
	if len(parent.Keys) == 1 {
		parent, key = root, object
	}
	switch i := slices.Index(parent.Items, parent.Get(key)); {
	case i+1 < len(parent.Keys):
		return text[:parent.Keys[i].Start()] + text[parent.Keys[i+1].Start():]
	case i > 0:
		return text[:valueEnd(parent.Items[i-1])] + text[valueEnd(parent.Items[i]):]
	}
	return text[:root.Start()] + "{}" + text[valueEnd(root):]
}
