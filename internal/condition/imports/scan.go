package imports

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hushrun/hushrun/internal/manifest"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/tool"
)

// Words that say what a line does with its strings, in lower case.
var (
	importWords = []string{"import", "from", "require", "mock", "@use", "@forward"}
	pathWords   = []string{
		"path", "dir", "join", "resolve", "root", "cwd", "open", "read", "file", "glob", "walk", "stat", "exec", "spawn", "command",
		"url(", "include",
	}
	walkWords = []string{
		"walk(", "walkdir", "walker", "glob(", "globsync", "globby", "fast-glob", "readdir", "read_dir", "listdir", "iterdir",
		"scandir", "dirfs", "copytree", "cpsync", "ls-files", "go:embed", "packages.load",
	}
	startWords   = []string{"exec", "spawn", "command", "subprocess", "os.system"}
	compareWords = []string{
		"contains", "hasprefix", "hassuffix", "startswith", "endswith", "starts_with", "includes(", "==", "!=", "replace", "split(",
		"trimprefix",
	}
	// anchors make a path start at the file that spells it.
	anchors = []string{"__dirname", "__filename", "__file__", "import.meta", "runtime.caller"}
	// findsRoot are ways to get the repository's root with no path.
	findsRoot = []string{
		"--show-toplevel", "--show-cdup", "GITHUB_WORKSPACE", "CI_PROJECT_DIR", "CARGO_WORKSPACE_DIR", "findWorkspaceDir",
		"findWorkspaceRoot", "searchForWorkspaceRoot",
	}
)

// maxWord is longer than any path that is written by hand, and shorter than most embedded data.
const maxWord = 400

// maxCallLines ends a call whose brackets can't be counted, as with one inside a string.
const maxCallLines = 20

// reference is something that a file or a command may read: a project, or else a file or folder.
type reference struct {
	project *project
	path    string
	// reader is the language of code that starts no program, and to which other languages' files are therefore only data.
	reader *tool.Language
	// atRunTime says that code leads there only when it runs, and runs that what is there is run in its turn.
	atRunTime, runs bool
	// scripts says that a package manager is started, which may run any script of a project in use.
	scripts bool
	// why says what leads there, for when it turns out to be everything.
	why string
}

// scanner finds the references of one file or command.
type scanner struct {
	*Graph
	// from is what to call the text. dir is its folder, and cwd the one in which it runs.
	from, dir, cwd string
	// language says whose names its words may be. It is nil in a script, which may name any.
	language *tool.Language
	// code says that only quoted words are paths, where in settings and scripts any word may be.
	code bool
	// data says that the text is neither code nor settings, so that only a path with dots in front can lead anywhere.
	data bool
	// walks says that the text lists folders, so that naming one may read all of it.
	walks      func() bool
	references []reference
}

// passage is settings or arguments that are read in a folder.
type passage struct {
	from, dir, text string
	language        *tool.Language
}

func (g *Graph) referencesInText(from, dir string, l *tool.Language, text string) []reference {
	key := passage{from, dir, text, l}
	if _, known := g.textReferences[key]; !known {
		s := &scanner{Graph: g, from: from, dir: dir, cwd: dir, language: l, walks: func() bool { return true }}
		s.scanFile(from, text)
		g.textReferences[key] = s.references
	}
	return g.textReferences[key]
}

// scanAll finds the references of those files that have none yet, on every core.
func (g *Graph) scanAll(files []reading) {
	found := make([][]reference, len(files))
	var group safely.Group
	for i, r := range files {
		if _, known := g.references[r.name]; !known {
			group.Go(func() { found[i] = g.referencesIn(r.name) })
		}
	}
	group.Wait()
	for i, r := range files {
		if _, known := g.references[r.name]; !known {
			g.references[r.name] = found[i]
		}
	}
}

func (g *Graph) newScanner(name string) *scanner {
	s := &scanner{Graph: g, from: name, dir: path.Dir(name), cwd: ".", language: tool.LanguageOf(name)}
	s.code = s.language != nil || hasExtension(name, otherCode...)
	if own := g.owner(name); own != nil {
		s.cwd = own.dir
		if hasExtension(name, settingsFormats...) || hasExtension(name, ".mod", ".work") {
			s.language = own.language
		}
	}
	if s.code && s.language == tool.GoSource { // a package's tests run in its folder
		s.cwd = s.dir
	}
	s.data = s.isData(name)
	return s
}

