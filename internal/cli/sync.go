package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/project"
)

type syncReport struct {
	Backend string `json:"backend"`
}

func (a *app) syncCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sync", Short: "Send this machine's results to the backend, and fetch the others'", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	background := cmd.Flags().Bool("background", false, "wait for this machine's turn, as a run has it do")
	_ = cmd.Flags().MarkHidden("background") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := project.Open(cmd.Context(), project.Options{})
		if err != nil {
			return err
		}
		defer p.Close()
		if p.Results.Shared == nil {
			return fmt.Errorf("there is no backend to sync with. Add backend: git to %s to share results through origin", config.FileName)
		}
		if *background && p.Origin != nil {
			return p.Origin.SyncInTurn(cmd.Context())
		}
		if err := p.Results.Shared.Sync(cmd.Context()); err != nil {
			return errors.New(p.NotShared(err))
		}
		if *format == jsonFormat {
			return printJSON(a, syncReport{p.Backend.String()})
		}
		a.out.Say("results are in sync with %s", p.Backend)
		return nil
	}
	return cmd
}
