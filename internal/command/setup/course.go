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

// course is all that one leg of a job does, or one script that a person starts.
type course struct {
	// leg is nil for a person's script.
	leg   *catalog.Leg
	acts  []act
	calls []*call
	// compounds are the statements and steps that init has tried to wrap as a whole.
	compounds []*call
}

// act is a command and what it is for.
type act struct {
	*walk.Command
	role walk.Role
	// words is the command behind any launcher.
	words []string
	tool  tool.Use
	// generates says that it is a check only because git is then asked whether it changed anything.
	generates bool
	// leavesFiles says that it counts as a check, but may leave anything behind for later commands.
	leavesFiles bool
}

// call is a written command and all that it starts: course.acts[from:to].
type call struct {
	*walk.Line
	course *course
	inner  []*call
	// site is where it is written, if init may edit there.
	site     *site
	from, to int
	// compound says that it stands for a whole statement or step, which keeps its pipes and files inside it.
	compound bool
	// amountsTo is what an action runs.
	amountsTo []act
}

func (c *call) acts() []act {
	if c.amountsTo != nil {
		return c.amountsTo
	}
	return c.course.acts[c.from:c.to]
}

// first is the command of the course with which the call starts.
func (c *call) first() act { return c.course.acts[c.from] }

func (c *call) earlier() []act { return c.course.acts[:c.from] }
func (c *call) later() []act   { return c.course.acts[c.to:] }

func (c *call) wrapped() bool { return c.first().Kind == walk.Wrapped && c.first().Line == c.Line }

func (c *call) holdsWrapped() bool {
	return slices.ContainsFunc(c.acts(), func(a act) bool { return a.Kind == walk.Wrapped })
}

func (c *call) generates() bool {
	return slices.ContainsFunc(c.acts(), func(a act) bool { return a.generates })
}

func (c *call) checks() bool { return slices.ContainsFunc(c.acts(), isCheck) }

func isCheck(a act) bool { return a.role.Checks() }

func newCourse(scripts *walk.Reader, leg *catalog.Leg, commands []*walk.Command) *course {
	co := &course{leg: leg}
	calls := map[*walk.Line]*call{}
	var reach func(*walk.Line, int) *call
	reach = func(line *walk.Line, i int) *call {
		list := &co.calls
		if line.Outer != nil {
			list = &reach(line.Outer, i).inner
		}
		if calls[line] == nil {
			calls[line] = &call{Line: line, course: co, from: i}
			*list = append(*list, calls[line])
		}
		calls[line].to = i + 1
		return calls[line]
	}
	for i, p := range scripts.Programs(commands) {
		if p.Line != nil {
			reach(p.Line, i)
		}
		co.acts = append(co.acts, act{Command: p.Command, role: p.Role, words: p.Own, tool: p.Tool})
	}
	if leg != nil {
		co.findGenerators()
		co.findFixingLinters()
		co.findComparingScripts()
		co.presumeChecks()
	}
	return co
}

func (a act) String() string {
	words := slices.Clone(a.words[:min(3, len(a.words))])
	for len(words) > 1 && (len(words[len(words)-1]) > 30 || strings.ContainsAny(words[len(words)-1], "=@\n")) {
		words = words[:len(words)-1] // it may be a secret
	}
	return "`" + expr.Show(strings.Join(words, " ")) + "`"
}

// runs reports whether the command's program is one of those given. Tool.Is also holds for those that share their entry.
func (a act) runs(programs ...string) bool {
	return slices.Contains(programs, check.ProgramName(a.words[0]))
}

// file returns the script or program that the command starts by its path, or "".
func (a act) file() string {
	if strings.Contains(a.words[0], "/") {
		return a.words[0]
	}
	if a.tool.Is("ruby", "python", "node") && len(a.words) > 1 && !strings.HasPrefix(a.words[1], "-") {
		return a.words[1]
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
