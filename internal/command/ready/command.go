package ready

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// launch is one of a report's commands, in a form that needs no shell.
type launch struct {
	dir       string
	args, env []string
}

// changes is how a command's variables differ from those of the shell that starts it.
type changes struct {
	unset []string
	set   []string // as NAME=value
}

// words returns them as the arguments of env.
func (c changes) words() (words []string) {
	for _, name := range c.unset {
		words = append(words, "-u", name)
	}
	return append(words, c.set...)
}

// before returns a line that runs a command with them.
func (c changes) before(command string) string {
	words := append([]string{"env"}, c.words()...)
	if len(words) == 1 {
		return command
	}
	if strings.HasPrefix(command, "(") { // it enters a directory first
		return shell.Quote(append(words, "sh", "-c", command))
	}
	return shell.Quote(words) + " " + command
}

// apply returns an environment with them.
func (c changes) apply(env []string) []string {
	changed := slices.Concat(c.unset, c.set)
	nameOf := func(pair string) string {
		name, _, _ := strings.Cut(pair, "=")
		return name
	}
	kept := slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		return slices.ContainsFunc(changed, func(other string) bool { return shell.SameName(nameOf(other), nameOf(pair)) })
	})
	return append(kept, c.set...)
}

// readCommand reads a line that a report prints: one program, perhaps behind env and a cd.
func readCommand(line, root string) (launch, error) {
	l := launch{dir: root, env: os.Environ()}
	script, err := shell.Parse(line)
	if err != nil {
		return l, err
	}
	for _, written := range script.Commands {
		for _, c := range written.Unwrap() {
			if args := c.Args(); len(args) == 2 && args[0] == "cd" {
				l.dir = filepath.Join(l.dir, args[1])
				continue
			}
			if l.args != nil {
				return l, fmt.Errorf("%s is more than one command", line)
			}
			l.args = c.Args()
			l.env = changes{unset: c.Unset}.apply(l.env)
			for _, v := range c.Env {
				l.env = changes{set: []string{v.Name + "=" + v.Value.Text}}.apply(l.env)
			}
		}
	}
	if len(l.args) == 0 {
		return l, fmt.Errorf("%s starts no program", line)
	}
	if runtime.GOOS == "windows" && strings.Contains(l.args[0], "/") { // one of the repository's shell scripts
		l.args = append([]string{"sh"}, l.args...)
	}
	return l, nil
}

// environment returns the environment of a program that starts in l.dir.
func (l *launch) environment() []string {
	return changes{set: []string{"PWD=" + l.dir, forCI}}.apply(l.env)
}
