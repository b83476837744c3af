package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/command/why"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/script/shell"
)

type whyReport struct {
	Checks []why.Explanation `json:"checks"`
}

func (a *app) whyCommand() *cobra.Command {
	var call catalog.Call
	cmd := &cobra.Command{
		Use:   "why [NAME] [-- COMMAND...]",
		Short: "Say why a check would run or skip now",
		Long: `Say why a check would run or skip on the files as they are now.

For a skip it says whose pass it rests on. Otherwise it names the failure or the expiry,
or the files, argument, rule or input in which the check differs from its nearest pass.`,
		Example: `  hushrun why                            every check
  hushrun why test
  hushrun why test -- vitest run --coverage`,
	}
	cmd.Flags().StringVar(&call.Scope, "scope", "", "with a COMMAND, the scope that it would be run with")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.ArgsLenAtDash() >= 0 {
			call.Name, call.Args, err = nameAndCommand(args, cmd.ArgsLenAtDash())
		} else {
			call.Name, err = optionalName(args)
		}
		if err != nil {
			return err
		}
		p, err := project.Open(cmd.Context(), project.Options{})
		if err != nil {
			return err
		}
		defer p.Close()
		call.Dir = p.Dir
		all, unshared, err := why.Explain(cmd.Context(), p, call)
		if err != nil {
			return err
		}
		if unshared != nil {
			a.out.Say("%s", p.NotShared(unshared))
		}
		if *format == jsonFormat {
			return printJSON(a, whyReport{all})
		}
		for _, x := range all {
			a.printExplanation(x, len(all) > 1)
		}
		return nil
	}
	return cmd
}

// optionalName reads a check's name, as given or as its script has it.
func optionalName(args []string) (string, error) {
	switch len(args) {
	case 0:
		return "", nil
	case 1:
		return check.DeriveName(args[0], args[0]), nil
	}
	return "", usagef("give one check's name, or none for all")
}

func (a *app) printExplanation(x why.Explanation, tellApart bool) {
	const mostFiles = 20
	a.printf("%s", message.DryRun(x.Check, x.Skip, x.Why))
	switch {
	case tellApart && x.Command != nil:
		a.printf("  command: %s (in %s)", shell.Quote(x.Command), x.Dir)
	case tellApart:
		a.printf("  command: as last run here (in %s)", x.Dir)
	}
	if x.LastRun != "" {
		a.printf("  It has run on this code, but %s", x.LastRun)
	}
	if len(x.Conflicts) > 1 {
		a.printf("  What differs from its pass:")
		for _, conflict := range x.Conflicts[:min(len(x.Conflicts), mostFiles)] {
			a.printf("    %s", message.Conflict(conflict))
		}
	}
	if lines := message.Conditions(x.Conditions); x.Conditions != nil && len(lines) > 0 {
		a.printf("  Its pass rests on:")
		for _, line := range lines {
			a.printf("    %s", line)
		}
	}
	if x.Parts != nil {
		a.printParts(*x.Parts)
	}
	if x.Nearest == nil {
		return
	}
	a.printf("  Compared with its nearest pass, from %s:", message.Ago(x.Nearest.PassedAt, time.Now()))
	for _, other := range x.Nearest.Other {
		a.printf("    %s", other)
	}
	for i, file := range x.Nearest.Files {
		if i == mostFiles {
			a.printf("    and %d more; --format json lists them all", len(x.Nearest.Files)-i)
			break
		}
		a.printf("    %-8s %s", file.Change, file.Path)
	}
}

func (a *app) printParts(parts why.Parts) {
	const mostParts = 20
	all := message.Count(len(parts.Running)+len(parts.Reused), parts.Noun)
	switch {
	case parts.Whole != "":
		a.printf("  It would run whole, not in parts: %s", parts.Whole)
	case len(parts.Running) == 0:
		a.printf("  No change reaches its %s, so none would run.", all)
	default:
		a.printf("  It would run %d of %s:", len(parts.Running), all)
	}
	for i, part := range parts.Running {
		if i == mostParts {
			a.printf("    and %d more; --format json lists them all", len(parts.Running)-i)
			break
		}
		a.printf("    %s: %s", part.Name, part.Why)
	}
}
