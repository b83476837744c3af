package cli

import (
	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
)

type forgetReport struct {
	Forgotten int `json:"forgotten"`
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget [NAME]",
		Short: "Remove this machine's results of a check, or of the whole repository",
		Example: `  hushrun forget test
  hushrun forget`,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := optionalName(args)
		if err != nil {
			return err
		}
		p, err := project.Open(cmd.Context(), project.Options{LocalOnly: true})
		if err != nil {
			return err
		}
		defer p.Close()
		count, err := p.Results.Local.Forget(name)
		if err != nil {
			return err
		}
		if *format == jsonFormat {
			return printJSON(a, forgetReport{count})
		}
		a.out.Say("forgot %s", message.Count(count, "result"))
		if p.Backend.Kind != config.NoBackend {
			a.out.Say("those shared through %s stay. To run a check all the same, use run --force", p.Backend)
		}
		return nil
	}
	return cmd
}
