package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

const (
	// maxWords is how many words of a search are used.
	maxWords = 10
	// The bytes of an excerpt before and after what was found.
	excerptBefore = 80
	excerptAfter  = 160
)

// passage is a heading, and the words up to the next one.
type passage struct {
	Section
	text string
}

// Match is a passage that holds every word of a search.
type Match struct {
	Page *Page
	Section
	// Before, Found and After make an excerpt around the first word.
	Before, Found, After string

	score int
}

func passages(document ast.Node, source []byte) (list []passage) {
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if _, isHeading := block.(*ast.Heading); isHeading {
			id, _ := block.AttributeString("id")
			list = append(list, passage{Section: Section{fmt.Sprintf("%s", id), plain(block, source)}})
		} else if len(list) > 0 {
			list[len(list)-1].text += " " + wordsOf(block, source)
		}
	}
	return list
}

// wordsOf returns a block's text on one line, with that of its code and its cells.
func wordsOf(block ast.Node, source []byte) string {
	var text []string
	for _, node := range append([]ast.Node{block}, descendants(block)...) {
		switch {
		case node.Type() != ast.TypeBlock:
		case node.IsRaw():
			text = append(text, strings.Fields(string(node.Lines().Value(source)))...)
		case node.HasChildren() && node.FirstChild().Type() == ast.TypeInline:
			text = append(text, plain(node, source))
		}
	}
	return strings.Join(text, " ")
}

// Search returns the passages that hold every word of a query, in any case. Those with the words in a heading come first.
func (m *Manual) Search(query string) (matches []Match) {
	words := strings.Fields(asciiLower(query))
	if len(words) == 0 {
		return nil
	}
	words = words[:min(len(words), maxWords)]
	for _, page := range m.Pages {
		for _, p := range page.passages {
			if score := p.score(words); score > 0 {
				match := p.excerpt(words)
				match.Page = page
				match.score = score
				matches = append(matches, match)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return b.score - a.score })
	return matches
}

// score is 0 unless every word occurs.
func (p passage) score(words []string) int {
	const inHeading = 10
	title := asciiLower(p.Title)
	text := asciiLower(p.text)
	score := 0
	if len(words) > 1 && strings.Contains(title+text, strings.Join(words, " ")) {
		score = inHeading
	}
	for _, word := range words {
		found := inHeading*strings.Count(title, word) + min(strings.Count(text, word), inHeading/2)
		if found == 0 {
			return 0
		}
		score += found
	}
	return score
}

func (p passage) excerpt(words []string) Match {
	text := asciiLower(p.text)
	var start, end int
	for _, sought := range append([]string{strings.Join(words, " ")}, words...) {
		if at := strings.Index(text, sought); at >= 0 {
			start = at
			end = at + len(sought)
			break
		}
	}
	match := Match{Section: p.Section, Before: p.text[:start], Found: p.text[start:end], After: p.text[end:]}
	if len(match.Before) > excerptBefore {
		_, wholeWords, _ := strings.Cut(match.Before[start-excerptBefore:], " ")
		match.Before = "… " + wholeWords
	}
	if len(match.After) > excerptAfter {
		match.After = match.After[:strings.LastIndex(match.After[:excerptAfter], " ")+1] + "…"
	}
	return match
}

// asciiLower keeps every byte in its place, which strings.ToLower doesn't.
func asciiLower(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
