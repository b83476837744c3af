package walk

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// concurrently follows the commands that concurrently is given, if all of them must pass.
func (t *walker) concurrently(words []string, s scope) {
	commands, ok := concurrentCommands(words)
	if !ok {
		t.note(Runner, words, s)
		return
	}
	var lines []string
	for _, command := range commands {
		expanded, ok := t.expandShortcut(command, s.dir)
		if !ok {
			t.note(Runner, words, s)
			return
		}
		lines = append(lines, expanded...)
	}
	t.record(Followed, words, s)
	s.source = nil
	s.depth++
	for _, line := range lines {
		t.subshell(line, s)
	}
}

// concurrentCommands returns the arguments that are commands. ok is false if an option may
// end some of them early or forgive their failure, as where one is a server for the others.
func concurrentCommands(words []string) (commands []string, ok bool) {
	options := tool.Named(words[0]).Parallel
	for i := 1; i < len(words); i++ {
		option, _, attached := strings.Cut(words[i], "=")
		switch {
		case !expr.Known(words[i]):
			return nil, false
		case !strings.HasPrefix(option, "-"):
			commands = append(commands, words[i])
		case slices.Contains(options.Valued, option) && !attached:
			i++
		case !slices.Contains(options.Valued, option) && !slices.Contains(options.Harmless, option):
			return nil, false
		}
	}
	return commands, commands != nil
}

// expandShortcut spells out npm:lint and npm:lint:*. Any other command stays as it is.
func (t *walker) expandShortcut(command, dir string) (lines []string, ok bool) {
	manager, rest, _ := strings.Cut(command, ":")
	if !tool.Named(manager).RunsScripts || strings.Contains(manager, " ") {
		return []string{command}, true
	}
	pattern, args, _ := strings.Cut(rest, " ")
	prefix, suffix, isPattern := strings.Cut(pattern, "*")
	if !isPattern {
		return []string{manager + " run " + rest}, true
	}
	p := t.Packages.Nearest(dir)
	if p == nil || strings.Contains(pattern, "(") { // (!fix) leaves some out
		return nil, false
	}
	for name := range p.Root.Get("scripts").Entries {
		if end, found := strings.CutPrefix(name, prefix); found && strings.HasSuffix(end, suffix) {
			lines = append(lines, manager+" run "+quote([]string{name})+" "+args)
		}
	}
	return lines, true
}
