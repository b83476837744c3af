package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/logs"
)

type logReport struct {
	Check string `json:"check"`
	// Call is what came of the call: skipped, passed, failed or unrecorded.
	Call   local.EventKind `json:"call"`
	At     time.Time       `json:"at"`
	Output string          `json:"output"`
}

func (a *app) logCommand() *cobra.Command {
	var failed bool
	cmd := &cobra.Command{
		Use:   "log [NAME]",
		Short: "Print the output of the run that a skip rests on, or of the last failure",
		Long: `Print the output behind a check's last call: that of the run itself or, after a skip,
that of the pass it rests on. Without a NAME, it is the last call of any check.

Output is kept when it isn't a terminal, with known secrets masked.`,
		Example: `  hushrun log test
  hushrun log --failed     the last failure, even if the check has passed since`,
	}
	cmd.Flags().BoolVar(&failed, "failed", false, "the last failure, in place of the last call")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := optionalName(args)
		if err != nil {
			return err
		}
		p, err := project.Open(cmd.Context(), project.Options{})
		if err != nil {
			return err
		}
		defer p.Close()
		event, err := lastCall(p, name, failed)
		if err != nil {
			return err
		}
		text, err := readLog(cmd.Context(), p, event)
		if err != nil {
			return err
		}
		if *format == jsonFormat {
			return printJSON(a, logReport{event.Name, event.Kind, event.At, string(text)})
		}
		a.out.Say("%s", describeLog(event))
		output := string(text)
		if term.IsTerminal(1) || p.Here.InCI() { // both act on what they are sent
			output = logs.Inert(output)
		}
		_, err = io.WriteString(a.stdout, output)
		return err
	}
	return cmd
}

// lastCall prefers this working tree's calls to those of the repository's other clones.
func lastCall(p *project.Project, name string, failed bool) (local.Event, error) {
	events := slices.DeleteFunc(p.Results.Local.Events(), func(e local.Event) bool {
		return name != "" && e.Name != name || failed && e.Kind != local.Failed && e.ExitCode == 0
	})
	for _, e := range slices.Backward(events) {
		if e.Checkout == p.CheckoutID() {
			return e, nil
		}
	}
	switch {
	case len(events) > 0:
		return events[len(events)-1], nil
	case p.CacheErr != nil:
		return local.Event{}, fmt.Errorf("no output is kept: %w", p.CacheErr)
	case failed:
		return local.Event{}, fmt.Errorf("%s has failed in this repository on this machine", noCheck(name))
	}
	return local.Event{}, fmt.Errorf("%s has run or skipped in this repository on this machine", noCheck(name))
}

func noCheck(name string) string {
	if name == "" {
		return "no check"
	}
	return "no check named " + name
}

func readLog(ctx context.Context, p *project.Project, e local.Event) (text []byte, err error) {
	switch {
	case e.NoLog == check.Silent:
		return nil, nil
	case e.NoLog == check.AtTerminal:
		err = errors.New("that run was at a terminal, which the check keeps to itself. " +
			"To keep its output, pipe it: hushrun run --force ... 2>&1 | cat")
	case !e.Log.Exists() && e.Kind == local.Skipped:
		err = errors.New("logs stay on the machine that ran the check, unless an admin of a team server shares them")
	case !e.Log.Exists():
		err = errors.New("it couldn't be written to the cache")
	default:
		if err = p.Obtain(ctx, e.Key, check.LogBlob, e.Log); err == nil {
			text, err = logs.Read(p.Blobs(check.LogBlob), e.Log)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s, and there is no log of that: %w", whatHappened(e), err)
	}
	return text, nil
}

func describeLog(e local.Event) string {
	if e.NoLog == check.Silent {
		return whatHappened(e) + ", and printed nothing"
	}
	return whatHappened(e) + ", and printed this:"
}

func whatHappened(e local.Event) string {
	switch when := message.Ago(e.At, time.Now()); {
	case e.Kind == local.Skipped:
		return fmt.Sprintf("%s skipped %s because it passed for %s", e.Name, when, cmp.Or(e.PassedBy, "someone"))
	case e.Parts != nil && e.Parts.Ran == 0 && e.ExitCode == 0:
		return fmt.Sprintf("%s skipped %s because no change reached its parts", e.Name, when)
	case e.Parts != nil && e.ExitCode == 0:
		return fmt.Sprintf("%s passed %s, running %d of %s", e.Name, when, e.Parts.Ran, message.Count(e.Parts.Ran+e.Parts.Reused, "part"))
	case e.ExitCode != 0:
		return fmt.Sprintf("%s failed %s (exit %d)", e.Name, when, e.ExitCode)
	case e.Kind == local.Unrecorded:
		return fmt.Sprintf("%s ran %s without being recorded", e.Name, when)
	default:
		return fmt.Sprintf("%s passed %s", e.Name, when)
	}
}
