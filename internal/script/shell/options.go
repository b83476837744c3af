package shell

import (
	"slices"
	"strings"
)

// option is one option of a wrapper or launcher.
type option struct {
	name  string // -x or --name
	value Word
	after []Word // the words that follow it and its value
}

// options reads leading options as getopt does, up to the first operand or --.
// valued lists the options that take a value.
func options(words []Word, valued ...string) (given []option, rest []Word) {
	for len(words) > 0 && len(words[0].Text) > 1 && words[0].Text[0] == '-' {
		word := words[0]
		words = words[1:]
		if word.Text == "--" {
			break
		}
		var name string
		var attached bool
		if word.Text[1] == '-' {
			name, word.Text, attached = strings.Cut(word.Text, "=")
		} else {
			for letters := word.Text[1:]; ; {
				name = "-" + letters[:1]
				letters = letters[1:]
				if letters == "" || slices.Contains(valued, name) {
					word.Text = strings.TrimPrefix(letters, "=")
					attached = letters != ""
					break
				}
				given = append(given, option{name: name})
			}
		}
		if !attached && len(words) > 0 && slices.Contains(valued, name) {
			word = words[0]
			words = words[1:]
		}
		given = append(given, option{name: name, value: word, after: words})
	}
	return given, words
}