// referencesIn returns what a file may make a check read. Several calls may run at once.
func (g *Graph) referencesIn(name string) []reference {
	s := g.newScanner(name)
	text, err := g.read(name)
	if path.Base(name) == "package.json" {
		text = manifest.WithoutScripts(text)
	}
	if err != nil {
		s.references = append(s.references, reference{path: ".", why: fmt.Sprintf("%s can't be read: %v", name, err)})
	}
	s.walks = sync.OnceValue(func() bool { return isTSConfig(name) || tool.HoldsAny(strings.ToLower(text), walkWords...) })
	s.scanFile(name, text)
	startsPrograms := func() bool {
		return strings.Contains(text, "//go:generate") || tool.HoldsAny(strings.ToLower(text), startWords...)
	}
	if len(s.references) > 0 && s.code && s.language != nil && !s.language.IsSettings(name) && !startsPrograms() {
		for i := range s.references {
			s.references[i].reader = s.language
		}
	}
	return s.references
}

func (s *scanner) isData(name string) bool {
	if hasExtension(name, settingsFormats...) {
		return s.dir != s.cwd && !isTSConfig(name) && !tool.HoldsAny(strings.ToLower(name), "config", "compose", ".eslintrc", ".babelrc")
	}
	return hasExtension(name, ".txt", ".har", ".golden", ".sql", ".xml", ".tmpl", ".log") && !strings.Contains(name, "requirements")
}

func (s *scanner) scanFile(name, text string) {
	settings := hasExtension(name, settingsFormats...) || tool.JavaScript.IsSettings(name)
	if s.code {
		text = unwrapped(text)
	}
	muted := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if settings && (muted || saysWhatIsNotRead(line)) {
			muted = (muted || strings.Contains(line, "[")) && !strings.Contains(line, "]")
			if !tool.HoldsAny(line, "(", "${") {
				continue
			}
		}
		if !s.isComment(line) {
			s.scanLine(line)
		}
	}
	before := len(s.references)
	if !s.data && tool.HoldsAny(text, findsRoot...) {
		s.references = append(s.references, reference{path: ".", why: name + " looks for the repository's root"})
	}
	if s.code {
		s.scanParents(text)
		s.markAtRunTime(before)
	}
}

// unwrapped puts each call that makes a path on one line, where a formatter has spread it over several.
func unwrapped(text string) string {
	var out strings.Builder
	depth, lines := 0, 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if depth <= 0 {
			lines = 0
			if !holdsSuffix(trimmed, "oin(", "resolve(", "dirname(", "abspath(", "Dir(", "Path(") {
				out.WriteString(line)
				continue
			}
			depth = 0
		}
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		lines++
		if lines > maxCallLines {
			depth = 0
		}
		out.WriteString(trimmed)
		if depth <= 0 {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// saysWhatIsNotRead reports whether a line of settings starts a value that names what a tool leaves alone, or writes.
func saysWhatIsNotRead(line string) bool {
	key, value, found := strings.Cut(strings.Replace(line, "=", ":", 1), ":")
	key = strings.Trim(key, `"' `)
	value = strings.TrimRight(value, ", ")
	alone := !strings.Contains(value, ":")
	unreadKeys := []string{"exclude", "extend-exclude", "ignore", "ignores", "ignorePatterns", "outDir", "description", "homepage"}
	return found && alone && slices.Contains(unreadKeys, key) ||
		slices.Contains([]string{"baseUrl", "rootDir"}, key) && path.Clean(strings.Trim(value, `"' `)) == "."
}

// isComment reports whether a line is a comment that no tool obeys.
func (s *scanner) isComment(line string) bool {
	switch {
	case strings.HasPrefix(line, "#"):
		return !s.code || s.language == tool.PythonSource
	case s.code && s.language == tool.RustSource: // examples in its documentation are tests
		return strings.HasPrefix(line, "// ")
	case strings.HasPrefix(line, "//"), (s.code || path.Ext(s.from) == ".json") && strings.HasPrefix(line, "* "):
		return !tool.HoldsAny(line, "//go:", "#cgo", "#include", "<reference", "import(", "@import", "@jest-", "@vitest-", "*/")
	}
	return false
}
