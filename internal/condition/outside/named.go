package outside

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

var (
	// installed holds tools and packages, which no key covers.
	installed = []string{modules, "site-packages", ".venv", "venv", ".tox", ".nox", "vendor", ".yarn"}
	// An option or variable with one of these in its name takes a file that says what is checked.
	settingNames = []string{"config", "rcfile", "settings", "env-file", "env_file", "dotenv", "manifest", "project"}
	// With one of these, it says what to leave alone.
	unreadNames = []string{"ignore", "exclude", "omit", "cache-location", "cache-file", "cachelocation", "buildinfo"}
	// With one of these, it takes a directory to write in.
	writtenNames = []string{
		"cache", "skip", "out", "dest", "report", "cover", "result", "artifact", "log", "tmp", "temp", "target", "build", "data", "home",
		"install", "prefix",
	}
	// patternOptions are find's, which match paths and read none.
	patternOptions = []string{"-path", "-ipath", "-wholename", "-name", "-regex"}
)

// named is an existing file or directory outside the repository that a command names.
type named struct {
	file   string
	before fs.FileInfo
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
func (f *findings) readNames(c shell.Command, dir string) {
	for _, a := range c.Env {
		if a.Name != "PATH" {
			f.mention(mention{Word: a.Value, option: a.Name}, dir)
		}
	}
	for _, w := range c.Reads {
		f.mention(mention{Word: w}, dir)
	}
	if len(c.Chdir) > 0 {
		f.mention(mention{Word: shell.Word{Text: dir, Literal: true}, folder: true}, dir)
	}
	operands := tool.Named(c.Program()).Operands
	option := ""
	for i, w := range c.Words {
		last := i == len(c.Words)-1
		name, value, attached := strings.Cut(w.Text, "=")
		switch isOption := strings.HasPrefix(name, "-"); {
		case operands == tool.IgnoresOperands:
		case i == 0:
			if strings.ContainsAny(w.Text, `/\`) {
				f.mention(mention{Word: w}, dir)
			}
		case operands == tool.WritesOperands, last && operands == tool.WritesLast:
			f.seen[shell.Resolve(dir, w.Text)] = true
		case attached:
			f.mention(mention{Word: shell.Word{Text: value, Literal: w.Literal}, option: name}, dir)
		case isOption && len(name) > 2 && manifest.IsPath(name[2:]): // -I../include
			f.mention(mention{Word: shell.Word{Text: name[2:], Literal: w.Literal}, option: name[:2]}, dir)
		case !isOption:
			f.mention(mention{Word: w, option: option, folder: last && option == "" && operands == tool.LastIsFolder}, dir)
		}
		option = ""
		if strings.HasPrefix(name, "-") && !attached && name != "--" {
			option = name
		}
	}
}

// mention finds the paths in a word: a list of them, a glob, a test's id such as a.py::b, or Go's dir/... pattern.
func (f *findings) mention(m mention, dir string) {
	if option := strings.ToLower(m.option); slices.Contains(patternOptions, option) ||
		tool.HoldsAny(option, unreadNames...) && !tool.HoldsAny(option, "no-", "path", "from", "config") {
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
			f.judge(m, shell.Resolve(dir, m.Text))
		}
	}
}

func (f *findings) judge(m mention, file string) {
	name, inside := f.relative(file)
	// Nearly every word ends here, with no system call.
	if inside && !f.Tree.Ignores(name) && topFolder(name) != ".git" || f.seen[file] || isDevice(file) {
		return
	}
	if target, err := filepath.EvalSymlinks(file); err == nil && !inside { // the repository may go by another path
		name, inside = f.relative(target)
		if inside {
			f.judge(m, target)
			return
		}
	}
	info, err := os.Stat(file)
	switch {
	case err != nil, passesThrough(name, installed...), covers(f.Inputs, name), covers(f.Outputs, name):
	case info.IsDir() && !f.isInputFolder(m, file), !info.IsDir() && !info.Mode().IsRegular():
	case inside && topFolder(name) != ".git":
		f.seen[file] = true
		f.ignored = append(f.ignored, name)
	// Any other file outside is like a tool or a variable: the check's owner declares it, if it matters.
	case info.IsDir() || name == ".git/HEAD" || tool.HoldsAny(strings.ToLower(m.option), settingNames...):
		f.seen[file] = true
		clause := "it names " + m.Text + ", which is outside the repository"
		if inside {
			clause = "it names " + name + ", which is git's own"
		}
		f.named = append(f.named, named{file: file, before: info, mayBeOutput: m.option != "" || f.acted, clause: clause})
	}
}

// isInputFolder goes by words, since a check may write in a directory that it reads, and leave old files in one that it writes.
func (f *findings) isInputFolder(m mention, dir string) bool {
	switch option := strings.ToLower(m.option); {
	case !m.folder && !strings.ContainsAny(m.Text, `/\`) && m.Text != "..":
		return false
	case tool.HoldsAny(option, writtenNames...), tool.HoldsAny(option, unreadNames...), slices.Contains([]string{"-o", "-d", "-b"}, option):
		return false
	case filepath.IsAbs(m.Text) && !m.folder && !tool.HoldsAny(option, settingNames...):
		return false
	}
	return !slices.Contains([]string{"/tmp", filepath.Clean(os.TempDir()), f.home()}, dir)
}
