package ready

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
)

// item is a check as one run here would make it, with the sites that such a run is for.
type item struct {
	catalog.Check
	// keyed is the check as those sites will key it. It is nil where that can't be told, and unknown says why.
	keyed   *keyed.Check
	unknown string
	// merged is the same for a pull request's merge, where that gives it another key.
	merged *keyed.Check
	// variables is what a run here must change to match the sites, and env is this process's environment with those changes.
	variables changes
	env       []string
	// way is how its command reaches the call.
	way catalog.Way
	// unlike says why a run here would have another key, or is empty.
	unlike string
	// differing is the files of its scope in which the working tree differs from the commit.
	differing []string
}

// items splits each check by what its jobs need: those that give a variable different values need a run each.
func (a *assessment) items(checks []catalog.Check) (items []*item) {
	type run struct {
		key     check.Key
		command string
	}
	for _, c := range checks {
		way := a.project.Catalog.WayTo(c)
		if len(c.Sites) == 0 {
			items = append(items, a.item(c, way, nil))
		}
		byRun := map[run]*item{}
		for _, site := range c.Sites {
			it := a.item(c, way, &site)
			same := run{command: it.variables.before(it.Command)}
			if it.keyed != nil {
				same.key = it.keyed.Key
			}
			if byRun[same] == nil {
				byRun[same] = it
				items = append(items, it)
			}
			byRun[same].Sites = append(byRun[same].Sites, site)
		}
	}
	return items
}

// item returns the item that a site needs, with no sites yet.
func (a *assessment) item(c catalog.Check, way catalog.Way, site *catalog.Site) *item {
	keys := a.project.Keys
	it := &item{Check: c, way: way, env: os.Environ()}
	it.Sites = nil
	if c.Unknown {
		it.unknown = "a variable or a glob decides its command, so only the job can tell whether a pass from here has the same words"
		return it
	}
	here, err := keys.Make(c.Call, a.tree, it.env)
	if err != nil {
		it.unknown = err.Error()
		return it
	}
	if site == nil {
		it.keyed = here
		return it
	}
	var jobEnv []string
	for _, v := range site.Env {
		if v.Known {
			jobEnv = append(jobEnv, v.Name+"="+v.Value)
		} else if slices.Contains(here.Needs().KeyedEnv, v.Name) {
			it.unknown = "only the running job knows " + v.Name + ", which is in its key"
			return it
		}
	}
	it.keyed, err = keys.MakeForCI(c.Call, a.tree, jobEnv)
	if err != nil {
		it.unknown = err.Error()
		return it
	}
	differing := check.DifferingInputs(here.Spec.Inputs, it.keyed.Spec.Inputs)
	it.variables.imitate(site, differing)
	terms, err := a.terms(site, it.keyed)
	if err == nil && !cmp.Or(terms.OwnPassesOnly, a.otherCode(site, terms, it.keyed.Files)).Exists() && a.cantMatch(it.keyed, terms) == "" {
		setByCommand := func(name string) bool {
			v, _ := site.Variable(name)
			return slices.Contains(way.Env, name+"="+v.Value)
		}
		it.variables.imitate(site, slices.DeleteFunc(slices.Clone(terms.Compare.Variables), setByCommand))
	}
	it.env = it.variables.apply(it.env)
	if len(differing) == 0 {
		return it
	}
	here, err = keys.Make(c.Call, a.tree, it.env)
	if err != nil {
		it.unlike = err.Error()
	} else if here.Key != it.keyed.Key {
		it.unlike = "a run here differs from CI's in " + message.List(check.DifferingInputs(here.Spec.Inputs, it.keyed.Spec.Inputs))
	}
	return it
}

// terms returns what a site's files say of the passes that it takes from outside CI.
func (a *assessment) terms(site *catalog.Site, c *keyed.Check) (catalog.Terms, error) {
	needs := c.Needs()
	needs.NoOwnResults = true
	return site.Terms(needs)
}

// addMerge keys the items that a pull request will run on the merge.
func (a *assessment) addMerge(ctx context.Context, items []*item) {
	merge := sync.OnceValue(func() *source.Tree { return a.merge(ctx) })
	for _, it := range items {
		switch {
		case it.keyed == nil:
		case len(it.Sites) == 0: // on a CI whose files aren't read, only the note is certain
			if merge() != nil {
				a.note(a.branch.mayBeMerged())
			}
		case slices.ContainsFunc(it.Sites, catalog.Site.TestsMerge) && merge() != nil:
			merged, err := a.project.Keys.MakeForCI(it.Call, merge(), it.keyed.Env)
			if err == nil && merged.Key != it.keyed.Key {
				it.merged = merged
			}
		}
	}
}

// compare sets the working tree beside the commit. It returns why this checkout can't match any commit, or "".
func (a *assessment) compare(it *item) string {
	p := a.project
	settings := it.keyed.Settings
	if p.FilesErr != nil {
		return "nothing is recorded here: " + p.FilesErr.Error()
	}
	onDisk := p.Files.Select(source.Scope{Include: settings.Include, Exclude: settings.Exclude})
	var sparse string
	if p.Commit != nil {
		for _, change := range onDisk.Diff(it.keyed.Files) {
			it.differing = append(it.differing, change.Path)
			if change.Kind == source.Removed && p.Files.Settings().Sparse {
				sparse = "this sparse checkout lacks some of its files"
			}
		}
	}
	return cmp.Or(sparse, message.List(onDisk.Departures()))
}
