package catalog

import (
	"slices"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// Survey returns the legs that a push to some branch or a pull request starts,
// once for each event, and the legs that anything at all may start.
func (c *Catalog) Survey() (onChange, every []*Leg) {
	for _, q := range (Push{}).queries() {
		if q.provider == place.GitHub && q.event.Name == "push" {
			q.event.Ref = pipeline.AnyBranch
		}
		onChange = append(onChange, c.find(q)...)
	}
	unread := func(leg *Leg) bool { return leg.Unread }
	return slices.DeleteFunc(onChange, unread), slices.DeleteFunc(c.everyLeg(), unread)
}

// Scripts returns the reader of the repository's packages and scripts.
func (c *Catalog) Scripts() *walk.Reader { return c.scripts }

// DoubtIfWrapped says why a command of the leg could never skip once it is wrapped, or is empty.
func (l *Leg) DoubtIfWrapped(command *walk.Command, needs Needs) string {
	wrapped := *command
	wrapped.Kind = walk.Wrapped
	return candidate{l, []*walk.Command{&wrapped}}.varies(needs)
}
