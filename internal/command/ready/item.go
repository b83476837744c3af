package ready

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
)

// item is one key that CI will look up, with the sites that will.
type item struct {
	catalog.Check
	// keyed is nil where the key can't be told, and unknown says why.
	keyed   *keyed.Check
	unknown string
	// env is this process's environment as Command changes it to match the sites'.
	env []string
	// unlike says why a run here would have another key, or is empty.
	unlike string
	// differing is the files of its scope in which the working tree differs from the commit.
	differing []string
}

func (it *item) where() string {
	if it.Scope != "" {
		return it.Scope
	}
	if it.Dir != "." {
		return it.Dir
	}
	if len(it.Sites) > 0 {
		return it.Sites[0].Label
	}
	return ""
}

// items splits each check by key: jobs that give a keyed variable different values ask for different keys.
func (a *assessment) items(checks []catalog.Check) (items []*item) {
	for _, c := range checks {
		if len(c.Sites) == 0 {
			items = append(items, a.item(c, nil))
		}
		first := len(items)
		for _, site := range c.Sites {
			one := c
			one.Sites = []catalog.Site{site}
			it := a.item(one, &site)
			if i := slices.IndexFunc(items[first:], it.sameKey); i >= 0 {
				items[first+i].Sites = append(items[first+i].Sites, site)
			} else {
				items = append(items, it)
			}
		}
	}
	return items
}

func (it *item) sameKey(other *item) bool {
	if it.keyed == nil || other.keyed == nil {
		return it.keyed == other.keyed
	}
	return it.keyed.Key == other.keyed.Key
}

func (a *assessment) item(c catalog.Check, site *catalog.Site) *item {
	p, it := a.project, &item{Check: c, env: os.Environ()}
	if c.Unknown {
		it.unknown = "a variable or a glob decides its command, so only a run can tell its key"
		return it
	}
	here, err := p.Keys.Make(c.Call, a.tree, it.env)
	if err != nil {
		it.unknown = err.Error()
		return it
	}
	if site == nil {
		it.keyed = here
		return it
	}
	var env []string
	for _, v := range site.Env {
		if v.Known {
			env = append(env, v.Name+"="+v.Value)
		} else if slices.Contains(here.Needs().KeyedEnv, v.Name) {
			it.unknown = "only the running job knows " + v.Name + ", which is in its key"
			return it
		}
	}
	if it.keyed, err = p.Keys.MakeForCI(c.Call, a.tree, env); err != nil {
		it.unknown = err.Error()
	} else if here.Key != it.keyed.Key {
		a.imitate(it, here, env)
	}
	return it
}

// imitate has an item's command set the variables in which this machine's key differs from CI's.
func (a *assessment) imitate(it *item, here *keyed.Check, jobEnv []string) {
	var unset, set []string
	for _, name := range check.DifferingInputs(here.Spec.Inputs, it.keyed.Spec.Inputs) {
		it.env = slices.DeleteFunc(it.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		if value, ok := shell.LookupEnv(jobEnv, name); ok {
			set, it.env = append(set, name+"="+value), append(it.env, name+"="+value)
		} else {
			unset = append(unset, name)
		}
	}
	here, err := a.project.Keys.Make(it.Call, a.tree, it.env)
	switch {
	case err != nil:
		it.unlike = err.Error()
	case here.Key != it.keyed.Key:
		it.unlike = "a run here differs from CI's in " + message.List(check.DifferingInputs(here.Spec.Inputs, it.keyed.Spec.Inputs))
	default:
		it.Command = withVariables(it.Command, unset, set)
	}
}

// compare sets the working tree beside the commit. It returns why this checkout can't match any commit, or "".
func (a *assessment) compare(it *item) string {
	p, settings := a.project, it.keyed.Settings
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
