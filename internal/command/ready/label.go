package ready

import (
	"slices"
	"strings"
)

// tellApart returns, for items that share a name, a text for each that says how it differs from the others.
// It takes the first of their scopes, folders, words, variables and jobs that it needs.
func tellApart(items []*item) []string {
	shared := sharedWords(items)
	ownWords := func(it *item, from, to int) string {
		own := slices.DeleteFunc(slices.Clone(it.Args), func(word string) bool { return shared[word] })
		return strings.Join(own[min(from, len(own)):min(to, len(own))], " ")
	}
	aspects := []func(*item) string{
		func(it *item) string { return it.Scope },
		func(it *item) string {
			if it.Dir == "." {
				return ""
			}
			return it.Dir
		},
		func(it *item) string { return ownWords(it, 0, 2) },
		func(it *item) string { return strings.Join(it.variables.words(), " ") },
		func(it *item) string { return ownWords(it, 2, len(it.Args)) },
		func(it *item) string {
			if len(it.Sites) == 0 {
				return ""
			}
			return it.Sites[0].Label
		},
	}
	labels := make([]string, len(items))
	for _, aspect := range aspects {
		longer := slices.Clone(labels)
		for i, it := range items {
			longer[i] = strings.Trim(labels[i]+", "+aspect(it), ", ")
		}
		if distinct(longer) > distinct(labels) {
			labels = longer
		}
	}
	return labels
}

// sharedWords returns the words that every item's command has.
func sharedWords(items []*item) map[string]bool {
	counts := map[string]int{}
	for _, it := range items {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(it.Args))) {
			counts[word]++
		}
	}
	shared := map[string]bool{}
	for word, count := range counts {
		shared[word] = count == len(items)
	}
	return shared
}

func distinct(texts []string) int { return len(slices.Compact(slices.Sorted(slices.Values(texts)))) }
