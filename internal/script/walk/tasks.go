package walk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// taskRunner is a program whose arguments name tasks.
type taskRunner struct {
	programs string
	// verbs are words that name no task, and valued are the options that take a value.
	verbs, valued string
	// naming are the options whose value lists tasks. With any, bare words name none.
	naming string
	// checks are tasks that run the checks without being named so. "-" stands for naming no task.
	checks string
	role   Role
}

var taskRunners = [...]taskRunner{
	{
		programs: "mvn mvnw", verbs: "clean", checks: "verify package install", role: Compiles,
		valued: "-f --file -pl --projects -P --activate-profiles -s --settings -T --threads -t --toolchains -D --define --color",
	},
	{programs: "gradle gradlew", verbs: "clean", checks: "build", role: Compiles, valued: "-x --exclude-task -p --project-dir --tests --console --warning-mode --max-workers"},
	{programs: "sbt", verbs: "clean", role: Compiles},
	{programs: "tox", checks: "- py", role: Tests, naming: "-e -f -m"},
	{programs: "nox", checks: "-", role: Tests, naming: "-s -e --session --sessions -t"},
	{programs: "rake", checks: "- default", role: Tests},
	{programs: "composer", verbs: "run run-script", role: Tests},
	{programs: "hatch pdm poe mise deno", verbs: "run task", role: Compiles},
	{programs: "turbo lerna", verbs: "run", role: Compiles, valued: "--filter -F --scope --concurrency --cache-dir"},
	{programs: "nx", role: Compiles, naming: "-t --target --targets"},
	{programs: "just task", role: Tests},
}

// ofTasks judges a task runner by its tasks: by their commands where those can be read, and else by their names.
func (r *Reader) ofTasks(words []string, c *Command) Role {
	program := check.ProgramName(words[0])
	i := slices.IndexFunc(taskRunners[:], func(t taskRunner) bool { return shell.Listed(t.programs, program) })
	if i < 0 {
		return Unknown
	}
	runner, found := taskRunners[i], Neutral
	if hasAny(words, "-DskipTests -Dmaven.test.skip --notest --install-only") || program == "gradlew" && strings.Contains(strings.Join(words, " "), "-x test") {
		return Builds
	}
	for _, task := range runner.tasks(words[1:]) {
		role := roleOfName(task)
		switch {
		case program == "just", program == "task":
			role = r.ofRecipe(program, task, c.Dir, 0)
		case role == Unknown && program == "tox" && (strings.HasPrefix(task, "py") || !expr.Known(task)), shell.Listed(runner.checks, task), role.Checks():
			role = runner.role
		}
		if runner.role == Compiles && role == Unknown && hasAny(nameParts(task), "report javadoc jacoco") {
			role = Neutral // it goes with the checks beside it
		}
		if program == "tox" {
			role = max(role, r.ofToxEnvironment(task, c.Dir))
		}
		found = max(found, role)
	}
	return cmp.Or(found, Unknown)
}

// tasks returns the tasks that the arguments name, or "-" alone.
func (t taskRunner) tasks(args []string) (tasks []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch option, value, attached := strings.Cut(args[i], "="); {
		case shell.Listed(t.naming, option), shell.Listed(t.valued, option):
			if !attached && i+1 < len(args) {
				i++
				value = args[i]
			}
			if shell.Listed(t.naming, option) {
				tasks = append(tasks, strings.Split(value, ",")...)
			}
		case t.naming == "" && !attached && !strings.HasPrefix(option, "-") && !shell.Listed(t.verbs, option):
			tasks = append(tasks, option)
		}
	}
	if tasks == nil {
		return []string{"-"}
	}
	return tasks
}

// ofRecipe judges a task of just or Task by its commands and those of the tasks that it needs.
func (r *Reader) ofRecipe(program, task, dir string, depth int) Role {
	read := r.justRecipe
	if program == "task" {
		read = r.taskRecipe
	}
	needs, lines := read(dir, task)
	if len(needs)+len(lines) == 0 || depth > 3 || len(needs) > 20 {
		return Unknown
	}
	found := Neutral
	for _, need := range needs {
		found = max(found, r.ofRecipe(program, need, dir, depth+1))
	}
	for _, c := range r.TypedIn(dir, strings.Join(lines, "\n")) {
		role := Unknown
		if !listed("just task", c.Words) {
			role, _ = r.Role(c)
		} else if len(c.Words) == 2 {
			role = r.ofRecipe(c.Words[0], c.Words[1], c.Dir, depth+1)
		}
		if c.Line != nil && c.Line.Writes() {
			role = max(role, Unknown)
		}
		found = max(found, role)
	}
	return found
}

func (r *Reader) firstFile(dir, names string) *document.File {
	for name := range strings.FieldsSeq(names) {
		if file := r.file(dir, name); file != nil {
			return file
		}
	}
	return &document.File{}
}

func (r *Reader) justRecipe(dir, task string) (needs, lines []string) {
	inside := false
	for line := range strings.Lines(r.firstFile(dir, "justfile Justfile .justfile").Text) {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case line[0] != ' ' && line[0] != '\t':
			head, rest, found := strings.Cut(strings.TrimPrefix(text, "@"), ":")
			name, _, _ := strings.Cut(head, " ")
			if inside = found && name == task && !strings.HasPrefix(rest, "="); inside {
				rest, _, _ = strings.Cut(rest, "#")
				needs = strings.Fields(strings.ReplaceAll(rest, "&&", ""))
			}
		case inside:
			lines = append(lines, strings.TrimLeft(text, "@-"))
		}
	}
	return needs, lines
}

func (r *Reader) taskRecipe(dir, task string) (needs, lines []string) {
	root, _ := document.YAML(r.firstFile(dir, "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml")) // one that can't be read has no tasks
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
	text := r.firstFile(dir, "tox.ini").Text
	_, section, found := strings.Cut(text, "[testenv:"+name+"]")
	if !found {
		_, section, _ = strings.Cut(text, "[testenv]")
	}
	section, _, _ = strings.Cut(section, "\n[")
	worst, inside := Neutral, false
	for line := range strings.Lines(section) {
		if line[0] != ' ' && line[0] != '\t' {
			inside = strings.HasPrefix(line, "commands")
			_, line, _ = strings.Cut(line, "=")
		}
		switch words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "python -m ")); {
		case !inside || len(words) == 0:
		case listed(publishers, words):
			worst = max(worst, Publisher)
		case listed(live, words):
			worst = max(worst, Live)
		case Fixes(words):
			worst = max(worst, Fixer)
		}
	}
	return worst
}
