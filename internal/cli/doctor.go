package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/command/doctor"
)

type doctorReport struct {
	Healthy  bool             `json:"healthy"`
	Findings []doctor.Finding `json:"findings"`
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Find what keeps checks from skipping, and say how to fix it", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report := doctorReport{Findings: doctor.Examine(cmd.Context())}
		report.Healthy = !slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool { return f.Level == doctor.Problem })
		if !report.Healthy {
			a.exit.Code = exitFailed
		}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		for _, f := range report.Findings {
			a.printf("%-8s %s", f.Level, f.What)
			if f.Fix != "" {
				a.printf("%-8s fix: %s", "", f.Fix)
			}
		}
		return nil
	}
	return cmd
}
