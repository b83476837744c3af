// Package install puts hushrun's pre-push hook into a repository, beside
// whatever hooks it has, and takes it out again.
//
// The hook calls `hushrun hook pre-push` with git's arguments and stdin. Status
// RefuseStatus stops the push. After any other, the push goes on.
package install

import (
	"context"
	"slices"

	"github.com/hushrun/hushrun/internal/git"
)

// RefuseStatus is the exit status by which `hushrun hook pre-push` refuses a push.
const RefuseStatus = 10

// Via is what starts the hook, in words that follow "through".
type Via string

// The ways in which the hook is started.
const (
	GitConfig      Via = "git's config"
	HookFile       Via = "git's pre-push file"
	Husky          Via = "husky"
	Lefthook       Via = "lefthook"
	PreCommit      Via = "pre-commit"
	SimpleGitHooks Via = "simple-git-hooks"
)

// Options are the choices of an installation.
type Options struct {
	// Binary is the absolute path of the running hushrun, or empty. The hook tries
	// it after node_modules/.bin and PATH. It never goes in a file that could be committed.
	Binary string
	// Shared prefers the files of husky, lefthook or simple-git-hooks, which reach
	// the whole team once committed, to git's config, which stays in this clone.
	Shared bool
}

// Report is a set of changes, planned or made.
type Report struct {
	// Via is empty in the report of Uninstall.
	Via   Via
	Edits []Edit
	// Config is the change to the section hook.hushrun of the repository's config.
	Config ConfigChange
	// Notes are sentences for the user.
	Notes []string

	command string
}

// ConfigChange is what happens to the hook in git's config.
type ConfigChange int

// The changes to git's config.
const (
	KeepConfig ConfigChange = iota
	SetConfig
	RemoveConfig
)

// Changed reports whether there is, or was, anything to do.
func (r Report) Changed() bool { return len(r.Edits) > 0 || r.Config != KeepConfig }

// Install plans the installation and applies it. A second call changes nothing.
func Install(ctx context.Context, repo git.Repo, opts Options) (Report, error) {
	report, err := Plan(ctx, repo, opts)
	if err != nil {
		return Report{}, err
	}
	return report, report.Apply(ctx, repo)
}

// Plan returns what Install would do, and changes nothing.
func Plan(ctx context.Context, repo git.Repo, opts Options) (Report, error) {
	s, err := survey(ctx, repo)
	if err != nil {
		return Report{}, err
	}
	p := &planner{site: s, opts: opts}
	if p.prefersConfig() {
		p.Via, p.command = GitConfig, configCommand(opts.Binary)
		if !s.config.works() || s.config.command != p.command {
			p.Config = SetConfig
		}
		return p.Report, nil
	}
	if err := p.planFiles(); err != nil {
		return Report{}, err
	}
	if s.config.present {
		p.Config = RemoveConfig
	}
	if slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.InTree }) {
		p.Notes = append(p.Notes, "Commit the changed files, so that other clones and worktrees get the hook too.")
	}
	return p.Report, nil
}

// Uninstall takes out all that Install put in, by whichever way, and leaves the
// rest of each file as it is.
func Uninstall(ctx context.Context, repo git.Repo) (Report, error) {
	s, err := survey(ctx, repo)
	if err != nil {
		return Report{}, err
	}
	report := Report{Edits: s.removals(slices.Concat(s.hookFiles(), s.managerFiles()))}
	if s.config.present {
		report.Config = RemoveConfig
	}
	return report, report.Apply(ctx, repo)
}

// Apply makes the planned changes. It changes nothing if one of the files is no
// longer as the plan found it.
func (r Report) Apply(ctx context.Context, repo git.Repo) error {
	for _, edit := range r.Edits {
		if err := edit.verify(); err != nil {
			return err
		}
	}
	for _, edit := range r.Edits {
		if err := edit.apply(repo.Root); err != nil {
			return err
		}
	}
	return r.Config.apply(ctx, repo, r.command)
}
