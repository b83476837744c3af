package imports

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

const (
	// spanning programs work on the whole repository from any folder, or drive a server that may be built from any of it.
	spanning = "pre-commit pre_commit prek lefthook docker docker-compose podman playwright cypress wdio nightwatch testcafe " +
		"bazel bazelisk pants moon nx lerna rush knip syncpack sherif manypkg"
	// byArguments programs read what their arguments name, and nothing else of the repository.
	byArguments = "cp mv ln rm rimraf touch mkdir chmod chown tar zip unzip sed awk cat diff cmp test [ jq yq tee curl wget " +
		"apt apt-get apk brew choco corepack rustup pipx nvm sleep mysql mariadb psql redis-cli pg_isready"
	// webLinters read files of many kinds, and run none but JavaScript's.
	webLinters = "eslint prettier biome oxlint oxfmt stylelint"
	// readers run none of a project's code, and linters only their settings and plugins.
	readers   = "tsc tsgo vue-tsc biome ruff black isort pyright basedpyright ty pyrefly gofmt gofumpt goimports staticcheck revive golangci-lint"
	linters   = "eslint prettier oxlint oxfmt stylelint svelte-check flake8"
	taskFiles = "Makefile makefile GNUmakefile justfile Justfile Taskfile.yml Taskfile.yaml tox.ini noxfile.py mise.toml turbo.json"
)

// command is a program that a check runs, or that runs before it.
type command struct {
	dir string
	// words is the program and its arguments. launcher is all of the command, with whatever starts that program.
	words, launcher []string
	// values are those of its variables.
	values []string
	// installs says that it only installs packages or tools.
	installs bool
}

func newCommand(traced *walk.Command, words []string, role walk.Role) command {
	for len(words) > 1 && words[0] == "sudo" {
		words = words[1:]
	}
	c := command{dir: traced.Dir, words: words, launcher: traced.Words, installs: role == walk.Prepares}
	for _, v := range traced.Env() {
		if !walk.Harmless(v) {
			c.values = append(c.values, v.Value)
		}
	}
	return c
}

// label is what to call a command. Its arguments may be secrets.
func (c command) label() string { return "`" + expr.Show(path.Base(c.words[0])) + "`" }

// language returns the one language whose files the program reads, or nil.
func (c command) language() *language {
	return languageWhere(func(l *language) bool { return shell.Listed(l.tools, check.ProgramName(c.words[0])) })
}

func (c command) execution(program string) execution {
	manager, isManager := npm.Parse(c.words, func() bool { return false })
	switch {
	case shell.Listed(readers+" "+byArguments, program), c.installs, isManager && (manager.Action == npm.Install || manager.Action == npm.Change),
		program == "go" && len(c.words) > 1 && shell.Listed("vet build list mod", c.words[1]):
		return runsNothing
	case shell.Listed(linters, program):
		return runsSettings
	}
	return runsCode
}

// addCommand takes what a command may read into the set.
func (s *Set) addCommand(c command) {
	key := fmt.Sprint(c)
	if s.added[key] || s.everything != "" { // a matrix repeats its commands
		return
	}
	s.added[key] = true
	program, why := check.ProgramName(c.words[0]), c.label()+" runs in "+c.dir
	if !expr.Known(c.dir+program) || !fs.ValidPath(c.dir) {
		s.doubt("the files don't say where " + c.label() + " runs, or what it is")
		return
	}
	s.addWords(c)
	if unknown := slices.ContainsFunc(c.launcher, isUnknownPath); unknown && !c.installs && (!shell.Listed(byArguments, program) || shell.Listed("cp mv ln tar", program)) && program != "go" {
		s.doubt("the files don't give an argument of " + c.label()) // go's is as a rule from $(go list ./...), which is followed too
	}
	l := c.language()
	manager, isManager := npm.Parse(c.words, func() bool { return false })
	s.execution = max(s.execution, c.execution(program))
	switch {
	case shell.Listed(byArguments, program), isManager && manager.Global, program == "git" && slices.Contains(c.words, "config"):
	case isManager && (manager.Action == npm.Install || manager.Action == npm.Change):
		s.addInstall(path.Join(c.dir, manager.Dir), c.label())
	case shell.Listed(spanning, program) && !c.installs && !slices.Contains(c.words, "install"):
		s.doubt(c.label() + " may reach any project")
	case l != nil && s.projectFor(c, l) != nil:
		s.add(lead{project: s.projectFor(c, l), why: why})
	case c.installs:
	default:
		own := s.owner(c.dir)
		if isManager || program == "turbo" {
			own = s.outermost(c.dir, javaScript)
			s.add(lead{scripts: true})
		}
		if own == nil || own.dir == "." || own.language == other {
			s.doubt(c.label() + " works on no JavaScript, Go, Rust or Python project below the root")
			return
		}
		dir := own.dir
		whole := lead{path: dir, why: why}
		if shell.Listed(webLinters, program) {
			whole.reader = javaScript
		}
		s.add(whole)
		for name := range strings.FieldsSeq(taskFiles) {
			if s.has(path.Join(dir, name)) && shell.Listed("make gmake just task tox nox mise turbo", program) {
				s.add(lead{path: path.Join(dir, name), why: why})
			}
		}
	}
}

