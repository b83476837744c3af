package imports

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

var proseExtensions = []string{".md", ".markdown", ".rst", ".adoc"}

// IsProse reports whether a file is written for people, as a README is.
func IsProse(name string) bool { return hasExtension(name, proseExtensions...) }

// Prose is which of a repository's prose some tests and type checks may read. They are
// taken to read a file only if their words, settings or code name it, or a folder that holds it.
type Prose struct {
	*Graph
	// All says why they may read any of it, or is empty.
	All string
	// names maps the end of a file's path, in lower case, to what names it. folders does so for a part of a folder's path.
	names, folders map[string]string
	// vague is as folders, for bare words in tests that use no files themselves. Those count if any code lists a folder.
	vague map[string]string
	// listed maps a folder to what may read anything in it.
	listed map[string]string
	// climbers are the tests that have a path to their own folder or to one above, each with whether it lists folders itself.
	climbers map[string]bool
	// lists says that some code lists folders, and helperLists that some does so for any test, or in search of prose.
	runsTests, lists, helperLists bool
	// started holds the names of the scripts that what was read so far may start.
	// imported holds the names, without extensions, of the files and folders below scripts that it may import.
	started, imported map[string]bool
}

// Prose reads what the programs of a check may run.
func (g *Graph) Prose(programs []walk.Program) *Prose {
	p := &Prose{
		Graph: g, names: map[string]string{}, folders: map[string]string{}, vague: map[string]string{}, listed: map[string]string{},
		climbers: map[string]bool{}, started: map[string]bool{}, imported: map[string]bool{},
	}
	var tools []*tool.Tool
	runs := map[*tool.Language]bool{} // for each language, whether its code runs
	for _, program := range programs {
		p.readWords(program)
		if language := languageOf(program.Tool); language != nil && program.Role != walk.Neutral {
			runs[language] = runs[language] || program.Tool.Runs != tool.RunsNothing
		}
		p.runsTests = p.runsTests || isTestRunner(program.Tool)
		if !slices.Contains(tools, program.Tool.Tool) {
			tools = append(tools, program.Tool.Tool)
		}
	}
	if len(runs) == 0 {
		p.doubt("it runs no tests and checks no types")
	}
	var scripts []string
	for _, name := range g.files {
		language := tool.LanguageOf(name)
		if hasExtension(name, otherCode...) {
			language = tool.OtherSource
		}
		running, used := runs[language]
		switch {
		case p.All != "":
			return p
		case path.Base(name) == "package.json":
			p.readPackage(name, tools)
		case slices.ContainsFunc(tools, func(t *tool.Tool) bool { return isSettingsOf(t, name) }):
			p.readSettings(name, tools)
		case isInert(name), hasExtension(name, ".html", ".css", ".scss") && isForTests(name):
		case used && language.IsSettings(name) && !isForTests(name): // another tool's
		case running && inScriptsFolder(name) && !isForTests(name):
			scripts = append(scripts, name)
		case running, used && language == tool.GoSource:
			p.readCode(name, running)
		case language != nil, hasExtension(name, ".sh", ".bash", ".mk", ""):
			scripts = append(scripts, name)
		}
	}
	p.readStarted(scripts)
	if p.lists {
		maps.Copy(p.folders, p.vague)
	}
	for _, name := range slices.Sorted(maps.Keys(p.climbers)) {
		if p.climbers[name] || p.helperLists && !isSettings(name) {
			p.readClimbs(name)
		}
	}
	return p
}

// readClimbs takes the folders to which a test's paths lead, as a scope would.
func (p *Prose) readClimbs(name string) {
	s := p.newScanner(name)
	s.walks = func() bool { return true }
	text := p.text(name)
	s.scanFile(name, text)
	if s.language != tool.GoSource && strings.Contains(text, "cwd(") {
		s.references = append(s.references, reference{path: s.cwd, atRunTime: true})
	}
	for _, l := range s.references {
		if l.atRunTime && l.path != "" {
			p.listed[l.path] = name + " may read any file below " + l.path
		}
	}
}

// Reader says what may read a file, or anything in a folder, or is empty.
func (p *Prose) Reader(name string) string {
	why := p.All
	lower := strings.ToLower(name)
	for end := lower; end != ""; _, end, _ = strings.Cut(end, "/") {
		why = cmp.Or(why, p.names[end], p.names[strings.TrimSuffix(end, path.Ext(end))])
		for part := end; part != "."; part = path.Dir(part) {
			why = cmp.Or(why, p.folders[part])
		}
	}
	for dir := range above(name) {
		why = cmp.Or(why, p.listed[dir])
	}
	if why == "" && p.runsTests && isForTests(path.Dir(name)+"/") {
		return name + " is among its test files"
	}
	return why
}

// ReaderOfAny says what may read one of the files of prose that are left out, or is empty.
func (p *Prose) ReaderOfAny(leftOut func(name string) bool) string {
	for _, name := range p.files {
		if IsProse(name) && leftOut(name) && p.Reader(name) != "" {
			return p.Reader(name)
		}
	}
	return ""
}

func (p *Prose) doubt(why string) { p.All = cmp.Or(p.All, why) }

// readWords takes a program's own words and variables. Only a tool that is known to keep to its language's files can do without prose.
func (p *Prose) readWords(started walk.Program) {
	c := newProgram(started)
	use := c.Tool
	checksCode := use.Reads == tool.ReadsLanguage && c.Role.Checks() && use.Kind != tool.Formatter
	testsCode := isTestRunner(use) && use.Reads != tool.ReadsRepository
	keepsToCode := languageOf(use) != nil && (testsCode || checksCode || use.Kind == tool.TypeScript)
	switch {
	case c.OnlyPrints(), c.Kind == walk.Followed, use.Kind == tool.Wrapper && c.Role == walk.Neutral:
	case !keepsToCode && !c.readsOnlyWhatItNames():
		p.doubt(c.label() + " may read prose")
	default:
		words := strings.Join(slices.Concat(c.Words, c.values), " ")
		p.readText(c.label(), strings.ReplaceAll(expr.Show(strings.ReplaceAll(words, expr.Root, ".")), "…", "*"), settingsText)
	}
}

