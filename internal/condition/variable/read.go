package variable

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hushrun/hushrun/internal/tool"
)

// syntax is how a file is read.
type syntax byte

const (
	unread     syntax = 0
	javaScript syntax = 'j'
	python     syntax = 'p'
	golang     syntax = 'g'
	otherCode  syntax = 'o'
	manifest   syntax = 'm' // package.json
	plainText  syntax = 't' // scripts, Makefiles and settings, which name a variable as a shell does
)

func syntaxOf(file string) syntax {
	switch language, extension := tool.LanguageOf(file), path.Ext(file); {
	case path.Base(file) == "package.json":
		return manifest
	case slices.Contains([]string{".css", ".scss", ".sass", ".less", ".html", ".pyi", ".ipynb", ".s"}, extension):
		return unread
	case language == tool.JavaScript:
		return javaScript
	case language == tool.PythonSource:
		return python
	case extension == ".go":
		return golang
	case language != nil, slices.Contains(tool.OtherSources, extension):
		return otherCode
	}
	return plainText
}

// facts is all that is kept of one file.
type facts struct {
	// names are the variables that it names. One that ends in * stands for all that start so.
	names []string
	// constants are the other strings that look like a variable's name. Indirect code may read them.
	constants []string
	// mentions are the strings and imports that may lead to other files.
	mentions []string
	// packages are those that it imports, if it is JavaScript.
	packages []string
	// programs are those that it looks for, and may do without.
	programs []string
	marks    marks
}

func (f *facts) lists() []*[]string {
	return []*[]string{&f.names, &f.constants, &f.mentions, &f.packages, &f.programs}
}

type marks uint8

const (
	indirect marks = 1 << iota // it reads variables by names that it is given or works out
	focused                    // it has a test that keeps the others from running
	snapshot                   // it compares with a snapshot in a file
)

// maxName is longer than any real variable's name, and maxMention than any real import.
const (
	maxName    = 80
	maxMention = 160
)

// read finds the facts of a file. It goes by the look of the text, so it finds too much rather than too little.
func read(content []byte, kind syntax) facts {
	r := reader{kind: kind}
	text := strings.TrimPrefix(string(content), "\uFEFF")
	switch kind {
	case plainText:
		r.readPlain(text)
	case manifest:
		r.readStrings(text, false, false)
	default:
		r.readCode(text)
	}
	r.readSearches(text)
	for _, list := range r.lists() {
		slices.Sort(*list)
		*list = slices.Compact(*list)
		for i, word := range *list {
			(*list)[i] = strings.Clone(word) // so that the text can be freed
		}
	}
	return r.facts
}

type reader struct {
	facts
	kind syntax
	// candidates become names if the file turns out to be indirect.
	candidates []string
}

func (r *reader) name(name string) {
	if isName(name) {
		r.names = append(r.names, name)
	}
}

// readPlain finds $NAME, ${NAME}, $(NAME), {env:NAME}, env("NAME"), ENV["NAME"], ifdef NAME and NAME ?=.
// A name in lower case counts only after a dollar sign, and if the text doesn't give it a value itself.
func (r *reader) readPlain(text string) {
	var lower []string
	own := map[string]bool{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for start, end := range words(line) {
			word := line[start:end]
			before := strings.TrimRight(line[:start], `{[("' `)
			expanded := strings.HasSuffix(before, "$") && !strings.HasSuffix(line[:start], " ")
			tested := endsWithAny(before, "ifdef", "ifndef", "! -v", "[ -v") || endsWithAny(line[:start], "((", "(( ") ||
				startsWithAny(line[end:], "?=", "+=")
			looked := endsWithAny(before, "env:", "env.", "env", "ENV", "ENV.fetch", "env_var", "env_var_or_default")
			switch {
			case isUpper(word) && (expanded || tested || looked):
				r.name(word)
			case expanded && (!strings.HasSuffix(line[:start], "(") || strings.HasPrefix(line[end:], ")")): // not $(shell …)
				lower = append(lower, word)
			case strings.HasSuffix(strings.TrimRight(before, `", `), "-p") && strings.Contains(text, "pytest"):
				r.mentions = append(r.mentions, word)
			case endsWithAny(before, "for", "read", "-r", "local") || startsWithAny(line[end:], "=", ":="):
				own[word] = true
			}
		}
	}
	for _, name := range lower {
		if !own[name] {
			r.name(name)
		}
	}
}

// withoutAsides drops the lines that change no verdict: comments, and a test runner's choice of reporters.
func (r *reader) withoutAsides(text string) string {
	var kept strings.Builder
	kept.Grow(len(text))
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		isComment := startsWithAny(code, "//", "* ") || r.kind == python && strings.HasPrefix(code, "#")
		// Another key on the same line may choose anything.
		choosesReporters := r.kind == javaScript && startsWithAny(code, "reporter:", "reporters:") && !anotherKey().MatchString(code)
		if !isComment && !choosesReporters {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

var anotherKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`, *\w+:`) })

