package project

import (
	"context"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/project/keyed"
)

// Machine returns this machine, as a check would run on it.
func (p *Project) Machine(c *keyed.Check) condition.Machine {
	return condition.Machine{Root: p.Repo.Root, Tree: p.Files, Dir: c.Dir, Env: c.Env, Cache: p.Cache, InCI: p.Here.InCI()}
}

// surroundings returns what the conditions of a check's passes are compared with, or nil where they aren't.
func (p *Project) surroundings(c *keyed.Check, history []check.Result, request Request) *check.Surroundings {
	if len(history) == 0 || request.For != ThisProcess && request.For != Laptop {
		return nil
	}
	// Asking a program has its own time limit, and a signal ends this process.
	here := p.Machine(c).Here(context.Background(), request.For == Laptop)
	return new(condition.Excuse(here, c.Settings))
}
