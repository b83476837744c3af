package catalog

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// JobCall is a call that the running job will make.
type JobCall struct {
	Call
	// Env is what the job's files set for this call. An earlier step's process
	// may lack some of it, and it matters where a variable is in the key.
	Env []Variable
}

// Job lists the calls that the running job makes when it doesn't skip. other
// names the first thing it does that is neither one of them nor set-up, as in
// "job test runs `npm run build`", and is empty when the calls are all it is for.
func (c *Catalog) Job(here place.Here) (calls []JobCall, other string, err error) {
	if _, ok := withoutFiles(here); ok {
		return nil, "", errors.New("only a job of GitHub Actions or GitLab CI can be read")
	}
	legs, err := legsOf(here, c.find)
	if err != nil {
		return nil, "", err
	}
	var candidates []candidate
	for _, leg := range legs {
		asking := leg.End
		if i := slices.IndexFunc(leg.Commands, func(c *walk.Command) bool { return slices.Contains(c.Words, "--job") }); i >= 0 {
			asking = leg.Commands[i]
		}
		candidates = append(candidates, candidate{leg, []*walk.Command{asking}})
	}
	if len(candidates) == 0 {
		return nil, "", errors.New(c.notFound(here))
	}
	candidates, err = identify(here, candidates, Needs{})
	if err != nil {
		return nil, "", err
	}
	for _, s := range candidates {
		own, clause := jobCalls(s.Commands)
		calls = append(calls, own...)
		other = cmp.Or(other, s.about(s.Trace.Does), s.about(clause))
	}
	return calls, other, nil
}

// JobInstalls lists the installs from a lockfile that any leg of the running job makes.
func (c *Catalog) JobInstalls(here place.Here) (installs []Install, err error) {
	legs, err := legsOf(here, c.find)
	for _, leg := range legs {
		installs = append(installs, c.installs(Span{Leg: leg, To: len(leg.Steps)})...)
	}
	return installs, err
}

// jobCalls returns the calls that commands make. The clause says why one of them can't be judged ahead of its step.
func jobCalls(commands []*walk.Command) (calls []JobCall, clause string) {
	seen := map[string]bool{}
	for _, command := range commands {
		if command.Kind != walk.Wrapped || command.Nested {
			continue
		}
		call := callOf(command)
		switch {
		case call.Unknown:
			clause = cmp.Or(clause, "runs "+call.Name+" with words that only the running step knows")
		case seen[call.id()], command.Context.Has(shell.Loop | shell.Function):
			clause = cmp.Or(clause, "runs "+call.Name+" more than once")
		case command.Context.Has(shell.Condition | shell.Stdin | shell.Substitution):
			clause = cmp.Or(clause, "gives "+call.Name+" input or acts on its result")
		}
		seen[call.id()] = true
		calls = append(calls, JobCall{call, variablesOf(command)})
	}
	return calls, clause
}
