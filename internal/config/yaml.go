package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a document once its aliases are written out. A real file nests
// five deep; the depth also ends an alias that holds itself.
const (
	maxNodes = 100_000
	maxDepth = 32
)

// readDocument returns the file's one document, free of aliases and merge keys.
func readDocument(data []byte) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, syntaxError(data, err)
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.MappingNode}, nil
		case errors.Is(err, io.EOF):
			return (&expander{}).expand(root, 0)
		case err != nil:
			return nil, syntaxError(data, err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], "a second document starts here. Remove the --- above it")
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(data []byte, err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{File: FileName, Message: "this isn't YAML: " + err.Error()}
	}
	mark, fix := fault.Mark, "Check the indentation, quotes and brackets here and just above"
	switch context := fault.ContextMsg + " " + fault.Message; {
	case fault.Stage == yaml.ReaderStage:
		mark.Line, mark.Column = position(data, mark.Index)
		fix = "Save the file as UTF-8 text"
	case strings.Contains(context, "alias") || strings.Contains(context, "unknown anchor"):
		fix = `Quote a glob that starts with *, as in "**/*.md"; put an anchor above its aliases`
	case strings.Contains(context, "tab") || strings.Contains(context, "cannot start any token"):
		fix = "Indent with spaces, not tabs, and quote text that starts with @, % or `"
	case strings.Contains(context, "escape"):
		fix = "Separate directories with /, and use single quotes around a backslash"
	case strings.Contains(context, "quoted scalar") || strings.Contains(context, "simple key"):
		mark = fault.ContextMark
	}
	text := fmt.Sprintf("this isn't valid YAML: %s. %s", fault.Message, fix)
	return &Error{File: FileName, Line: mark.Line, Column: mark.Column, Message: text}
}

// expander copies a tree, writing out its aliases and merge keys.
type expander struct{ nodes int }

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	// Long text counts as many values, since each copy of it is checked.
	e.nodes += 1 + len(node.Value)/64
	if e.nodes > maxNodes {
		return nil, errorAt(node, "the file holds more than %d values once its aliases are written out. Use fewer", maxNodes)
	}
	if depth > maxDepth {
		return nil, errorAt(node, "values nest more than %d deep. Flatten them, and keep an alias outside its own anchor", maxDepth)
	}
	// An unquoted !docs/** is a tag on nothing, and would vanish.
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		return nil, errorAt(node, `YAML reads %.80q as a tag. `+
			`Remove the "!": globs can't be negated, so list what to leave out under exclude`, node.Tag)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return e.expand(node.Alias, depth+1)
	case yaml.ScalarNode:
		return node, nil
	}
	plain := *node
	plain.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		var err error
		plain.Content[i], err = e.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
	}
	if plain.Kind == yaml.MappingNode && slices.ContainsFunc(plain.Content, isMerge) {
		return &plain, merge(&plain)
	}
	return &plain, nil
}

// merge replaces each << of a mapping by the entries that it brings. The
// mapping's own keys win, then those of earlier sources.
func merge(mapping *yaml.Node) error {
	var entries, sources []*yaml.Node
	for entry := range slices.Chunk(mapping.Content, 2) {
		switch key, value := entry[0], entry[1]; {
		case !isMerge(key):
			entries = append(entries, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	taken := map[string]*yaml.Node{}
	for entry := range slices.Chunk(entries, 2) {
		taken[entry[0].Value] = mapping
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return errorAt(source, "<< can only merge keys and values. Point it at an anchor that has them")
		}
		for entry := range slices.Chunk(source.Content, 2) {
			// A key repeated within one source is kept, to be reported.
			if by := taken[entry[0].Value]; by == nil || by == source {
				taken[entry[0].Value] = source
				entries = append(entries, entry...)
			}
		}
	}
	mapping.Content = entries
	return nil
}

func isMerge(node *yaml.Node) bool { return node.Value == "<<" && node.ShortTag() == "!!merge" }

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func errorAt(node *yaml.Node, format string, args ...any) *Error {
	return &Error{File: FileName, Line: node.Line, Column: node.Column, Message: fmt.Sprintf(format, args...)}
}
