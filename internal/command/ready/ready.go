// Package ready says what CI would still run on a version of the code, and
// what to run here so that it needn't. It asks check.Decide what each job will
// ask, and starts none of the user's tools.
package ready

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store"
)

// Options says what to assess.
type Options struct {
	// Rev names a commit. Without it the working tree is assessed.
	Rev string
	// Branch is the branch that gets pushed. Without it, it is the one checked out.
	Branch string
	// Strict counts a check that is left to CI against the code.
	Strict bool
	// Stage names a stage of hushrun.yaml, whose checks must all have passed.
	Stage string
	// Filters lets git start the clean filters of changed files.
	Filters bool
	// NoSync makes do with this machine's copy of a git store.
	NoSync bool
}

// assessment is the state of one Assess.
type assessment struct {
	*Report
	project *project.Project
	tree    *source.Tree
	branch  branch
	// needsMerge says that a job would skip on a pass from here, if the branch weren't behind.
	needsMerge bool
	// builds lists the missing checks by what their jobs build first.
	builds map[string][]string
	found  store.Histories
	// unshared is why the shared store took no part, or nil.
	unshared         error
	lastRuns         func() map[string]func() *check.Conditions
	skippedAsAdvised func() map[check.Key]bool
	// submodules and lfsFiles list the paths that a checkout has to ask for.
	submodules, lfsFiles func() []string
}

// Assess makes the report.
func Assess(ctx context.Context, options Options) (*Report, error) {
	repo, _, err := git.Locate()
	if err != nil {
		return nil, err
	}
	pushed := askBranch(ctx, repo, options)
	defer pushed()
	p, err := project.Open(ctx, project.Options{Rev: options.Rev, Scan: true, NoFilters: !options.Filters})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	a := &assessment{project: p, builds: map[string][]string{}}
	a.Report = &Report{Revision: worktree, Checks: []Check{}, Notes: []string{}, options: options}
	a.lastRuns = sync.OnceValue(func() map[string]func() *check.Conditions { return lastRuns(ctx, p.Results.Local) })
	a.skippedAsAdvised = sync.OnceValue(func() map[check.Key]bool { return skippedAsAdvised(p.Results.Local) })
	a.submodules = sync.OnceValue(func() []string { return submodules(p.FS) })
	a.lfsFiles = sync.OnceValue(func() []string { return repo.LFSFiles(ctx) })
	a.tree, err = p.Tree(ctx)
	if err != nil {
		return nil, err
	}
	a.Fingerprint = a.tree.Select(source.Scope{}).ID
	if p.Commit != nil {
		a.Revision = cmp.Or(p.Commit.ID, a.Fingerprint)
	}
	a.Program = p.Program()
	a.branch = pushed()
	checks, err := a.list(catalog.Push{Branch: a.branch.name, DefaultBranch: a.branch.defaultBranch, Changed: a.changedFiles(ctx)})
	if err != nil {
		return nil, err
	}
	items := a.items(checks)
	a.addMerge(ctx, items)
	a.lookUp(ctx, items)
	for _, item := range items {
		row := a.judge(item)
		row.Check = item.Name
		row.command = item.Command
		row.Jobs = append([]string{}, row.Jobs...) // a list in JSON, also when empty
		a.Checks = append(a.Checks, row)
	}
	a.finish(ctx, items)
	if what, fix := RunsBare(checks, p.Program()); what != "" && options.Stage == "" {
		a.note(what + ". To let it skip, " + fix)
	}
	return a.Report, nil
}

// list returns the checks to report on.
func (a *assessment) list(push catalog.Push) ([]catalog.Check, error) {
	files := a.project.Catalog
	checks := files.Checks(push)
	if a.options.Stage != "" {
		return a.required(files, checks)
	}
	a.Invalid = files.Mistakes()
	for _, name := range Unrun(a.project.Config, files, checks) {
		a.note(fmt.Sprintf("%s has a rule for %s, and nothing runs it", config.FileName, name))
	}
	isCalled := func(c catalog.Check) bool { return !c.Uncalled }
	unfiltered := catalog.Push{Branch: push.Branch, DefaultBranch: push.DefaultBranch}
	// Where CI's files show what it runs, the other scripts are not its business.
	if slices.ContainsFunc(checks, isCalled) || slices.ContainsFunc(files.Checks(unfiltered), isCalled) {
		checks = slices.DeleteFunc(checks, func(c catalog.Check) bool { return c.Uncalled })
	}
	switch p := a.project; {
	case len(checks) > 0 || len(a.Invalid) > 0:
	case slices.ContainsFunc(files.Checks(unfiltered), isCalled):
		a.note("CI's filters on paths leave out every check for these changes")
	case p.Commit != nil && len(catalog.Load(os.DirFS(p.Repo.Root)).Checks(push)) > 0:
		a.note("nothing in " + a.Subject() + " calls hushrun run, though the files on disk do. Commit them, or ask ready --worktree")
	default:
		a.note("no package script, Makefile or CI job for this branch calls hushrun run")
	}
	return checks, nil
}

