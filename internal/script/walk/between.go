package walk

// The shell package gives commands and their offsets. What lies between them is read here.

import (
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// withoutHereDocuments blanks their bodies, which may hold any punctuation. Offsets are kept.
func withoutHereDocuments(text string) string {
	if !strings.Contains(text, "<<") {
		return text
	}
	// A body ends at a line that is its word alone. For echo "A<<END" there is none.
	isLine := map[string]bool{}
	for line := range strings.Lines(text) {
		isLine[strings.TrimSpace(line)] = true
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
			if word := rest[:strings.IndexAny(rest+" ", " '\";|>)\r\n")]; isLine[word] {
				end = word
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// crossParentheses enters and leaves the subshells in the text between two commands.
func crossParentheses(gap string, outer []scope, s *scope) []scope {
	for line := range strings.Lines(gap) {
		line, _, _ = strings.Cut(line, "#")
		for _, c := range line {
			if c == '(' {
				outer = append(outer, *s)
			} else if last := len(outer) - 1; c == ')' && last >= 0 {
				*s = outer[last]
				outer = outer[:last]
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

// varyingTests follows the tests of one script, to tell which of its commands only some runs reach.
type varyingTests struct {
	// tested says that the construct which is open tests a value that can change between runs.
	tested bool
	// always says that this holds for the rest of the script, which such a test may have left.
	always bool
	// inSubshell says that it holds for the rest of a subshell, which is all that an exit there leaves.
	inSubshell bool
}

// decide reports whether such a test decides if c runs. gap is the text before
// c, where [[ ]], case and for have their values.
func (w *varyingTests) decide(c *shell.Command, gap, script string, s *scope) bool {
	mentions := func(text string) bool {
		return varies(text) || strings.Contains(text, "$") && varies(s.expand(shell.Word{Text: text}, false))
	}
	conditional := c.Context.Has(shell.Branch | shell.Loop | shell.AfterAnd)
	w.tested = conditional && (w.tested || mentions(gap))
	w.inSubshell = w.inSubshell && c.Context.Has(shell.Subshell)
	decided := w.tested || w.always || w.inSubshell
	if w.tested && isOneOf(c.Program(), "exit", "return") && (len(c.Words) == 1 || c.Words[1].Text == "0") {
		w.inSubshell = c.Context.Has(shell.Subshell)
		w.always = w.always || !w.inSubshell
	}
	if c.Context.Has(shell.Condition) || isOneOf(c.Program(), "test", "[", "grep") {
		// What a pipe feeds the test is on its line.
		w.tested = w.tested || mentions(script[strings.LastIndexByte(script[:c.Start], '\n')+1:c.End])
	}
	return decided
}
