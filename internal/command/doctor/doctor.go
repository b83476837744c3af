// Package doctor looks for whatever keeps checks from skipping here, and names the fix for each.
package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/command/ready"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note" // hushrun works, and could do more
	Problem Level = "problem"
)

// Finding is one thing that was looked at.
type Finding struct {
	Level Level  `json:"level"`
	What  string `json:"what"`
	Fix   string `json:"fix,omitempty"`
}

type exam struct {
	project  *project.Project
	findings []Finding
}

func (e *exam) find(level Level, what, fix string) {
	if f := (Finding{level, what, fix}); !slices.Contains(e.findings, f) {
		e.findings = append(e.findings, f)
	}
}

// Examine looks at the repository around the current directory.
func Examine(ctx context.Context) []Finding {
	e := &exam{}
	if project.Off() {
		e.find(Problem, "HUSHRUN_OFF is set, so every command runs bare", "unset it")
	}
	e.variable("HUSHRUN_PROVIDER", "local", "github", "gitlab", "ci")
	e.variable("HUSHRUN_INVOKED_BY", "human", "agent")
	var err error
	e.project, err = project.Open(ctx, project.Options{})
	if err != nil {
		e.find(Problem, err.Error(), fixToOpen(err))
		return e.findings
	}
	defer e.project.Close()
	e.find(OK, "the repository is "+e.project.Name, "")
	e.cache()
	if tree, err := e.project.Tree(ctx); err != nil {
		e.find(Problem, err.Error(), "make it readable, or list it in .gitignore")
	} else {
		e.files(tree)
		e.checks(tree)
	}
	e.sharing(ctx)
	e.hook(ctx)
	return e.findings
}

func (e *exam) variable(name string, values ...string) {
	if value := os.Getenv(name); value != "" && !slices.Contains(values, strings.ToLower(value)) {
		e.find(Problem, name+" holds a value that means nothing", "set it to one of: "+strings.Join(values, " "))
	}
}

func fixToOpen(err error) string {
	var badConfig *config.Error
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return "go to a repository, or run git init"
	case errors.Is(err, git.ErrNotInstalled):
		return "install git"
	case strings.Contains(err.Error(), "dubious ownership"):
		return "if you trust its owner, add it to git's safe.directory"
	case errors.As(err, &badConfig):
		return "correct " + badConfig.File + "; until then nothing skips"
	}
	return "see that git status works here, and that the HUSHRUN_ variables are right"
}

func (e *exam) cache() {
	switch p := e.project; {
	case errors.Is(p.CacheErr, cache.ErrOff):
		e.find(Problem, "nothing is kept: "+p.CacheErr.Error(), "unset it, or set it to a folder")
	case p.CacheErr != nil:
		e.find(Problem, p.CacheErr.Error(), "set HUSHRUN_CACHE_DIR to a folder that you can write to")
	default:
		e.find(OK, "the cache is "+string(p.Cache), "")
	}
}

func (e *exam) files(tree *source.Tree) {
	p := e.project
	whole := tree.Select(source.Scope{})
	e.find(OK, "the fingerprint covers "+message.Count(len(whole.Files()), "file"), "")
	if found := whole.Departures(); len(found) > 0 {
		e.find(Note, message.List(found), "check out what CI checks out, or a pass here is for other code")
	}
	if p.Files.Settings().Sparse {
		e.find(Note, "this checkout is sparse, so its passes are for other code than CI's",
			"use scopes that it holds whole, or run git sparse-checkout disable")
	}
	if drifted := lockfile.Find(p.Repo.Root, filepath.Join(p.Repo.Root, p.Dir)); drifted != "" {
		e.find(Problem, "no run counts: "+drifted, "install the lockfile's packages")
	}
	if p.Config.Shadow {
		e.find(Note, "shadow is on, so every check runs",
			"remove it from "+config.FileName+" when "+p.Program()+" stats shows no contradicted pass")
	}
}

func (e *exam) checks(tree *source.Tree) {
	p := e.project
	files := p.Catalog
	checks := files.Checks(catalog.Push{})
	if len(checks) == 0 {
		e.find(Note, "no package script, Makefile or CI job calls hushrun run", "put hushrun run -- before each check's command")
	} else {
		e.find(OK, "scripts and CI jobs call "+message.Count(len(checks), "check"), "")
	}
	if what, fix := ready.RunsBare(checks, p.Program()); what != "" {
		e.find(Note, what, fix)
	}
	invalid := map[string]bool{}
	for _, mistake := range files.Mistakes() {
		invalid[mistake.File] = true
		e.find(Problem, mistake.String(), "correct the file; until then CI runs none of its jobs")
	}
	for _, problem := range files.Problems() {
		if !invalid[problem.File] {
			e.find(Problem, problem.Error(), "correct the file; until then its jobs don't skip")
		}
	}
	for _, name := range ready.Unrun(p.Config, files, checks) {
		e.find(Problem, config.FileName+" has a rule for "+name+", and nothing runs it", "correct the name, or remove the rule")
	}
	for _, c := range checks {
		s, err := p.Keys.Make(c.Call, tree, os.Environ())
		if err != nil {
			e.find(Problem, c.Name+": "+err.Error(), "correct the call or "+config.FileName)
			continue
		}
		if note := p.Results.Local.Note(s.Key); note.Unrecorded != "" {
			e.find(Problem, c.Name+" passed, but wasn't recorded: "+note.Unrecorded,
				"remove that cause, such as by listing what it writes in .gitignore, and run it again")
		}
		for _, site := range c.Sites {
			if _, err := site.Terms(s.Needs()); err != nil {
				e.find(Problem, c.Name+" never skips in "+site.Label, err.Error())
			}
		}
	}
}

func (e *exam) sharing(ctx context.Context) {
	p := e.project
	if p.Results.Shared == nil {
		e.find(Note, "results stay on this machine", "add backend: git to "+config.FileName+" to share them through origin")
		return
	}
	var notShared *store.NotSharedError
	switch err := p.Results.Shared.Sync(ctx); {
	case err == nil:
		e.find(OK, "results are shared through "+p.Backend.String(), "")
		if p.Server != nil && p.Server.NoCI() != "" {
			e.find(Note, p.Server.NoCI(), "")
		}
	case errors.As(err, &notShared) && notShared.Remedy != "":
		e.find(Problem, "results aren't shared with "+notShared.Team+": "+notShared.Cause, notShared.Remedy)
	default:
		e.find(Problem, err.Error(), "run "+p.Program()+" sync when that is put right")
	}
}

func (e *exam) hook(ctx context.Context) {
	switch state, err := install.Status(ctx, e.project.Repo); {
	case err != nil:
		e.find(Problem, "the pre-push hook can't be read: "+err.Error(), "see that git rev-parse --git-path hooks names a readable folder")
	case state.Problem != "":
		e.find(Problem, state.Problem, state.Fix)
	case state.Installed():
		e.find(OK, "the pre-push hook runs through "+string(state.Via), "")
	default:
		e.find(Note, "the pre-push hook isn't installed", "run "+e.project.Program()+" hook install")
	}
}
