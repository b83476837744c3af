package files

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

// Code may use a file such as config.local.json only if it is there. No watch sees it look in vain,
// so a pass notes each name that the code spells and that a .gitignore expects. The same
// goes for a folder that a test names, since many pass over what hasn't been built.

// expected finds those names. It goes by the last part of each rule, which may let too many
// through. That does no harm, since their conditions match only files that git ignores.
type expected struct {
	rules []string
	// names lists what was found by the rule that matches it.
	names map[string][]string
	// folderRules holds the rules that may be for a folder, and folders the paths at which tests may look for one.
	folderRules, folders map[string]bool
	// judged remembers which mentions matched, by their last name.
	judged map[mention]bool
}

func (s *searcher) readExpected() *expected {
	const depth = 3
	e := &expected{names: map[string][]string{}, folderRules: map[string]bool{}, folders: map[string]bool{}, judged: map[mention]bool{}}
	for _, file := range s.run.Tree.Named(depth, func(name string) bool { return name == ".gitignore" }) {
		text, _ := s.text(file) // the scan has just read it
		for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
			line = strings.TrimSpace(line)
			rule := path.Base(line)
			switch {
			case strings.Trim(rule, "*.") == "" || strings.ContainsAny(line[:1], "#!"):
			case tool.IsScratch(rule+"/") || tool.IsBookkeeping(rule):
			case strings.Contains(rule, ".") && !strings.HasSuffix(line, "/"):
				e.rules = append(e.rules, rule)
			default:
				e.folderRules[rule] = true
			}
		}
	}
	slices.Sort(e.rules)
	e.rules = slices.Compact(e.rules)
	return e
}

// note reports whether a rule expects a file of this name. An import may leave out the extension.
func (e *expected) note(name string, imported bool) bool {
	if !imported && !strings.Contains(name, ".") || strings.ContainsAny(name, "[?") {
		return false
	}
	matched, known := e.judged[mention{name, imported}]
	if known {
		return matched
	}
	for _, rule := range e.rules {
		file := name
		if imported && isModule(rule) && withoutExtension(rule) != "*" && path.Ext(name) != path.Ext(rule) {
			file += path.Ext(rule)
		}
		if tool.MatchesAny([]string{rule}, file) && !tool.IsScratch(file) {
			e.names[rule] = append(e.names[rule], file)
			matched = true
		}
	}
	e.judged[mention{name, imported}] = matched
	return matched
}

// noteFolder reports whether a rule expects a folder in the path that a test spells. A plain path may start at the test's folder or at dir.
func (e *expected) noteFolder(test, dir string, names []string) bool {
	at := slices.IndexFunc(names, func(name string) bool { return e.folderRules[name] })
	if at < 0 {
		return false
	}
	for _, start := range [...]string{path.Dir(test), dir} {
		folder := path.Join(start, path.Join(names[:at+1]...))
		if fs.ValidPath(folder) {
			e.folders[folder] = true
		}
	}
	return true
}

// isModule reports whether an import without an extension may lead to a file. With .* that is any.
func isModule(file string) bool {
	return isCode(file) || path.Ext(file) == ".json" || path.Ext(file) == ".*"
}

// patterns returns the names that were found, or their rule where they are many.
func (e *expected) patterns() (patterns []string) {
	for rule, names := range e.names {
		if len(names) > fewFiles {
			names = []string{rule}
		}
		patterns = append(patterns, names...)
	}
	return patterns
}
