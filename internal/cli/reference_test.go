package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "write docs/commands.md again")

const (
	referencePath = "../../docs/commands.md"
	// The page is written by hand up to this heading, and generated after it.
	referenceStart = "## Reference\n"
)

func describe(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Name() == "completion" {
		return // its help is cobra's own, and the page's first lines name it
	}
	if cmd.HasParent() && !cmd.HasSubCommands() {
		fmt.Fprintf(page, "\n### %s\n\n", strings.TrimPrefix(cmd.CommandPath(), "hushrun "))
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(page, "%s\n\n```text\n%s\n", about, cmd.UseLine())
		for _, part := range []string{cmd.LocalFlags().FlagUsages(), cmd.Example} {
			if part != "" {
				fmt.Fprintf(page, "\n%s\n", strings.TrimRight(part, "\n"))
			}
		}
		page.WriteString("```\n")
	}
	for _, below := range cmd.Commands() {
		describe(page, below)
	}
}

func TestTheManualHasEveryCommand(t *testing.T) {
	manual, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	byHand, _, _ := strings.Cut(string(manual), referenceStart)
	var page strings.Builder
	page.WriteString(byHand + referenceStart)
	describe(&page, new(app).root(false))
	if *update {
		err = os.WriteFile(referencePath, []byte(page.String()), 0o644)
	} else if page.String() != string(manual) {
		t.Error("docs/commands.md is out of date. Run: go test ./internal/cli -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
