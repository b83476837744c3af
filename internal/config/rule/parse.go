package rule

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/tool"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

	// maxEntries bounds each list and mapping.
	maxEntries = 100
)

var credentials = []string{"HUSHRUN_AGENT", "HUSHRUN_TOKEN", "HUSHRUN_MACHINE_KEY", "HUSHRUN_ID_TOKEN"}

// Error is a mistake in a rule. Its message includes the fix.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &Error{Line: n.Line, Column: n.Column, Message: fmt.Sprintf(format, args...)}
}

// Keys returns the keys that a rule may have.
func Keys() []string {
	keys := []string{"os", "arch", "env"}
	for _, t := range tool.Runtimes {
		keys = append(keys, t.Name)
	}
	return keys
}

// Parse reads the value of a counts_from key, with its aliases written out. Its error is an *Error.
func Parse(node *yaml.Node) (Rule, error) {
	if node.Kind == yaml.ScalarNode && node.Value == "anywhere" {
		return Rule{}, nil
	}
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return Rule{}, errorAt(node, "counts_from must say what a check needs, as in {os: linux}, or be the word anywhere")
	}
	var r Rule
	err := eachEntry(node, func(key, value *yaml.Node) (err error) {
		switch key.Value {
		case "os":
			r.os, err = oneOrList("os", value, oneOf("os", "macos", "linux", "windows"))
		case "arch":
			r.arch, err = oneOrList("arch", value, oneOf("arch", "amd64", "arm64"))
		case "env":
			r.env, err = parseEnv(value)
		default:
			t := tool.RuntimeNamed(key.Value)
			if t == nil {
				return errorAt(key, "counts_from has no key %.40q: did you mean %s?", key.Value, Nearest(key.Value, Keys()))
			}
			n := need{name: t.Name}
			n.values, err = oneOrList(t.Name, value, func(n *yaml.Node) (string, error) { return parseVersion(n, t) })
			r.tools = append(r.tools, n)
		}
		return err
	})
	if err != nil {
		return Rule{}, err
	}
	slices.SortFunc(r.tools, byName)
	slices.SortFunc(r.env, byName)
	return r, nil
}

func byName(a, b need) int { return strings.Compare(a.name, b.name) }

func eachEntry(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if len(mapping.Content) > 2*maxEntries {
		return errorAt(mapping, "this has more than %d keys: keep those that the check needs", maxEntries)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if line, ok := lines[key.Value]; ok {
			return errorAt(key, "%s is already on line %d: give it once, with a list for several values", key.Value, line)
		}
		lines[key.Value] = key.Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// oneOrList reads a scalar, or a list of them, as a sorted set.
func oneOrList(key string, node *yaml.Node, parse func(*yaml.Node) (string, error)) ([]string, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	if len(items) == 0 {
		return nil, errorAt(node, "no machine can meet an empty list: give %s a value, or remove it", key)
	}
	if len(items) > maxEntries {
		return nil, errorAt(node, "%s has more than %d values: keep those that the check needs", key, maxEntries)
	}
	values := make([]string, len(items))
	for i, item := range items {
		if item.Kind != yaml.ScalarNode || item.ShortTag() == "!!null" {
			return nil, errorAt(item, "%s takes one value or a list of values: give it one, or remove it", key)
		}
		value, err := parse(item)
		if err != nil {
			return nil, err
		}
		values[i] = value
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

func oneOf(key string, allowed ...string) func(*yaml.Node) (string, error) {
	return func(n *yaml.Node) (string, error) {
		if !slices.Contains(allowed, n.Value) {
			return "", errorAt(n, "%s can't be %.40q: did you mean %s? It takes %s",
				key, n.Value, Nearest(n.Value, allowed), strings.Join(allowed, ", "))
		}
		return n.Value, nil
	}
}

func parseVersion(n *yaml.Node, t *tool.Runtime) (string, error) {
	if !isVersion(n.Value) {
		return "", errorAt(n, "%.40q isn't a version of %s: write its number alone, such as %q, "+
			"which covers every release under it, or a list of them", n.Value, t.Name, t.Example)
	}
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		return "", errorAt(n, "quote the version, as in %s: %q, since YAML reads an unquoted 1.20 as the number 1.2", t.Name, n.Value)
	}
	return t.Canonical(n.Value), nil
}

// isVersion refuses ranges, wildcards and prefixes such as v, none of which could ever match.
func isVersion(text string) bool {
	if text == "" || strings.IndexByte(digits, text[0]) < 0 || strings.Trim(text, digits+letters+".+-_") != "" {
		return false
	}
	return !slices.ContainsFunc(strings.Split(text, "."), func(s string) bool { return s == "" || s == "x" || s == "X" })
}

func parseEnv(node *yaml.Node) ([]need, error) {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return nil, errorAt(node, "env must give variables and their values, as in {SANDBOX: staging}")
	}
	var env []need
	err := eachEntry(node, func(key, value *yaml.Node) error {
		name := key.Value
		if name == "" || strings.Trim(name, digits+letters+"_") != "" {
			return errorAt(key, "%.40q isn't a variable's name: use letters, digits and _", name)
		}
		if slices.Contains(credentials, strings.ToUpper(name)) {
			return errorAt(key, "a rule can't name %s, which holds a credential: use a variable that holds no secret", name)
		}
		values, err := oneOrList(name, value, func(n *yaml.Node) (string, error) { return n.Value, nil })
		env = append(env, need{name, values})
		return err
	})
	return env, err
}
