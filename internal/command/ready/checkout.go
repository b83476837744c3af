package ready

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/source"
)

// leavesOut says which of a check's files the job's checkout lacks.
// The job then has other code than this, and so another key.
func (a *assessment) leavesOut(site catalog.Site, files *source.Selection) check.Cause {
	lacks := func(what string) check.Cause {
		return check.Cause{Kind: check.PartialCheckout, Job: site.Leg.Job, Detail: what}
	}
	switch {
	case site.Checkout.Sparse:
		return lacks("only some files")
	case files.Departures() != nil: // this checkout lacks some too
		return check.Cause{}
	case !site.Checkout.Submodules && slices.ContainsFunc(a.submodules(), files.Has):
		return lacks("no submodules")
	case !site.Checkout.LFS && slices.ContainsFunc(a.lfsFiles(), files.Has):
		return lacks("no LFS files")
	}
	return check.Cause{}
}

func submodules(fsys fs.FS) (paths []string) {
	text, _ := fs.ReadFile(fsys, ".gitmodules") // without it there are none to check out
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
			paths = append(paths, strings.Trim(strings.TrimSpace(value), `"`))
		}
	}
	return paths
}
