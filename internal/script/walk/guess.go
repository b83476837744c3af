package walk

// Some commands can't be followed for sure. What they may start still shows whether a check asks git.

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxCall bounds how much of a program's source is taken for one call of git.
const maxCall = 400

// guessing returns the scope of commands that may not run at all.
func (s scope) guessing() scope {
	s.context |= shell.Branch | shell.Guessed
	return s
}

// guessStarted follows what a command may start by way of its tasks or its source.
func (t *walker) guessStarted(words []string, s scope) {
	s = s.guessing()
	if tasks := tool.Named(words[0]).Tasks; tasks != nil {
		t.guessTasks(tasks.Files, tasks.Named(words[1:]), s)
	}
	file := t.sourceOf(words, s.dir)
	if file == nil || isShellScript(file) {
		return
	}
	s = t.enter(s, &Via{Name: file.Path})
	s.context |= shell.Substitution // the program may act on what git prints
	for _, args := range gitCalls(file.Text) {
		t.record(Other, append([]string{"git"}, args...), s)
	}
}

// guessTasks follows each string in the settings of the tasks as a command, or as the name of another task.
func (t *walker) guessTasks(files, names []string, s scope) {
	texts := map[string][]string{}
	for _, name := range files {
		document.Strings(t.file(s.dir, name), func(keys []string, text string) {
			at := slices.IndexFunc(keys, func(key string) bool { return key == "tasks" || key == "scripts" })
			if at >= 0 && at+1 < len(keys) && !isOneOf(keys[len(keys)-1], "description", "help") {
				texts[keys[at+1]] = append(texts[keys[at+1]], strings.TrimPrefix(text, "@"))
			}
		})
	}
	for i := 0; i < len(names); i++ {
		own := texts[names[i]]
		delete(texts, names[i])
		for _, text := range own {
			if texts[text] != nil {
				names = append(names, text)
			} else {
				t.subshell(text, t.enter(s, &Via{Name: names[i]}))
			}
		}
	}
}

// sourceOf returns the repository's own program that a command starts, or nil.
func (r *Reader) sourceOf(words []string, dir string) *document.File {
	use := tool.Find(words)
	var candidates []string
	switch {
	case use.Interpreter && use.Kind == tool.Unknown, runsVerb(words, "go", "run"):
		candidates = words[1:]
	case use.Names == nil && strings.Contains(words[0], "/"):
		candidates = words[:1]
	}
	for _, name := range candidates {
		if file := r.file(dir, name); file != nil && !hasAny(strings.Split(path.Dir(file.Path), "/"), tool.Downloads...) {
			return file
		}
	}
	return nil
}

// gitCalls returns the arguments that source code gives git, as in exec("git diff main"), run(["git", "status"]) or git("log").
func gitCalls(source string) (calls [][]string) {
	for _, form := range [...]struct{ start, end string }{
		{`"git `, `"`}, {`'git `, `'`}, {"`git ", "`"}, {`"git",`, ")]"}, {`'git',`, ")]"}, {"git(", ")]"},
	} {
		for _, rest := range strings.Split(source, form.start)[1:] {
			rest = rest[:min(len(rest), maxCall)]
			if end := strings.IndexAny(rest, form.end); end >= 0 {
				rest = rest[:end]
			}
			calls = append(calls, strings.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',[`, r) }))
		}
	}
	return calls
}
