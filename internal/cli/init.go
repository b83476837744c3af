package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hushrun/hushrun"
	"github.com/hushrun/hushrun/internal/command/ready"
	"github.com/hushrun/hushrun/internal/command/setup"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// initRun is one call of init.
type initRun struct {
	*app
	setup.Options
	yes, dryRun, undo, noBrowser bool
	backend, from                string
	format                       *format
	// recordingSettled says that a flag or an answer has said whether jobs may record.
	recordingSettled bool
}

func (a *app) initCommand() *cobra.Command {
	r := &initRun{app: a}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Put this repository's checks through hushrun",
		Long: `Put the checks that CI and the package scripts run through hushrun.

It shows its plan, with diffs and every check job as wrapped or left, and asks before it changes
anything. Without a terminal it needs --yes, and exits 2. A second run changes nothing.`,
		Example: `  hushrun init --dry-run
  hushrun init --yes --backend https://hushrun.acme.example/o/acme
  hushrun init --undo`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.recordingSettled = cmd.Flags().Changed("ci-write")
			return r.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&r.yes, "yes", "y", false, "apply the plan without asking")
	flags.BoolVar(&r.dryRun, "dry-run", false, "show the plan: no sign-in, no files, no install")
	flags.StringVar(&r.backend, "backend", "", "where results are shared: git, none, or a server as https://HOST/o/ORG")
	flags.StringVar(&r.from, "from", "",
		"where hushrun is installed from: origin (the default), a release's address or folder, an npm tarball or a git URL")
	flags.StringSliceVar(&r.Platforms, "platform", nil, "also put a binary for this `platform` on origin, such as darwin-arm64")
	flags.BoolVar(&r.CIWrite, "ci-write", false, "give GitHub jobs contents: write, so that they record passes with the git backend")
	flags.BoolVar(&r.WholeJobs, "whole-jobs", false, "let GitHub jobs that only set up and check skip their set-up too")
	flags.BoolVar(&r.NoPackage, "no-package", false, "leave package.json files alone, and wrap CI's steps instead")
	flags.BoolVar(&r.noBrowser, "no-browser", false, "print the sign-in link without opening it")
	flags.BoolVar(&r.undo, "undo", false, "take hushrun out again")
	cmd.MarkFlagsMutuallyExclusive("undo", "backend")
	cmd.MarkFlagsMutuallyExclusive("undo", "from")
	r.format = formatFlag(cmd)
	return cmd
}

func (r *initRun) run(ctx context.Context) (err error) {
	r.Repo, _, err = git.Locate()
	if err != nil {
		return err
	}
	plan := func() (*setup.Plan, error) { return setup.Undo(ctx, r.Repo) }
	if !r.undo {
		if err := r.choose(ctx); err != nil {
			return err
		}
		plan = func() (*setup.Plan, error) { return setup.Make(ctx, r.Options) }
	}
	err = r.carryOut(ctx, plan)
	if _, failed := errors.AsType[setup.InstallError](err); !failed || r.undo {
		return err
	}
	r.out.Say("%v", err)
	r.out.Say("nothing was changed. The next plan leaves package.json alone")
	r.NoPackage = true
	return r.carryOut(ctx, plan)
}

// carryOut shows a plan and, once that is allowed, applies it.
func (r *initRun) carryOut(ctx context.Context, makePlan func() (*setup.Plan, error)) error {
	plan, err := makePlan()
	if err == nil && plan.CouldRecord && r.agreesToRecord() {
		r.CIWrite = true
		plan, err = makePlan()
	}
	if err != nil {
		return err
	}
	report := plan.Report()
	if *r.format == textFormat {
		for _, line := range report.Lines() {
			r.printf("%s", line)
		}
	}
	switch {
	case plan.Empty():
		r.out.Say("there is nothing to change")
	case r.dryRun:
		r.out.Say("this was a dry run, so nothing was changed")
	case !r.yes && !term.IsTerminal(0):
		r.out.Say("nothing was changed. To apply this plan without a terminal, add --yes")
		r.exit.Code = exitUsage
	case !r.yes && !confirm("apply this plan?"):
		r.out.Say("nothing was changed")
	default:
		if err := r.apply(ctx, plan); err != nil {
			return err
		}
		report.Applied = true
		report.Commands = append([]string{}, plan.Commands...)
	}
	if *r.format == jsonFormat {
		return printJSON(r.app, report)
	}
	return nil
}

// agreesToRecord asks whether jobs may record their passes. It asks once, and only at a terminal.
func (r *initRun) agreesToRecord() bool {
	if r.recordingSettled || r.yes || r.dryRun || !term.IsTerminal(0) {
		return false
	}
	r.recordingSettled = true
	r.out.Say("if CI jobs record their passes, the default branch can skip what its pull request passed")
	r.out.Say("for that they need contents: write, which lets any of their steps push to this repository")
	return confirm("may CI jobs record their passes?")
}

