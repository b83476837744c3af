package cli

import (
	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/source"
)

type fingerprintReport struct {
	Fingerprint string   `json:"fingerprint"`
	Scope       string   `json:"scope,omitempty"`
	Files       []string `json:"files,omitempty"`
}

func (a *app) fingerprintCommand() *cobra.Command {
	var scope, rev string
	var files bool
	cmd := &cobra.Command{
		Use:   "fingerprint",
		Short: "Print the id of the code that a check would run on",
		Long: `Print the id of the files in the working tree, or in a commit.

For a whole tree it is the id that "git add -A && git write-tree" would print.`,
		Example: `  hushrun fingerprint
  hushrun fingerprint --rev HEAD --scope api
  hushrun fingerprint --scope api --files`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&scope, "scope", "", "only the files of this scope in hushrun.yaml")
	cmd.Flags().StringVar(&rev, "rev", "", "a commit, in place of the working tree")
	cmd.Flags().BoolVar(&files, "files", false, "list the files in place of the id")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := project.Open(cmd.Context(), project.Options{Rev: rev, LocalOnly: true})
		if err != nil {
			return err
		}
		defer p.Close()
		settings, err := p.Config.Resolve("", scope)
		if err != nil {
			return usageError{err}
		}
		tree, err := p.Tree(cmd.Context())
		if err != nil {
			return err
		}
		selection := tree.Select(source.Scope{Include: settings.Include, Exclude: settings.Exclude})
		report := fingerprintReport{Fingerprint: selection.ID, Scope: settings.Scope}
		if files {
			report.Files = selection.Files()
		}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		for _, path := range report.Files {
			a.printf("%s", path)
		}
		if !files {
			a.printf("%s", report.Fingerprint)
		}
		return nil
	}
	return cmd
}
