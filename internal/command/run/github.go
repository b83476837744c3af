package run

import (
	"os"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/message"
)

// tellCI adds a line to a GitHub Actions step's summary and sets its output
// "result" to skipped, passed or failed. A nested run leaves the output to the outermost.
func (r *run) tellCI(result, line string) {
	if place.Detect(os.Getenv, false).Provider != place.GitHub {
		return
	}
	// In a code span nothing is markup but the backtick.
	place.AppendTo("GITHUB_STEP_SUMMARY", "- hushrun: `"+strings.ReplaceAll(message.Inert(line), "`", "'")+"`")
	if !r.outer.Exists() {
		place.AppendTo("GITHUB_OUTPUT", "result="+result)
	}
}
