package tool

import (
	"slices"
	"strings"
)

// makeModes is the options after which make succeeds without the work having
// succeeded, by their long names.
var makeModes = [...]struct {
	letter rune
	name   string
}{
	{'n', "--just-print"}, {'n', "--dry-run"}, {'n', "--recon"},
	{'i', "--ignore-errors"}, {'t', "--touch"}, {'q', "--question"},
}

// makeArguments keeps what in MAKEFLAGS changes the work that an inner make
// does: its modes and assignments, in a fixed order. -j and the jobserver,
// which differ on every run, are dropped.
func makeArguments(flags string) string {
	var modes []rune
	var assignments []string
	for i, word := range makeWords(flags) {
		switch option := word[0] == '-'; {
		case strings.HasPrefix(word, "--eval="), !option && strings.Contains(word, "="):
			assignments = append(assignments, word)
		case strings.HasPrefix(word, "--"):
			for _, m := range makeModes {
				if m.name == word {
					modes = append(modes, m.letter)
				}
			}
		case option || i == 0: // make writes its letters first, without a dash
			if value := strings.IndexAny(word, "CEfIjlOoW"); value >= 0 { // as in -Otarget
				word = word[:value]
			}
			for _, m := range makeModes {
				if strings.ContainsRune(word, m.letter) {
					modes = append(modes, m.letter)
				}
			}
		}
	}
	if len(modes)+len(assignments) == 0 {
		return ""
	}
	slices.Sort(modes)
	// Each level of make reverses the assignments. Those to one name keep their order.
	slices.SortStableFunc(assignments, func(a, b string) int { return strings.Compare(assigned(a), assigned(b)) })
	return string(slices.Compact(modes)) + "\x00" + strings.Join(assignments, "\x00")
}

func assigned(assignment string) string {
	name, _, _ := strings.Cut(assignment, "=")
	return strings.TrimRight(name, `:+?!\ `)
}

// makeWords splits at blanks that no backslash escapes.
func makeWords(flags string) []string {
	escaped := false
	var words []string
	start := 0
	for i, b := range []byte(flags + " ") {
		if i == len(flags) || !escaped && (b == ' ' || b == '\t') {
			if i > start {
				words = append(words, flags[start:i])
			}
			start = i + 1
		}
		escaped = !escaped && b == '\\'
	}
	return words
}
