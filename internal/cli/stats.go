package cli

import (
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/command/stats"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stats", Short: "Show this machine's runs, skips, time saved and flaky checks", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := project.Open(cmd.Context(), project.Options{})
		if err != nil {
			return err
		}
		defer p.Close()
		report := stats.Sum(p.Results.Local.Events())
		if p.Server != nil {
			report.SavedOthers, err = p.Server.Savings(cmd.Context())
			if err != nil {
				a.out.Say("%s", p.NotShared(err))
			}
		}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		if saved := report.SavedOthers; saved != nil {
			defer a.printf("%s", message.SavedOthers(int(saved.Skips), int(saved.SkipsInCI), time.Duration(saved.SavedMS)*time.Millisecond))
		}
		if len(report.Checks) == 0 {
			a.printf("No check of %s has run on this machine yet.", p.Name)
			return nil
		}
		a.printf("%s on this machine, since %s:", p.Name, report.Since.Local().Format(time.DateOnly))
		return a.printStats(report)
	}
	return cmd
}

func (a *app) printStats(report stats.Report) error {
	duration := func(ms int64) string { return message.Duration(time.Duration(ms) * time.Millisecond) }
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "check\truns\tfailures\tskips\tsaved")
	report.Total.Check, report.Total.Flaky = "(all)", 0
	for _, f := range append(report.Checks, report.Total) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s", message.Inert(f.Check), f.Runs, f.Failures, f.Skips, duration(f.SavedMS))
		if f.Flaky > 0 {
			fmt.Fprint(table, "\tflaky: it passed and failed on the same code")
		}
		fmt.Fprintln(table)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if total := report.Total; total.PartsReused > 0 {
		a.printf("Of that, %s came from reusing %s.", duration(total.PartsSavedMS), message.Count(total.PartsReused, "part"))
	}
	if report.Total.WouldSkip == 0 {
		return nil
	}
	a.printf("In shadow mode %s would have been skipped, saving %s. Passes contradicted by a later run: %d.",
		message.Count(report.Total.WouldSkip, "run"), duration(report.Total.WouldSaveMS), len(report.Total.Contradicted))
	for _, f := range report.Checks {
		for _, at := range f.Contradicted {
			a.printf("  %s failed at %s", f.Check, at.Local().Format(time.DateTime))
		}
	}
	return nil
}
