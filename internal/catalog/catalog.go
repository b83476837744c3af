// Package catalog reads from a repository's files which checks it has, and
// where CI runs them. It starts nothing, and what it doesn't understand never
// earns a skip.
//
// Below it, tree parses files, expr evaluates expressions, pipeline turns CI
// files into legs and steps, npm and makefile read scripts, and trace follows
// a leg's commands through them all.
package catalog

import (
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/catalog/pipeline"
	"github.com/hushrun/hushrun/internal/catalog/trace"
	"github.com/hushrun/hushrun/internal/place"
)

// Catalog is one version of a repository's files. It is safe for concurrent
// use, and reads one file at a time.
type Catalog struct {
	mu        sync.Mutex
	fsys      fs.FS
	pipelines *pipeline.Reader
	tracer    *trace.Reader
	legs      map[query][]*Leg
}

// Leg is one leg of a job, and all that it does.
type Leg struct {
	*pipeline.Leg
	*trace.Trace
}

// query selects legs: one job's, or without a job, all that the event starts.
type query struct {
	provider, workflow, job string
	event                   pipeline.Event
}

// Load returns the catalog of the repository whose root is fsys. Files are read when first needed.
func Load(fsys fs.FS) *Catalog {
	return &Catalog{fsys: fsys, pipelines: pipeline.NewReader(fsys), tracer: trace.NewReader(fsys), legs: map[query][]*Leg{}}
}

func (c *Catalog) find(q query) []*Leg {
	legs, ok := c.legs[q]
	if ok {
		return legs
	}
	var found []*pipeline.Leg
	switch {
	case q.provider == place.GitLab:
		found = slices.DeleteFunc(c.pipelines.GitLab(q.workflow, q.event), func(leg *pipeline.Leg) bool {
			return q.job == "" && !leg.Runs || q.job != "" && leg.Job != q.job
		})
	case q.job == "":
		found = c.pipelines.GitHub(q.event)
	default:
		found = c.pipelines.Workflow(q.workflow, q.job, q.event)
	}
	for i, traced := range c.tracer.Legs(found) {
		legs = append(legs, &Leg{found[i], traced})
	}
	c.legs[q] = legs
	return legs
}

// everyLeg returns the legs that any event may start.
func (c *Catalog) everyLeg() []*Leg {
	return slices.Concat(c.find(query{provider: place.GitHub}), c.find(query{provider: place.GitLab, workflow: pipeline.GitLabFile}))
}

// Legs returns every leg that a push starts, once for each event, with all its
// commands, wrapped or not.
func (c *Catalog) Legs(push Push) []*Leg {
	c.mu.Lock()
	defer c.mu.Unlock()
	var legs []*Leg
	for _, q := range push.queries() {
		legs = append(legs, c.find(q)...)
	}
	return slices.DeleteFunc(legs, func(leg *Leg) bool { return leg.Unread })
}

// Problems reads every CI file and package, and lists those that couldn't be read.
func (c *Catalog) Problems() []pipeline.Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.everyLeg()
	c.tracer.Packages.All()
	problems, unreadable := c.pipelines.Problems(), c.tracer.Packages.Unreadable
	for _, file := range slices.Sorted(maps.Keys(unreadable)) {
		problems = append(problems, pipeline.Problem{File: file, Err: unreadable[file]})
	}
	return problems
}
