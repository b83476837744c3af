package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/run/active"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/source"
)

// tellOuter reports to the run around this one that it has skipped or been recorded.
func (r *run) tellOuter(result check.Result) {
	c := r.check
	// A coverage tool in between is skipped with the outer run, so it misses no data.
	counted := !c.NeverSkips().Exists() || c.Behaviour.OnlyForCoverage && !c.Settings.Deployment
	restsOnOutsiders := slices.ContainsFunc(append(result.AsSources(), result), func(ran check.Result) bool { return !ran.Place.InCI() })
	r.outer.Tell(active.Report{
		Name: c.Name, Counted: counted, Root: r.project.Repo.Root, Scope: r.scope(), Inputs: c.Declared(), MaxAge: c.Settings.MaxAge,
		CIReuses: c.Settings.CIReuses, Conditions: condition.Binding(result.Conditions, c.Settings),
		Index:             c.Behaviour.Index,
		OnlyForThisBranch: r.project.Here.InCI() && restsOnOutsiders && c.Settings.CIReuses != config.ReuseAll,
	})
}

// cantVouchFor says why a skip of this check would pass over a nested one that
// should run. The clause follows "whose".
func (r *run) cantVouchFor(inner active.Report) string {
	if !inner.Counted {
		return "run didn't count"
	}
	if !r.comparesFilesOf(inner) {
		return "files aren't all among its own"
	}
	if inner.Index > r.check.Behaviour.Index {
		return "result depends on git's index too"
	}
	if inner.CIReuses > r.check.Settings.CIReuses {
		return "ci_reuses is stricter than its own"
	}
	if inner.OnlyForThisBranch { // the default branch would take this run for CI's own pass
		return "pass comes from outside CI"
	}
	if inner.MaxAge < r.check.Settings.MaxAge {
		return "max_age is shorter than its own"
	}
	for _, input := range inner.Inputs {
		if !slices.Contains(r.check.Spec.Inputs, input) {
			role := "input"
			if input.Kind == check.Output {
				role = "output"
			}
			return fmt.Sprintf("%s %s isn't among its own %[1]ss", role, input.Name)
		}
	}
	return ""
}

func (r *run) scope() source.Scope {
	return source.Scope{Include: r.check.Settings.Include, Exclude: r.check.Settings.Exclude}
}

// comparesFilesOf reports whether every change that would make a nested check run makes this one run.
func (r *run) comparesFilesOf(inner active.Report) bool {
	dir, err := filepath.Rel(r.project.Repo.Root, inner.Root)
	if err == nil && dir == "." {
		return r.scope().Covers(inner.Scope)
	}
	if err == nil && filepath.IsLocal(dir) { // a submodule
		return r.scope().Covers(source.Folder(filepath.ToSlash(dir)))
	}
	_, err = os.Stat(inner.Root)
	return errors.Is(err, fs.ErrNotExist) // the check made that repository, and removed it again
}
