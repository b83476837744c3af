package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word removes the quotes from a word's parts. The parser's expand package
// could, but it compiles regular expressions at start-up.
func (w *collector) word(parts ...syntax.WordPart) Word {
	word := Word{Literal: true}
	word.Start, _ = w.span(parts[0])
	_, word.End = w.span(parts[len(parts)-1])
	word.End = max(word.Start, word.End)
	if lit, ok := parts[0].(*syntax.Lit); ok && len(parts) == 1 && !strings.ContainsAny(lit.Value, `\*?[{~`) {
		word.Text = lit.Value
		return word
	}
	var text, bare strings.Builder // bare is the unquoted characters alone
	var add func(parts []syntax.WordPart, quoted bool)
	add = func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			switch p := part.(type) {
			case *syntax.Lit:
				unescape(&text, &bare, p.Value, quoted)
			case *syntax.DblQuoted:
				add(p.Parts, true)
			case *syntax.SglQuoted:
				value := p.Value
				ok := true
				if p.Dollar {
					value, ok = decodeEscapes(value)
				}
				text.WriteString(value)
				word.Literal = word.Literal && ok
			default:
				start, end := w.span(p)
				text.WriteString(w.source[start:end])
				word.Literal = false
			}
		}
	}
	add(parts, false)
	word.Text = text.String()
	word.Literal = word.Literal && !expands(bare.String())
	return word
}

func unescape(text, bare *strings.Builder, value string, quoted bool) {
	for i := 0; i < len(value); i++ {
		if value[i] == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0) {
			i++
		} else if !quoted {
			bare.WriteByte(value[i])
		}
		text.WriteByte(value[i])
	}
}

// expands reports whether a word's unquoted characters hold a glob, a brace
// list or a home directory.
func expands(bare string) bool {
	_, bracket, _ := strings.Cut(bare, "[")
	_, brace, _ := strings.Cut(bare, "{")
	return strings.ContainsAny(bare, "*?") || strings.Contains(bracket, "]") ||
		strings.HasPrefix(bare, "~") || strings.Contains(bare, "=~") || strings.Contains(bare, ":~") ||
		strings.Contains(brace, "}") && (strings.Contains(brace, ",") || strings.Contains(brace, ".."))
}

// decodeEscapes reads the inside of $'…'. It gives up on the few escapes that
// Bash has and Go doesn't.
func decodeEscapes(value string) (string, bool) {
	var text []byte
	for rest := value; rest != ""; {
		if rest[0] != '\\' {
			text = append(text, rest[0])
			rest = rest[1:]
			continue
		}
		r, multibyte, tail, err := strconv.UnquoteChar(rest, '\'')
		switch {
		case err != nil || r == 0:
			return value, false
		case multibyte:
			text = append(text, string(r)...)
		default:
			text = append(text, byte(r))
		}
		rest = tail
	}
	return string(text), true
}

// assignment reads a word of the form NAME=value.
func assignment(w Word) (Assignment, bool) {
	name, value, ok := strings.Cut(w.Text, "=")
	w.Text = value
	return Assignment{Name: name, Value: w}, ok && name != ""
}
