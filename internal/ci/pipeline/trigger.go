package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// triggers reports whether a workflow's on may start it for the event. Filters
// on paths depend on history, and are left to pathFilter.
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

// pathFilter returns Leg.RunsFor for an event's filters.
func pathFilter(filters *document.Node) func(changed []string) bool {
	if !filters.Get("paths").Set() && !filters.Get("paths-ignore").Set() {
		return nil
	}
	return func(changed []string) bool { return passes(filters, "paths", changed...) }
}

// passes reports whether any of the names passes the filter under key, or under its -ignore twin.
// The last pattern that matches a name decides, and a leading ! negates.
func passes(filters *document.Node, key string, names ...string) bool {
	ignores := !filters.Get(key).Set()
	if ignores {
		key += "-ignore"
	}
	selected := make([]bool, len(names))
	for _, written := range filters.Get(key).Strings() {
		pattern, negated := strings.CutPrefix(written, "!")
		matches := matcher(pattern)
		for i, name := range names {
			if matches(name) {
				selected[i] = !negated
			}
		}
	}
	return slices.Contains(selected, !ignores)
}

// matcher compiles one of GitHub's filter patterns, in which ? and + repeat
// the character before them as in a regular expression.
func matcher(pattern string) func(name string) bool {
	if !strings.ContainsAny(pattern, `*?+[\`) {
		return func(name string) bool { return name == pattern }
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
	compiled, err := regexp.Compile("^" + source.String() + "$")
	return func(name string) bool { return err == nil && compiled.MatchString(name) } // GitHub runs no workflow with a bad pattern
}
