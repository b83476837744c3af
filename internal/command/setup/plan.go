// Package setup is hushrun init: it plans the edits that put a repository's
// checks through hushrun, applies them, and takes them out again.
//
// The unit is one written command, in a CI step or a package script. Wrapping
// only puts words in front of it, so its shell, directory, variables and exit
// status stay as they were.
//
// A sequence is every command that one job or script runs, in order. A call is
// one line of it with all that the line starts. A site is where that line is
// written, which several jobs may share.
package setup

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// Options are the choices behind a plan.
type Options struct {
	Repo    git.Repo
	Config  *config.Config
	Backend config.Backend
	// NamedBackend and NamedSource say that a flag gave them, so they replace what the files have.
	NamedBackend, NamedSource bool
	Source                    release.Source
	// Own is the running version, which origin carries where it is the source.
	Own release.Own
	// Platforms get a binary on origin whether or not a job is known to need one.
	Platforms []string
	// Repository returns the name that origin gives the repository, or "" without one.
	Repository func() string
	// CIWrite lets GitHub jobs push results, with the git backend.
	CIWrite bool
	// NoPackage leaves package.json files as they are.
	NoPackage bool
	// WholeJobs gates every step of each job that only sets up and checks.
	WholeJobs bool
	// Binary is the running hushrun, for the hook.
	Binary string
}

// Plan is what init would do.
type Plan struct {
	Changes []edit.Change
	// Reasons says what the changes to each file are for.
	Reasons map[string][]string
	// Installs are the package managers' commands that follow the changes.
	Installs []Install
	// Pushes are the binaries that go to origin.
	Pushes []Push
	Hook   install.Report
	Jobs   []Job
	// OtherJobs are the rest of those that a push or pull request starts, as FILE:JOB.
	OtherJobs []string
	// Scripts lists the package scripts that are named as checks and are left, each with why.
	Scripts []string
	Notes   []string
	// Commands are what to type at the root to run the checks that the plan wraps.
	Commands []string

	// CouldRecord says that jobs would record their passes with Options.CIWrite, and won't without.
	CouldRecord bool

	// Warnings say what Apply couldn't do, though the rest is done.
	Warnings []string

	options Options
	pin     release.Pin
	undo    bool
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool {
	return len(p.Changes)+len(p.Installs)+len(p.Pushes) == 0 && !p.Hook.Changed()
}

type planner struct {
	*Plan
	Options
	ctx     context.Context //nolint:containedctx // A planner lives for one call.
	fsys    fs.FS
	draft   *edit.Draft
	files   *catalog.Catalog
	scripts *walk.Reader
	ignorer *git.Ignorer
	// setUp says that some command is wrapped already.
	setUp bool
	// onChange is what pushes and pull requests run.
	onChange []*sequence
	// inCI is onChange, and then what any event runs.
	inCI []*sequence
	// typed holds each package script, as a person would start it.
	typed []*sequence

	// packages are the workspaces, the projects side by side, and any other that CI enters.
	packages  []*npm.Package
	sites     map[position]*site
	wraps     []*site
	left      map[jobID]string
	homes     map[string]*home
	documents map[string]*document.Node
	// usesPackage and stepReadsPin say who needs the folder .hushrun, and jobPlatforms where.
	usesPackage, stepReadsPin bool
	jobPlatforms              []string
	// stepUses lists the legs that run each written step.
	stepUses map[*document.Node][]stepUse
	gates    []gate
	// notWhole says why a job gets no gate around its set-up.
	notWhole map[jobID]string
	// moved holds the install steps that move ahead of such a gate.
	moved map[*document.Node]bool
	// elsewhere is what Dockerfiles and other CI systems' files hold.
	docker, elsewhere string
	settings          []edit.Entry
	// usesAppleBuild reports whether any file of the repository may reach for what Xcode or Swift built.
	usesAppleBuild func() bool
}

// Make plans the set-up of a repository. It changes nothing.
func Make(ctx context.Context, options Options) (*Plan, error) {
	notWhole := map[jobID]string{}
	plan, err := draw(ctx, options, notWhole)
	// Only the edited files show whether a job's gate could ever skip. Plan again without those that couldn't.
	if err == nil && options.WholeJobs && len(notWhole) > 0 {
		return draw(ctx, options, notWhole)
	}
	return plan, err
}

// draw makes a plan. It gates no job in notWhole, and adds to it those that should have no gate.
func draw(ctx context.Context, options Options, notWhole map[jobID]string) (*Plan, error) {
	fsys := os.DirFS(options.Repo.Root)
	files := catalog.Load(fsys)
	p := &planner{
		Plan:      &Plan{options: options, Reasons: map[string][]string{}},
		Options:   options,
		ctx:       ctx,
		fsys:      fsys,
		draft:     edit.NewDraft(fsys),
		files:     files,
		scripts:   files.Scripts(),
		ignorer:   options.Repo.NewIgnorer(),
		sites:     map[position]*site{},
		left:      map[jobID]string{},
		homes:     map[string]*home{},
		documents: map[string]*document.Node{},
		stepUses:  map[*document.Node][]stepUse{},
		notWhole:  notWhole,
		moved:     map[*document.Node]bool{},
	}
	defer p.ignorer.Close()
	p.usesAppleBuild = sync.OnceValue(p.searchAppleBuild)
	problems := files.Problems()
	for _, problem := range problems {
		p.note("%v. It is left as it is.", problem)
	}
	for _, mistake := range files.Mistakes() {
		p.note("%v. CI rejects the file until that is mended.", mistake)
	}
	p.survey(files)
	p.choose()
	p.chooseScopes()
	p.appleRule()
	p.name()
	if len(p.wraps) > 0 || p.setUp {
		p.writeWraps()
		if err := p.writePackages(); err != nil {
			return nil, err
		}
		if p.WholeJobs {
			p.chooseWholeJobs()
		}
		p.writeCI()
		p.writeGates()
		if err := p.writePin(); err != nil {
			return nil, err
		}
		p.writeAgents()
		if err := p.writeConfig(); err != nil {
			return nil, err
		}
		p.suitLinters()
		p.planHook()
	} else {
		p.note("No check was found that can go through hushrun. To wrap one by hand, put `hushrun run NAME --` before its command.")
		if err := p.writeOnlyBackend(); err != nil {
			return nil, err
		}
	}
	p.Changes = p.draft.Changes()
	return p.Plan, p.verify(len(problems))
}

func (p *planner) planHook() {
	var err error
	p.Hook, err = install.Plan(p.ctx, p.Repo, install.Options{Binary: p.Binary, Shared: true})
	if err != nil {
		p.note("The pre-push hook isn't installed: %v.", err)
	}
	p.Notes = append(p.Notes, p.Hook.Notes...)
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = appendNew(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Plan) explain(file, format string, args ...any) {
	p.Reasons[file] = appendNew(p.Reasons[file], fmt.Sprintf(format, args...))
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// document returns a YAML file as it is written, with no extends applied, or nil.
func (p *planner) document(path string) *document.Node {
	root, ok := p.documents[path]
	if !ok {
		if file, err := document.Read(p.fsys, path); err == nil {
			root, _ = document.YAML(file) // the catalog reports what can't be read
		}
		p.documents[path] = root
	}
	return root
}

// ignored reports whether git ignores a path. Where it can't say, the path counts as not ignored.
func (p *planner) ignored(path string) bool {
	answers, err := p.ignorer.Ignored(p.ctx, []string{path})
	return err == nil && answers[0]
}
