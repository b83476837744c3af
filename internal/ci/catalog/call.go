package catalog

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// Call is one hushrun run, as it will really be invoked.
type Call struct {
	Name string
	Args []string
	// Dir is relative to the repository's root, with slashes; "." is the root.
	Dir, Scope string
	Force      bool
	// Gate says that the check is the steps behind a gate of that name, and no command.
	Gate bool
	// Unknown says that a variable, glob or expression decides part of the
	// call, so the files don't give its key. Such a part reads as "…".
	Unknown bool
}

// Needs is what hushrun.yaml and the results so far say of a check.
type Needs struct {
	// OnlyCI says that it has no pass from outside CI. Whether a job takes one
	// then makes no difference, so the other workflows aren't read.
	OnlyCI bool
	// OwnRule says that the check has its own counts_from.
	OwnRule bool
	// AnyRule says that some counts_from applies to it, if only the file's or its scope's.
	AnyRule bool
	// KeyedEnv names the variables that join the check's key when they are set.
	KeyedEnv []string
	// IgnoredEnv names those that the user calls harmless.
	IgnoredEnv []string
	// NoOwnResults says that the job has no result for the check, so that no Setup is needed to predict it.
	NoOwnResults bool
}

// Variable is a variable that the repository's files set for a call.
type Variable struct {
	Name, Value string
	// Known is false when only the running job can tell the value.
	Known bool
	// FromProvider says that GitHub or GitLab sets it, and no file.
	FromProvider bool
}

// callOf returns the call that a wrapped command makes.
func callOf(c *walk.Command) Call {
	call := Call{Name: expr.Show(c.Name), Dir: expr.Show(c.Dir), Scope: expr.Show(c.Scope), Force: c.Force}
	for _, arg := range c.Args {
		call.Args = append(call.Args, expr.Show(arg))
	}
	call.Unknown = !expr.Known(c.Name + c.Dir + c.Scope + strings.Join(c.Args, ""))
	return call
}

// id is equal for calls of the same check.
func (c Call) id() string {
	return strings.Join(append([]string{c.Name, c.Dir, c.Scope}, c.Args...), "\x00")
}

func variablesOf(c *walk.Command) []Variable {
	var env []Variable
	for _, v := range c.Env() {
		env = append(env, Variable{Name: expr.Show(v.Name), Value: expr.Show(v.Value), Known: expr.Known(v.Name + v.Value)})
	}
	return env
}

// variablesOnEvent is variablesOf, with the values that the leg's event gives to the job's own variables.
func (l *Leg) variablesOnEvent(c *walk.Command) []Variable {
	env := variablesOf(c)
	for _, onEvent := range l.EnvOnEvent {
		value, _ := c.Lookup(onEvent.Name)
		i := slices.IndexFunc(env, func(v Variable) bool { return v.Name == onEvent.Name })
		if i >= 0 && !c.Overrides(onEvent.Name, l.Env) && !expr.Known(value) {
			env[i] = Variable{Name: onEvent.Name, Value: onEvent.Value, Known: true}
		}
	}
	return env
}

// mayBe reports whether a wrapped command could turn out to be the call. An
// unknown word may become any number of words.
func mayBe(c *walk.Command, call Call) bool {
	fits := func(written, actual string) bool { return written == actual || !expr.Known(written) }
	if !fits(c.Name, call.Name) || !fits(c.Dir, call.Dir) || !fits(c.Scope, call.Scope) {
		return false
	}
	first := slices.IndexFunc(c.Args, func(arg string) bool { return !expr.Known(arg) })
	if first < 0 {
		return slices.Equal(c.Args, call.Args)
	}
	// What is written before a word's first variable or wildcard starts what it becomes.
	if start := c.Args[first][:strings.IndexAny(c.Args[first], "*?[{~"+expr.Marks(c.Args[first]))]; start != "" {
		if first >= len(call.Args) || !strings.HasPrefix(call.Args[first], start) {
			return false
		}
	}
	last := len(c.Args)
	for expr.Known(c.Args[last-1]) {
		last--
	}
	head, tail := c.Args[:first], c.Args[last:]
	if len(head)+len(tail) > len(call.Args) {
		return false
	}
	return slices.Equal(head, call.Args[:first]) && slices.Equal(tail, call.Args[len(call.Args)-len(tail):])
}

// asksFor reports whether a task runner's words name the check, as in turbo run web#test.
func asksFor(runner *walk.Command, name string) bool {
	return slices.ContainsFunc(runner.Words[1:], func(word string) bool {
		for task := range strings.SplitSeq(word[strings.LastIndexAny(word, "=#")+1:], ",") {
			_, afterProject, _ := strings.Cut(task, ":")
			if task != "" && check.DeriveName(task, "") == name || afterProject == name {
				return true
			}
		}
		return false
	})
}

// origins returns the leg's commands that make the call, or ask a task runner for it.
func (l *Leg) origins(call Call) []*walk.Command {
	if span, ok := l.behindGate(call); ok {
		return span.starts()
	}
	var found []*walk.Command
	insideCall := false // a task of the same name in there is the check's own work
	for _, c := range l.Commands {
		makesCall := c.Kind == walk.Wrapped && mayBe(c, call)
		insideCall = makesCall || insideCall && c.Nested
		if makesCall || !insideCall && c.Kind == walk.Runner && asksFor(c, call.Name) {
			found = append(found, c)
		}
	}
	return found
}

// ofKind returns the leg's commands of one kind.
func (l *Leg) ofKind(kind walk.Kind) []*walk.Command {
	return slices.DeleteFunc(slices.Clone(l.Commands), func(c *walk.Command) bool { return c.Kind != kind })
}

func (n Needs) keys(name string) bool {
	return slices.ContainsFunc(n.KeyedEnv, func(keyed string) bool { return shell.SameName(keyed, name) })
}

func (n Needs) ignores(name string) bool {
	return slices.ContainsFunc(n.IgnoredEnv, func(ignored string) bool { return shell.SameName(ignored, name) })
}

// keyedApart reports whether the calls that two sets of commands make are sure
// to have different keys. Hidden arguments prove nothing, since they join a
// key only where they can reach the command.
func (n Needs) keyedApart(these, those []*walk.Command) bool {
	differ := func(a, b *walk.Command) bool {
		return slices.ContainsFunc(n.KeyedEnv, func(name string) bool {
			x, _ := a.Lookup(name)
			y, _ := b.Lookup(name)
			return x != y && expr.Known(x+y) && !slices.Contains(tool.HiddenVariables(), name)
		})
	}
	for _, a := range these {
		for _, b := range those {
			if !differ(a, b) {
				return false
			}
		}
	}
	return true
}
