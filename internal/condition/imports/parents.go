package imports

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hushrun/hushrun/internal/tool"
)

// Ways in which code learns where it is.
var (
	ownFile   = []string{"__file__", "__filename", "import.meta.url", "import.meta.filename", "runtime.Caller"}
	ownFolder = []string{"__dirname", "import.meta.dir"}
	workDir   = []string{"CARGO_MANIFEST_DIR", "current_dir(", "Getwd(", "cwd("}
)

// scanParents follows code that climbs by asking for parents, as Path(__file__).parents[2]
// does, or in steps through its variables.
func (s *scanner) scanParents(text string) {
	if !tool.HoldsAny(text, slices.Concat(ownFile, ownFolder, workDir)...) {
		return
	}
	climbsInLoop := tool.HoldsAny(text, "Dir(", "dirname(", ".parent") && tool.HoldsAny(text, "while", "for", "loop")
	if climbsInLoop && tool.HoldsAny(text, `".git")`, `'.git')`) {
		s.references = append(s.references, reference{path: ".", why: s.from + " looks for the repository's root"})
	}
	places := map[string]string{} // what each variable holds
	var last string
	var assigned []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if s.isComment(line) {
			continue
		}
		names, value, assigns := strings.Cut(line, "=")
		// A call or a chain may go on over several lines.
		goesOn := strings.HasPrefix(line, ".") && last != ""
		if !assigns || strings.Contains(names, "(") {
			value = line
			if !goesOn {
				assigned = nil
			}
		} else {
			assigned = slices.DeleteFunc(identifiers(names), func(v string) bool {
				return slices.Contains([]string{"_", "const", "let", "var", "mut", "export", "err", "ok", "self"}, v)
			})
		}
		start, held := s.place(value, places)
		if goesOn && start == "" {
			start = last
			held = true
		}
		last = start
		if start == "" {
			continue
		}
		parents := countParents(value)
		tail := literals(value)
		// A variable that takes its own parent is in a loop, which ends at its project's manifest or anywhere above.
		isOwnParent := func(v string) bool { return places[v] == start && slices.Contains(identifiers(value), v) }
		inLoop := parents > 0 && held && slices.ContainsFunc(assigned, isOwnParent)
		if inLoop && !tool.HoldsAny(text, "go.mod", "pyproject.toml", "package.json") {
			parents = maxLevels
		}
		last = path.Join(start, strings.Repeat("../", parents))
		for ; len(tail) > 0 && strings.Trim(tail[0], "./") == ""; tail = tail[1:] {
			last = path.Join(last, tail[0])
			if held { // scanPath has those that start at the file itself
				parents++
			}
		}
		literal := len(tail) > 0 && !strings.ContainsAny(tail[0], "{%$*")
		switch {
		case literal && (s.exists(path.Join(last, tail[0])) || isFileName(value, tail[0])):
			last = path.Join(last, tail[0])
			if parents > 0 && !inside(s.dir, last) {
				for tail = tail[1:]; len(tail) > 0 && s.exists(path.Join(last, tail[0])); tail = tail[1:] {
					last = path.Join(last, tail[0])
				}
				s.notePath(last, last, true)
			} else if parents > 0 {
				s.climb(last, parentFolder)
			}
		case parents > 0 && (last == "." || !inside(last, s.dir)):
			s.climb(last, parentFolder)
		}
		if parents == 0 && literals(value) == nil && strings.Contains(value, ", ") && tool.HoldsAny(value, "oin(", "resolve(") {
			last = path.Join(last, "*") // something below it
		}
		for _, v := range assigned {
			places[v] = last
		}
	}
}

const (
	maxLevels    = 64
	parentFolder = "a parent folder"
)

// place returns the path that an expression starts from, or "", and whether a variable held it.
func (s *scanner) place(value string, places map[string]string) (start string, held bool) {
	switch {
	case tool.HoldsAny(value, ownFolder...),
		strings.Contains(value, "URL(") && strings.Contains(value, "import.meta.url") && strings.ContainsAny(value, `"'`):
		return s.dir, false
	case tool.HoldsAny(value, ownFile...):
		return s.from, false
	case tool.HoldsAny(value, workDir...):
		return s.cwd, false
	case len(places) > 0 && tool.HoldsAny(value, "(", ".parent"):
		for _, word := range identifiers(value) {
			place, known := places[word]
			if known && tool.HoldsAny(value, word+".parent", "("+word+")", "("+word+",", word+".join(", word+".resolve(") {
				return place, true
			}
		}
	}
	return "", false
}

func countParents(value string) int {
	n := strings.Count(value, "dirname(") + strings.Count(value, "path.Dir(") + strings.Count(value, "pardir")
	ofJoined := tool.HoldsAny(value, "dirname(path.resolve(", "dirname(path.join(", "dirname(resolve(", "dirname(join(")
	if ofJoined && strings.Contains(value, ",") {
		n-- // that is the folder of something below
	}
	for _, rest := range strings.Split(value, ".parent")[1:] {
		switch {
		case len(rest) > 2 && rest[:2] == "s[" && '0' <= rest[2] && rest[2] <= '9':
			n += int(rest[2]-'0') + 1
		case rest == "s" || len(rest) > 1 && rest[0] == 's' && !isLetter(rune(rest[1])):
			return maxLevels
		case rest == "" || !isLetter(rune(rest[0])):
			n++
		}
	}
	if strings.Contains(value, ".ancestors()") {
		return maxLevels
	}
	return n
}

// isFileName reports whether an expression ends its path with a string that has an extension, as in top / ".env".
func isFileName(value, name string) bool {
	return path.Ext(name) != "" && !strings.Contains(name, "/") && strings.Contains(strings.ReplaceAll(value, "'", `"`), `/ "`+name)
}

// literals returns an expression's strings.
func literals(value string) (found []string) {
	parts := strings.Split(strings.ReplaceAll(value, "'", `"`), `"`)
	for i := 1; i < len(parts); i += 2 {
		found = append(found, parts[i])
	}
	return found
}

func identifiers(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isLetter(r) })
}

func isLetter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
