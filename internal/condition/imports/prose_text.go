package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

// textKind says which words of a text may be paths.
type textKind int

const (
	codeText     textKind = iota // its strings
	testText                     // its strings, and it chooses what the code under test is given
	settingsText                 // any word, as in a script or a command
	namesOnly                    // any word that is a whole file's name
	embedsOnly                   // those of //go:embed
)

// proseText is one text as it is read for the prose that it names.
type proseText struct {
	*Prose
	from string
	kind textKind
	// lists says that it lists folders, and usesFiles that it does that or opens files.
	lists, usesFiles bool
}

func (p *Prose) readText(from, text string, kind textKind) {
	lower := strings.ToLower(text)
	if tool.LanguageOf(from) == tool.PythonSource && (inScriptsFolder(from) || tool.HoldsAny(text, "from scripts", "import scripts")) {
		p.imported[scriptsFolder] = true
	}
	t := proseText{Prose: p, from: from, kind: kind, lists: tool.HoldsAny(lower, listWords...)}
	t.usesFiles = t.lists || kind == testText && tool.HoldsAny(lower, fileWords...)
	comments := scanner{from: from, code: kind == codeText || kind == testText || kind == embedsOnly, language: tool.LanguageOf(from)}
	for written := range strings.Lines(text) {
		written = strings.TrimSpace(written)
		embeds := strings.HasPrefix(written, "//go:embed")
		switch {
		case embeds:
			t.readLine(&line{text: strings.ReplaceAll(written[2:], "all:", ""), embeds: true}, false)
		case kind == embedsOnly, comments.isComment(written):
		case comments.code && !strings.ContainsAny(written, "\"'`"):
		case kind != codeText && isSettings(from) && saysWhatIsNotRead(written):
		default:
			t.readLine(&line{text: written}, comments.code)
		}
	}
	p.lists = p.lists || t.lists
	if kind != testText {
		return
	}
	if t.lists {
		p.listed[path.Dir(from)] = from + " lists files"
		p.helperLists = p.helperLists || !isForTests(path.Base(from)) && !isSettings(from)
	}
	if tool.HoldsAny(text, climbSigns...) || tool.HoldsAny(text, findsRoot...) {
		p.climbers[from] = t.lists
	}
}

var (
	// fileWords are the ways in which code opens a file or starts a program, in lower case.
	fileWords = []string{"open(", "readfile", "read_to_string", "read_text", "read_bytes", "stat(", "exists", "exec", "spawn", "subprocess"}
	// climbSigns show that code may have a path to its own folder or to one above.
	climbSigns = []string{
		`.."`, `..'`, `../"`, `../'`, `"."`, `'.'`, `"./"`, `'./'`, "../*", "cwd(", ".parent", "dirname(", ".Dir(", "CARGO_MANIFEST_DIR",
	}
)

// listWords are the ways in which code lists a folder, in lower case.
var listWords = []string{
	"walk(", "walkdir", "glob(", "globsync", "globby", "fast-glob", "readdir", "read_dir", "listdir", "iterdir", "scandir", "dirfs",
	"copytree", "cpsync", "ls-files", "require.context", "dir[", "dir.children", "dir.entries", "contentsofdirectory", "enumerator(",
}

// readLine takes each word that may be a path. In code, that is only one in a string.
func (t *proseText) readLine(l *line, code bool) {
	isImport := code && (strings.HasPrefix(l.text, "import ") || l.has("require(", " from '", ` from "`))
	var quote byte
	for at := 0; at < len(l.text); {
		start := at
		for at < len(l.text) && (isPathByte(l.text[at]) || l.text[at] == '*') {
			at++
		}
		if at == start {
			if b := l.text[at]; b == quote {
				quote = 0
			} else if quote == 0 && strings.IndexByte("\"'`", b) >= 0 {
				quote = b
			}
			at++
			continue
		}
		word := l.text[start:at]
		if code && quote == 0 || len(word) > maxWord || strings.HasPrefix(word, "//") { // the last is part of an address
			continue
		}
		if inScriptsFolder(word+"/") && word != scriptsFolder || isImport && inScriptsFolder(t.from) {
			t.imported[stem(word)] = true
		}
		completed := start > 0 && strings.IndexByte("}%$\\", l.text[start-1]) >= 0
		alone := !code || l.text[start-1] != ' ' && (at == len(l.text) || l.text[at] != ' ')
		if l.embeds && word[0] == '*' {
			word = "."
		}
		if !t.readName(word, completed) && !isImport && t.kind != namesOnly && (alone || l.has(startWords...)) {
			t.readFolder(l, word)
		}
	}
	testsProse := t.kind == settingsText && l.has("markdown", "--doctest-rst", "codeblock")
	if testsProse || t.kind != namesOnly && l.has(",md}", "{md,", ",md,", "(md|", "|md)") {
		t.seek(l.text)
	}
}