func (r *reader) readCode(text string) {
	text = r.withoutAsides(text)
	touches := false
	inImports := false
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		aboutEnvironment := tool.HoldsAny(code, "env", "Env", "ENV")
		touches = touches || aboutEnvironment
		if r.kind == golang {
			inImports = strings.HasPrefix(code, "import (") || inImports && code != ")"
		}
		r.readStrings(code, aboutEnvironment, inImports || r.mayNameFiles(code))
		r.readCommand(code)
		if r.kind == python {
			r.readImport(code)
		}
		if r.kind == javaScript {
			r.readTestCalls(code)
			r.readPackage(code)
			r.readMembers(code)
		}
	}
	if touches {
		r.readAccesses(text)
	}
	if r.kind == python && strings.Contains(text, "BaseSettings)") {
		r.readSettingsClass(text)
	}
	if r.kind == javaScript && tool.HoldsAny(text, tool.CIDetectors...) {
		r.name("CI")
	}
	if tool.HoldsAny(text, tool.VariableLibraries...) {
		r.marks |= indirect
	}
	if r.marks&indirect != 0 {
		r.readKeys(text)
		r.names = append(r.names, r.candidates...)
	}
}

// mayNameFiles reports whether a single word in quotes may be a file's or a folder's name on this line.
func (r *reader) mayNameFiles(line string) bool {
	switch r.kind {
	case golang:
		return strings.HasPrefix(line, "import")
	case javaScript:
		return tool.HoldsAny(line, "import", "require", "from", "join", "resolve", "dir", "Dir", "glob", "path", "Path", "root", "File")
	}
	return r.kind == python
}

// readStrings looks at each piece of a line that has a quote on either side.
func (r *reader) readStrings(line string, aboutEnvironment, mayNameFiles bool) {
	for {
		open := strings.IndexAny(line, "\"'`")
		if open < 0 {
			return
		}
		line = line[open+1:]
		length := strings.IndexAny(line, "\"'`")
		if length < 0 {
			return
		}
		content := line[:length]
		// A template's fixed start is a prefix, and a Go tag may have options after a comma.
		fixed := content[:strings.IndexAny(content+",", "${%,")]
		isKey := r.kind == manifest && strings.HasPrefix(line[length+1:], ":")
		switch {
		case isUpper(fixed) && isName(fixed) && strings.HasSuffix(fixed, "_"):
			r.candidates = append(r.candidates, fixed+"*")
		case isUpper(fixed) && isName(fixed) && aboutEnvironment:
			r.name(fixed)
		case isUpper(content) && isName(content):
			r.candidates = append(r.candidates, content)
			if strings.Contains(content, "_") {
				r.constants = append(r.constants, content)
			}
		case !isKey && isPathLike(content) && (mayNameFiles || r.kind != golang && r.kind != otherCode && strings.ContainsAny(content, "/.")):
			r.mentions = append(r.mentions, content)
		}
	}
}

// readMembers finds SLOW_TESTS in config.SLOW_TESTS, where config may be the environment that another file exports.
func (r *reader) readMembers(line string) {
	if !strings.Contains(line, "_") {
		return
	}
	owner := ""
	for start, end := range words(line) {
		word := line[start:end]
		isMember := strings.HasSuffix(line[:start], ".") && owner != "" && 'a' <= owner[0] // a class's or an enum's is none
		if isMember && isUpper(word) && isName(word) && strings.Contains(word, "_") {
			r.constants = append(r.constants, word)
		}
		owner = word
	}
}

// readImport finds the first and the last name of what a Python line imports.
func (r *reader) readImport(line string) {
	if !startsWithAny(line, "import ", "from ") {
		return
	}
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return c == ' ' || c == ',' || c == '(' || c == ')' }) {
		switch {
		case word == "import", word == "from", word == "as", !isPathLike(word):
		case strings.HasPrefix(word, ".."):
			r.mentions = append(r.mentions, "../*")
		case strings.HasPrefix(word, "."):
			r.mentions = append(r.mentions, "./*")
		default:
			r.mentions = append(r.mentions, word)
		}
	}
}

// readPackage finds the package that a line of JavaScript imports. Some frameworks offer variables as one's exports.
func (r *reader) readPackage(line string) {
	for _, opening := range []string{"from ", "require(", "import(", "import "} {
		before, rest, found := strings.Cut(line, opening)
		if !found || !startsWithAny(rest, `"`, "'") {
			continue
		}
		specifier := strings.TrimSpace(rest)[1:]
		specifier = specifier[:strings.IndexAny(specifier+"'", `"'`)]
		if startsWithAny(specifier, tool.VariableModules...) {
			for start, end := range words(before) {
				if isUpper(before[start:end]) {
					r.name(before[start:end])
				}
			}
		}
		segments := strings.Split(specifier, "/")
		if strings.HasPrefix(specifier, "@") && len(segments) > 1 {
			segments[0] += "/" + segments[1]
		}
		if isPathLike(segments[0]) && !strings.HasPrefix(segments[0], ".") {
			r.packages = append(r.packages, segments[0])
		}
	}
}

// focusedTest matches it.only, test.concurrent.only and { only: true }, but not React's Children.only.
var focusedTest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\)|\b[a-z]\w*)\.only\b|\bonly: true`) })

func (r *reader) readTestCalls(line string) {
	if startsWithAny(line, "fit(", "fdescribe(") || strings.Contains(line, "only") && focusedTest().MatchString(line) {
		r.marks |= focused
	}
	if tool.HoldsAny(line, "toMatchSnapshot", "MatchingSnapshot") {
		r.marks |= snapshot
	}
}
