package outside

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// The lists are separated by spaces.
const (
	// inert and writers read none of their operands, and copiers all but the last.
	inert   = "hushrun echo printf chmod"
	writers = "rm rmdir rimraf mkdir mktemp touch tee"
	copiers = "cp mv ln install rsync"
	// takesFolders are given a directory as their last word. Elsewhere a bare
	// word is taken for a subcommand, as in cargo build.
	takesFolders = "cd node mocha ava jasmine tape pytest py.test publint"
	// installed holds tools and packages, which no key covers.
	installed = modules + " site-packages .venv venv .tox .nox vendor .yarn"
	// built holds what an earlier command made of the code, which may be older than it.
	built = "dist build target out"
	// An option or variable with one of these in its name takes a file that says what is checked.
	settingNames = "config rcfile settings env-file env_file dotenv manifest project"

	// An option or variable with one of these in its name says what to leave alone.
	unreadNames = "ignore exclude omit cache-location cache-file cachelocation buildinfo"
	// patternOptions are find's, which match paths and read none.
	patternOptions = "-path -ipath -wholename -name -regex"
	// With one of these, it takes a directory to write in.
	writtenNames = "cache skip out dest report cover result artifact log tmp temp target build data home install prefix"
)

// named is an existing file or directory that a command names, and that the key doesn't cover.
type named struct {
	file    string
	before  fs.FileInfo
	ignored bool
	// mayBeOutput says that it is one if the run writes it.
	mayBeOutput bool
	clause      string
}

// wasRead tells an input from a report that the last run left.
func (n named) wasRead() bool {
	if !n.mayBeOutput || n.before.IsDir() {
		return true
	}
	now, err := os.Stat(n.file)
	return err == nil && os.SameFile(now, n.before) && now.ModTime().Equal(n.before.ModTime())
}

// mention is a word that may be a path.
type mention struct {
	shell.Word
	// option is the option or variable whose value it may be.
	option string
	// folder says that a bare name may mean a directory.
	folder bool
}

// readNames judges every path among a command's words.
func (co *course) readNames(c shell.Command, dir string) {
	for _, a := range c.Env {
		if a.Name != "PATH" {
			co.mention(mention{Word: a.Value, option: a.Name}, dir)
		}
	}
	for _, w := range c.Reads {
		co.mention(mention{Word: w}, dir)
	}
	if len(c.Chdir) > 0 {
		co.mention(mention{Word: shell.Word{Text: dir, Literal: true}, folder: true}, dir)
	}
	program, option := c.Program(), ""
	for i, w := range c.Words {
		last := i == len(c.Words)-1
		name, value, attached := strings.Cut(w.Text, "=")
		switch isOption := strings.HasPrefix(name, "-"); {
		case shell.Listed(inert, program):
		case i == 0:
			if strings.ContainsAny(w.Text, `/\`) {
				co.mention(mention{Word: w}, dir)
			}
		case shell.Listed(writers, program), last && shell.Listed(copiers, program):
			co.seen[shell.Resolve(dir, w.Text)] = true
		case attached:
			co.mention(mention{Word: shell.Word{Text: value, Literal: w.Literal}, option: name}, dir)
		case isOption && len(name) > 2 && isPath(name[2:]): // -I../include
			co.mention(mention{Word: shell.Word{Text: name[2:], Literal: w.Literal}, option: name[:2]}, dir)
		case !isOption:
			co.mention(mention{Word: w, option: option, folder: last && option == "" && shell.Listed(takesFolders, program)}, dir)
		}
		if option = ""; strings.HasPrefix(name, "-") && !attached && name != "--" {
			option = name
		}
	}
}

// mention finds the paths in a word: a list of them, a glob, a test's id such as a.py::b, or Go's dir/... pattern.
func (co *course) mention(m mention, dir string) {
	if option := strings.ToLower(m.option); shell.Listed(patternOptions, option) ||
		holdsAny(option, unreadNames) && !holdsAny(option, "no- path from config") {
		return
	}
	text := strings.TrimPrefix(strings.TrimPrefix(m.Text, "@"), "file://")
	if strings.Contains(text, "://") || strings.Contains(text, "\n") {
		return
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ':' || r == os.PathListSeparator })
	for _, part := range slices.Compact(append([]string{text}, parts...)) {
		m.Text = strings.TrimSuffix(part, "...")
		if at := strings.IndexAny(m.Text, "*?"); at >= 0 { // whoever expands it reads the directory before it
			m.Text, _ = filepath.Split(m.Text[:at])
		}
		if m.Text != "" {
			co.judge(m, shell.Resolve(dir, m.Text))
		}
	}
}

func (co *course) judge(m mention, file string) {
	name, inside := co.relative(file)
	// Nearly every word ends here, with no system call.
	if inside && !co.Tree.Ignores(name) && topFolder(name) != ".git" || co.seen[file] || isDevice(file) {
		return
	}
	if target, err := filepath.EvalSymlinks(file); err == nil && !inside { // the repository may go by another path
		if name, inside = co.relative(target); inside {
			co.judge(m, target)
			return
		}
	}
	info, err := os.Stat(file)
	switch {
	case err != nil, passesThrough(name, installed), covers(co.Inputs, name), covers(co.Outputs, name), inside && co.built:
		return
	case info.IsDir() && !co.isInputFolder(m, file), !info.IsDir() && (!info.Mode().IsRegular() || !isInputFile(m, name, inside)):
		return
	}
	n := named{file: file, before: info, ignored: inside, mayBeOutput: m.option != "" || co.acted}
	if n.clause = "it names " + m.Text + ", which is outside the repository"; inside {
		n.clause = "it names " + name + ", which git ignores. List it in the check's inputs"
	}
	co.seen[file], co.named = true, append(co.named, n)
}

// isInputFolder goes by words, since a check may write in a directory that it reads, and leave old files in one that it writes.
func (co *course) isInputFolder(m mention, dir string) bool {
	switch option := strings.ToLower(m.option); {
	case !m.folder && !strings.ContainsAny(m.Text, `/\`) && m.Text != "..":
		return false
	case holdsAny(option, writtenNames+" "+unreadNames), shell.Listed("-o -d -b", option):
		return false
	case filepath.IsAbs(m.Text) && !m.folder && !holdsAny(option, settingNames):
		return false
	}
	return !slices.Contains([]string{"/tmp", filepath.Clean(os.TempDir()), co.home()}, dir)
}

// isInputFile knows settings and build output. Any other file outside the key
// is like a tool or a variable: the check's owner declares it, if it matters.
func isInputFile(m mention, name string, inside bool) bool {
	return holdsAny(strings.ToLower(m.option), settingNames) || inside && (passesThrough(name, built) || name == ".git/HEAD")
}

func holdsAny(text, list string) bool {
	for part := range strings.FieldsSeq(list) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
