package imports

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

func isPathByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b >= 0x80 || strings.IndexByte("/._-@+~", b) >= 0
}

// joined writes the parts of a path that are given one by one, as in Join("..", "web"), as one.
func joined(line string) string {
	if strings.Contains(line, `\`) {
		line = strings.ReplaceAll(strings.ReplaceAll(line, `..\\`, "../"), `..\`, "../")
	}
	for _, gap := range [...]string{`", "`, `', '`, `","`, `','`, `" / "`, `' / '`, `").join("`} {
		line = strings.ReplaceAll(line, gap, "/")
	}
	return line
}

// line is one line of a text, with what it seems to do.
type line struct {
	text, lower string
	embeds      bool
	// answers spares a long line from being searched again for each of its words.
	answers map[string]bool
}

// has reports whether the line holds one of the words, in any case.
func (l *line) has(words ...string) bool {
	if l.answers == nil {
		l.lower = strings.ToLower(l.text)
		l.answers = map[string]bool{}
	}
	if len(l.text) < maxWord {
		return tool.HoldsAny(l.lower, words...)
	}
	return slices.ContainsFunc(words, func(word string) bool {
		if _, asked := l.answers[word]; !asked {
			l.answers[word] = strings.Contains(l.lower, word)
		}
		return l.answers[word]
	})
}

func (s *scanner) scanLine(text string) {
	directive := strings.HasPrefix(text, "//go:")
	pythonImport := s.language == tool.PythonSource && strings.Contains(text, "import")
	if s.code && !directive && !pythonImport && !strings.ContainsAny(text, "\"'`/") {
		return
	}
	if s.data && !strings.Contains(text, "./") {
		return
	}
	l := &line{text: text, embeds: strings.HasPrefix(text, "//go:embed")}
	if strings.Count(text, `"`)+strings.Count(text, "'") > 2 && s.code && l.has(pathWords...) && !l.has(startWords...) && !l.has("[") {
		text = joined(text)
	}
	if directive && strings.Contains(text, " *") {
		s.notePath(s.dir, "*", true)
	}
	for at := 0; at < len(text); at++ {
		start := at
		for at < len(text) && isPathByte(text[at]) {
			at++
		}
		if at == start || at-start > maxWord {
			continue
		}
		word, rest := text[start:at], text[at:]
		quoted := start > 0 && strings.IndexByte("\"'`", text[start-1]) >= 0
		if s.data {
			if strings.HasPrefix(word, ".") && strings.Trim(word, "./") != "" {
				s.scanPath(l, word, false, "")
			}
			continue
		}
		s.scanName(l, word, quoted)
		if strings.HasSuffix(text[:start], "--outDir=") || strings.HasPrefix(word, "//") || strings.HasSuffix(text[:start], "*") {
			continue
		}
		imported := quoted && s.code && s.language == tool.JavaScript && holdsSuffix(text[:start-1], "from", "import", "require(")
		if imported && word[0] != '.' {
			for dir := range above(s.dir) { // a baseUrl may lie there
				s.notePath(path.Join(dir, word, "index"), word, false)
			}
		}
		// What follows may complete the last part: a glob, a variable or a format.
		open := rest != "" && strings.IndexByte("*${%?", rest[0]) >= 0 || strings.HasPrefix(strings.TrimLeft(rest, "\"'` "), "+")
		whole := quoted && rest != "" && rest[0] == text[start-1]
		climbs := word == ".." && (whole || strings.HasSuffix(text[:start], "cd "))
		if strings.Contains(word, "/") || !s.code || directive || climbs || whole && l.has(pathWords...) {
			before := len(s.references)
			s.scanPath(l, word, open, text[:start])
			if len(s.references) > before && s.code && !directive && !l.has(importWords...) && !l.has("<reference", "src=", "url(", "include") {
				s.markAtRunTime(before)
			}
		}
	}
	if isTSConfig(s.from) && strings.Contains(text, `"**`) {
		s.notePath(s.dir, "**", true)
	}
}

// scanName notes the projects that a word names as an import, a dependency or a command.
func (s *scanner) scanName(l *line, word string, quoted bool) {
	isManager := slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "npx"}, word)
	if isManager && path.Base(s.from) != "package.json" && (!s.code || l.has(startWords...) || l.has("$")) {
		s.references = append(s.references, reference{scripts: true, atRunTime: s.code})
	}
	for _, language := range tool.Languages {
		// A crate can use only what its manifest names.
		if s.language != nil && s.language != language || s.code && language == tool.RustSource {
			continue
		}
		found := s.projectsNamed(language, word)
		if found == nil {
			continue
		}
		// A plain word such as docs is a package only where one is asked for.
		asked := l.has(importWords...) || l.has("resolve") || l.has(startWords...)
		if !s.code || asked || quoted && (strings.ContainsAny(word, "/.") || tool.JavaScript.IsSettings(s.from)) {
			for _, p := range found {
				s.references = append(s.references, reference{project: p, why: s.from + " names " + word})
			}
		}
	}
}

