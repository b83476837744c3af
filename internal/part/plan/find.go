package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/part/adapter"
	"github.com/hushrun/hushrun/internal/part/gotest"
	"github.com/hushrun/hushrun/internal/part/node"
	"github.com/hushrun/hushrun/internal/part/pytest"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// runner is a test runner that has an adapter.
type runner struct {
	// words start each call of it: its program, and a subcommand if it needs one.
	words []string
	adapt func(adapter.Call) (adapter.Adapter, error)
}

// runners lists the adapters. Another runner is one more line here.
var runners = [...]runner{
	{[]string{"go", "test"}, gotest.New},
	{[]string{"vitest"}, node.NewVitest},
	{[]string{"jest"}, node.NewJest},
	{[]string{"pytest"}, pytest.New},
}

func runnerOf(program walk.Program) *runner {
	for i, r := range runners {
		if program.Tool.Is(r.words[0]) && len(program.Own) >= len(r.words) && slices.Equal(program.Own[1:len(r.words)], r.words[1:]) {
			return &runners[i]
		}
	}
	return nil
}

// ErrNoRunner says that a command starts no runner that has parts.
var ErrNoRunner = errors.New("it starts no runner that has parts")

// Found is the one runner in a command.
type Found struct {
	adapter.Adapter
	name string
	// scripts are the files that lead from the command to the runner.
	scripts []string
	// accompanied says that the command also lints or checks types, which it does whatever parts run.
	accompanied bool
}

// Find finds the runner in a command that is run in dir, and starts nothing.
// Any error but ErrNoRunner is a clause that says why the runner can't be split.
func Find(root string, files fs.FS, dir string, args, env []string) (*Found, error) {
	started := walk.NewReader(files).Start(dir, args)
	isRunner := func(p walk.Program) bool { return p.Kind != walk.Followed && runnerOf(p) != nil }
	at := slices.IndexFunc(started.Programs, isRunner)
	if at < 0 {
		return nil, ErrNoRunner
	}
	program := started.Programs[at]
	found := &Found{scripts: started.Files}
	for i, other := range started.Programs {
		switch {
		case i == at:
		case isRunner(other):
			return nil, errors.New("it starts more than one runner")
		case other.Role == walk.Lints && other.Kind != walk.Wrapped:
			found.accompanied = true
		case other.Role != walk.Neutral || other.Tool.Kind == tool.Wrapper || other.Context.Has(shell.Stdout|shell.Substitution):
			return nil, fmt.Errorf("it also runs %s", check.ProgramName(other.Words[0]))
		}
	}
	if err := understood(program, started); err != nil {
		return nil, err
	}

	call := adapter.Call{Root: root, Dir: program.Dir, Program: program.Own[0], Env: env}
	for _, variable := range program.Env() {
		if !expr.Known(variable.Value) {
			return nil, fmt.Errorf("its script computes %s", variable.Name)
		}
		call.Env = adapter.Setenv(call.Env, variable.Name, variable.Value)
	}
	r := runnerOf(program)
	call.Args = program.Own[len(r.words):]
	found.name = r.words[0]
	var err error
	found.Adapter, err = r.adapt(call)
	return found, err
}

// understood says why the way to a runner leaves doubt of how it is run, or returns nil.
func understood(program walk.Program, started walk.Walk) error {
	direct := tool.Started(program.Words)
	isWrapped := len(direct[len(direct)-1].Words) != len(program.Own) && !tool.Find(program.Words).Interpreter
	switch {
	case !started.Complete:
		return errors.New("hushrun can't read all that it starts")
	case isWrapped:
		return fmt.Errorf("its runner runs inside %s", check.ProgramName(program.Words[0]))
	case !program.Literal() || !expr.Known(program.Dir) || !fs.ValidPath(program.Dir):
		return errors.New("its script computes the runner's arguments")
	case program.Context&^(shell.AfterAnd|shell.Subshell|shell.Inline) != 0:
		return errors.New("its script redirects, repeats or tests the runner")
	}
	return nil
}

// recalled returns the runner that a manifest names, for a call whose words are no longer known.
func recalled(name, root, dir string) (*Found, error) {
	for _, r := range runners {
		if r.words[0] == name {
			adapted, err := r.adapt(adapter.Call{Root: root, Dir: dir})
			return &Found{Adapter: adapted, name: name}, err
		}
	}
	return nil, ErrNoRunner
}