func confirm(question string) bool {
	fmt.Fprintf(os.Stderr, "hushrun: %s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func (r *initRun) apply(ctx context.Context, plan *setup.Plan) error {
	if r.Backend.Kind == config.ServerBackend {
		if _, err := credential.Find(r.Backend, project.Here(), os.Getenv); credential.SignedOut(err) {
			if _, err := r.login(ctx, r.Backend, !r.noBrowser); err != nil {
				return fmt.Errorf("nothing was changed, since signing in failed: %w", err)
			}
		}
	}
	// A signal ends the package manager, and the files are put back.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	err := plan.Apply(ctx)
	if err == nil {
		for _, warning := range plan.Warnings {
			r.out.Say("%s", warning)
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted, so nothing was changed")
	case err != nil:
		return err
	case r.undo:
		r.out.Say("hushrun is taken out. Review the diff and commit it")
	default:
		r.advise(ctx, plan)
	}
	return nil
}

// advise ends with the commands that ready will ask for, and leaves those in the plan.
func (r *initRun) advise(ctx context.Context, plan *setup.Plan) {
	plan.Commands = nil
	report, err := ready.Assess(ctx, ready.Options{NoSync: true})
	if err == nil { // ready itself will say what is wrong
		plan.Commands = report.Commands()
	}
	if plan.Commands == nil {
		r.out.Say("done. Review the diff and commit it")
		return
	}
	r.out.Say("done. Review the diff and commit it. Then %s run --missing runs these, for CI to skip them:", report.Program)
	for _, command := range plan.Commands {
		r.out.Continue([]string{"  " + command})
	}
}

// choose settles the backend and the source.
func (r *initRun) choose(ctx context.Context) (err error) {
	r.Config, err = config.Load(os.DirFS(r.Repo.Root))
	if err != nil {
		return err
	}
	origin, _ := r.Repo.Line(ctx, "config", "--get", "remote.origin.url") // it fails where there is none
	r.Repository = func() (name string) {
		if origin != "" {
			_, name, _ = backendHere(ctx) // with no name, no rule is written
		}
		return name
	}
	r.Binary, _ = os.Executable() // the hook looks on PATH first, and can do without
	r.NamedBackend = r.backend != ""
	r.NamedSource = r.from != ""
	r.Backend, err = r.chooseBackend(ctx, origin != "")
	if err != nil {
		return err
	}
	return r.chooseSource(ctx, origin != "")
}

// chooseSource takes the source that is named, else the one that the repository has, else origin, else a release that answers.
func (r *initRun) chooseSource(ctx context.Context, hasOrigin bool) (err error) {
	r.Own = release.Own{Executable: r.Binary, Source: hushrun.Source}
	if r.Backend.Kind == config.ServerBackend {
		r.Own.Releases = []string{r.Backend.Origin + strings.TrimSuffix(release.DownloadPath, "/")}
	}
	if release.Address() != "" {
		r.Own.Releases = append(r.Own.Releases, release.Address())
	}
	for _, platform := range r.Platforms {
		if !slices.Contains(release.Platforms(), platform) {
			return usagef("--platform: %q isn't one of %s", platform, strings.Join(release.Platforms(), ", "))
		}
	}
	if r.from == release.OriginName && !hasOrigin {
		return usagef("--from origin needs a remote named origin")
	}
	from := cmp.Or(r.from, setup.InstalledFrom(r.Repo.Root))
	if from == "" && hasOrigin && r.Backend.Kind != config.NoBackend {
		from = release.OriginName
	}
	r.Source, err = release.Open(ctx, from, r.Repo.Root)
	switch {
	case errors.Is(err, release.ErrUnreachable):
		r.out.Say("%v. CI will ask there in each job", err)
	case err != nil && r.NamedSource:
		return usagef("--from: %v", err)
	}
	for _, address := range r.Own.Releases {
		if r.Source.Kind != release.None {
			break
		}
		if source, err := release.Open(ctx, address, r.Repo.Root); err == nil {
			r.Source = source
		}
	}
	return nil
}

func (r *initRun) chooseBackend(ctx context.Context, hasOrigin bool) (config.Backend, error) {
	if r.NamedBackend {
		return r.namedBackend(ctx, hasOrigin)
	}
	if setup.NamesBackend(r.Repo.Root) {
		return r.Config.Backend, nil
	}
	if known := credential.Servers(os.Getenv); len(known) == 1 {
		if server, err := api.ParseServer(known[0]); err == nil {
			if orgs := orgsAt(ctx, server); len(orgs) == 1 {
				server.Org = orgs[0]
				return server, nil
			}
			r.out.Say("to share results through %s, name your organization there: --backend %[1]s/o/ORG", server.Origin)
		}
	}
	if hasOrigin {
		return config.Backend{Kind: config.GitBackend}, nil
	}
	return config.Backend{}, nil
}

// namedBackend reads --backend. A server's address alone means this person's one organization there.
func (r *initRun) namedBackend(ctx context.Context, hasOrigin bool) (config.Backend, error) {
	if r.backend == "local" {
		return config.Backend{}, nil
	}
	backend, err := config.ParseBackend(r.backend)
	server, notServer := api.ParseServer(r.backend)
	switch {
	case err == nil && backend.Kind == config.GitBackend && !hasOrigin:
		return backend, usagef("--backend git needs a remote named origin")
	case err == nil:
		return backend, nil
	case notServer != nil:
		return backend, usagef("--backend: %v", err)
	}
	orgs := orgsAt(ctx, server)
	if orgs == nil && !r.dryRun && (r.yes || term.IsTerminal(0)) {
		who, err := r.login(ctx, server, !r.noBrowser)
		if err != nil {
			return server, err
		}
		orgs = who.Orgs
	}
	if len(orgs) != 1 {
		return server, usagef("name your organization, as in --backend %s/o/%s", server.Origin, cmp.Or(append(orgs, "ORG")...))
	}
	server.Org = orgs[0]
	return server, nil
}

// orgsAt returns this person's organizations on a server, or none if it doesn't say.
func orgsAt(ctx context.Context, server config.Backend) []string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	session, _, err := signIn(ctx, server)
	if err != nil {
		return nil
	}
	who, _ := session.Whoami(ctx)
	return who.Orgs
}
