// Package catalog reads from a repository's files which checks it has, and
// where CI runs them. It starts nothing, and what it doesn't understand never
// earns a skip.
package catalog

import (
	"io/fs"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// Catalog is one version of a repository's files. It is safe for concurrent
// use, as those files must be.
type Catalog struct {
	fsys      fs.FS
	pipelines *pipeline.Reader
	scripts   *walk.Reader
	legs      safely.Once[query, []*Leg]
	byJob     safely.Once[query, map[string][]*Leg]
	effects   safely.Once[*Leg, []walk.Effect]
	typed     safely.Once[string, map[string]bool]
	events    safely.Once[string, *event]
	toRecord  safely.Once[string, toRecord]
	summaries safely.Once[summaryKey, *rivals]
}

// Leg is one leg of a job, and all that it does.
type Leg struct {
	*pipeline.Leg
	*walk.Trace
	// variants keeps each HUSHRUN_VARIANT in its normal form, since every other leg of the job asks for it.
	variants safely.Once[string, string]
}

// query selects legs: one job's, or without a job, all that the event starts.
type query struct {
	provider, workflow, job string
	event                   pipeline.Event
}

// Load returns the catalog of the repository whose root is fsys. Files are read when first needed.
func Load(fsys fs.FS) *Catalog {
	return &Catalog{fsys: fsys, pipelines: pipeline.NewReader(fsys), scripts: walk.NewReader(fsys)}
}

func (c *Catalog) find(q query) []*Leg {
	return c.legs.Get(q, func() []*Leg {
		switch {
		case q.provider == place.GitLab:
			return c.traced(slices.DeleteFunc(c.pipelines.GitLab(q.workflow, q.event), func(leg *pipeline.Leg) bool {
				return q.job == "" && !leg.Runs || q.job != "" && leg.Job != q.job
			}))
		case q.workflow != "":
			return c.traced(c.pipelines.Workflow(q.workflow, q.job, q.event))
		}
		return c.started(q.event)
	})
}

// findAmongAll is find for one job, by whoever will ask for the other jobs too: it reads the file once for them all.
func (c *Catalog) findAmongAll(q query) []*Leg {
	job := q.job
	q.job = ""
	return c.byJob.Get(q, func() map[string][]*Leg {
		var legs []*pipeline.Leg
		if q.provider == place.GitLab {
			legs = c.pipelines.GitLab(q.workflow, q.event)
		} else {
			legs = c.pipelines.Workflow(q.workflow, "", q.event)
		}
		byJob := map[string][]*Leg{}
		for _, leg := range c.traced(legs) {
			byJob[leg.Job] = append(byJob[leg.Job], leg)
		}
		return byJob
	})[job]
}

// started reads and traces the workflows that an event starts, on every core.
func (c *Catalog) started(event pipeline.Event) []*Leg {
	files := c.pipelines.Workflows()
	legs := make([][]*Leg, len(files))
	var next atomic.Int64
	read := func() {
		for i := int(next.Add(1)) - 1; i < len(files); i = int(next.Add(1)) - 1 {
			legs[i] = c.traced(c.pipelines.Started(files[i], event))
		}
	}
	var helpers safely.Group
	for range min(runtime.GOMAXPROCS(0), len(files)) - 1 {
		helpers.Go(read)
	}
	read()
	helpers.Wait()
	return slices.Concat(legs...)
}

func (c *Catalog) traced(found []*pipeline.Leg) (legs []*Leg) {
	for _, leg := range found {
		legs = append(legs, &Leg{Leg: leg, Trace: c.scripts.Leg(leg)})
	}
	return legs
}

// everyLeg returns the legs that any event may start.
func (c *Catalog) everyLeg() []*Leg {
	return slices.Concat(c.find(query{provider: place.GitHub}), c.find(query{provider: place.GitLab, workflow: pipeline.GitLabFile}))
}

// Problems reads every CI file and package, and lists those that couldn't be read.
func (c *Catalog) Problems() []document.Problem {
	c.everyLeg()
	c.scripts.Packages.All()
	return slices.Concat(c.pipelines.Problems.List(), c.scripts.Packages.Problems.List())
}

// Mistakes lists the CI files that GitHub or GitLab would reject.
func (c *Catalog) Mistakes() []pipeline.Mistake { return c.pipelines.Mistakes() }
