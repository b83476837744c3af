// Package cli is hushrun's command line: flags and wiring, a file per command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// The exit statuses of hushrun's own.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitNotReady = 10
)

// app is what every command shares.
type app struct {
	stdout io.Writer
	out    message.Printer
	// exit is how the process ends if the command returns no error.
	exit proc.Exit
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line, and returns how the process is to end.
func Main(args []string) proc.Exit {
	proc.EndOnSignals()
	a := &app{stdout: os.Stdout, out: message.Printer{W: proc.Stderr()}}
	root := a.root(len(args) > 0 && args[0] == "run")
	root.SetArgs(args)
	// cobra rejects unknown commands, flags and arguments before any command starts.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(context.Background())
	var usage usageError
	switch {
	case err == nil:
		return a.exit
	case !started || errors.As(err, &usage):
		a.out.Say("%s See %s --help", sentence(err), cmd.CommandPath())
		return proc.Exit{Code: exitUsage}
	}
	a.out.Say("%v", err)
	return proc.Exit{Code: max(a.exit.Code, exitFailed)}
}

// root returns the tree of commands. With onlyRun it leaves out the others, to start sooner.
func (a *app) root(onlyRun bool) *cobra.Command {
	root := &cobra.Command{
		Use:   "hushrun",
		Short: "Skip a check that this exact code already passed",
		Long: `hushrun skips a check (tests, lint, types) that this exact code already passed
on a laptop, in CI or in a coding agent's sandbox. In doubt, it runs the check and says why.`,
		Example: `  hushrun run -- go test ./...    run the tests, or skip them if these files passed
  hushrun why                     say why each check would run or skip now
  hushrun ready                   list what CI would still run on this commit`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.runCommand())
	root.CompletionOptions.DisableDefaultCmd = onlyRun
	if onlyRun {
		return root
	}
	root.AddCommand(
		a.initCommand(),
		a.readyCommand(),
		a.whyCommand(),
		a.logCommand(),
		a.forgetCommand(),
		a.statsCommand(),
		a.fingerprintCommand(),
		a.gateCommand(),
		a.recordCommand(),
		a.hookCommand(),
		a.syncCommand(),
		a.doctorCommand(),
		a.loginCommand(),
		a.logoutCommand(),
		a.whoamiCommand(),
		a.tokenCommand(),
		a.versionCommand(),
	)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil { // left alone, it takes an unknown shell for a call for help
		completion.RunE = func(*cobra.Command, []string) error { return usagef("name one of bash, fish, powershell and zsh") }
	}
	return root
}

// sentence folds cobra's suggestions into its error, and ends it.
func sentence(err error) string {
	text := strings.Join(strings.Fields(err.Error()), " ")
	if strings.HasSuffix(text, "?") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}

// format is the value of --format.
type format string

const (
	textFormat format = "text"
	jsonFormat format = "json"
)

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "text|json" }

func (f *format) Set(value string) error {
	*f = format(value)
	if *f != textFormat && *f != jsonFormat {
		return errors.New("it must be text or json")
	}
	return nil
}

// formatFlag adds --format to a command that reports.
func formatFlag(cmd *cobra.Command) *format {
	value := textFormat
	cmd.Flags().Var(&value, "format", "how to print the report")
	return &value
}

// printJSON prints a report on stdout.
func printJSON[Report any](a *app, report Report) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// printf prints one line of a report on stdout. Whatever is in it stays text.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.stdout, message.Inert(fmt.Sprintf(format, args...)))
}
