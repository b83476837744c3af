package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	packageKey = `"hushrun"`
	jsonSpace  = " \t\r\n"
)

// applyPackage lays the "hushrun" key of a package.json over c.
func (c *Config) applyPackage(data []byte) error {
	if !bytes.Contains(data, []byte(packageKey)) {
		return nil
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !json.Valid(data) {
		return packageSyntaxError(data)
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, m := range members(data, span{0, len(data)}) {
		if m.name == "hushrun" && len(root.Content) <= 2 { // A second is enough to report.
			root.Content = append(root.Content, m.keyNode(data), jsonNode(data, m.value, true))
		}
	}
	err := object(field{"hushrun", object(field{"backend", text(&c.Backend, ParseBackend)})})(&yaml.Node{}, root)
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.File = packageFile
	}
	return err
}

// packageSyntaxError reports broken JSON only where the file seems to hold
// settings. As a dependency or a script, "hushrun" has a string for its value.
func packageSyntaxError(data []byte) error {
	opensObject := func(after []byte) bool {
		return bytes.HasPrefix(bytes.TrimLeft(after, jsonSpace+":"), []byte("{"))
	}
	if !slices.ContainsFunc(bytes.Split(data, []byte(packageKey))[1:], opensObject) {
		return nil
	}
	err := json.Unmarshal(data, &struct{}{})
	const fix = "Check the commas, quotes and brackets here; JSON has no comments"
	fault := &Error{File: packageFile, Message: fmt.Sprintf("this isn't valid JSON: %v. %s", err, fix)}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		fault.Line, fault.Column = position(data, int(syntax.Offset)-1)
	}
	return fault
}

// span is a range of bytes in a file.
type span struct{ start, end int }

// member is an entry of a JSON object.
type member struct {
	name   string
	offset int
	value  span
}

// members lists the entries of the valid JSON at in. It finds none unless that
// is an object.
func members(data []byte, in span) []member {
	decoder := json.NewDecoder(bytes.NewReader(data[in.start:in.end]))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	var found []member
	var raw json.RawMessage
	for decoder.More() {
		offset := in.start + int(decoder.InputOffset())
		token, _ := decoder.Token()
		name, ok := token.(string)
		if !ok || decoder.Decode(&raw) != nil {
			break
		}
		end := in.start + int(decoder.InputOffset())
		found = append(found, member{name, offset + bytes.IndexByte(data[offset:], '"'), span{end - len(raw), end}})
	}
	return found
}

func (m member) keyNode(data []byte) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: m.name}
	node.Line, node.Column = position(data, m.offset)
	return node
}

// jsonNode turns a JSON value into the YAML node that says the same, so that
// both files share their decoders and errors. It goes one object deep.
func jsonNode(data []byte, in span, descend bool) *yaml.Node {
	raw := data[in.start:in.end]
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(raw)}
	node.Line, node.Column = position(data, in.start)
	switch {
	case raw[0] == '[':
		node.Kind = yaml.SequenceNode
	case raw[0] == '{':
		node.Kind = yaml.MappingNode
		if descend {
			// With one known key, the second entry is at fault if the first isn't.
			entries := members(data, in)
			for _, m := range entries[:min(len(entries), 2)] {
				node.Content = append(node.Content, m.keyNode(data), jsonNode(data, m.value, false))
			}
		}
	case raw[0] == '"' && json.Unmarshal(raw, &node.Value) == nil:
		node.Tag = "!!str"
	}
	return node
}

// position returns the line and column of a byte, both counted from 1.
func position(data []byte, offset int) (line, column int) {
	before := data[:max(0, min(offset, len(data)))]
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}
