// Package why explains why a check would run or skip now.
package why

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
)

// Explanation is why one check would run or skip.
type Explanation struct {
	Check string `json:"check"`
	Dir   string `json:"dir"`
	// Command is empty for a call that only the journal knows, since that keeps no words.
	Command    []string `json:"command,omitempty"`
	Skip       bool     `json:"skip"`
	Why        string   `json:"why"`
	RecordedBy string   `json:"recordedBy,omitempty"`
	// Conflicts are the conditions of its pass that don't hold here, and Conditions all that the pass rests on.
	Conflicts  []check.Conflict  `json:"conflicts,omitempty"`
	Conditions *check.Conditions `json:"conditions,omitempty"`
	// LastRun says why the last run on this code left no result.
	LastRun string `json:"lastRun,omitempty"`
	// Parts says which of its parts would run, if it has any.
	Parts *Parts `json:"parts,omitempty"`
	// Nearest is how it differs from the most similar pass.
	Nearest *Difference `json:"nearest,omitempty"`
}

// Explain explains one call if it has Args. Otherwise it explains the checks
// with the call's name, or all if that is empty: those in the repository's
// files, and the last call of each name on this machine.
func Explain(ctx context.Context, p *project.Project, call catalog.Call) (all []Explanation, unshared, err error) {
	tree, err := p.Tree(ctx)
	if err != nil {
		return nil, nil, err
	}
	e := explainer{project: p, events: p.Results.Local.Events(), trees: map[string]*source.Tree{}}
	e.ways = map[*keyed.Check]catalog.Way{}
	checks, err := e.checks(call, tree)
	if err != nil {
		return nil, nil, err
	}
	p.Refresh(ctx) // as a run would
	found, unshared := p.Lookup(ctx, checks...)
	for _, c := range checks {
		all = append(all, e.explain(ctx, c, found[c.Key]))
	}
	return all, unshared, nil
}

type explainer struct {
	project *project.Project
	events  []local.Event
	trees   map[string]*source.Tree // by id; nil for one that can't be had
	ways    map[*keyed.Check]catalog.Way
}

func (e *explainer) checks(call catalog.Call, tree *source.Tree) (checks []*keyed.Check, err error) {
	p := e.project
	env := os.Environ()
	if len(call.Args) > 0 {
		c, err := p.Keys.Make(call, tree, env)
		return []*keyed.Check{c}, err
	}
	add := func(c *keyed.Check) {
		if !slices.ContainsFunc(checks, func(other *keyed.Check) bool { return other.Key == c.Key }) {
			checks = append(checks, c)
		}
	}
	for _, listed := range p.Catalog.Checks(catalog.Push{}) {
		if !listed.Unknown && (call.Name == "" || listed.Name == call.Name) {
			way := p.Catalog.WayTo(listed)
			c, err := p.Keys.Make(listed.Call, tree, slices.Concat(env, way.Env))
			if err != nil {
				return nil, err
			}
			e.ways[c] = way
			add(c)
		}
	}
	recalled := map[string]bool{}
	for _, event := range slices.Backward(e.events) {
		if event.Call == nil || call.Name != "" && event.Name != call.Name || recalled[event.Name+" "+event.Call.Spec.Dir] {
			continue
		}
		recalled[event.Name+" "+event.Call.Spec.Dir] = true
		if c, err := p.Keys.Recall(event.Call, tree, env); err == nil { // or else its scope has gone
			add(c)
		}
	}
	switch {
	case len(checks) > 0:
		return checks, nil
	case call.Name == "":
		return nil, fmt.Errorf("no check has run here, and no script or CI job calls one. Try: %s run -- COMMAND", p.Program())
	}
	return nil, fmt.Errorf("no check named %s has run here, and no script or CI job calls one", call.Name)
}

func (e *explainer) explain(ctx context.Context, c *keyed.Check, history []check.Result) Explanation {
	p := e.project
	x := Explanation{Check: c.Name, Dir: c.Dir, Command: c.Args}
	decision, err := p.Decide(c, history, project.Request{Repeat: p.EarlierCalls(c.Key), SetOnTheWay: e.ways[c].ByManager})
	if err != nil {
		x.Why = err.Error()
		return x
	}
	x.Skip = decision.Skip()
	x.Why = message.Why(decision)
	if decision.Result.ID != "" {
		x.RecordedBy = message.Who(decision.Result)
	}
	if decision.Result.Outcome == check.Passed {
		x.Conflicts = decision.Conflicts
		x.Conditions = decision.Result.Conditions
	}
	x.Parts = e.parts(ctx, c, decision)
	if decision.Reason != check.NoPass {
		return x
	}
	switch note := p.Results.Local.Note(c.Key); {
	case note.Unmet != "":
		x.LastRun = "it didn't count: " + note.Unmet
	case note.Unrecorded != "":
		x.LastRun = "it wasn't recorded: " + note.Unrecorded
	case note.Touched != "":
		x.LastRun = "it wasn't recorded: files were changed and put back while it ran"
	}
	x.Nearest = e.nearest(ctx, c)
	return x
}
