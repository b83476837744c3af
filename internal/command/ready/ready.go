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
	found   store.Histories
	// unshared is why the shared store took no part, or nil.
	unshared error
	// submodules and lfsFiles list the paths that a checkout has to ask for.
	submodules, lfsFiles func() []string
}

// Assess makes the report.
func Assess(ctx context.Context, options Options) (*Report, error) {
	repo, _, err := git.Locate()
	if err != nil {
		return nil, err
	}
	base := askBase(ctx, repo, options)
	defer base()
	p, err := project.Open(ctx, project.Options{Rev: options.Rev, Scan: true, NoFilters: !options.Filters})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	a := &assessment{project: p, Report: &Report{Revision: worktree, Checks: []Check{}, Notes: []string{}, options: options}}
	a.submodules = sync.OnceValue(func() []string { return submodules(p.FS) })
	a.lfsFiles = sync.OnceValue(func() []string { return repo.LFSFiles(ctx) })
	if a.tree, err = p.Tree(ctx); err != nil {
		return nil, err
	}
	if a.Fingerprint = a.tree.Select(source.Scope{}).ID; p.Commit != nil {
		a.Revision = cmp.Or(p.Commit.ID, a.Fingerprint)
	}
	checks, err := a.list(base().push)
	if err != nil {
		return nil, err
	}
	items := a.items(checks)
	a.lookUp(ctx, items)
	for _, item := range items {
		a.Checks = append(a.Checks, a.judge(item))
	}
	a.finish(ctx, items)
	if what, fix := RunsBare(checks, p.Program()); what != "" && options.Stage == "" {
		a.note(what + ". To let it skip, " + fix)
	}
	if b := base(); b.behind > 0 && options.Stage == "" && len(a.Checks) > 0 {
		a.note(fmt.Sprintf("this branch is %s behind origin/%s, so a pull request's CI will test a merge with other files. Rebase or merge first for these passes to count there",
			message.Count(b.behind, "commit"), b.push.DefaultBranch))
	}
	return a.Report, nil
}

// base is how the pushed branch stands to origin's default one.
type base struct {
	push   catalog.Push
	behind int
}

// askBase asks git in the background, while the files are read.
func askBase(ctx context.Context, repo git.Repo, options Options) func() base {
	answer := sync.OnceValue(func() (b base) {
		b.push = catalog.Push{Branch: options.Branch, DefaultBranch: repo.DefaultBranch(ctx)}
		if options.Stage != "" { // what is deployed has been through the default branch's jobs
			b.push.Branch = b.push.DefaultBranch
		} else if b.push.Branch == "" {
			b.push.Branch = repo.Branch(ctx)
		}
		if b.push.DefaultBranch != "" && b.push.Branch != b.push.DefaultBranch {
			b.behind = repo.Behind(ctx, cmp.Or(options.Rev, "HEAD"), b.push.DefaultBranch)
		}
		return b
	})
	go answer()
	return answer
}

// list returns the checks to report on.
func (a *assessment) list(push catalog.Push) ([]catalog.Check, error) {
	files, cfg := a.project.Catalog, a.project.Config
	checks := files.Checks(push)
	if a.options.Stage != "" {
		return a.required(files, checks)
	}
	for _, name := range Unrun(cfg, files, checks) {
		a.note(fmt.Sprintf("%s has a rule for %s, and nothing runs it", config.FileName, name))
	}
	// Where CI's files show what it runs, the other scripts are not its business.
	if slices.ContainsFunc(checks, func(c catalog.Check) bool { return !c.Uncalled }) {
		checks = slices.DeleteFunc(checks, func(c catalog.Check) bool { return c.Uncalled })
	}
	switch p := a.project; {
	case len(checks) > 0:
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
	if without(known); len(names) > 0 {
		without(files.Checks(catalog.Push{})) // those of any branch
	}
	return names
}

// RunsBare says which jobs have no source for hushrun, and what to do, or is empty.
func RunsBare(checks []catalog.Check, program string) (what, fix string) {
	var jobs []string
	for _, c := range checks {
		for _, site := range c.Sites {
			if !slices.Contains(jobs, site.Leg.Key) && site.Bare() {
				jobs = append(jobs, site.Leg.Key)
			}
		}
	}
	if jobs == nil {
		return "", ""
	}
	return "CI has nowhere to get hushrun from, so unless its runner has it, every check runs in job " + message.List(jobs),
		"run " + program + " init --from SOURCE, with the address of a release"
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
	}
	var err error
	a.found, err = p.Lookup(ctx, checks...)
	if a.unshared = cmp.Or(a.unshared, err); a.unshared != nil {
		a.Unshared = p.NotShared(a.unshared)
		a.note(a.Unshared)
	}
}

// finish orders the checks and reaches the answer.
func (a *assessment) finish(ctx context.Context, items []*item) {
	var differing []string
	for i, item := range items {
		if a.Checks[i].Run != "" {
			differing = append(differing, item.differing...)
		}
		sameName := func(c Check) bool { return c.Check == item.Name }
		if slices.ContainsFunc(a.Checks[:i], sameName) || slices.ContainsFunc(a.Checks[i+1:], sameName) {
			a.Checks[i].Where = item.where()
		}
	}
	if slices.Sort(differing); len(differing) > 0 {
		a.First = a.first(ctx, slices.Compact(differing))
		a.note(a.First)
	}
	order := []State{Missing, CI, Passed}
	slices.SortStableFunc(a.Checks, func(x, y Check) int { return slices.Index(order, x.State) - slices.Index(order, y.State) })
	allPassed := len(a.Checks) > 0 && len(a.In(Passed)) == len(a.Checks)
	switch {
	case a.options.Stage != "": // a failure could be waiting in a store that didn't answer
		a.Ready = allPassed && a.unshared == nil
	case a.options.Strict:
		a.Ready = allPassed
	default:
		a.Ready = len(a.In(Missing)) == 0
	}
}

func (a *assessment) first(ctx context.Context, paths []string) string {
	if head, _ := a.project.Repo.Head(ctx); head != a.Revision {
		return fmt.Sprintf("First check out %s, or a run passes for other code.", a.Subject())
	}
	return "First commit, stash or ignore these, or a run passes for other code: " + message.List(paths)
}
