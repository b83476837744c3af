package files

import (
	"path"
	"strings"
)

// mention is text in a file that may be the path of another.
type mention struct {
	path string
	// imported says that it stands where a module is named.
	imported bool
}

// maxMention is longer than any path that code spells out.
const maxMention = 256

// mentionsIn returns what may be paths in a file of code or settings. It goes by lines, and parses no language.
func mentionsIn(file, text string) (found []mention) {
	extension := path.Ext(file)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch extension {
		case ".py", ".pyi":
			found = appendPythonImports(found, line)
		case ".rs":
			if _, module, ok := strings.Cut(" "+line, " mod "); ok && strings.HasSuffix(module, ";") {
				found = append(found, mention{"./" + strings.TrimSuffix(module, ";"), true})
			}
		case ".go":
			if patterns, ok := strings.CutPrefix(line, "//go:embed "); ok {
				for pattern := range strings.FieldsSeq(patterns) {
					found = append(found, mention{"./" + strings.TrimPrefix(pattern, "all:"), true})
				}
			}
		}
		if !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "* ") && !strings.HasPrefix(line, "# ") {
			found = appendStrings(found, line, extension == ".go")
		}
	}
	return found
}

// appendStrings adds a line's quoted strings. Those in a row, as in join(dir, "a", "b.json"), also make one path.
func appendStrings(found []mention, line string, isGo bool) []mention {
	var row []string
	for {
		start := strings.IndexAny(line, "\"'`")
		if start < 0 {
			return found
		}
		before := strings.TrimSpace(line[:start])
		text, rest, closed := strings.Cut(line[start+1:], line[start:start+1])
		if !closed {
			return found
		}
		line = rest
		if before != "," && before != "/" && before != "+" || len(row) > 8 {
			row = nil
		}
		if text == "" || len(text) > maxMention || strings.ContainsAny(text, " \t") {
			row = nil
			continue
		}
		goImport := isGo && rest == "" && strings.Contains(text, "/") && !strings.ContainsAny(before, "=(:")
		found = append(found, mention{withoutVariable(text), goImport || isImport(before)})
		row = append(row, withoutVariable(text))
		if len(row) > 1 {
			found = append(found, mention{path: strings.Join(row, "/")})
		}
	}
}

func isImport(before string) bool {
	before = strings.TrimSuffix(before, "(")
	for _, word := range [...]string{"from", "import", "require", "require_relative", "mock", "glob"} {
		if strings.HasSuffix(before, word) {
			return true
		}
	}
	return false
}

// withoutVariable drops the folder that starts a template, as in ${root}/a.json.
func withoutVariable(text string) string {
	if variable, rest, ok := strings.Cut(text, "}/"); ok && strings.HasPrefix(strings.TrimLeft(variable, "$#"), "{") {
		return rest
	}
	return text
}

// appendPythonImports adds a/b and a/b/c for "from a.b import c", since c may be a module too.
func appendPythonImports(found []mention, line string) []mention {
	if !strings.HasPrefix(line, "import ") && !strings.HasPrefix(line, "from ") {
		return found
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,()", r) })
	prefix := ""
	if words[0] == "from" && len(words) > 2 {
		prefix = pythonPath(words[1]) + "/"
		found = append(found, mention{pythonPath(words[1]), true})
		words = words[2:]
	}
	for _, word := range words[1:] {
		found = append(found, mention{prefix + pythonPath(word), true})
	}
	return found
}

func pythonPath(module string) string {
	name := strings.TrimLeft(module, ".")
	dots := len(module) - len(name)
	name = strings.ReplaceAll(name, ".", "/")
	if dots == 0 {
		return name
	}
	return strings.TrimSuffix("./"+strings.Repeat("../", dots-1)+name, "/")
}

// segments returns the names in a mention up to the first that isn't spelled out, and whether that is all of them.
func (m mention) segments() (names []string, whole bool) {
	for name := range strings.FieldsFuncSeq(m.path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if strings.ContainsAny(name, "*{") {
			return names, false
		}
		names = append(names, name)
	}
	return names, true
}

func isRelative(names []string) bool { return len(names) > 0 && (names[0] == "." || names[0] == "..") }

// isAlias reports whether a path's first name stands for some folder of the project, as @, ~ and <rootDir> do.
func isAlias(name string) bool { return strings.IndexAny(name, "@~#$<") == 0 }
