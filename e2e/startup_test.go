//go:build unix

package e2e

import (
	"strings"
	"testing"
)

// One more import below startup can put it behind the libraries, and nothing but a benchmark would show it.
func TestTheScanBeginsBeforeTheParsersAreInitialised(t *testing.T) {
	trace := newMachine(t).sh("GODEBUG=inittrace=1 hushrun version 2>&1")
	ours, theirs := strings.Index(trace, "/internal/startup @"), strings.Index(trace, "init regexp @")
	if ours < 0 || ours > theirs {
		t.Fatalf("startup isn't initialised before regexp:\n%s", trace)
	}
}