// scanPath notes what a word may be the path of. open says that its last part is incomplete.
func (s *scanner) scanPath(l *line, word string, open bool, preceding string) {
	word = strings.TrimSuffix(word, "/...")
	if s.code && slices.Contains([]string{"make", "just", "task"}, word) && l.has(startWords...) {
		s.references = append(s.references, reference{path: s.cwd, why: s.from + " runs " + word})
		word = map[string]string{"make": "Makefile", "just": "justfile", "task": "Taskfile"}[word]
	}
	if open {
		word = word[:strings.LastIndexByte(word, '/')+1]
	}
	afterVariable := strings.HasPrefix(word, "/")
	if at := strings.Index(word, "/../"); at > 0 && word[at-1] != '.' && !s.exists(path.Join(s.dir, word[:at])) { // as in $DIR/../x
		word = word[at:]
	}
	word = strings.Trim(word, "/")
	if word == "" {
		return
	}
	word = path.Clean(word)
	tail := word
	for tail == ".." || strings.HasPrefix(tail, "../") {
		tail = strings.TrimPrefix(tail[2:], "/")
	}
	imported := s.code && s.language == tool.JavaScript && !afterVariable &&
		l.has("import", "from", "require(") && !l.has("import.meta.", "join(", "resolve(", "cwd")
	starts := []string{s.dir}
	if !imported && !l.has(anchors...) && (!s.code || !followsVariable(preceding)) {
		starts = append(starts, s.cwd)
	}
	switch {
	case word == ".":
		if l.has(walkWords...) || isTSConfig(s.from) || !s.code && s.dir != s.cwd && l.has("path") {
			s.notePath(starts[len(starts)-1], word, true)
		}
	case tail == "":
		if s.code && l.has(compareWords...) && !l.has("join(", "resolve(") && !l.has(anchors...) {
			return
		}
		if s.code && !l.has(pathWords...) && !l.has("cd") {
			starts = starts[:1]
		}
		for _, start := range starts {
			s.climb(path.Join(start, word), word)
		}
	default:
		before := len(s.references)
		for _, start := range starts {
			s.notePath(path.Join(start, word), word, !s.data && (open || tail != word))
		}
		if l.embeds || len(s.references) > before && tail == word {
			return
		}
		// It may also start at a folder above, which the code has found in a way of its own.
		if !imported || !strings.HasPrefix(word, ".") && strings.Contains(word, "/") {
			if tail != word || strings.Contains(tail, "/") || open || s.code && l.has("root", "repo") {
				for start := range above(s.dir) {
					s.notePath(path.Join(start, tail), word, !s.data && tail != word)
				}
			}
		}
	}
}

func holdsSuffix(text string, words ...string) bool {
	text = strings.TrimRight(text, " ")
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(text, word) })
}

// followsVariable reports whether text ends as join(dir, " does, so that the path after it doesn't start where the code runs.
func followsVariable(text string) bool {
	text, found := strings.CutSuffix(strings.TrimRight(text, "\"'` "), ",")
	if !found || text == "" || !isLetter(rune(text[len(text)-1])) {
		return false
	}
	call := strings.TrimRightFunc(text, isLetter)
	return strings.HasSuffix(call, "(") && !strings.Contains(strings.ToLower(text[len(call):]), "cwd")
}

// markAtRunTime marks the references from one on as mattering only when the code runs.
func (s *scanner) markAtRunTime(from int) {
	for i := from; i < len(s.references); i++ {
		s.references[i].atRunTime = true
	}
}

// climb notes a folder above a text. Anything in it may be read, since the rest of the path isn't known.
func (s *scanner) climb(dir, word string) {
	if !fs.ValidPath(dir) {
		if !s.code || word == parentFolder { // in code, too many dots are a test of paths that escape
			s.references = append(s.references, reference{path: ".", why: s.from + " climbs to " + word})
		}
		return
	}
	// What a project reads from its own top is named from there, unless it lists folders.
	if own := cmp.Or(s.nearest(s.dir, s.language), s.owner(s.dir)); own == nil || !inside(dir, own.dir) || s.walks() {
		s.references = append(s.references, reference{path: dir, why: s.from + " climbs to " + word})
	}
}

func (s *scanner) exists(name string) bool { return s.has(name) || len(s.under(name)) > 0 }

// notePath notes the files that a path may mean: itself, a folder, or itself with another extension.
// One that is surely a path may mean what a project builds, though no such file is there.
func (s *scanner) notePath(target, word string, surely bool) {
	if !fs.ValidPath(target) {
		return
	}
	note := func(name string) {
		s.references = append(s.references, reference{path: name, why: s.from + " names " + word})
	}
	if s.exists(target) {
		note(target)
		return
	}
	others := s.withPrefix(target + ".")
	if tool.JavaScript.IsSource(target) {
		others = s.withPrefix(strings.TrimSuffix(target, path.Ext(target)) + ".")
	}
	for _, name := range others {
		note(name)
	}
	if maker := s.owner(target); len(others) == 0 && surely && maker != nil && !inside(s.dir, maker.dir) {
		s.references = append(s.references, reference{project: maker, why: s.from + " names " + word})
	}
}