func isUnknownPath(word string) bool {
	return strings.HasPrefix(word, expr.Opaque) || strings.HasPrefix(word, expr.Varying)
}

// addWords takes what a command's arguments and variables name.
func (s *Set) addWords(c command) {
	root := strings.Repeat("../", strings.Count(c.dir, "/")+1)
	if c.dir == "." {
		root = "./"
	}
	all := func(word string) bool { return path.Clean(word+"/") == "." || strings.HasPrefix(path.Clean(word), "*") }
	if c.language() == nil && !shell.Listed(webLinters, check.ProgramName(c.words[0])) && slices.ContainsFunc(c.launcher, all) {
		s.add(lead{path: c.dir, why: c.label() + " is given all of its folder"})
	}
	for _, word := range slices.Concat(c.launcher[1:], c.values) {
		word = strings.ReplaceAll(strings.ReplaceAll(word, expr.Root+"/", root), expr.Root, root)
		s.add(s.leadsOfText(c.label(), c.dir, c.language(), strings.ReplaceAll(expr.Show(word), "…", "*"))...)
	}
	if strings.Contains(c.launcher[0], "/") {
		s.add(s.leadsOfText(c.label(), c.dir, nil, strings.Replace(c.launcher[0], expr.Root+"/", root, 1))...)
	}
}

// projectFor returns the project that one language's tool works on, or nil.
func (g *Graph) projectFor(c command, l *language) *project {
	dir := c.dir
	for i, word := range c.launcher {
		option, value, attached := strings.Cut(word, "=")
		if !attached && i+1 < len(c.launcher) {
			value = c.launcher[i+1]
		}
		if shell.Listed("--manifest-path --directory -C", option) && expr.Known(value) && fs.ValidPath(path.Join(c.dir, value)) {
			dir = path.Join(c.dir, value)
		}
	}
	for _, word := range c.launcher {
		option, _, _ := strings.Cut(word, "=")
		if l == rust && (shell.Listed("--workspace --all --package", option) || strings.HasPrefix(option, "-p")) || l == golang && shell.Listed("all work", word) ||
			l == python && shell.Listed("--all-packages --package", option) {
			return g.outermost(dir, l)
		}
	}
	return g.nearest(dir, l)
}

func (g *Graph) outermost(dir string, l *language) (found *project) {
	for dir := range upward(dir) {
		if p := g.projectAt(dir, l); p != nil {
			found = p
		}
	}
	return found
}

// addInstall takes what the scripts that an install runs may build from. Those of
// a workspace's members build in their own folders, and matter only to who uses them.
func (s *Set) addInstall(dir, label string) {
	for dir := range upward(dir) {
		manifest := path.Join(dir, "package.json")
		text := s.settings(manifest)
		for _, script := range installScripts(text) {
			for part := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("&|;", r) }) {
				if words := strings.Fields(part); len(words) > 0 && !shell.Listed("true exit echo", words[0]) && !holdsAny(part, "husky lefthook simple-git-hooks patch-package only-allow is-ci") {
					s.execution = runsCode
					s.add(lead{path: dir, why: label + " runs a script of " + manifest})
				}
			}
		}
		if text != "" && !s.inWorkspace(dir) {
			return
		}
	}
}

// inWorkspace reports whether a JavaScript workspace lies above a folder.
func (g *Graph) inWorkspace(dir string) bool {
	for dir := range above(dir) {
		if p := g.projectAt(dir, javaScript); p != nil && p.workspace {
			return true
		}
	}
	return false
}

// Name returns what to call the project that a command works on.
func (s *Set) Name(traced *walk.Command) string {
	p := s.scripts.Programs([]*walk.Command{traced})[0]
	c := newCommand(traced, p.Own, p.Role)
	l, own := c.language(), s.owner(c.dir)
	if l != nil {
		own = s.projectFor(c, l)
	}
	switch {
	case own != nil && own.dir != ".":
		return path.Base(own.dir)
	case own != nil && (l != nil || c.dir == "."):
		return own.language.name
	}
	return path.Base(c.dir)
}
