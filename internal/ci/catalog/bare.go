package catalog

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// standInLine is in the stand-in that an install step writes. A source follows it as from=.
const standInLine = "hushrun isn't installed on this machine"

// Bare reports whether the job's files give the call only a stand-in for hushrun,
// as init leaves them when it has no binary for the job. The runner may still have one.
func (s Site) Bare() bool {
	writesStandIn := func(step pipeline.Step) bool {
		hasSource := strings.Contains(step.Script, "\nfrom=") && (!strings.Contains(step.Script, release.InstallScript) || s.pinned())
		return strings.Contains(step.Script, standInLine) && !hasSource
	}
	switch spec := s.packageSpec(); {
	case strings.HasSuffix(spec, release.RepositoryFolder) && !s.pinned():
	case spec != "", !slices.ContainsFunc(s.Leg.Steps, writesStandIn):
		return false
	}
	// Whatever else names hushrun, and doesn't start it, may be installing it.
	return !slices.ContainsFunc(s.Leg.Commands, func(c *walk.Command) bool {
		return c.Kind != walk.Wrapped && c.Words[0] != "hushrun" && (c.Step == nil || !writesStandIn(*c.Step)) &&
			slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, "hushrun") })
	})
}

// pinned reports whether the repository pins a binary that the job could start.
func (s Site) pinned() bool {
	text, _ := fs.ReadFile(s.catalog.fsys, release.PinFile) // without the file, none is pinned
	return release.ParsePin(string(text)).Serves(release.JobPlatform(s.Leg.Platform))
}

// packageSpec returns where hushrun is from among the dependencies, for a call that a package manager starts.
func (s Site) packageSpec() string {
	if c := s.command; s.call.Gate || c.Kind == walk.Wrapped && !c.Launched && (c.Via == nil || c.Via.Package == nil) {
		return ""
	}
	return s.catalog.scripts.Packages.Dependency(s.call.Dir, "hushrun")
}
