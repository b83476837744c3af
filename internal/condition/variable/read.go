package variable

import (
	"bytes"
	"path"
	"slices"
	"strings"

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
	marks    marks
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
func read(text []byte, kind syntax) facts {
	r := reader{kind: kind}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	switch kind {
	case plainText:
		r.readPlain(string(text))
	case manifest:
		r.readStrings(string(text), false, false)
	default:
		r.readCode(string(text))
	}
	for _, list := range []*[]string{&r.names, &r.constants, &r.mentions} {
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

// readPlain finds $NAME, ${NAME}, $(NAME), {env:NAME}, env("NAME"), ifdef NAME and NAME ?=.
func (r *reader) readPlain(text string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for start, end := range words(line) {
			before := strings.TrimRight(line[:start], `{("' `)
			expanded := strings.HasSuffix(before, "$") && !strings.HasSuffix(line[:start], " ")
			tested := strings.HasSuffix(before, "ifdef") || strings.HasSuffix(before, "ifndef") || startsWithAny(line[end:], "?=", "+=")
			looked := endsWithAny(before, "env:", "env.", "env", "env_var", "env_var_or_default")
			if word := line[start:end]; isUpper(word) && (expanded || tested || looked) {
				r.name(word)
			}
		}
	}
}

func (r *reader) readCode(text string) {
	touches := false
	inImports := false
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if startsWithAny(code, "//", "* ") || r.kind == python && strings.HasPrefix(code, "#") {
			continue
		}
		aboutEnvironment := tool.HoldsAny(code, "env", "Env", "ENV")
		touches = touches || aboutEnvironment
		if r.kind == golang {
			inImports = strings.HasPrefix(code, "import (") || inImports && code != ")"
		}
		r.readStrings(code, aboutEnvironment, inImports || r.mayNameFiles(code))
		if r.kind == python {
			r.readImport(code)
		}
		if r.kind == javaScript {
			r.readTestCalls(code)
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

func (r *reader) readTestCalls(line string) {
	if tool.HoldsAny(line, ".only(", ".only.", ".only`", "only: true") || startsWithAny(line, "fit(", "fdescribe(") {
		r.marks |= focused
	}
	if tool.HoldsAny(line, "toMatchSnapshot", "MatchingSnapshot") {
		r.marks |= snapshot
	}
}

// readAccesses looks at what follows each word that stands for the environment, as in process.env, os.environ and getenv.
func (r *reader) readAccesses(text string) {
	for start, end := range words(text) {
		word := text[start:end]
		if !isEnvironment(word) {
			continue
		}
		rest := afterMethod(text[end:])
		sure := endsWithAny(text[:start], "process.", "meta.", "Bun.", "Deno.") || !strings.EqualFold(word, "env") || word == "ENV"
		argument := strings.TrimLeft(rest, "([ \t\r\n")
		switch {
		case startsWithAny(rest, "(", "[") && startsWithAny(argument, `"`, "'", "`"):
			name := leadingWord(argument[1:])
			if after := argument[1+len(name):]; strings.HasPrefix(after, argument[:1]) && !strings.HasSuffix(name, "_") {
				r.name(name)
			} else {
				r.marks |= indirect
			}
		case strings.HasPrefix(rest, ".") && r.kind == javaScript && (sure || isUpper(leadingWord(rest[1:]))):
			r.name(leadingWord(rest[1:]))
		case sure, startsWithAny(rest, "[", "("):
			r.marks |= indirect
			r.readDestructuring(text[:start])
		}
	}
}

// isEnvironment reports whether a word is one by which some language reads variables.
func isEnvironment(word string) bool {
	switch strings.ToLower(word) {
	case "env", "environ", "getenv", "get_env", "fetch_env", "lookupenv", "expandenv", "getenvironmentvariable", "automaticenv", "envconfig":
		return word != "Env" // a field of Go's commands
	}
	return false
}

// afterMethod skips what stands between such a word and its argument.
func afterMethod(rest string) string {
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "!"), "?")
	for _, method := range []string{".get(", ".fetch(", ".pop(", ".setdefault(", ".has(", ".key?(", "::var(", "::var_os(", ".["} {
		if strings.HasPrefix(rest, method) {
			return rest[len(method)-1:]
		}
	}
	return rest
}

// readDestructuring finds the names in `const { A, B = 1 } = process.env`, given the text before "env".
func (r *reader) readDestructuring(before string) {
	before = before[max(0, len(before)-2000):]
	pattern, assigned := strings.CutSuffix(strings.TrimRight(before, "abcdefghijklmnopqrstuvwxyzB. \t\r\n"), "=")
	pattern = strings.TrimSpace(pattern)
	if open := strings.LastIndexByte(pattern, '{'); assigned && open >= 0 && strings.HasSuffix(pattern, "}") {
		for field := range strings.SplitSeq(pattern[open+1:], ",") {
			r.name(leadingWord(strings.TrimSpace(field)))
		}
	}
}

// readKeys finds the names in a schema of variables, as in `DATABASE_URL: z.string()`, and in `settings.DATABASE_URL`.
func (r *reader) readKeys(text string) {
	if r.kind != javaScript {
		return
	}
	for start, end := range words(text) {
		if word := text[start:end]; isUpper(word) && (startsWithAny(text[end:], ":", "?:") || strings.HasSuffix(text[:start], ".")) {
			r.name(word)
		}
	}
}

// readSettingsClass finds the fields that pydantic fills from variables of the same name, in any case.
func (r *reader) readSettingsClass(text string) {
	r.marks |= indirect // for its env_prefix
	for line := range strings.Lines(text) {
		field := strings.TrimLeft(line, " \t")
		if name := leadingWord(field); len(field) < len(line) && strings.HasPrefix(field[len(name):], ": ") {
			r.name(strings.ToUpper(name))
		}
	}
}

// words yields where each run of letters, digits and underscores starts and ends.
func words(text string) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			length := len(leadingWord(text[start:]))
			if length > 0 && !yield(start, start+length) {
				return
			}
			start += length
		}
	}
}

func leadingWord(text string) string {
	end := 0
	for end < len(text) && inWord(text[end]) {
		end++
	}
	return text[:end]
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

func isName(text string) bool {
	return len(text) >= 2 && len(text) <= maxName && leadingWord(text) == text && text[0] > '9' && strings.Trim(text, "_") != ""
}

func isUpper(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return 'a' <= c && c <= 'z' })
}

func isPathLike(text string) bool {
	return text != "" && len(text) <= maxMention && !strings.Contains(text, "://") && !strings.ContainsFunc(text, func(c rune) bool {
		return c > '~' || !inWord(byte(c)) && !strings.ContainsRune("./-@~#*${}<>[],", c)
	})
}

func startsWithAny(text string, starts ...string) bool {
	text = strings.TrimLeft(text, " ")
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

func endsWithAny(text string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}
