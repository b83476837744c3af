package cli

import (
	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/run"
)

func (a *app) gateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gate NAME",
		Short: "Ask whether the next steps of a GitHub job can be skipped",
		Long: `Ask whether the steps from here to "hushrun record NAME" already passed on this exact code.

It is for steps that hushrun can't start itself, such as an action. If they can be skipped, it sets
the step's output "skip" to true and exits 0. Otherwise it exits 10. hushrun init writes both steps.`,
		Example: "  hushrun gate golangci-lint || true",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := check.ValidateName(args[0]); err != nil {
				return usageError{err}
			}
			if !run.Gate(cmd.Context(), args[0], a.out) {
				a.exit.Code = exitNotReady
			}
			return nil
		},
	}
}

func (a *app) recordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "record NAME STATUS",
		Short: "Record how the steps behind a gate ended",
		Long: `Record how the steps since "hushrun gate NAME" ended.

STATUS is the job's: success, failure or cancelled. Without that gate earlier in the job, nothing is recorded.`,
		Example: "  hushrun record golangci-lint ${{ job.status }}",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, status := args[0], args[1]
			if err := check.ValidateName(name); err != nil {
				return usageError{err}
			}
			switch status {
			case "success":
				run.Record(cmd.Context(), name, check.Passed, a.out)
			case "failure":
				run.Record(cmd.Context(), name, check.Failed, a.out)
			case "cancelled":
			default:
				return usagef("the status is success, failure or cancelled, and not %q", status)
			}
			return nil
		},
	}
}
