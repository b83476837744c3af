package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout [URL]",
		Short: "Sign this machine out of a team server",
		Long: `Sign this machine out of a team server: the one at URL, or the repository's backend.

The passes that it recorded still count. To withdraw them, revoke the machine on your account's page.`,
		Example: "  hushrun logout",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := chooseServer(cmd.Context(), args)
			if err != nil {
				return err
			}
			var unreachable *api.UnreachableError
			switch err := credential.Logout(cmd.Context(), server.Origin, os.Getenv); {
			case credential.SignedOut(err):
				a.out.Say("this machine wasn't signed in to %s", server.Origin)
			case errors.As(err, &unreachable):
				return fmt.Errorf("the token is removed from this machine, but %w. "+
					"If it may have been copied, revoke the machine at %s/account", err, server.Origin)
			case err != nil:
				return err
			default:
				a.out.Say("signed out of %s", server.Origin)
			}
			return nil
		},
	}
}
