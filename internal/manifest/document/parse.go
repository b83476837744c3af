package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// maxNodes bounds a document once its aliases are written out.
	maxNodes = 200_000
	maxDepth = 100
	bom      = "\ufeff"
)

var errTooDeep = fmt.Errorf("it is nested over %d levels deep", maxDepth)

// SyntaxError is the error of a file that isn't YAML, as against one that is past a limit.
type SyntaxError struct{ cause error }

func (e SyntaxError) Error() string {
	fault, ok := errors.AsType[*yaml.LoadError](e.cause)
	if !ok {
		return e.cause.Error()
	}
	what := fault.Message
	if strings.Contains(what, "cannot start any token") {
		what += ", such as a tab"
	}
	return fmt.Sprintf("line %d: %s", fault.Mark.Line, what)
}

// YAML parses a file and returns its last document: GitLab allows a header
// document before the real one. An empty file gives nil.
func YAML(file *File) (*Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(strings.TrimPrefix(file.Text, bom)))
	if err != nil {
		return nil, err
	}
	c := converter{file: file}
	var last *Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return last, nil
		} else if err != nil {
			return nil, SyntaxError{err}
		}
		root := &document
		if root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
			root = root.Content[0]
		}
		node, err := c.convert(root, 0)
		if err != nil {
			return nil, err
		}
		if node.Set() {
			last = node
		}
	}
}

type converter struct {
	file    *File
	count   int
	anchors map[*yaml.Node]anchored
}

type anchored struct {
	node *Node
	size int
}

func (c *converter) convert(y *yaml.Node, depth int) (*Node, error) {
	before := c.count
	target, isAlias := c.anchors[y.Alias]
	c.count += max(1, target.size)
	switch {
	case c.count > maxNodes:
		return nil, fmt.Errorf("it holds over %d values once its aliases are written out", maxNodes)
	case depth > maxDepth:
		return nil, errTooDeep
	case isAlias:
		return target.node, nil
	case y.Kind == yaml.AliasNode:
		return nil, fmt.Errorf("line %d: the alias *%s is inside what it names", y.Line, y.Value)
	}
	n := &Node{Kind: kindOf(y), Style: styleOf(y), Text: y.Value, Anchored: y.Anchor != "", File: c.file, Line: y.Line, Column: y.Column}
	children := make([]*Node, len(y.Content))
	for i, child := range y.Content {
		converted, err := c.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		children[i] = converted
	}
	if n.Kind == Map {
		n.fill(children)
	} else {
		n.Items = children
	}
	if n.Anchored {
		if c.anchors == nil {
			c.anchors = map[*yaml.Node]anchored{}
		}
		c.anchors[y] = anchored{n, c.count - before}
	}
	return n, nil
}

// fill sets a map's entries from alternating keys and values. The last of a
// repeated key wins, and a written key wins over a merged one.
func (n *Node) fill(pairs []*Node) {
	at := map[string]int{}
	written := map[string]bool{}
	n.Keys, n.Items = make([]*Node, 0, len(pairs)/2), make([]*Node, 0, len(pairs)/2)
	put := func(key, value *Node, replace bool) {
		if i, ok := at[key.Text]; !ok {
			at[key.Text] = len(n.Keys)
			n.Keys, n.Items = append(n.Keys, key), append(n.Items, value)
		} else if replace {
			n.Keys[i] = key
			n.Items[i] = value
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		key := pairs[i]
		value := pairs[i+1]
		if key.Text != "<<" || key.Style != Plain {
			if written[key.Text] {
				n.Repeated = append(n.Repeated, key)
			}
			written[key.Text] = true
			put(key, value, true)
			continue
		}
		for _, merged := range value.List() {
			for j, key := range merged.Keys {
				put(key, merged.Items[j], false)
			}
		}
	}
}

func kindOf(y *yaml.Node) Kind {
	switch {
	case y.Kind == yaml.MappingNode:
		return Map
	case y.Kind == yaml.SequenceNode && y.Tag == "!reference":
		return Reference
	case y.Kind == yaml.SequenceNode:
		return List
	}
	switch y.ShortTag() {
	case "!!null":
		return Null
	case "!!int", "!!float":
		return Number
	case "!!bool":
		return Bool
	}
	return String
}

func styleOf(y *yaml.Node) Style {
	switch y.Style &^ yaml.TaggedStyle {
	case yaml.SingleQuotedStyle:
		return SingleQuoted
	case yaml.DoubleQuotedStyle:
		return DoubleQuoted
	case yaml.LiteralStyle:
		return Literal
	case yaml.FoldedStyle:
		return Folded
	case yaml.FlowStyle:
		return Flow
	}
	return Plain
}

// JSON parses a file that holds one JSON value.
func JSON(file *File) (*Node, error) {
	text := strings.TrimPrefix(file.Text, bom)
	p := jsonParser{json.NewDecoder(strings.NewReader(text)), file, len(file.Text) - len(text)}
	p.UseNumber()
	node, err := p.value(0)
	if err != nil {
		return nil, fmt.Errorf("byte %d: %w", p.InputOffset(), err)
	}
	if _, err := p.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("byte %d: more follows the value", p.InputOffset())
	}
	return node, nil
}

type jsonParser struct {
	*json.Decoder
	file    *File
	skipped int
}

func (p jsonParser) value(depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	rest := p.file.Text[p.skipped+int(p.InputOffset()):]
	n := &Node{File: p.file, offset: len(p.file.Text) - len(strings.TrimLeft(rest, " \t\r\n,:"))}
	token, err := p.Token()
	switch t := token.(type) {
	case string:
		n.Kind = String
		n.Style = DoubleQuoted
		n.Text = t
	case json.Number:
		n.Kind = Number
		n.Text = t.String()
	case bool:
		n.Kind = Bool
		n.Text = strconv.FormatBool(t)
	case json.Delim:
		n.Kind = List
		n.Style = Flow
		for p.More() {
			item, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
		if t == '{' {
			n.Kind = Map
			n.fill(n.Items)
		}
		_, err = p.Token()
	}
	return n, err
}