// Unrun returns the names that hushrun.yaml has a rule for and that nothing runs. known is the checks already listed.
func Unrun(cfg *config.Config, files *catalog.Catalog, known []catalog.Check) []string {
	names := slices.Sorted(maps.Keys(cfg.Checks))
	without := func(checks []catalog.Check) {
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(checks, func(c catalog.Check) bool { return c.Name == name })
		})
	}
	without(known)
	if len(names) > 0 {
		without(files.Checks(catalog.Push{})) // those of any branch
	}
	return names
}

// RunsBare says which jobs have no source for hushrun, and what to do, or is empty.
func RunsBare(checks []catalog.Check, program string) (what, fix string) {
	var jobs []string
	seen := map[string]bool{}
	for _, c := range checks {
		for _, site := range c.Sites {
			if !seen[site.Leg.Key] && site.Bare() {
				seen[site.Leg.Key] = true
				jobs = append(jobs, site.Leg.Key)
			}
		}
	}
	if jobs == nil {
		return "", ""
	}
	return "CI has nowhere to get hushrun from, so unless its runner has it, every check runs in job " + message.List(jobs),
		"run " + program + " init, whose plan says what it lacks"
}

// lookUp fetches every item's results at once.
func (a *assessment) lookUp(ctx context.Context, items []*item) {
	p := a.project
	if p.Backend.Kind == config.GitBackend && !a.options.NoSync {
		a.unshared = p.Results.Shared.Sync(ctx)
	}
	var checks []*keyed.Check
	for _, item := range items {
		if item.keyed != nil {
			checks = append(checks, item.keyed)
		}
		if item.merged != nil {
			checks = append(checks, item.merged)
		}
	}
	var err error
	a.found, err = p.Lookup(ctx, checks...)
	a.unshared = cmp.Or(a.unshared, err)
	if a.unshared != nil {
		a.Unshared = p.NotShared(a.unshared)
		a.note(a.Unshared)
	}
}

// finish orders the checks and reaches the answer.
func (a *assessment) finish(ctx context.Context, items []*item) {
	var differing []string
	byName := map[string][]*item{}
	for i, item := range items {
		byName[item.Name] = append(byName[item.Name], item)
		if a.Checks[i].Run != "" {
			differing = append(differing, item.differing...)
		}
	}
	where := map[*item]string{}
	for _, sameName := range byName {
		for i, label := range tellApart(sameName) {
			where[sameName[i]] = label
		}
	}
	for i, item := range items {
		a.Checks[i].Where = where[item]
	}
	for _, build := range slices.Sorted(maps.Keys(a.builds)) {
		checks := message.List(slices.Compact(a.builds[build]))
		a.note(fmt.Sprintf("CI %s before %s, and takes only a pass that read the same files. Do the same here first", build, checks))
	}
	slices.Sort(differing)
	a.First = a.first(ctx, slices.Compact(differing))
	if a.First != "" {
		a.note(a.First)
	}
	order := []State{Missing, CI, Passed}
	slices.SortStableFunc(a.Checks, func(x, y Check) int { return slices.Index(order, x.State) - slices.Index(order, y.State) })
	allPassed := len(a.Checks) > 0 && a.unsettled() == 0
	switch {
	case a.options.Stage != "": // a failure could be waiting in a store that didn't answer
		a.Ready = allPassed && a.unshared == nil
	case a.options.Strict:
		a.Ready = allPassed && len(a.Invalid) == 0
	default:
		a.Ready = len(a.In(Missing)) == 0 && len(a.Invalid) == 0
	}
}

// first says what to do before any command. paths are the files that differ from the commit.
func (a *assessment) first(ctx context.Context, paths []string) string {
	if len(paths) == 0 && a.needsMerge {
		return "For a pass from here to count in a pull request, first rebase or merge: " + a.branch.lag() + "."
	} else if len(paths) == 0 {
		return ""
	}
	if head, _ := a.project.Repo.Head(ctx); head != a.Revision {
		return fmt.Sprintf("First check out %s, or a run passes for other code.", a.Subject())
	}
	return "First commit, stash or ignore these, or a run passes for other code: " + message.List(paths)
}
