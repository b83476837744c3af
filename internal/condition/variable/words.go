package variable

import (
	"iter"
	"slices"
	"strings"
)

// words yields where each run of letters, digits and underscores starts and ends.
func words(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			length := len(leadingWord(text[start:]))
			if length > 0 && !yield(start, start+length) {
				return
			}
			start += length
		}
	}
}

func leadingWord(text string) string {
	end := 0
	for end < len(text) && inWord(text[end]) {
		end++
	}
	return text[:end]
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

func isName(text string) bool {
	return len(text) >= 2 && len(text) <= maxName && leadingWord(text) == text && text[0] > '9' && strings.Trim(text, "_") != ""
}

func isUpper(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return 'a' <= c && c <= 'z' })
}

func isPathLike(text string) bool {
	return text != "" && len(text) <= maxMention && !strings.Contains(text, "://") && !strings.ContainsFunc(text, func(c rune) bool {
		return c > '~' || !inWord(byte(c)) && !strings.ContainsRune("./-@~#*${}<>[],", c)
	})
}

func startsWithAny(text string, starts ...string) bool {
	text = strings.TrimLeft(text, " ")
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

func endsWithAny(text string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}
