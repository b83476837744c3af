// Package why explains why a check would run or skip now.
package why

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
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
	// LastRun says why the last run on this code left no result.
	LastRun string `json:"lastRun,omitempty"`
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
	subjects, err := e.subjects(call, tree)
	if err != nil {
		return nil, nil, err
	}
	found, unshared := p.Lookup(ctx, subjects...)
	for _, s := range subjects {
		all = append(all, e.explain(ctx, s, found[s.Key]))
	}
	return all, unshared, nil
}

type explainer struct {
	project *project.Project
	events  []local.Event
	trees   map[string]*source.Tree // by id; nil for one that can't be had
}

func (e *explainer) subjects(call catalog.Call, tree *source.Tree) (subjects []*project.Subject, err error) {
	p, env := e.project, os.Environ()
	if len(call.Args) > 0 {
		s, err := p.Subject(call, tree, env)
		return []*project.Subject{s}, err
	}
	add := func(s *project.Subject) {
		if !slices.ContainsFunc(subjects, func(other *project.Subject) bool { return other.Key == s.Key }) {
			subjects = append(subjects, s)
		}
	}
	for _, c := range p.Catalog.Checks(catalog.Push{}) {
		if !c.Unknown && (call.Name == "" || c.Name == call.Name) {
			s, err := p.Subject(c.Call, tree, env)
			if err != nil {
				return nil, err
			}
			add(s)
		}
	}
	recalled := map[string]bool{}
	for _, event := range slices.Backward(e.events) {
		if event.Call == nil || call.Name != "" && event.Name != call.Name || recalled[event.Name+" "+event.Call.Spec.Dir] {
			continue
		}
		recalled[event.Name+" "+event.Call.Spec.Dir] = true
		if s, err := p.Recall(event.Call, tree, env); err == nil { // or else its scope has gone
			add(s)
		}
	}
	switch {
	case len(subjects) > 0:
		return subjects, nil
	case call.Name == "":
		return nil, fmt.Errorf("no check has run here, and no script or CI job calls one. Try: %s run -- COMMAND", p.Program())
	}
	return nil, fmt.Errorf("no check named %s has run here, and no script or CI job calls one", call.Name)
}

func (e *explainer) explain(ctx context.Context, s *project.Subject, history []check.Result) Explanation {
	p := e.project
	x := Explanation{Check: s.Name, Dir: s.Dir, Command: s.Args}
	q, err := p.Question(s, history)
	if err != nil {
		x.Why = err.Error()
		return x
	}
	if q.NeverSkip = cmp.Or(p.Beyond(s, os.Environ()).Linked(), p.AlwaysRuns(s.Call), q.NeverSkip); project.Off() {
		q.NeverSkip = "HUSHRUN_OFF is set"
	}
	verdict := check.Decide(history, q)
	x.Skip, x.Why = verdict.Skip(), message.Why(verdict, q)
	if verdict.Result.ID != "" {
		x.RecordedBy = message.Who(verdict.Result)
	}
	if verdict.Reason != check.NoPass {
		return x
	}
	switch note := p.Results.Local.Note(s.Key); {
	case note.Unmet != "":
		x.LastRun = "it didn't count: " + note.Unmet
	case note.Unrecorded != "":
		x.LastRun = "it wasn't recorded: " + note.Unrecorded
	case note.Touched != "":
		x.LastRun = "it wasn't recorded: files were changed and put back while it ran"
	}
	x.Nearest = e.nearest(ctx, s)
	return x
}
