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

// withVariables returns a line that runs command without some variables, and with others as NAME=value.
func withVariables(command string, unset, set []string) string {
	words := []string{"env"}
	for _, name := range unset {
		words = append(words, "-u", name)
	}
	if words = append(words, set...); strings.HasPrefix(command, "(") { // it enters a directory first
		return shell.Quote(append(words, "sh", "-c", command))
	}
	return shell.Quote(words) + " " + command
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
			for _, name := range c.Unset {
				l.unset(name)
			}
			for _, set := range c.Env {
				l.unset(set.Name)
				l.env = append(l.env, set.Name+"="+set.Value.Text)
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

func (l *launch) unset(name string) {
	l.env = slices.DeleteFunc(l.env, func(pair string) bool {
		other, _, _ := strings.Cut(pair, "=")
		return shell.SameName(other, name)
	})
}

// environment returns the environment of a program that starts in l.dir.
func (l *launch) environment() []string {
	l.unset("PWD")
	return append(l.env, "PWD="+l.dir)
}