// readName takes a word that ends as prose does, and reports whether it was all of a name. completed says that a variable comes before it.
func (t *proseText) readName(word string, completed bool) bool {
	lower := strings.ToLower(strings.TrimRight(word, "."))
	dir, base := path.Split(lower)
	isCapitals := len(base) > 4 && word == strings.ToUpper(word) && !strings.ContainsAny(lower, "./*") // as README is
	switch {
	case isCapitals:
		t.names[base] = t.from + " names " + word
	case !IsProse(lower):
		return false
	case base[0] != '.' && !strings.Contains(base, "*") && (!completed || dir != ""):
		t.names[belowRoot(lower)] = t.from + " names " + word
	case t.kind == namesOnly:
	case t.isFolder(literalFolder(lower)):
		return false
	default:
		t.seek(word)
	}
	return true
}

// seek notes a pattern for prose that doesn't say where to look.
func (t *proseText) seek(pattern string) {
	t.helperLists = t.helperLists || t.lists
	isPattern := strings.Contains(pattern, "*")
	if t.kind == settingsText || t.kind == testText && isSettings(t.from) || isPattern && t.lists {
		t.doubt(t.from + " asks for prose by its kind")
	}
	if t.kind == testText { // as in name + ".md", which may lie in its folder or in any that it climbs to
		t.listed[path.Dir(t.from)] = t.from + " asks for prose by its kind"
		t.lists = t.lists || t.usesFiles
	}
}

// readFolder takes a word that may name a folder or a script.
func (t *proseText) readFolder(l *line, word string) {
	isPath := t.kind == settingsText || l.embeds || word[0] == '.' || strings.Contains(word, "*") || l.has(pathWords...) ||
		t.kind == testText && t.usesFiles
	if word[0] == '/' && t.kind != settingsText { // more often a web page's path than the rest of a file's
		isPath = l.has("dir", "root", "cwd", "file")
	}
	// A pattern such as src/**/*.ts finds no prose.
	isOfOtherKind := tool.LanguageOf(word) != nil || strings.HasSuffix(word, "*.test.") || path.Ext(word) == ".json"
	ofAnyKind := !strings.Contains(word, "*") || !isOfOtherKind
	folder := literalFolder(strings.ToLower(word))
	switch {
	case l.embeds && word == ".":
		t.listed[path.Dir(t.from)] = t.from + " embeds its folder"
	case word == "make" && l.has(startWords...):
		t.started["Makefile"] = true
	case folder == "" && strings.HasPrefix(word, "**") && ofAnyKind && l.has(listWords...) && t.kind == testText:
		t.doubt(t.from + " may list any folder")
	case t.isFolder(folder) && !ofAnyKind:
	case t.isFolder(folder) && isPath:
		t.folders[folder] = t.from + " names " + word
	case t.isFolder(folder) && t.kind == testText && word[0] != '/':
		t.vague[folder] = t.from + " names " + word
	case strings.ContainsAny(word, "./") && (isPath || t.kind == testText) && t.kind != embedsOnly:
		t.started[path.Base(word)] = true
	}
}

// literalFolder returns the part of a path or a pattern that is before any wildcard.
func literalFolder(word string) string {
	if before, _, wild := strings.Cut(word, "*"); wild {
		word, _ = path.Split(before)
	}
	return belowRoot(word)
}

// belowRoot returns a path without the steps that lead to where it starts.
func belowRoot(word string) string {
	parts := strings.Split(word, "/")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.Trim(part, ".*") == "" }), "/")
}

// isFolder reports whether a path in lower case is, or is the end of, that of a folder of the repository.
func (g *Graph) isFolder(end string) bool {
	if g.folderEnds == nil {
		g.folderEnds = map[string]bool{}
		seen := map[string]bool{".": true}
		for _, name := range g.files {
			for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
				seen[dir] = true
				for rest := strings.ToLower(dir); rest != ""; _, rest, _ = strings.Cut(rest, "/") {
					g.folderEnds[rest] = true
				}
			}
		}
	}
	return g.folderEnds[end]
}
