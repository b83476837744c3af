// Command hushrun-server is the team server, and its operator's tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hushrun/hushrun/internal/server/db"
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300) // the live heap is a few megabytes, so the default collects many times a second
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx))
}

// execute returns the exit status: 0, 1 for a failure, or 2 for wrong usage.
func execute(ctx context.Context) int {
	var store storage
	status := 2
	root := &cobra.Command{
		Use:           "hushrun-server",
		Short:         "The hushrun team server",
		Long:          "The hushrun team server.\n\nEvery flag can be a variable instead: --public-url is HUSHRUN_SERVER_PUBLIC_URL.",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if store.database != "" && !db.IsPostgres(store.database) {
				return errors.New("--database takes a postgres:// URL. For SQLite, name a folder with --data")
			}
			status = 1
			return nil
		},
	}
	root.PersistentFlags().StringVar(&store.data, "data", "hushrun-data", "the `folder` that holds the SQLite database, outputs and logs")
	root.PersistentFlags().StringVar(&store.database, "database", "", "a postgres:// `URL`, to use in place of SQLite")
	root.AddCommand(serveCommand(&store), backupCommand(&store), restoreCommand(&store), planCommand(&store), resetPasswordCommand(&store))
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "hushrun-server:", err)
		return status
	}
	return 0
}

func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HUSHRUN_SERVER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s isn't a value that --%s takes", name, flag.Name)
		}
	})
	return err
}

// storage is where the flags say that the database is.
type storage struct{ data, database string }

func (s *storage) location() string {
	if s.database != "" {
		return s.database
	}
	return filepath.Join(s.data, "hushrun.db")
}

// use runs work on a database that a server has made already.
func (s *storage) use(ctx context.Context, work func(*db.DB) error) error {
	if _, err := os.Stat(s.location()); s.database == "" && err != nil {
		return fmt.Errorf("there is no database in %s. Give the server's --data or --database", s.data)
	}
	database, err := db.Open(ctx, s.location())
	if err != nil {
		return err
	}
	return errors.Join(work(database), database.Close())
}
