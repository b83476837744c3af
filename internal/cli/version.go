package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/release"
)

func version() string { return release.Version() }

type versionReport struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
	Go       string `json:"go"`
	Download string `json:"download,omitempty"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print hushrun's version", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		report := versionReport{version(), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version(), release.Address()}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		a.printf("hushrun %s (%s, %s)", report.Version, report.Platform, report.Go)
		return nil
	}
	return cmd
}
