package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// triggers reports whether a workflow's on may start it for the event. Path
// filters depend on history, so they are taken to pass.
func triggers(on *document.Node, event Event) bool {
	if event.Name == "" {
		return true
	}
	if !on.Is(document.Map) {
		return slices.Contains(on.Strings(), event.Name)
	}
	filters := on.Get(event.Name)
	if filters == nil {
		return false
	}
	switch event.Name {
	case "push":
		own, other := "branches", "tags"
		name, isTag := strings.CutPrefix(event.Ref, "refs/tags/")
		if isTag {
			own, other = other, own
		} else {
			name = strings.TrimPrefix(name, "refs/heads/")
		}
		has := func(key string) bool { return filters.Get(key).Set() || filters.Get(key+"-ignore").Set() }
		return event.Ref == "" || (has(own) || !has(other)) && (name == "" || passes(filters, own, name))
	case "pull_request", "pull_request_target":
		types := filters.Get("types").Strings()
		onNewCode := types == nil || slices.Contains(types, "opened") || slices.Contains(types, "synchronize")
		return onNewCode && (event.BaseRef == "" || passes(filters, "branches", event.BaseRef))
	}
	return true
}

// passes applies the filter under key, or under its -ignore twin.
func passes(filters *document.Node, key, name string) bool {
	if patterns := filters.Get(key); patterns.Set() {
		return selects(patterns.Strings(), name)
	}
	return !selects(filters.Get(key+"-ignore").Strings(), name)
}

// selects lets the last matching pattern decide; a leading ! negates.
func selects(patterns []string, name string) bool {
	for _, pattern := range slices.Backward(patterns) {
		if pattern, negated := strings.CutPrefix(pattern, "!"); matches(pattern, name) {
			return !negated
		}
	}
	return false
}

// matches applies one of GitHub's filter patterns, in which ? and + repeat
// the character before them as in a regular expression.
func matches(pattern, name string) bool {
	if !strings.ContainsAny(pattern, `*?+[\`) {
		return pattern == name
	}
	var source strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case strings.HasPrefix(pattern[i:], "**/"):
			source.WriteString("(?:.*/)?")
			i += 2
		case strings.HasPrefix(pattern[i:], "**"):
			source.WriteString(".*")
			i++
		case c == '*':
			source.WriteString("[^/]*")
		case strings.IndexByte("?+[]", c) >= 0:
			source.WriteByte(c)
		default:
			if c == '\\' && i+1 < len(pattern) {
				i++
			}
			source.WriteString(regexp.QuoteMeta(pattern[i : i+1]))
		}
	}
	matched, _ := regexp.MatchString("^"+source.String()+"$", name) // GitHub doesn't run a workflow with a bad pattern
	return matched
}
