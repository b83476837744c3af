package lockfile

import (
	"iter"
	"strings"
)

// outline yields each "key: value" line of indented text, with the keys that
// lead to it; the slice is reused. It reads Yarn 1's `key "value"` too.
//
// That is all of YAML that pnpm and Yarn write where it matters here. Yarn 1's
// format isn't YAML, and a full parser would take most of Find's time.
func outline(text string) iter.Seq2[[]string, string] {
	return func(yield func([]string, string) bool) {
		var keys []string
		var indents []int
		for line := range strings.Lines(text) {
			content := strings.TrimLeft(line, " ")
			indent := len(line) - len(content)
			// A very long key is written as "? key", with ":" on the next line.
			content = strings.TrimPrefix(strings.TrimSpace(content), "? ")
			if content == "" || content[0] == '#' || content[0] == ':' {
				continue
			}
			for len(indents) > 0 && indents[len(indents)-1] >= indent {
				keys, indents = keys[:len(keys)-1], indents[:len(indents)-1]
			}
			key, value := splitLine(content)
			keys, indents = append(keys, key), append(indents, indent)
			if !yield(keys, value) {
				return
			}
		}
	}
}

func splitLine(line string) (key, value string) {
	if key, ok := strings.CutSuffix(line, ":"); ok {
		return unquote(key), ""
	}
	end := 0
	if quote := line[0]; quote == '"' || quote == '\'' {
		end = strings.IndexByte(line[1:], quote) + 1
	}
	space := strings.IndexByte(line[end:], ' ')
	if space < 0 {
		return unquote(line), ""
	}
	end += space
	return unquote(strings.TrimSuffix(line[:end], ":")), unquote(line[end+1:])
}

func unquote(text string) string {
	isQuote := func(c byte) bool { return c == '"' || c == '\'' }
	if text != "" && isQuote(text[0]) {
		text = text[1:]
	}
	if text != "" && isQuote(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}
