package walk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// ofTasks judges a task runner by its tasks: by their commands where those can be read, and else by their names.
func (r *Reader) ofTasks(runner *tool.Tool, words []string, dir string) Role {
	if runner.Tasks == nil {
		return Unknown
	}
	if runner.Tasks.Skips.In(words) || runner.Is("gradlew") && strings.Contains(strings.Join(words, " "), "-x test") {
		return Builds
	}
	found := Neutral
	for _, task := range runner.Tasks.Named(words[1:]) {
		role := roleOfName(task)
		isInterpreter := runner.Is("tox") && role == Unknown && (strings.HasPrefix(task, "py") || !expr.Known(task))
		isCheck := role.Checks() || isInterpreter || slices.Contains(runner.Tasks.Checks, task)
		switch {
		case runner.Is("just", "task"):
			role = r.ofRecipe(runner, task, dir, 0)
		case isCheck && runner.Tasks.Compiles:
			role = Compiles
		case isCheck:
			role = Tests
		case role == Unknown && runner.Tasks.Compiles && hasAny(nameParts(task), "report", "javadoc", "jacoco"):
			role = Neutral // it goes with the checks beside it
		}
		if runner.Is("tox") {
			role = max(role, r.ofToxEnvironment(task, dir))
		}
		found = max(found, role)
	}
	return cmp.Or(found, Unknown)
}

// ofRecipe judges a task of just or Task by its commands and those of the tasks that it needs.
func (r *Reader) ofRecipe(runner *tool.Tool, task, dir string, depth int) Role {
	read := justRecipe
	if runner.Is("task") {
		read = taskRecipe
	}
	needs, lines := read(r.settings(runner, dir), task)
	if len(needs)+len(lines) == 0 || depth > 3 || len(needs) > 20 {
		return Unknown
	}
	found := Neutral
	for _, need := range needs {
		found = max(found, r.ofRecipe(runner, need, dir, depth+1))
	}
	for _, c := range r.TypedIn(dir, strings.Join(lines, "\n")) {
		role := Unknown
		if inner := tool.Named(c.Words[0]); !inner.Is("just", "task") {
			role = r.program(c).Role
		} else if len(c.Words) == 2 {
			role = r.ofRecipe(inner, c.Words[1], c.Dir, depth+1)
		}
		if c.Line != nil && c.Line.Writes() {
			role = max(role, Unknown)
		}
		found = max(found, role)
	}
	return found
}

// settings returns the first of a tool's settings files that is in dir, or an empty file.
func (r *Reader) settings(t *tool.Tool, dir string) *document.File {
	for _, name := range t.Settings {
		if file := r.file(dir, name); file != nil {
			return file
		}
	}
	return &document.File{}
}

func justRecipe(file *document.File, task string) (needs, lines []string) {
	inside := false
	for line := range strings.Lines(file.Text) {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case line[0] != ' ' && line[0] != '\t':
			head, rest, found := strings.Cut(strings.TrimPrefix(text, "@"), ":")
			name, _, _ := strings.Cut(head, " ")
			inside = found && name == task && !strings.HasPrefix(rest, "=")
			if inside {
				rest, _, _ = strings.Cut(rest, "#")
				needs = strings.Fields(strings.ReplaceAll(rest, "&&", ""))
			}
		case inside:
			lines = append(lines, strings.TrimLeft(text, "@-"))
		}
	}
	return needs, lines
}

func taskRecipe(file *document.File, task string) (needs, lines []string) {
	root, _ := document.YAML(file) // one that can't be read has no tasks
	commands := root.Get("tasks", task)
	for _, need := range commands.Get("deps").List() {
		needs = append(needs, need.String()+need.Get("task").String())
	}
	if commands.Get("cmds").Set() {
		commands = commands.Get("cmds")
	}
	for _, item := range commands.List() {
		if line := item.String() + item.Get("cmd").String(); line != "" {
			lines = append(lines, line)
		} else {
			needs = append(needs, item.Get("task").String())
		}
	}
	return needs, lines
}

// ofToxEnvironment finds a fixer, publisher or live check in an environment's section of tox.ini.
func (r *Reader) ofToxEnvironment(name, dir string) Role {
	text := r.settings(tool.Named("tox"), dir).Text
	_, section, found := strings.Cut(text, "[testenv:"+name+"]")
	if !found {
		_, section, _ = strings.Cut(text, "[testenv]")
	}
	section, _, _ = strings.Cut(section, "\n[")
	worst := Neutral
	inside := false
	for line := range strings.Lines(section) {
		if line[0] != ' ' && line[0] != '\t' {
			inside = strings.HasPrefix(line, "commands")
			_, line, _ = strings.Cut(line, "=")
		}
		switch words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "python -m ")); {
		case !inside || len(words) == 0:
		case tool.Find(words).Kind == tool.Publisher:
			worst = max(worst, Publisher)
		case tool.Find(words).Kind == tool.Live:
			worst = max(worst, Live)
		case tool.Fixes(words):
			worst = max(worst, Fixer)
		}
	}
	return worst
}
