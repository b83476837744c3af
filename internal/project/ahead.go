package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/store"
)

// Ahead is the checks that the running CI job will reach, as they stand before it has set anything up.
type Ahead struct {
	Checks []*keyed.Check
	// SharedErr says why the shared store took no part, if it didn't.
	SharedErr error

	project *Project
	found   store.Histories
}

// LookAhead makes the keys of the running job's calls on the files as last scanned, and looks them up.
func (p *Project) LookAhead(ctx context.Context, calls []catalog.JobCall) (*Ahead, error) {
	ahead := &Ahead{project: p}
	for _, call := range calls {
		env := os.Environ()
		var unknown []string
		for _, v := range call.Env {
			env = append(env, v.Name+"="+v.Value)
			if !v.Known {
				unknown = append(unknown, v.Name)
			}
		}
		c, err := p.Keys.Make(call.Call, &p.Files.Tree, env)
		if err != nil {
			return nil, err
		}
		if call.Unknown || slices.ContainsFunc(c.Needs().KeyedEnv, func(name string) bool { return slices.Contains(unknown, name) }) {
			return nil, fmt.Errorf("only its own step can tell the key of %s", call.Name)
		}
		ahead.Checks = append(ahead.Checks, c)
	}
	ahead.found, ahead.SharedErr = p.Lookup(ctx, ahead.Checks...)
	return ahead, nil
}

// WouldInstall reports whether a frozen install can be seen to succeed. A check's pass doesn't show that:
// it passes on a laptop whose lockfile is out of date.
func (p *Project) WouldInstall(install catalog.Install) bool {
	return install.Packages != nil && lockfile.UpToDate(filepath.Join(p.Repo.Root, install.Dir), install.Packages)
}

// Decide says whether the check at an index would skip. passedWhole is as in Request.
func (a *Ahead) Decide(index int, passedWhole bool) (check.Decision, error) {
	c := a.Checks[index]
	request := Request{BeforeSetup: true, PassedWhole: passedWhole}
	if slices.ContainsFunc(a.Checks[:index], func(earlier *keyed.Check) bool { return earlier.Key == c.Key }) {
		request.Repeat = 1
	}
	// After a pass of the whole job, whatever reads the outputs is skipped too.
	if len(c.Settings.Outputs) > 0 && !passedWhole {
		request.MustRun = check.Cause{Kind: check.OutputsNeedAStep}
	}
	return a.project.Decide(c, a.found[c.Key], request)
}
