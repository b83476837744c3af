package cli

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/command/ready"
)

func (a *app) readyCommand() *cobra.Command {
	var options ready.Options
	var worktree, job bool
	cmd := &cobra.Command{
		Use:   "ready",
		Short: "List what CI would still run on this commit",
		Long: `List what CI would still run on this commit, and what to run here so that it needn't.

Each check is passed, missing, or ci: one that nothing on this machine can settle.
It exits 0 when none is missing, 10 when one is, and 2 for a bad configuration.`,
		Example: `  hushrun ready
  hushrun ready --strict --format json
  hushrun ready --stage production      as a gate before a deploy
  hushrun ready --job || true           as the first step of a CI job`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Strict, "strict", false, "exit 0 only when every check has passed")
	flags.StringVar(&options.Rev, "rev", "", "the commit to ask about (default HEAD)")
	flags.BoolVar(&worktree, "worktree", false, "ask about the files on disk, committed or not")
	flags.StringVar(&options.Stage, "stage", "", "exit 0 only when the checks that this stage requires have passed")
	flags.BoolVar(&job, "job", false, "in CI, ask whether this whole job can be skipped, and set the output skip")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var report *ready.Report
		text := (*ready.Report).Lines
		switch {
		case worktree && options.Rev != "", job && (worktree || options != ready.Options{}):
			return usagef("--rev, --worktree and --job exclude each other, and --job takes neither --strict nor --stage")
		case job:
			report, err = ready.Job(cmd.Context())
			text = (*ready.Report).JobLines
			place.AppendTo("GITHUB_OUTPUT", "skip="+strconv.FormatBool(err == nil && report.Ready))
		case worktree:
			options.Filters = true
			report, err = ready.Assess(cmd.Context(), options)
		default:
			options.Rev = cmp.Or(options.Rev, "HEAD")
			report, err = ready.Assess(cmd.Context(), options)
		}
		if err != nil {
			a.exit.Code = exitUsage
			return err
		}
		if !report.Ready {
			a.exit.Code = exitNotReady
		}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		for _, line := range text(report) {
			a.printf("%s", line)
		}
		return nil
	}
	return cmd
}
