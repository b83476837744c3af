package document

import "github.com/pelletier/go-toml/v2/unstable"

// TOML visits each string and boolean with the keys that lead to it, as far as the text can be read.
func TOML(text string, visit func(keys []string, value string)) {
	var walk func(keys []string, n *unstable.Node)
	walk = func(keys []string, n *unstable.Node) {
		switch n.Kind {
		case unstable.String, unstable.Bool:
			visit(keys, string(n.Data))
		case unstable.KeyValue:
			walk(appendKeys(keys, n), n.Value())
		default:
			for children := n.Children(); children.Next(); {
				walk(keys, children.Node())
			}
		}
	}
	var parser unstable.Parser
	var table []string
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			walk(table, n)
		} else {
			table = appendKeys(nil, n)
		}
	}
}

func appendKeys(keys []string, n *unstable.Node) []string {
	for parts := n.Key(); parts.Next(); {
		keys = append(keys, string(parts.Node().Data))
	}
	return keys
}
