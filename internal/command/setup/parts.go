package setup

import (
	"slices"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/part/plan"
)

// getsParts reports whether a newly wrapped command starts a test runner that can run in parts, where the settings say nothing of that.
func (p *planner) getsParts(s *site) bool {
	if s.form != prefixed || s.keepsWholeTree() {
		return false
	}
	if p.document(config.FileName).Get("parts") != nil || p.Config.Checks[s.name].Parts != nil {
		return false
	}
	return slices.ContainsFunc(s.calls, func(c *call) bool {
		_, err := plan.Find(p.Repo.Root, p.fsys, c.first().Dir, c.first().Words, nil)
		return err == nil
	})
}
