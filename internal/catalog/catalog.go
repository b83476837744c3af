// Package catalog reads from a repository's files which checks it has, and
// where CI runs them. It starts nothing, and never guesses.
package catalog

import (
	"errors"
	"io/fs"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/place"
)

// Catalog is one version of a repository's files.
type Catalog struct{ fsys fs.FS }

// Load returns the catalog of the repository whose root is fsys. Files are read when first needed.
func Load(fsys fs.FS) *Catalog { return &Catalog{fsys} }

// StandingWithoutFiles is the standing outside CI, and on a CI whose files
// hushrun doesn't read. ok is false where (*Catalog).Standing must be asked.
func StandingWithoutFiles(here place.Here) (standing check.Standing, ok bool) {
	standing.Place = here.Place()
	if here.Manual {
		standing.NeverSkip = "this pipeline was scheduled or started by hand"
	}
	return standing, here.Provider != place.GitHub && here.Provider != place.GitLab
}

var errUnread = errors.New("this build doesn't read CI files yet")

// Standing says which passes the running job takes for a call.
func (c *Catalog) Standing(here place.Here, _ Call, _ Needs) (check.Standing, error) {
	if standing, ok := StandingWithoutFiles(here); ok {
		return standing, nil
	}
	return check.Standing{}, errUnread
}

// Push is a branch that is pushed and gets a pull request.
type Push struct{ Branch, DefaultBranch string }

// Check is a wrapped check.
type Check struct {
	Call
	// Command is what to type at the root to make this call.
	Command string
	// Uncalled marks a package script or Make target that no readable CI file calls. It has no Sites.
	Uncalled bool
	Sites    []Site
}

// Site is one leg of one job, on one event, that makes a call.
type Site struct {
	// Label names the job for people, as in "test (22) in ci.yml".
	Label string
	// Env is what the files set for the call there.
	Env []Variable
}

// Checks lists the wrapped checks that CI would run for a push.
func (c *Catalog) Checks(Push) []Check { return nil }

// Standing is what (*Catalog).Standing will give in that job.
func (Site) Standing(Needs) (check.Standing, error) { return check.Standing{}, errUnread }

// NeedsCI says why the check can't work on a laptop, or is empty.
func (Check) NeedsCI() string { return "" }

// NeedsCI says why a call made outside CI lacks what every job gives it, or is empty.
func (c *Catalog) NeedsCI(Call) string { return "" }

// Job lists the calls of the running job, and names anything else it does that matters.
func (c *Catalog) Job(place.Here) (calls []JobCall, other string, err error) {
	return nil, "", errUnread
}
