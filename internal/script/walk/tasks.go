package walk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// tasks follows what a task runner may start. There may be more.
func (t *walker) tasks(words []string, s scope) {
	runner := tool.Named(words[0])
	if runner.Tasks == nil {
		return
	}
	if runner.Tasks.Scripts {
		names := strings.FieldsFunc(strings.Join(words[1:], " "), func(r rune) bool { return strings.ContainsRune(" ,=#", r) })
		own := s
		own.inTask = true
		for _, p := range t.Packages.All() {
			for _, name := range names {
				if p.Script(name) != nil && !s.inTask {
					t.packageScript(p, name, nil, true, own)
				}
			}
		}
		return
	}
	names := runner.Tasks.Named(words[1:])
	for i := 0; i < len(names); i++ {
		needs, lines := t.recipe(runner, names[i], s.dir)
		for _, need := range needs {
			if !slices.Contains(names, need) {
				names = append(names, need)
			}
		}
		for _, line := range lines {
			t.subshell(line, t.enter(s, &Via{Name: names[i]}))
		}
	}
}

// recipe returns the commands of a task of just, Task or tox, and the tasks that it needs.
func (r *Reader) recipe(runner *tool.Tool, task, dir string) (needs, lines []string) {
	switch {
	case runner.Is("just"):
		return justRecipe(r.settings(runner, dir), task)
	case runner.Is("task"):
		return taskRecipe(r.settings(runner, dir), task)
	case runner.Is("tox"):
		return nil, toxCommands(r.settings(runner, dir), task)
	}
	return nil, nil
}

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
			role = max(role, worstOf(toxCommands(r.settings(runner, dir), task)))
		}
		found = max(found, role)
	}
	return cmp.Or(found, Unknown)
}

// ofRecipe judges a task of just or Task by its commands and those of the tasks that it needs.
func (r *Reader) ofRecipe(runner *tool.Tool, task, dir string, depth int) Role {
	needs, lines := r.recipe(runner, task, dir)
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
	var commandVariables []string // pairs of {{name}} and the `command` that gives its value
	for line := range strings.Lines(file.Text) {
		text := strings.TrimSpace(line)
		variable, value, assigns := strings.Cut(text, ":=")
		switch {
		case text == "", text[0] == '#':
		case assigns && strings.HasPrefix(strings.TrimSpace(value), "`"):
			variable = strings.TrimSpace(variable)
			commandVariables = append(commandVariables, "{{"+variable+"}}", value, "{{ "+variable+" }}", value)
		case line[0] != ' ' && line[0] != '\t':
			head, rest, found := strings.Cut(strings.TrimPrefix(text, "@"), ":")
			name, _, _ := strings.Cut(head, " ")
			isRecipe := found && !strings.HasPrefix(rest, "=") && text[0] != '['
			if isRecipe && task == tool.NoTask { // the first is the default
				task = name
			}
			inside = isRecipe && name == task
			if inside {
				rest, _, _ = strings.Cut(rest, "#")
				needs = strings.Fields(strings.ReplaceAll(rest, "&&", ""))
			}
		case inside:
			lines = append(lines, strings.TrimLeft(text, "@-"))
		}
	}
	replacer := strings.NewReplacer(commandVariables...)
	for i, line := range lines {
		lines[i] = replacer.Replace(line)
	}
	return needs, lines
}

func taskRecipe(file *document.File, task string) (needs, lines []string) {
	root, _ := document.YAML(file) // one that can't be read has no tasks
	if task == tool.NoTask {
		task = "default"
	}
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

// toxCommands returns the commands in an environment's section of tox.ini.
func toxCommands(file *document.File, name string) (lines []string) {
	_, section, found := strings.Cut(file.Text, "[testenv:"+name+"]")
	if !found {
		_, section, _ = strings.Cut(file.Text, "[testenv]")
	}
	section, _, _ = strings.Cut(section, "\n[")
	inside := false
	for line := range strings.Lines(section) {
		if line[0] != ' ' && line[0] != '\t' {
			inside = strings.HasPrefix(line, "commands")
			_, line, _ = strings.Cut(line, "=")
		}
		if inside && strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// worstOf finds a fixer, a publisher or a live check among commands that aren't quite shell.
func worstOf(lines []string) Role {
	worst := Neutral
	for _, line := range lines {
		switch words := strings.Fields(strings.TrimPrefix(line, "python -m ")); {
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
