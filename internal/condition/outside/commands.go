package outside

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// findings is what has been found among a check's commands: its own, and those of
// the package scripts, make targets and shell scripts behind them.
type findings struct {
	Check
	scripts  *walk.Reader
	terminal bool

	doubt string
	dirs  []string
	named []named
	// ignored are the ignored files and folders that are named, from the root.
	ignored []string
	// seen holds the paths that have been judged, or that a command only writes.
	seen map[string]bool
	// acted says that some command has done more than print.
	acted bool
}

func (c Check) follow(terminal bool) *findings {
	f := &findings{Check: c, scripts: walk.NewReader(os.DirFS(c.Root)), terminal: terminal, seen: map[string]bool{}}
	f.dirs = []string{c.abs(c.Dir)}
	commands := tool.Started(c.Args)
	for i := range commands {
		c.expand(&commands[i])
	}
	for i, dir := range shell.Dirs(c.abs(c.Dir), commands) {
		own := commands[i]
		var followed walk.Walk
		if name, inside := c.relative(dir); inside && len(own.Words) > 0 {
			followed = f.scripts.Start(name, append(assignments(own.Env), own.Args()...))
		}
		if i+1 < len(commands) && commands[i+1].Launched && !own.Launched { // the rest of its words are the next one's
			own.Words = own.Words[:max(1, len(own.Words)-len(commands[i+1].Words))]
		}
		if len(followed.Programs) == 0 || followed.Programs[0].Kind != walk.Setup {
			f.readNames(own, dir)
		}
		f.readPrograms(followed.Programs)
		for _, c := range followed.Commands() {
			if c.Via != nil && c.Kind != walk.Wrapped && !c.Nested {
				f.doubt = cmp.Or(f.doubt, f.obstacleIn(c))
			}
		}
	}
	return f
}

// assignments returns the words that give a command its variables.
func assignments(env []shell.Assignment) (words []string) {
	for _, a := range env {
		words = append(words, a.Name+"="+a.Value.Text)
	}
	if words == nil {
		return nil
	}
	return append([]string{"env"}, words...)
}

// expand fills in the variables of a command that is inside sh -c.
func (c Check) expand(command *shell.Command) {
	word := func(w shell.Word) shell.Word {
		if !w.Literal {
			w.Text = c.withHome(os.Expand(w.Text, func(name string) string { return cmp.Or(c.getenv(name), "${"+name+"}") }))
		}
		return w
	}
	for _, list := range []*[]shell.Word{&command.Words, &command.Reads, &command.Chdir} {
		*list = slices.Clone(*list)
		for i, w := range *list {
			(*list)[i] = word(w)
		}
	}
	command.Env = slices.Clone(command.Env)
	for i, a := range command.Env {
		command.Env[i].Value = word(a.Value)
	}
}

// readPrograms reads followed commands. A check that is wrapped among them answers for itself.
func (f *findings) readPrograms(followed []walk.Program) {
	for _, p := range followed {
		c := p.Command
		role := p.Role
		if c.Kind == walk.Wrapped || c.Nested {
			continue
		}
		if c.Via != nil && c.Kind != walk.Setup && expr.Known(c.Dir) {
			f.readNames(f.written(c), f.abs(c.Dir))
		}
		if dir := f.abs(c.Dir); role != walk.Neutral && expr.Known(dir) && !slices.Contains(f.dirs, dir) {
			f.dirs = append(f.dirs, dir)
		}
		if p.Tool.Is("golangci-lint") && slices.Contains(c.Words, "run") {
			f.doubt = cmp.Or(f.doubt, f.lintsOnlyNew(c.Dir, c.Words))
		}
		f.acted = f.acted || role != walk.Neutral
	}
}

// obstacleIn says why a script's command keeps the check from leaving a result, or is empty.
func (f *findings) obstacleIn(c *walk.Command) string {
	if c.OnlyPrints() {
		return ""
	}
	found := tool.Read(append(assignments(f.written(c).Env), c.Words...), f.Env)
	where := "in " + expr.Show(c.Via.Name) + ", "
	switch {
	case found.NeverSkips != "" && !found.OnlyForCoverage:
		return where + found.NeverSkips
	case found.Index > f.Index:
		return where + "it reads git's index"
	case c.Kind == walk.Inert, c.Context.Has(shell.Branch | shell.Function):
		// A script may offer to watch. If it does, the run ends by a signal or takes the terminal.
	case found.Watcher, found.WatchesAtTerminal && f.terminal:
		return where + "it starts a watcher"
	}
	return ""
}

// written turns a followed command back into words. The walker marks a glob, which it doesn't expand.
func (f *findings) written(c *walk.Command) (command shell.Command) {
	word := func(text string) shell.Word {
		if glob, marked := strings.CutSuffix(text, expr.Opaque); marked && strings.ContainsAny(glob, "*?~") {
			return shell.Word{Text: f.withHome(strings.ReplaceAll(glob, expr.Root, f.Root))}
		}
		return shell.Word{Text: strings.ReplaceAll(text, expr.Root, f.Root), Literal: true}
	}
	for _, text := range c.Words {
		command.Words = append(command.Words, word(text))
	}
	for _, v := range c.Env() {
		command.Env = append(command.Env, shell.Assignment{Name: v.Name, Value: word(v.Value)})
	}
	if c.Line != nil {
		command.Reads = c.Line.Reads
	}
	return command
}
