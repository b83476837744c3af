package makefile

import (
	"slices"
	"strings"
)

// Shells returns the commands that make may start with $(shell …) in order to expand the texts, which belong to target.
// It looks inside functions, and at every value that a conditional may give a variable.
func (m *Makefile) Shells(texts []string, target string, outside Outside) (commands []string) {
	seen := map[string]bool{}
	texts = slices.Clone(texts)
	for i := 0; i < len(texts); i++ {
		rest := strings.ReplaceAll(texts[i], "$$", "\x00")
		for strings.Contains(rest, "$") && len(commands) < maxExpansions {
			_, rest, _ = strings.Cut(rest, "$")
			if !strings.HasPrefix(rest, "(") && !strings.HasPrefix(rest, "{") {
				continue
			}
			name := strings.TrimPrefix(rest[1:], "call ")
			if end := strings.IndexAny(name, " \t:,)}$"); end >= 0 {
				name = name[:end]
			}
			if name == "shell" {
				inside, _ := reference(rest)
				command := strings.ReplaceAll(strings.TrimPrefix(inside, name), "\x00", "$$")
				commands = append(commands, m.Expand(command, target, outside))
			} else if !seen[name] {
				seen[name] = true
				texts = append(texts, m.written[name]...)
			}
		}
	}
	return commands
}
