package main

import (
	"crypto/rand"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/server/state"
)

func backupCommand(store *storage) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, while the server runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return store.use(cmd.Context(), func(d *db.DB) error { return d.Backup(cmd.Context(), args[0]) })
		},
	}
}

func restoreCommand(store *storage) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new data folder or an empty database from a backup",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return db.Restore(cmd.Context(), args[0], store.location())
		},
	}
}

func planCommand(store *storage) *cobra.Command {
	return &cobra.Command{
		Use:   "plan ORG LIMIT|none",
		Short: "Set how many results an organization may record in a month",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var limit *int64
			if args[1] != "none" {
				n, err := strconv.ParseInt(args[1], 10, 64)
				if err != nil || n < 0 {
					return fmt.Errorf("the limit is a whole number or none, not %q", args[1])
				}
				limit = &n
			}
			return store.use(cmd.Context(), func(d *db.DB) error { return state.New(d).SetLimit(cmd.Context(), args[0], limit) })
		},
	}
}

func resetPasswordCommand(store *storage) *cobra.Command {
	return &cobra.Command{
		Use:   "reset-password EMAIL",
		Short: "Give an account a new random password, and print it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return store.use(cmd.Context(), func(database *db.DB) error {
				d := state.New(database)
				user, err := d.UserByEmail(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				password := rand.Text()
				hash, err := auth.NewPasswords().Hash(password)
				if err != nil {
					return err
				}
				if err := d.SetPassword(cmd.Context(), user, hash); err != nil {
					return err
				}
				_, err = fmt.Fprintln(cmd.OutOrStdout(), password)
				return err
			})
		},
	}
}