// readsOnlyWhatItNames reports whether a program that runs beside the tests, such as rm or go get, finds no prose by itself.
func (c program) readsOnlyWhatItNames() bool {
	use := c.Tool
	if use.Is("go") {
		return c.Role == walk.Neutral || c.Role == walk.Prepares
	}
	mayFindMore := func(word string) bool {
		isRecursive := strings.HasPrefix(word, "-") && strings.ContainsAny(word, "rR")
		return isRecursive || isWholeFolder(word) || isUnknownPath(word)
	}
	readsNone := use.Is("echo") || use.Operands == tool.WritesOperands
	isUtility := use.Reads == tool.ReadsArguments || use.Pure || use.Is("exit", "false")
	isPlumbing := c.Role == walk.Neutral || c.Role == walk.Asserts || c.Role == walk.Builds
	isGivenFile := c.Line != nil && len(c.Line.Reads) > 0
	return isPlumbing && !isGivenFile && (readsNone || isUtility && !slices.ContainsFunc(c.Words[1:], mayFindMore))
}

// languageOf returns the language of the code that a tool works on, or nil. Of the other languages' runners, only those count that
// keep to tests. The builds of Gradle or Xcode may have steps of any kind.
func languageOf(use tool.Use) *tool.Language {
	if use.Language == nil && use.Runtime != nil && use.Tidy && isTestRunner(use) {
		return tool.OtherSource
	}
	return use.Language
}

func isTestRunner(use tool.Use) bool {
	return use.Kind == tool.TestRunner || use.Kind == tool.CompilingRunner
}

func isSettingsOf(t *tool.Tool, name string) bool {
	return t.Language != nil && tool.MatchesAny(t.Settings, path.Base(name))
}

// readPackage takes the tools' own settings in a package.json.
func (p *Prose) readPackage(name string, tools []*tool.Tool) {
	var read func(n *document.Node)
	read = func(n *document.Node) {
		p.readText(name, n.Text, settingsText)
		for _, item := range slices.Concat(n.Keys, n.Items) {
			read(item)
		}
	}
	root, _ := document.JSON(&document.File{Text: p.text(name)}) // no tool starts with one that can't be read
	for key, settings := range root.Entries {
		if slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Is(key) }) {
			read(settings)
		}
	}
}

// readSettings takes a tool's settings. Of a file that several tools share, it takes their own sections.
// A launcher such as uv builds the project first, and so opens the files that any section names.
func (p *Prose) readSettings(name string, tools []*tool.Tool) {
	switch {
	case tool.LanguageOf(name) != nil:
		p.readText(name, p.text(name), testText)
		return
	case isTSConfig(name) && !strings.Contains(p.text(name), ".md"): // its folders are those of source
		return
	case !slices.Contains([]string{"pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml", "go.mod"}, path.Base(name)):
		p.readText(name, p.text(name), settingsText)
		return
	}
	builds := slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Launcher != nil && t.Picks != nil })
	for section := range strings.SplitSeq(p.text(name), "\n[") {
		header, _, _ := strings.Cut(section, "\n")
		if slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Launcher == nil && tool.HoldsAny(header, t.Names...) }) {
			p.readText(name, section, settingsText)
		} else if builds {
			p.readText(name, section, namesOnly)
		}
	}
}

// readCode takes a source file. Where nothing runs, only what the compiler embeds is read.
func (p *Prose) readCode(name string, runs bool) {
	switch text := p.text(name); {
	case !runs && strings.Contains(text, "//go:embed"):
		p.readText(name, text, embedsOnly)
	case !runs:
	case path.Base(name) == "Package.swift":
		p.readText(name, text, settingsText)
	case p.runsTests && isForTests(name):
		p.readText(name, text, testText)
	default:
		p.readText(name, text, codeText)
	}
}

// readStarted takes each script that something already read names, and then those that these name.
func (p *Prose) readStarted(scripts []string) {
	for before := -1; before != len(scripts); {
		before = len(scripts)
		scripts = slices.DeleteFunc(scripts, func(name string) bool {
			isImported := inScriptsFolder(name) && (p.imported[stem(name)] || p.imported[path.Base(path.Dir(name))])
			isStarted := p.started[path.Base(name)] || isImported
			switch {
			case !isStarted:
			case tool.LanguageOf(name) != nil:
				p.readText(name, p.text(name), testText)
			case path.Ext(name) != "", path.Base(name) == "Makefile", strings.HasPrefix(p.text(name), "#!"):
				p.readText(name, p.text(name), settingsText)
			}
			return isStarted
		})
	}
}

func (p *Prose) text(name string) string {
	text, err := p.read(name)
	if err != nil {
		p.doubt(fmt.Sprintf("%s can't be read: %v", name, err))
	}
	return text
}

// isForTests goes by the words in a path.
func isForTests(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < '0' || r > '9' && r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "test") || slices.Contains(testWords, word) })
}

var testWords = []string{"spec", "conftest", "fixture", "fixtures", "snapshots", "golden", "e2e", "mocks"}

// scriptsFolder holds code for releases and chores, which a check runs only if it names that.
const scriptsFolder = "scripts"

func inScriptsFolder(name string) bool { return strings.Contains("/"+name, "/"+scriptsFolder+"/") }

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
