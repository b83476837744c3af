// Package document reads YAML and JSON files into nodes that know where in their
// file they were written.
package document

import "slices"

// Kind is what a node holds.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Bool
	List
	Map
	Reference // GitLab's !reference, with its path in Items
)

// Style is how a node is written.
type Style uint8

// The styles. A block list or map is Plain.
const (
	Plain Style = iota
	SingleQuoted
	DoubleQuoted
	Literal // |
	Folded  // >
	Flow    // [a, b] or {a: b}
	Whole   // all of a file that isn't YAML
)

// Node is a value. An alias is the very node that it names, and merge keys
// are applied. Nodes are never changed, and methods accept a nil node.
type Node struct {
	Kind  Kind
	Style Style
	// Anchored says that aliases may use the node in other places too.
	Anchored bool
	Text     string
	Items    []*Node // a list's items or a map's values
	Keys     []*Node // a map's keys
	// Repeated holds each key that a map writes again.
	Repeated []*Node
	File     *File
	// Line and Column count from 1, in characters. They are 0 in JSON.
	Line, Column int
	offset       int // where a node without a Line starts
}

// Script returns a whole file as one string.
func Script(file *File) *Node {
	return &Node{Kind: String, Style: Whole, Text: file.Text, File: file}
}

// Is reports whether n exists and is of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Set reports whether n exists and isn't null.
func (n *Node) Set() bool { return n != nil && n.Kind != Null }

// Get follows keys through maps, and returns nil where there is none.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if !n.Is(Map) {
			return nil
		}
		i := slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key })
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// Entries yields a map's keys and values in the order written.
func (n *Node) Entries(yield func(string, *Node) bool) {
	if !n.Is(Map) {
		return
	}
	for i, key := range n.Keys {
		if !yield(key.Text, n.Items[i]) {
			return
		}
	}
}

// String returns a scalar's text, and "" for anything else.
func (n *Node) String() string {
	if !n.Set() {
		return ""
	}
	return n.Text
}

// List returns a list's items, or any other value as a list of one.
func (n *Node) List() []*Node {
	switch {
	case !n.Set():
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Strings returns the text of each node in List.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.List() {
		texts = append(texts, item.String())
	}
	return texts
}

// Merge lays over on base: maps merge at every depth, and anything else replaces.
func Merge(base, over *Node) *Node {
	if over == nil {
		return base
	}
	if !base.Is(Map) || !over.Is(Map) {
		return over
	}
	merged := *over
	merged.Keys, merged.Items = slices.Clone(base.Keys), slices.Clone(base.Items)
	at := make(map[string]int, len(base.Keys))
	for i, key := range base.Keys {
		at[key.Text] = i
	}
	for i, key := range over.Keys {
		if j, ok := at[key.Text]; ok {
			merged.Keys[j] = key
			merged.Items[j] = Merge(merged.Items[j], over.Items[i])
		} else {
			merged.Keys, merged.Items = append(merged.Keys, key), append(merged.Items, over.Items[i])
		}
	}
	return &merged
}
