package shell

import "strings"

// plainCommands reads a script that is only lines of bare words, as most steps
// of a CI job are, without the parser's tree. ok is false for any other.
func plainCommands(script string) (commands []Command, ok bool) {
	if strings.ContainsFunc(script, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '+' || r > ':') && r != ' ' && r != '\n' && r != '_' && r != '=' && r != '@'
	}) {
		return nil, false
	}
	at := 0
	for line := range strings.SplitSeq(script, "\n") {
		words := make([]Word, 0, strings.Count(strings.TrimSpace(line), " ")+1)
		for text := range strings.SplitSeq(line, " ") {
			if text != "" {
				words = append(words, Word{Text: text, Literal: true, Start: at, End: at + len(text)})
			}
			at += len(text) + 1
		}
		if len(words) == 0 {
			continue
		}
		if first := words[0].Text; strings.Contains(first, "=") || Listed(keywords, first) {
			return nil, false
		}
		commands = append(commands, Command{Words: words, Start: words[0].Start, End: words[len(words)-1].End})
	}
	return commands, true
}

// keywords are the first words that mean something to the parser.
const keywords = "if then elif else fi while until for select do done case esac function time coproc let " +
	"declare local export readonly typeset nameref"
