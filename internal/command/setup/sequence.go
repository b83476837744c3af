package setup

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// sequence is all that one leg of a job does, or one script that a person starts.
type sequence struct {
	// leg is nil for a person's script.
	leg      *catalog.Leg
	commands []command
	calls    []*call
	// compounds are the statements and steps that init has tried to wrap as a whole.
	compounds []*call
}

// command is one that a sequence runs, with what it is for.
type command struct {
	*walk.Command
	role walk.Role
	// words is the command behind any launcher.
	words []string
	tool  tool.Use
	// generates says that it may rewrite files, and is a check only because a pass shows that it rewrote none.
	generates bool
	// leavesFiles says that it counts as a check, but may leave anything behind for later commands.
	leavesFiles bool
}

// call is a written command and all that it starts: sequence.commands[from:to].
type call struct {
	*walk.Line
	sequence *sequence
	inner    []*call
	// site is where it is written, if init may edit there.
	site     *site
	from, to int
	// compound says that it stands for a whole statement or step, which keeps its pipes and files inside it.
	compound bool
	// amountsTo is what an action runs.
	amountsTo []command
}

func (c *call) commands() []command {
	if c.amountsTo != nil {
		return c.amountsTo
	}
	return c.sequence.commands[c.from:c.to]
}

// first is the command of the sequence with which the call starts.
func (c *call) first() command { return c.sequence.commands[c.from] }

func (c *call) earlier() []command { return c.sequence.commands[:c.from] }
func (c *call) later() []command   { return c.sequence.commands[c.to:] }

func (c *call) wrapped() bool { return c.first().Kind == walk.Wrapped && c.first().Line == c.Line }

func (c *call) holdsWrapped() bool {
	return slices.ContainsFunc(c.commands(), func(cmd command) bool { return cmd.Kind == walk.Wrapped })
}

func (c *call) generates() bool {
	return slices.ContainsFunc(c.commands(), func(cmd command) bool { return cmd.generates })
}

func (c *call) checks() bool { return slices.ContainsFunc(c.commands(), isCheck) }

func isCheck(cmd command) bool { return cmd.role.Checks() }

func newSequence(scripts *walk.Reader, leg *catalog.Leg, commands []*walk.Command) *sequence {
	seq := &sequence{leg: leg}
	calls := map[*walk.Line]*call{}
	var callAt func(*walk.Line, int) *call
	callAt = func(line *walk.Line, i int) *call {
		list := &seq.calls
		if line.Outer != nil {
			list = &callAt(line.Outer, i).inner
		}
		if calls[line] == nil {
			calls[line] = &call{Line: line, sequence: seq, from: i}
			*list = append(*list, calls[line])
		}
		calls[line].to = i + 1
		return calls[line]
	}
	for i, p := range scripts.Programs(commands) {
		if p.Line != nil {
			callAt(p.Line, i)
		}
		seq.commands = append(seq.commands, command{Command: p.Command, role: p.Role, words: p.Own, tool: p.Tool})
	}
	if leg != nil {
		seq.findGenerators()
		seq.findFixingLinters()
		seq.findComparingScripts()
		seq.presumeChecks()
	}
	return seq
}

func (cmd command) String() string {
	words := slices.Clone(cmd.words[:min(3, len(cmd.words))])
	for len(words) > 1 && (len(words[len(words)-1]) > 30 || strings.ContainsAny(words[len(words)-1], "=@\n")) {
		words = words[:len(words)-1] // it may be a secret
	}
	return "`" + expr.Show(strings.Join(words, " ")) + "`"
}

// runs reports whether the command's program is one of those given. Tool.Is also holds for those that share their entry.
func (cmd command) runs(programs ...string) bool {
	return slices.Contains(programs, check.ProgramName(cmd.words[0]))
}

// file returns the script or program that the command starts by its path, or "".
func (cmd command) file() string {
	if strings.Contains(cmd.words[0], "/") {
		return cmd.words[0]
	}
	if cmd.tool.Is("ruby", "python", "node") && len(cmd.words) > 1 && !strings.HasPrefix(cmd.words[1], "-") {
		return cmd.words[1]
	}
	return ""
}

// eachCall visits calls, and all that they start.
func eachCall(calls []*call, visit func(*call)) {
	for _, c := range calls {
		visit(c)
		eachCall(c.inner, visit)
	}
}
