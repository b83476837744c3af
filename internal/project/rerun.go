package project

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/hushrun/hushrun/internal/check"
)

// Rerun says why this CI job must test a pass in place of skipping on it, or is
// empty. It goes by the last Lookup. Within one run of a job the answer stays
// the same, so a step that asks first agrees with the step that runs.
func (p *Project) Rerun(pass check.Result) string {
	if p.Server == nil || !p.Here.InCI() {
		return ""
	}
	percent := p.Server.Policy().RerunPercent
	draw := sha256.Sum256([]byte(cmp.Or(p.Here.RunID, rand.Text()) + " " + pass.ID))
	if int(binary.BigEndian.Uint32(draw[:])%100) >= percent {
		return ""
	}
	return fmt.Sprintf("CI re-runs %d%% of its skips and picked this one", percent)
}
