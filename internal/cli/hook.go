package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/command/hook"
	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/project"
)

func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Install, remove or run the hooks",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("name one of install, uninstall, pre-push and agent-stop")
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Install the pre-push hook, beside any others",
		Args:  cobra.NoArgs,
		RunE:  a.installHook,
	}, &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the pre-push hook",
		Args:  cobra.NoArgs,
		RunE:  a.uninstallHook,
	}, &cobra.Command{
		Use:   "pre-push [REMOTE URL]",
		Short: "Say what CI would run on the commits that git is pushing",
		Long: `Share this machine's results, and say what CI would still run on each pushed commit.

A person is warned. A coding agent's push is refused, with status 10, while a check is missing.`,
		Run: func(cmd *cobra.Command, _ []string) {
			if hook.PrePush(cmd.Context(), os.Stdin, project.Here().Runner.Kind == check.Agent, a.out) {
				a.exit.Code = install.RefuseStatus
			}
		},
	}, &cobra.Command{
		Use:   "agent-stop",
		Short: "Tell a coding agent that is about to finish which checks are missing",
		Example: "  In .claude/settings.json:\n" +
			`  {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "hushrun hook agent-stop"}]}]}}`,
		RunE: a.agentStop,
	})
	return cmd
}

func (a *app) installHook(cmd *cobra.Command, _ []string) error {
	repo, _, err := git.Locate()
	if err != nil {
		return err
	}
	self, _ := os.Executable() // the hook looks on PATH first, and can do without
	report, err := install.Install(cmd.Context(), repo, install.Options{Binary: self})
	switch {
	case err != nil:
		return err
	case report.Changed():
		a.out.Say("the pre-push hook is installed, through %s", report.Via)
	default:
		a.out.Say("the pre-push hook was already installed, through %s", report.Via)
	}
	a.sayEdits(report)
	return nil
}

func (a *app) uninstallHook(cmd *cobra.Command, _ []string) error {
	repo, _, err := git.Locate()
	if err != nil {
		return err
	}
	report, err := install.Uninstall(cmd.Context(), repo)
	switch {
	case err != nil:
		return err
	case report.Changed():
		a.out.Say("the pre-push hook is removed")
	default:
		a.out.Say("the pre-push hook wasn't installed")
	}
	a.sayEdits(report)
	return nil
}

func (a *app) sayEdits(report install.Report) {
	for _, edit := range report.Edits {
		if edit.InTree {
			a.out.Say("changed %s", edit.Path)
		}
	}
	for _, note := range report.Notes {
		a.out.Say("%s", note)
	}
}

// stopDecision is how a Stop hook keeps Claude Code going.
type stopDecision struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

func (a *app) agentStop(cmd *cobra.Command, _ []string) error {
	reason, err := hook.AgentStop(cmd.Context(), os.Stdin)
	if err != nil { // as an error its status could be 2, which blocks the agent too
		a.out.Say("the checks weren't looked at: %v", err)
	}
	if reason == "" {
		return nil
	}
	return printJSON(a, stopDecision{"block", reason})
}
