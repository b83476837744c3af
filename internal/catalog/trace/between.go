package trace

// The shell package gives commands and their offsets. What lies between them is read here.

import (
	"strings"

	"github.com/hushrun/hushrun/internal/catalog/expr"
	"github.com/hushrun/hushrun/internal/shell"
)

// withoutHereDocuments blanks their bodies, which may hold any punctuation. Offsets are kept.
func withoutHereDocuments(text string) string {
	if !strings.Contains(text, "<<") {
		return text
	}
	var out strings.Builder
	end := ""
	for line := range strings.Lines(text) {
		if end != "" {
			if strings.TrimSpace(line) == end {
				end = ""
			}
			line = strings.Repeat(" ", len(line)-1) + "\n"
		} else if _, rest, ok := strings.Cut(line, "<<"); ok && !strings.HasPrefix(rest, "<") {
			rest = strings.TrimLeft(rest, `- '"\`)
			if word := rest[:strings.IndexAny(rest+" ", " '\";|>)\r\n")]; closes(text, word) {
				end = word
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// closes reports whether some line is that word alone. In echo "A<<END", none is.
func closes(text, word string) bool {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == word {
			return true
		}
	}
	return false
}

// crossParentheses enters and leaves the subshells in the text between two commands.
func crossParentheses(gap string, outer []scope, s *scope) []scope {
	for line := range strings.Lines(gap) {
		line, _, _ = strings.Cut(line, "#")
		for _, c := range line {
			if c == '(' {
				outer = append(outer, *s)
			} else if last := len(outer) - 1; c == ')' && last >= 0 {
				*s, outer = outer[last], outer[:last]
			}
		}
	}
	return outer
}

// output returns the file that a command's output is redirected to, or "" for a pipe.
func output(c shell.Command, script string) string {
	if !c.Context.Has(shell.Stdout) || c.Context.Has(shell.Substitution) {
		return ""
	}
	rest := strings.ReplaceAll(script[c.End:min(len(script), c.End+maxValue)], " 2>", " ")
	i := strings.IndexAny(rest, ">|")
	if i < 0 {
		return expr.Opaque // the redirection comes first
	}
	if fields := strings.Fields(strings.TrimLeft(rest[i:], ">")); rest[i] == '>' && len(fields) > 0 {
		return fields[0]
	}
	return ""
}
