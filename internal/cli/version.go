package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version returns the version that the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type versionReport struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
	Go       string `json:"go"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print hushrun's version", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		report := versionReport{version(), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version()}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		a.printf("hushrun %s (%s, %s)", report.Version, report.Platform, report.Go)
		return nil
	}
	return cmd
}
