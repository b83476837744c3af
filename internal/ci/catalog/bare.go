package catalog

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// StandInMark is in the file name of a package that holds no binary and names no source.
const StandInMark = "stand-in-"

// standInLine is in the stand-in that an install step writes. A source follows it as from=.
const standInLine = "hushrun isn't installed on this machine"

// Bare reports whether the job's files give the call only a stand-in for hushrun,
// as init leaves them when it knows no source. The runner may still have one.
func (s Site) Bare() bool {
	writesStandIn := func(step pipeline.Step) bool {
		return strings.Contains(step.Script, standInLine) && !strings.Contains(step.Script, "\nfrom=")
	}
	switch spec := s.packageSpec(); {
	case strings.Contains(spec, ".hushrun/package-"+StandInMark):
	case spec != "", !slices.ContainsFunc(s.Leg.Steps, writesStandIn):
		return false
	}
	// Whatever else names hushrun, and doesn't start it, may be installing it.
	return !slices.ContainsFunc(s.Leg.Commands, func(c *walk.Command) bool {
		return c.Kind != walk.Wrapped && c.Words[0] != "hushrun" && (c.Step == nil || !writesStandIn(*c.Step)) &&
			slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, "hushrun") })
	})
}

// packageSpec returns where hushrun is from among the dependencies, for a call that a package manager starts.
func (s Site) packageSpec() string {
	if c := s.command; c.Kind == walk.Wrapped && !c.Launched && (c.Via == nil || c.Via.Package == nil) {
		return ""
	}
	return s.catalog.scripts.Packages.Dependency(s.call.Dir, "hushrun")
}
