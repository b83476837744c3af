package imports

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// program is one that a check runs, or that runs before it.
type program struct {
	walk.Program
	// values are those of its variables.
	values []string
}

func newProgram(p walk.Program) program {
	for len(p.Own) > 1 && p.Own[0] == "sudo" {
		p.Own = p.Own[1:]
		p.Tool = tool.Find(p.Own)
	}
	c := program{Program: p}
	for _, v := range p.Env() {
		if !walk.Harmless(v) {
			c.values = append(c.values, v.Value)
		}
	}
	return c
}

// label is what to call a command. Its arguments may be secrets.
func (c program) label() string { return "`" + expr.Show(path.Base(c.Own[0])) + "`" }

// language returns the one language whose files the program reads, or nil.
func (c program) language() *tool.Language {
	if c.Tool.Reads != tool.ReadsLanguage {
		return nil
	}
	return c.Tool.Language
}

// addCommand takes what a command may read into the set.
func (s *Set) addCommand(c program) {
	key := fmt.Sprint(c.Dir, c.Words, c.values, c.Role)
	if s.added[key] || s.everything != "" { // a matrix repeats its commands
		return
	}
	s.added[key] = true
	if !expr.Known(c.Dir+path.Base(c.Own[0])) || !fs.ValidPath(c.Dir) {
		s.doubt("the files don't say where " + c.label() + " runs, or what it is")
		return
	}
	s.addWords(c)
	installs := c.Role == walk.Prepares
	byArguments := c.Tool.Reads == tool.ReadsArguments
	// go's unknown argument is as a rule from $(go list ./...), which is followed too.
	if slices.ContainsFunc(c.Words, isUnknownPath) && !installs && (!byArguments || c.Tool.Is("cp", "tar")) && !c.Tool.Is("go") {
		s.doubt("the files don't give an argument of " + c.label())
	}
	manager, isManager := npm.Parse(c.Own, func() bool { return false })
	installsPackages := isManager && (manager.Action == npm.Install || manager.Action == npm.Change)
	if !byArguments && !installs && !installsPackages {
		s.runs = min(s.runs, c.Tool.Runs)
	}
	why := c.label() + " runs in " + c.Dir
	switch l := c.language(); {
	case byArguments, isManager && manager.Global, c.Tool.Is("git") && slices.Contains(c.Own, "config"):
	case installsPackages:
		s.addInstall(path.Join(c.Dir, manager.Dir), c.label())
	case c.Tool.Reads == tool.ReadsRepository && !installs && !slices.Contains(c.Own, "install"):
		s.doubt(c.label() + " may reach any project")
	case l != nil && s.projectFor(c, l) != nil:
		s.add(reference{project: s.projectFor(c, l), why: why})
	case installs:
	case isManager, c.Tool.Is("turbo"):
		s.add(reference{scripts: true})
		s.addFolder(c, s.outermost(c.Dir, tool.JavaScript), why)
	default:
		s.addFolder(c, s.owner(c.Dir), why)
	}
}

// addFolder takes the whole folder of the project that a command works on, and a task runner's own files there.
func (s *Set) addFolder(c program, own *project, why string) {
	if own == nil || own.dir == "." || own.language == tool.OtherSource {
		s.doubt(c.label() + " works on no JavaScript, Go, Rust or Python project below the root")
		return
	}
	whole := reference{path: own.dir, why: why}
	if c.Tool.Reads == tool.ReadsWebFiles {
		whole.reader = tool.JavaScript
	}
	s.add(whole)
	for _, name := range c.Tool.Settings {
		if file := path.Join(own.dir, name); s.has(file) && (c.Tool.Tasks != nil || c.Tool.Is("make")) {
			s.add(reference{path: file, why: why})
		}
	}
}

func isWholeFolder(word string) bool {
	return path.Clean(word+"/") == "." || strings.HasPrefix(path.Clean(word), "*")
}

func isUnknownPath(word string) bool {
	return strings.HasPrefix(word, expr.Opaque) || strings.HasPrefix(word, expr.Varying)
}

// addWords takes what a command's arguments and variables name.
func (s *Set) addWords(c program) {
	root := strings.Repeat("../", strings.Count(c.Dir, "/")+1)
	if c.Dir == "." {
		root = "./"
	}
	if c.language() == nil && c.Tool.Reads != tool.ReadsWebFiles && slices.ContainsFunc(c.Words, isWholeFolder) {
		s.add(reference{path: c.Dir, why: c.label() + " is given all of its folder"})
	}
	for _, word := range slices.Concat(c.Words[1:], c.values) {
		word = strings.ReplaceAll(strings.ReplaceAll(word, expr.Root+"/", root), expr.Root, root)
		s.add(s.referencesInText(c.label(), c.Dir, c.language(), strings.ReplaceAll(expr.Show(word), "…", "*"))...)
	}
	if strings.Contains(c.Words[0], "/") {
		s.add(s.referencesInText(c.label(), c.Dir, nil, strings.Replace(c.Words[0], expr.Root+"/", root, 1))...)
	}
}

// projectFor returns the project that one language's tool works on, or nil.
func (g *Graph) projectFor(c program, l *tool.Language) *project {
	dir := c.Dir
	given := tool.Flags{"--manifest-path", "--directory", "-C"}.Value(c.Words)
	if expr.Known(given) && fs.ValidPath(path.Join(dir, given)) {
		dir = path.Join(dir, given)
	}
	namesPackage := func(word string) bool { return strings.HasPrefix(word, "-p") }
	if l.WholeWorkspace.In(c.Words) || l == tool.RustSource && slices.ContainsFunc(c.Words, namesPackage) {
		return g.outermost(dir, l)
	}
	return g.nearest(dir, l)
}

func (g *Graph) outermost(dir string, l *tool.Language) (found *project) {
	for dir := range npm.Upward(dir) {
		if p := g.projectAt(dir, l); p != nil {
			found = p
		}
	}
	return found
}

// addInstall takes what the scripts that an install runs may build from. Those of
// a workspace's members build in their own folders, and matter only to who uses them.
func (s *Set) addInstall(dir, label string) {
	for dir := range npm.Upward(dir) {
		manifest := path.Join(dir, "package.json")
		for _, script := range s.manifest(manifest).InstallScripts() {
			for part := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("&|;", r) }) {
				if !buildsNothing(part) {
					s.runs = tool.RunsSource
					s.add(reference{path: dir, why: label + " runs a script of " + manifest})
				}
			}
		}
		if s.settings(manifest) != "" && !s.inWorkspace(dir) {
			return
		}
	}
}

func buildsNothing(program string) bool {
	words := strings.Fields(program)
	return len(words) == 0 || tool.Named(words[0]).Is("true", "exit", "echo") || tool.HoldsAny(program, tool.InstallHelpers...)
}

// inWorkspace reports whether a JavaScript workspace lies above a folder.
func (g *Graph) inWorkspace(dir string) bool {
	for dir := range above(dir) {
		if p := g.projectAt(dir, tool.JavaScript); p != nil && p.workspace {
			return true
		}
	}
	return false
}

// Name returns what to call the project that a command works on.
func (s *Set) Name(followed *walk.Command) string {
	c := newProgram(s.scripts.Programs([]*walk.Command{followed})[0])
	l := c.language()
	own := s.owner(c.Dir)
	if l != nil {
		own = s.projectFor(c, l)
	}
	switch {
	case own != nil && own.dir != ".":
		return path.Base(own.dir)
	case own != nil && (l != nil || c.Dir == "."):
		return own.language.Name
	}
	return path.Base(c.Dir)
}
