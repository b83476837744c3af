package document

import "path"

// Strings visits each scalar of a TOML, YAML or JSON file with the keys that lead to it.
// It visits what can be read of a broken file, and nothing for a nil one.
func Strings(file *File, visit func(keys []string, value string)) {
	switch {
	case file == nil:
	case path.Ext(file.Path) == ".toml":
		TOML(file.Text, visit)
	case path.Ext(file.Path) == ".json":
		root, _ := JSON(file)
		root.visit(nil, visit)
	default:
		root, _ := YAML(file)
		root.visit(nil, visit)
	}
}

func (n *Node) visit(keys []string, visit func(keys []string, value string)) {
	switch {
	case n.Is(String), n.Is(Bool), n.Is(Number):
		visit(keys, n.Text)
	case n.Is(List):
		for _, item := range n.Items {
			item.visit(keys, visit)
		}
	default:
		for key, value := range n.Entries {
			value.visit(append(keys, key), visit)
		}
	}
}
