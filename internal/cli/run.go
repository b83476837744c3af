package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/command/run"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/message"
)

func (a *app) runCommand() *cobra.Command {
	var call catalog.Call
	var dry, missing bool
	var jobs int
	cmd := &cobra.Command{
		Use:   "run [flags] [NAME] -- COMMAND...",
		Short: "Run a check, or skip it if this exact code already passed",
		Long: `Run a check, or skip it if the same command passed on exactly these files.

A skip exits 0. Otherwise the command keeps its own streams, exit code and signals.
Without a NAME, a check is named after its package.json script, or else its program.`,
		Example: `  hushrun run -- go test ./...
  hushrun run unit -- vitest run             give the check a name
  hushrun run --force test -- vitest run     run it even after a pass
  hushrun run --scope api -- go vet ./...    depend on one scope's files alone
  hushrun run --missing -j 4                 run what CI would, four at once`,
	}
	flags := cmd.Flags()
	flags.StringVar(&call.Scope, "scope", "", "the scope in hushrun.yaml whose files the check depends on")
	flags.BoolVar(&call.Force, "force", false, "run even after a pass, and record the new result")
	flags.BoolVar(&dry, "dry-run", false, "run nothing; exit 0 if the check would skip, 10 if it would run")
	flags.BoolVar(&missing, "missing", false, "run the checks that ready lists as missing")
	flags.IntVarP(&jobs, "jobs", "j", 1, "with --missing, how many to run at once")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case missing && (len(args) > 0 || dry || call.Force || call.Scope != "" || jobs < 1):
			return usagef("--missing takes no command, and no flag but -j with a number from 1")
		case flags.Changed("format") && !dry:
			return usagef("--format goes with --dry-run, since stdout belongs to the check")
		case missing:
			return a.runMissing(cmd.Context(), jobs)
		case flags.Changed("jobs"):
			return usagef("-j goes with --missing")
		}
		if call.Force && cmd.ArgsLenAtDash() == 1 && check.ValidateName(args[0]) != nil && isScript(args[0]) {
			args[0] = check.DeriveName(args[0], "")
		}
		call.Name, call.Args, err = nameAndCommand(args, cmd.ArgsLenAtDash())
		if err != nil {
			return err
		}
		if !dry {
			a.exit = run.Run(cmd.Context(), call, a.out)
			return nil
		}
		skips, why := run.Dry(cmd.Context(), call, a.out)
		if !skips {
			a.exit.Code = exitNotReady
		}
		if *format == jsonFormat {
			return printJSON(a, dryReport{call.Name, skips, why})
		}
		a.out.Say("%s", message.DryRun(call.Name, skips, why))
		return nil
	}
	return cmd
}

// isScript reports whether the package in the current directory has a script of this name.
func isScript(name string) bool {
	p := npm.NewReader(os.DirFS(".")).Nearest(".")
	return p != nil && p.Script(name) != nil
}

type dryReport struct {
	Check string `json:"check"`
	Skip  bool   `json:"skip"`
	Why   string `json:"why"`
}

// nameAndCommand splits the arguments at the "--", which came before args[dash].
func nameAndCommand(args []string, dash int) (name string, command []string, err error) {
	switch {
	case dash < 0 || dash == len(args):
		return "", nil, usagef("put the command after --, as in: hushrun run -- npm test")
	case dash > 1:
		return "", nil, usagef("a check has one name, but %d words come before --", dash)
	case dash == 0:
		return check.DeriveName(os.Getenv("npm_lifecycle_event"), args[0]), args, nil
	}
	if err := check.ValidateName(args[0]); err != nil {
		return "", nil, usageError{err}
	}
	return args[0], args[1:], nil
}
