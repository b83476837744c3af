package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/config/rule"
)

// A decoder stores the value of a key, which it is told for its errors.
type decoder func(key, value *yaml.Node) error

// field is a key that a mapping may have.
type field struct {
	key    string
	decode decoder
}

// eachEntry calls decode for every entry of a mapping. A key with nothing
// under it, as when its entries are commented out, is an empty mapping.
func eachEntry(key, mapping *yaml.Node, example string, decode decoder) error {
	if mapping.Kind != yaml.MappingNode && !isNull(mapping) {
		return errorAt(mapping, "%s is %s, not keys and values. Write it as in {%s: ...}", key.Value, describe(mapping), example)
	}
	lines := make(map[string]int, len(mapping.Content)/2)
	for entry := range slices.Chunk(mapping.Content, 2) {
		name := entry[0]
		if name.Kind != yaml.ScalarNode {
			return errorAt(name, "a key is %s. Write a plain name", describe(name))
		}
		if line, repeated := lines[name.Value]; repeated {
			return errorAt(name, "the key %.80q is repeated. Join it with the one on line %d", name.Value, line)
		}
		lines[name.Value] = name.Line
		if err := decode(name, entry[1]); err != nil {
			return err
		}
	}
	return nil
}

// object decodes a mapping that may have the given keys and no others.
func object(fields ...field) decoder {
	return func(parent, mapping *yaml.Node) error {
		return eachEntry(parent, mapping, fields[0].key, func(key, value *yaml.Node) error {
			if i := slices.IndexFunc(fields, func(f field) bool { return f.key == key.Value }); i >= 0 {
				return fields[i].decode(key, value)
			}
			known := make([]string, len(fields))
			for i, f := range fields {
				known[i] = f.key
			}
			return errorAt(key, "unknown key %.80q. Did you mean %q? %s takes %s",
				key.Value, rule.Nearest(key.Value, known), parent.Value, strings.Join(known, ", "))
		})
	}
}

// named decodes a mapping whose keys are names that the user chose.
func named[T any](into *map[string]T, decoderOf func(*T) decoder) decoder {
	return func(parent, mapping *yaml.Node) error {
		*into = make(map[string]T, len(mapping.Content)/2)
		return eachEntry(parent, mapping, "NAME", func(key, value *yaml.Node) error {
			if _, err := parseName(key.Value); err != nil {
				return errorAt(key, "%v", err)
			}
			path := *key
			path.Value = parent.Value + "." + key.Value
			var item T
			err := decoderOf(&item)(&path, value)
			(*into)[key.Value] = item
			return err
		})
	}
}

// text decodes a string through parse.
func text[T any](into *T, parse func(string) (T, error)) decoder {
	return func(key, value *yaml.Node) (err error) {
		switch {
		case isNull(value):
			return errorAt(value, "%s has no value here. Give it one, or remove it", key.Value)
		case value.Kind != yaml.ScalarNode:
			return errorAt(value, "%s takes text here, not %s. Write one value, in quotes if it starts with [ or {",
				key.Value, describe(value))
		}
		*into, err = parse(value.Value)
		if err != nil {
			return errorAt(value, "%v", err)
		}
		if tag := value.ShortTag(); tag != "!!str" && tag != "!!timestamp" {
			return errorAt(value, "%s takes text, and %.80q reads as %s. Put it in quotes", key.Value, value.Value, describe(value))
		}
		return nil
	}
}

// list decodes strings through parse. One string is a list of one.
func list(into *[]string, parse func(string) (string, error)) decoder {
	return func(key, value *yaml.Node) error {
		items := value.Content
		switch {
		case value.Kind == yaml.MappingNode:
			return errorAt(value, `%s is keys and values, not a list. Write it as in ["a", "b"], quoting text that starts with {`,
				key.Value)
		case value.Kind == yaml.ScalarNode && !isNull(value):
			items = []*yaml.Node{value}
		}
		for _, item := range items {
			var parsed string
			if err := text(&parsed, parse)(key, item); err != nil {
				return err
			}
			*into = append(*into, parsed)
		}
		return nil
	}
}

func boolean(into *bool) decoder {
	return func(key, value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode || value.ShortTag() != "!!bool" {
			return errorAt(value, "%s is %s. Write true or false, without quotes", key.Value, describe(value))
		}
		*into = strings.EqualFold(value.Value, "true")
		return nil
	}
}

func describe(node *yaml.Node) string {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		return "keys and values"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case tag == "!!null":
		return "empty"
	case tag == "!!bool":
		return "true or false"
	case tag == "!!int", tag == "!!float":
		return "a number"
	}
	return "text"
}
